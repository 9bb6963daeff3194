"""Naming a crash by what the code was dealing with at the time."""

import re

from msgspec.structs import replace

from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import brief
from autograder.loop_contract.calls import CallOutcome, ReplyCalls
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.messages import Json, texts_of
from autograder.record import Raised
from autograder.result import Finding

_SLIPS = "LookupError", "TypeError", "AttributeError", "NameError", "ValueError"
_NONE_AS_A_NUMBER = re.compile(
    "NoneType.*as an integer|(not supported between|unsupported operand).*NoneType"
)
# Exceptions whose own words do not give the cause.
_CAUSES = {
    r"^tuple indices must be|^'tuple' object has no attribute 'type'": (
        "A loop over the reply itself gives tuples. Its blocks are in `reply.content`."
    ),
    r"^'list' object has no attribute 'type'": (
        "`reply.content` is a list. Each block in it has a type of its own."
    ),
    r"^Object of type function is not JSON": (
        "A request takes the descriptions, `tools`. The `functions` stay with you."
    ),
    r"^list indices must be integers": (
        "`tools` and `reply.content` are lists. To find a function by its name, use `functions`."
    ),
    r"^the JSON object must be str": "A call's `input` is a dict already.",
}


def unmasked(run: ExpectedRun) -> ExpectedRun:
    """The run with the slip that an `except` passed off as the turn cap's RuntimeError."""
    raised = run.record.raised
    hidden = raised.during if raised and raised.is_a("RuntimeError") else None
    if hidden and any(map(hidden.is_a, _SLIPS)):
        return ExpectedRun(run.contract, run.setup, replace(run.record, raised=hidden))
    return run


def crash_in_run(run: ExpectedRun) -> Finding | None:
    finding, raised = crash(run.record), run.record.raised
    if not (finding and raised and finding.bug == "code-raised") or raised.is_a("NameError"):
        return finding
    last = run.last if run.exchanges and run.exchanges[-1].ok else None
    if _NONE_AS_A_NUMBER.search(raised.message):
        if last and None in last.reply["usage"].values():
            return _because(finding, "budget-undercounts", "The reply's cache counts are None.")
        if off := [f"{name}=None" for name, limit in run.limits.items() if limit is None]:
            why = f"None turns a limit off, and this run has {', '.join(off)}."
            return _because(finding, "limit-cannot-be-off", why)
    if re.search("Block is not JSON serializable|Usage is not JSON serializable", raised.message):
        return replace(finding, bug="history-not-serialisable")
    if last:
        return _crash_on_reply(finding, raised, last) or crash_in_calls(
            finding, raised, last.calls, run.setup.tools
        )
    return explained(finding, raised)


def _crash_on_reply(finding: Finding, raised: Raised, turn: Turn) -> Finding | None:
    if turn.exchange.request.get("stream") and raised.is_a("JSONDecodeError"):
        why = "The reply was streamed, so a call's arguments came in pieces."
        return _because(finding, "stream-fragments-mishandled", why)
    if found_no_block(raised) and turn.step != "call_again" and not texts_of(turn.reply["content"]):
        return _because(finding, "first-block-assumed-text", "The reply has no text block.")
    return None


def crash_in_calls(
    finding: Finding, raised: Raised, calls: ReplyCalls, tools: list[Json]
) -> Finding:
    for outcome in calls.outcomes:
        # A failure that was worked out, and not recorded, has no type to compare.
        if outcome.raised and outcome.raised.types in ([], raised.types):
            return _failure_escaped(finding, outcome, tools)
    if calls.finish and calls.finish.call["name"] in raised.message:
        return _because(finding, "finish-mishandled", "finish has no function.")
    if calls.finish and raised.message == "'answer'":
        return _because(finding, "finish-mishandled", "Only the call of finish has an answer.")
    if not calls.gated and raised.message == "'NoneType' object is not callable":
        return _because(finding, finding.bug, "No `approve` was given, so it is None.")
    latest = calls.runs[-1] if calls.runs else None
    mistyped = raised.is_a("TypeError") or raised.is_a("AttributeError")
    if mistyped and latest and not latest.raised and not isinstance(latest.output, str):
        why = f"{latest.name} returned a Python {type(latest.output).__name__}, not a string."
        return _because(finding, "result-not-text", why)
    if latest and raised.message.startswith("Object of type bytes is not JSON"):
        return replace(finding, bug="result-not-text")
    if raised.message.startswith("Object of type function is not JSON"):
        why = "A function is in `messages` where its output should be: it was never called."
        return _because(finding, finding.bug, why)
    if raised.is_a("KeyError") and calls.outcomes and not calls.runs:
        why = "No function from this run's `functions` argument had run by then."
        if raised.message in map(repr, calls.outcomes[0].call["input"].values()):
            why += " The example's FUNCTIONS do not know the orders that a check asks about."
            return _because(finding, "ignores-given-functions", why)
        return _because(finding, finding.bug, why)
    return explained(finding, raised)


def _failure_escaped(finding: Finding, outcome: CallOutcome, tools: list[Json]) -> Finding:
    schema = next((t["input_schema"] for t in tools if t["name"] == outcome.call["name"]), None)
    if tools and schema is None:
        why = f"The model called {outcome}, which is not a tool. That call needs an error result."
        return _because(finding, "unknown-tool-crashes", why)
    if schema and not set(schema.get("required", ())) <= set(outcome.call["input"]):
        why = f"The model left an argument out of {outcome}. That call needs an error result."
        return _because(finding, "arguments-not-checked", why)
    why = f"The tool failed on {outcome}. That call needs an error result, and the run goes on."
    return _because(finding, "tool-exception-escapes", why)


def found_no_block(raised: Raised) -> bool:
    return raised.is_a("IndexError") or raised.is_a("StopIteration")


def explained(finding: Finding, raised: Raised) -> Finding:
    why = next((why for error, why in _CAUSES.items() if re.search(error, raised.message)), "")
    return _because(finding, finding.bug, why) if why else finding


def _because(finding: Finding, bug: str, why: str) -> Finding:
    return replace(finding, bug=bug, message=f"{brief(finding.message, 400).rstrip('.')}. {why}")
