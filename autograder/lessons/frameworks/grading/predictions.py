"""`predictions`: each answer is compared with what the framework did when it was run."""

from functools import partial
from itertools import product
from random import Random
from typing import TYPE_CHECKING

from msgspec import convert
from msgspec.structs import asdict

from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.wording import plural
from autograder.lessons.frameworks.failures import TITLES, Observation, stage_failure
from autograder.lessons.series import first_fault
from autograder.lessons.spec import Check, Part
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

Question = tuple[str, str]  # a framework and a failure


def _questions(failures: list[str], rng: Random) -> list[Question]:
    return list(product(rng.sample(list(TITLES), len(TITLES)), failures))


def ask_each(harness: "Harness", questions: list[Question]) -> None:
    for question in questions:
        run = stage_failure(*question)
        harness.call(*question)
        harness.observe(run=asdict(run) | {"history": []})


def judge(questions: list[Question], records: list[Record]) -> Finding | None:
    return first_fault(questions, records, _fault)


def _fault(question: Question, record: Record) -> Finding | None:
    called, failure = f"Called predictions{question}", question[1]
    if finding := crash(record, f"{called}, and it"):
        return finding
    run = convert(record.seen["run"], Observation)
    told = run.raised is None and run.model_calls > 1
    is_true = {
        "no_end": {"stops": run.raised is not None, "goes on": run.raised is None},
        "parallel_calls": {"together": run.overlapped, "in turn": not run.overlapped},
        "cut_off": {"runs it": run.tool_runs > 0, "skips it": run.tool_runs == 0},
    }.get(failure, {"tells the model": told, "crashes": run.raised is not None})
    got = f"{called} and got {show_returned(record)}."
    if not isinstance(record.value, str) or record.value not in is_true:
        return Finding("unexpected-shape", f"{got} Expected {' or '.join(map(repr, is_true))}.")
    if run.model_calls and is_true[record.value]:
        return None
    tools = plural(run.tool_runs, "tool")
    if failure == "parallel_calls":
        tools += " at the same time" if run.overlapped else " one after the other"
    ending = f"raised {run.raised}" if run.raised else f"returned {run.returned!r}"
    words = f"In our run it sent {plural(run.model_calls, 'request')}, ran {tools} and {ending}"
    return Finding("default-mispredicted", f"{got} {words}")


PART = Part(
    "predictions",
    [
        Check(name, 1, [partial(_questions, failures)], ask_each, judge)
        for name, failures in {
            "predicts what happens when a call fails": ["tool_raises", "unknown_tool"],
            "predicts the limits, and how two calls run": ["no_end", "parallel_calls"],
            "predicts what happens when a reply is cut off": ["cut_off"],
        }.items()
    ],
)
