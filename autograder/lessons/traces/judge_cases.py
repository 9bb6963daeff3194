"""Judging part 2. A wrong verdict is told where to look, never what is there."""

from autograder.diagnosis.comparison import brief, quoted
from autograder.diagnosis.endings import crash, show_returned
from autograder.lessons.traces.casebook import CAUSES
from autograder.record import Record
from autograder.result import Finding

_VERDICTS = {
    "kettle": (3, "result-not-sent", "Count the calls, the tool runs and the results."),
    "towels": (4, "trim-cut-a-round", "Set each turn's context beside the one before it."),
    "mill": (2, "tool-gave-wrong-data", "Does each result answer the call that was made?"),
    "knife": (3, "model-misread", "Find where each argument of each call came from."),
    "pan": (4, "summary-lost-a-fact", "What did the model know, and when did it stop knowing?"),
    "pot": (2, "results-mixed-up", "Follow each id from its call to its tool run to its result."),
}


def judge_verdict(name: str, records: list[Record]) -> Finding | None:
    (record,) = records
    if not record.returned or not isinstance(record.value, dict):
        shown = show_returned(record)
        words = f"case_files() returned {shown}, not a dict from a case's name to (turn, cause)."
        return crash(record) or Finding("unexpected-shape", words)
    turn, cause, lead = _VERDICTS[name]
    match record.value.get(name):
        case None | [None, None]:
            words = f'There is no verdict on "{name}" yet.'
            if unknown := [key for key in record.value if key not in _VERDICTS]:
                words += f" Your dict has {quoted(unknown[0])}, which is no case's name."
            return Finding("case-not-read", words)
        case [int(), str(said)] if said not in CAUSES:
            words = f'For "{name}" you give {quoted(said)}, which is not in the table of causes.'
            return Finding("unexpected-shape", words)
        case [int(), str(said)] if said != cause:
            return Finding("wrong-cause", f'"{name}" is not a case of {said}. {lead}')
        case [int(at), str()] if at != turn:
            side = "Something is wrong before" if at > turn else "Nothing is wrong yet in"
            return Finding("wrong-turn", f'For "{name}" the cause is right. {side} turn {at}.')
        case [int(), str()]:
            return None
        case [str(at), str()] if at.isdecimal():
            words = f'For "{name}" the turn is the string {quoted(at)}. Give it as a number.'
            return Finding("unexpected-shape", words)
        case [str(), int()]:
            words = f'For "{name}" you give the cause first. The order is (turn, cause).'
            return Finding("unexpected-shape", words)
        case other:
            words = f'For "{name}" you give {brief(repr(other))}, not a turn number and a cause.'
            return Finding("unexpected-shape", words)
