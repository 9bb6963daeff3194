"""Judging `predictions` against what each framework did when it was run."""

from msgspec import convert

from autograder.diagnosis.comparison import plural
from autograder.diagnosis.endings import crash, show_returned
from autograder.lessons.frameworks.failures import Observation
from autograder.lessons.frameworks.scenarios import Pairs
from autograder.record import Record
from autograder.result import Finding


def _choices(failure: str, run: Observation) -> dict[str, bool]:
    """Each answer that the exercise allows, and whether the run bears it out."""
    told = run.raised is None and run.model_calls > 1
    return {
        "no_end": {"stops": run.raised is not None, "goes on": run.raised is None},
        "parallel_calls": {"together": run.overlapped, "in turn": not run.overlapped},
        "cut_off": {"runs it": run.tool_runs > 0, "skips it": run.tool_runs == 0},
    }.get(failure, {"tells the model": told, "crashes": run.raised is not None})


def _story(failure: str, run: Observation) -> str:
    ending = f"raised {run.raised}" if run.raised else f"returned {run.returned!r}"
    tools = plural(run.tool_runs, "tool")
    if failure == "parallel_calls":
        tools += " at the same time" if run.overlapped else " one after the other"
    return f"it made {plural(run.model_calls, 'model call')}, ran {tools} and {ending}"


def judge_predictions(pairs: Pairs, records: list[Record]) -> Finding | None:
    for (framework, failure), record in zip(pairs, records, strict=True):
        called = f"Called predictions({framework!r}, {failure!r})"
        if finding := crash(record, f"{called}, and it"):
            return finding
        run = convert(record.seen["run"], Observation)
        choices = _choices(failure, run)
        got = show_returned(record)
        if not isinstance(record.value, str) or record.value not in choices:
            words = f"{called}, got {got}, expected {' or '.join(map(repr, choices))}."
            return Finding("unexpected-shape", words)
        if not (run.model_calls and choices[record.value]):
            words = f"{called}, got {got}. When we ran it, {_story(failure, run)}."
            return Finding("default-mispredicted", words)
    return None
