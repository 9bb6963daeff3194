"""`case_files`: a wrong answer is told where to look, and never what is there."""

from functools import partial
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.wording import brief, quoted
from autograder.lessons.spec import Check, Part
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness


class Case(NamedTuple):
    name: str
    turn: int
    cause: str
    advice: str


CASES = [
    Case("kettle", 3, "result-not-sent", "Count the calls, the tool runs and the results."),
    Case("towels", 4, "trim-cut-a-round", "Was the missing reply in the request before?"),
    Case("mill", 2, "tool-gave-wrong-data", "Does each result answer the call that was made?"),
    Case("knife", 3, "model-misread", "Find where each argument of each call came from."),
    Case("pan", 4, "summary-lost-a-fact", "What did the model know, and when did it stop knowing?"),
    Case("pot", 2, "results-mixed-up", "Follow each id: the call, the tool run, the result."),
]
_DECOYS = ["reply-not-appended", "tool-failure-hidden", "planted-instruction", "cut-off-reply-used"]
CAUSES = [*(case.cause for case in CASES), *_DECOYS]


def _always(case: Case, rng: Random) -> Case:
    return case


def ask(harness: "Harness", case: Case) -> None:
    harness.call()


def judge(case: Case, records: list[Record]) -> Finding | None:
    (record,) = records
    if not isinstance(record.value, dict) or list(record.value) == ["repr"]:
        shown = show_returned(record)
        words = f"case_files() returned {shown}, not a dict from a case's name to (turn, cause)."
        return crash(record) or Finding("unexpected-shape", words)
    answer = record.value.get(case.name)
    bug = "unexpected-shape"
    match list(answer.values()) if isinstance(answer, dict) else answer:  # a named tuple is a dict
        case None | [None, None]:
            bug, words = "case-not-read", "there is no answer yet."
            if unknown := set(record.value) - {each.name for each in CASES}:
                words += f" Your dict has {quoted(min(unknown))}, which is not the name of a case."
        case [int(), str(cause)] if cause not in CAUSES:
            words = f"you give {quoted(cause)}, which is not in the table of causes."
        case [int(), str(cause)] if cause != case.cause:
            bug, words = "wrong-cause", f"the cause is not {cause}. {case.advice}"
        case [int(turn), str()] if turn != case.turn:
            side = "something is wrong before" if turn > case.turn else "nothing is wrong yet in"
            bug, words = "wrong-turn", f"the cause is right, but {side} turn {turn}."
        case [int(), str()]:
            return None
        case [str(turn), str()] if turn.isdecimal():
            words = f"the turn is the string {quoted(turn)}. Give it as a number."
        case [str(), int()]:
            words = "you give the cause first. The order is (turn, cause)."
        case _:
            words = f"you give {brief(repr(answer))}, which is not a turn number and a cause."
    return Finding(bug, f'For "{case.name}", {words}')


PART = Part(
    "case_files",
    [Check(f'solves "{case.name}"', 1, [partial(_always, case)], ask, judge) for case in CASES],
)
