"""Judging an agent built on a framework: by lesson 1's rules, with the framework's own ways."""

from dataclasses import replace as replace_case

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief, plural
from autograder.lessons.loop.judge import DEFAULT_CAP, judge_errand
from autograder.lessons.loop.scenarios import Errand
from autograder.messages import Json, calls_in
from autograder.record import Record
from autograder.result import Finding

_LIMIT_ERRORS = (
    "GraphRecursionError",
    "ModelCallLimitExceededError",
    "ToolCallLimitExceededError",
    "MaxTurnsExceeded",
)
_ALREADY_ASYNC = "Inside an `async def`, use `await Runner.run(...)`."
_NAMES_AS_TOOLS = (
    "This happens when a framework is given the tools' names. `functions` is a dict, and the "
    "functions themselves are in `functions.values()`."
)
# Errors from deep in a framework whose words do not point at the slip behind them.
_CAUSES = {
    "`validate_call` should be applied to": _NAMES_AS_TOOLS,
    "'function' object has no attribute 'name'": _NAMES_AS_TOOLS,
    "Got tool type: function": "Wrap each of `functions.values()` in `function_tool`.",
    "'coroutine' object has no attribute": "An async call gives its result only with `await`.",
    "cannot be called when an event loop is already running": _ALREADY_ASYNC,
    "cannot be called from a running event loop": _ALREADY_ASYNC,
}
OWN_CLIENT = Finding(
    "ignores-given-client",
    "Your code talks to the network, and not to its `client`. `ChatAnthropic` builds a client of "
    "its own unless it is given one, and always does for `ainvoke` and `astream`.",
)


def judge_tool_runner(case: Errand, records: list[Record]) -> Finding | None:
    return _judge(case, records, "anthropic.lib.tools.", "the tool runner")


def judge_openai_agents(case: Errand, records: list[Record]) -> Finding | None:
    (record,) = records
    if not record.exchanges and record.raised and record.raised.is_a("OpenAIError"):
        words = (
            "No chat completions request came through `client`. Your code raised "
            f"{brief(record.raised, 200)}"
        )
        return Finding("ignores-given-client", words, place=record.raised.place)
    return _judge(case, records, "agents.", "the OpenAI Agents SDK")


def judge_langgraph(case: Errand, records: list[Record]) -> Finding | None:
    finding, (record,) = _judge(case, records, "langgraph.", "a graph"), records
    if not (finding and record.raised and "GraphRecursionError" in record.seen.get("errors", [])):
        return finding
    if _restart(case, record):
        return finding
    if finding.bug not in ("cap-counts-wrong-thing", "single-round-only", "code-raised"):
        return finding
    cap, made = case.max_turns or DEFAULT_CAP, len(record.replies)
    if made > cap:
        did = f"made {plural(made, 'model call')} before it stopped. It may make {cap}"
    elif made and not calls_in(record.replies[-1]):
        did = f"had the answer in reply {made}, and ran out of steps before it could return it"
    else:
        did = f"ran out of steps after {plural(made, 'model call')}. It may make {cap}"
    words = f"With max_turns={cap}, your graph {did}."
    return Finding("graph-steps-mistaken-for-turns", words, place=record.raised.place)


def _judge(case: Errand, records: list[Record], module: str, framework: str) -> Finding | None:
    (record,) = records
    callers = record.seen.get("callers", [])
    if record.replies and not record.stopped and not any(c.startswith(module) for c in callers):
        place = record.exchanges[0].place
        if not callers:
            words = "Your code's requests went through the `client` of an earlier run."
            return Finding("ignores-given-client", words, place=place)
        words = f"Your code called the model itself. In this part, {framework} has to."
        return Finding("framework-not-used", words, place=place)
    finding = judge_errand(_as_offered(case, record), [_with_runtime_error(record)])
    if finding and finding.bug == "history-not-kept":
        return _restart(case, record) or finding
    if finding and finding.bug == "cap-looks-like-success":
        return replace(finding, bug="limit-reached-silently")
    if finding and (cause := _cause(finding, record)):
        return replace(finding, message=f"{finding.message} ({cause})")
    return finding


def _restart(case: Errand, record: Record) -> Finding | None:
    """A run that kept its history until it went back to its very first request."""
    sent = [exchange.messages for exchange in record.exchanges]
    made = next((at for at in range(1, len(sent)) if sent[at] == sent[0]), 0)
    if made < 2 or not calls_in(record.exchanges[made - 1].response):
        return None
    cap = case.max_turns or DEFAULT_CAP
    words = (
        f"With max_turns={cap}, your code made {made} model calls and then began the task again, "
        "so its tools run again too. The limit is on your whole function: when the framework "
        "gives up, raise, and do not retry."
    )
    bug = "no-turn-cap" if record.stopped else "cap-counts-wrong-thing"
    return Finding(bug, words, place=record.exchanges[made].place)


def _cause(finding: Finding, record: Record) -> str | None:
    """What a finding worded for a hand-written loop leaves unsaid about a framework."""
    if finding.bug == "tools-not-sent":
        return (
            "Give the framework every function in `functions` (a hand-built graph needs "
            "`bind_tools`), each with its own name, docstring and type hints."
        )
    if finding.bug == "wrong-result" and not record.tool_runs:
        return "A framework runs only functions that it is given, and `tools` only describes them."
    if finding.bug == "cap-raises-wrong-error":
        return "The framework's own error for its limit would do too."
    if record.raised and record.raised.is_a("ToolCallLimitExceededError"):
        return "That limit counts tool calls, and one reply can make several."
    if finding.bug == "code-raised":
        return next((why for words, why in _CAUSES.items() if words in str(record.raised)), None)
    return None


def _as_offered(case: Errand, record: Record) -> Errand:
    """Frameworks word a schema in their own way. Any that has the same arguments will do."""
    offered = record.exchanges[0].request.get("tools") or [] if record.exchanges else []
    tools = [
        next((sent for sent in offered if _outline(sent) == _outline(tool)), tool)
        for tool in case.tools
    ]
    return replace_case(case, tools=tools)


def _outline(tool: Json) -> tuple[object, ...]:
    arguments = (tool.get("input_schema") or {}).get("properties") or {}
    types = {name: schema.get("type") for name, schema in arguments.items()}
    return tool.get("name"), str(tool.get("description")).strip(), types


def _with_runtime_error(record: Record) -> Record:
    """A framework's own error for its limit is as good as lesson 1's."""
    raised = record.raised
    if raised and any(map(raised.is_a, _LIMIT_ERRORS)):
        return replace(record, raised=replace(raised, types=[*raised.types, "RuntimeError"]))
    return record
