"""Judging the four small parts."""

from difflib import get_close_matches

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief, compare_values, quoted, show_call
from autograder.diagnosis.conversation import conversation_faults
from autograder.diagnosis.endings import crash, show_returned
from autograder.lessons.brakes.contract import (
    MISSTEPS,
    TOKEN_FIELDS,
    repeated,
    step_after,
    total_tokens,
)
from autograder.lessons.brakes.judge_calls import Handling
from autograder.lessons.brakes.steps import Batch, History
from autograder.messages import Json
from autograder.model.script import Reply
from autograder.record import Record
from autograder.result import Comparison, Finding, Row


def raised_about(record: Record, *words: str) -> bool:
    return bool(record.raised and any(word in record.raised.message for word in words))


def judge_tokens(cases: list[Json], records: list[Record]) -> Finding | None:
    for usage, record in zip(cases, records, strict=True):
        given = ", ".join(f"{name}={usage[name]}" for name in TOKEN_FIELDS)
        if finding := crash(record, f"Given {given}, your code"):
            on_none = raised_about(record, "NoneType")
            return replace(finding, bug="budget-undercounts") if on_none else finding
        got, expected = record.value, total_tokens(usage)
        if got != expected:
            shown = show_returned(record)
            words = f"Called tokens_used with {given}, got {shown}, expected {expected}."
            if not isinstance(got, int | float):
                return Finding("unexpected-shape", words)
            return Finding("budget-undercounts" if got < expected else "brake-fires-early", words)
    return None


def judge_histories(cases: list[History], records: list[Record]) -> Finding | None:
    for case, record in zip(cases, records, strict=True):
        options = "".join(f", with {name}={value}" for name, value in case.options.items())
        called = f"Called is_stuck on {case.about}{options}"
        culprit = repeated(case.calls, **case.options)
        rows = [
            Row(show_call(*call[:2], 90), quoted(call[2]), "repeats" if call == culprit else "")
            for call in case.calls
        ]
        listing = Comparison("call", "result", rows) if rows else None
        if finding := crash(record, f"{called}, your code"):
            bug = "repeat-detector-blind" if raised_about(record, "unhashable") else finding.bug
            return replace(finding, bug=bug, comparison=listing)
        if record.value != (expected := culprit is not None):
            words = f"{called}, got {show_returned(record)}, expected {expected}."
            if bool(record.value) == expected:
                return Finding("unexpected-shape", words)
            bug = "repeat-detector-blind" if expected else "repeat-detector-overeager"
            return Finding(bug, words, listing)
    return None


def judge_next_step(replies: list[Reply], records: list[Record]) -> Finding | None:
    for reply, record in zip(replies, records, strict=True):
        holding = " and a call" if reply.calls else ""
        called = f'Called next_step on a reply with stop_reason "{reply.stop_reason}"{holding}'
        expected = step_after(reply.stop_reason)
        if finding := crash(record, f"{called}, your code"):
            no_default = expected == "unexpected" and finding.bug == "code-raised"
            return replace(finding, bug=MISSTEPS[expected]) if no_default else finding
        if record.value != expected:
            words = f"{called}, got {show_returned(record)}, expected {expected!r}."
            if _is_misspelling(record.value, expected):
                return Finding("wrong-status", f"{words} The word must be spelt exactly so.")
            runs_it = (expected, record.value) == ("truncated", "run_calls")
            bug = "truncated-call-executed" if runs_it else MISSTEPS[expected]
            return Finding(bug, words)
    return None


def _is_misspelling(word: object, expected: str) -> bool:
    return isinstance(word, str) and bool(
        get_close_matches(word[:40].lower(), [expected], cutoff=0.8)
    )


def judge_batch(case: Batch, records: list[Record]) -> Finding | None:
    (record,) = records
    handling = Handling(case.calls, record.tool_runs, case.approver)
    if fault := crash_in_calls(record, handling) or handling.gate_fault():
        return fault
    results = record.value
    if not isinstance(results, list) or not all(
        isinstance(block, dict) and block.get("type") == "tool_result" for block in results
    ):
        words = f"run_calls returned {show_returned(record)}, and not a list of tool_result blocks."
        return Finding("unexpected-shape", words)
    messages: list[Json] = [
        {"role": "user", "content": "A task"},
        {"role": "assistant", "content": case.calls},
        {"role": "user", "content": results},
    ]
    return (
        handling.run_fault(complete=True)
        or _finish_result_fault(handling, results)
        or _pairing_fault(handling, messages, results)
        or next(handling.result_faults(messages), None)
    )


def crash_in_calls(record: Record, handling: Handling) -> Finding | None:
    """A crash, named by the call that the code had in hand."""
    finding = crash(record)
    if not (finding and record.raised and finding.bug == "code-raised"):
        return finding
    for fate in handling.fates:
        if fate.run and fate.run.raised and fate.run.raised.types == record.raised.types:
            words = f"{fate} raised {brief(record.raised, 90)}, and that ended your code too."
            return replace(finding, bug="tool-exception-escapes", message=words)
    if handling.finish and raised_about(record, "finish"):
        words = f"finish has no function. {finding.message}"
        return replace(finding, bug="finish-mishandled", message=words)
    if not handling.gated and raised_about(record, "'NoneType' object is not callable"):
        return replace(
            finding, message=f"{finding.message}. No `approve` was given, so it is None."
        )
    return finding


def _finish_result_fault(handling: Handling, results: list[Json]) -> Finding | None:
    if not handling.finish:
        return None
    own = [block for block in results if block.get("tool_use_id") == handling.finish.call["id"]]
    if own and not own[0].get("is_error"):
        return None
    got = f"an error, {brief(own[0].get('content'))}" if own else "no result"
    return Finding("finish-mishandled", f"The call of finish got {got}. It needs a plain result.")


def _pairing_fault(handling: Handling, messages: list[Json], results: list[Json]) -> Finding | None:
    for fault in conversation_faults(messages, sent=True):
        answered = "\n".join(str(block.get("tool_use_id")) for block in results)
        asked = "\n".join(f"{fate.call['id']}  {fate}" for fate in handling.fates)
        words = fault.message.replace("Message 2", "Your list").replace("Message 1", "The reply")
        return Finding(fault.bug, words, compare_values(answered, asked, "you answered"))
    return None
