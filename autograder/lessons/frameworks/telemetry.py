"""Keeping the frameworks from reporting to their makers, whatever the learner's shell says."""

import os


def telemetry_off() -> None:
    """Call before running a framework. It holds even if one has already read its settings."""
    import agents
    import langsmith

    agents.set_tracing_disabled(True)
    langsmith.configure(enabled=False)
    os.environ["ANTHROPIC_OPEN_TELEMETRY"] = "false"
    # LangChain refuses to run if one of its retired switches is on while tracing is off.
    for name in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
        os.environ.pop(name, None)
