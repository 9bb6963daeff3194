"""Naming a loop's crash by what the code had in hand at the time."""

import re

from msgspec.structs import replace

from autograder.diagnosis.endings import crash
from autograder.messages import calls_in, texts_of
from autograder.record import Raised, Record
from autograder.result import Finding

_SLIPS = ("LookupError", "TypeError", "AttributeError", "NameError", "ValueError")


def unmasked(record: Record) -> Record:
    """The record with the slip that an `except` passed off as the turn cap's RuntimeError."""
    hidden = record.raised.during if record.raised and record.raised.is_a("RuntimeError") else None
    return replace(record, raised=hidden) if hidden and any(map(hidden.is_a, _SLIPS)) else record


def crash_in_loop(record: Record) -> Finding | None:
    finding, raised = crash(record), record.raised
    if not (finding and raised and finding.bug == "code-raised"):
        return finding
    fresh = [run for run in record.tool_runs if run.after == len(record.exchanges)]
    mistyped = raised.is_a("TypeError") or raised.is_a("AttributeError")
    if mistyped and fresh and not fresh[-1].raised and not isinstance(fresh[-1].output, str):
        kind = type(fresh[-1].output).__name__
        words = f"{fresh[-1].name} returned a Python {kind}, not a string. {finding.message}"
        return replace(finding, bug="result-not-text", message=words)
    if found_no_block(raised) and record.replies and not texts_of(record.replies[-1]["content"]):
        return replace(finding, bug="first-block-assumed-text")
    if fresh and _unsendable(raised) == "bytes":
        finding.bug = "result-not-text"
    return explained(finding, record)


def found_no_block(raised: Raised | None) -> bool:
    return bool(raised and (raised.is_a("IndexError") or raised.is_a("StopIteration")))


def explained(finding: Finding, record: Record) -> Finding:
    """A crash's finding, with its likely cause where the exception's words do not give it."""
    cause = _likely_cause(record.raised, record) if record.raised else ""
    return replace(finding, message=f"{finding.message}. {cause}") if cause else finding


def _unsendable(raised: Raised) -> str:
    found = re.fullmatch(r"Object of type (\w+) is not JSON serializable", raised.message)
    return found[1] if found else ""


def _likely_cause(raised: Raised, record: Record) -> str:
    if re.match(r"tuple indices must be|'tuple' object has no attribute 'type'", raised.message):
        return "A loop over the reply itself gives tuples. Its blocks are in `reply.content`."
    if raised.message == "'list' object has no attribute 'type'":
        return "`reply.content` is a list. Each block in it has a type of its own."
    if _unsendable(raised) == "function":
        if record.replies:
            return "A function is in `messages` where its output should be: it was never called."
        return "A request takes the descriptions, `tools`. The `functions` stay with you."
    if not record.replies or record.tool_runs:
        return ""
    inputs = [call["input"] for call in calls_in(record.replies[-1])]
    if raised.is_a("KeyError"):
        words = "No function from the `functions` argument had run by then."
        if any(raised.message == repr(value) for each in inputs for value in each.values()):
            words += " The example's FUNCTIONS do not know the orders that a check asks about."
        return words
    if raised.message.startswith("list indices must be integers"):
        return "`tools` and `reply.content` are lists. The dict from a name is `functions`."
    if raised.message.startswith("the JSON object must be str"):
        return "A call's `input` is a dict already."
    return ""
