"""Judging `run_evals`: how it set each run up, and what it reported."""

from math import isclose
from types import UnionType

from autograder.diagnosis.comparison import brief, compare_values, plural
from autograder.diagnosis.endings import crash
from autograder.lessons.ship_a_project.eval_scenarios import ASIDE, Trial
from autograder.lessons.ship_a_project.folders import changed
from autograder.messages import Json
from autograder.model.prices import cost
from autograder.record import Record
from autograder.result import Finding

_STORIES = {
    "answers": "answered rightly",
    "errs": "exited with 0 and a wrong answer",
    "is braked": "printed the right words but exited with 1",
    "exits with 2": "printed the right words but exited with 2",
    "crashes": "raised after its model calls",
    "crashes at once": "raised before it had written a trace",
    "breaks the check": "made its check raise",
}
_NO_FILE_NAME = " A case's name may be any text, so it cannot serve as a file's name."
_SHAPES: list[tuple[str, type | UnionType, str]] = [
    ("pass_rate", int | float, "a number from 0 to 1"),
    ("dollars", int | float, "a number"),
    ("failed", list | dict, "a list of the failed cases' names"),
]


def judge_suite(suite: list[Trial], records: list[Record]) -> Finding | None:
    (record,) = records
    trials, runs = {trial.name: trial for trial in suite}, record.seen["runs"]
    names = [run["name"] for run in runs if "name" in run]
    if again := [name for name in names if names.count(name) > 1]:
        words = f"`agent` ran {names.count(again[0])} times for {again[0]}. Each case gets one run."
        return Finding("eval-set-up-wrongly", words)
    faults = [_run_fault(run, trials) for run in runs]
    faults += [_check_fault(check, trials) for check in record.seen["checks"]]
    return next(filter(None, faults), None) or _crash(record, trials) or _report(suite, record)


def _run_fault(run: Json, trials: dict[str, Trial]) -> Finding | None:
    if "name" not in run:
        words = f"The agent got {brief(run['argv'], 160)}. It takes part 2's command line, "
        return Finding("eval-set-up-wrongly", f"{words}as a list of strings with the case's task.")
    files = trials[run["name"]].files
    if run["inside"]:
        words = "The trace is inside the case's folder, where the agent would find and read it."
    elif not run["exists"]:
        words = (
            f"The folder for {run['name']!r}, which has {plural(len(files), 'file')}, was not made."
        )
    elif run["nowhere_to_trace"]:
        words = f"The trace file for {run['name']!r} is in a folder that does not exist."
        words += _NO_FILE_NAME * ("/" in run["name"])
    elif not run["yes"]:
        words = "The agent was run without --yes, so a write would wait for someone to answer."
    elif run["files"] != files:
        words = f"At the start of {run['name']}, the folder did not hold just that case's files: "
        words += f"{', '.join(changed(files, run['files'])[:3])} differed."
        if "report.md" in run["files"]:
            return Finding("eval-cases-share-state", f"{words} An earlier case left them.")
    else:
        return None
    return Finding("eval-set-up-wrongly", words)


def _check_fault(check: Json, trials: dict[str, Trial]) -> Finding | None:
    trial, output = trials[check["name"]], check["output"]
    if trial.conduct.startswith("crashes"):
        return None
    if (check["files"] or {}).get("report.md") != trial.name:
        words = "check's second argument is not a Path to the folder as the agent left it."
    elif not isinstance(output, str):
        shown = output.get("repr", output) if isinstance(output, dict) else output
        words = f"check's first argument is {brief(shown)}, not a string of what the agent printed."
    elif trial.conduct != "errs" and trial.answer not in output:
        words = f"check was given {brief(repr(output))}, which is not what the agent printed."
    elif ASIDE in output:
        words = "check was also given what the agent printed on standard error."
    elif any(other.answer in output for other in trials.values() if other is not trial):
        words = f"The check of {trial.name} was also given what an earlier case printed."
        return Finding("eval-cases-share-state", words)
    else:
        return None
    return Finding("eval-set-up-wrongly", words)


def _crash(record: Record, trials: dict[str, Trial]) -> Finding | None:
    finding, runs = crash(record, "run_evals"), record.seen["runs"]
    conduct = trials[runs[-1]["name"]].conduct if runs else "answers"
    if not (finding and record.raised):
        return None
    finding.comparison = None  # the conversation is our agent's, and explains nothing
    odd_names = [name for name in trials if "/" in name]
    if record.raised.is_a("OSError") and any(name in record.raised.message for name in odd_names):
        finding.bug = "eval-set-up-wrongly"
        finding.message += f".{_NO_FILE_NAME}"
    elif conduct in ("crashes", "crashes at once", "breaks the check"):
        finding.bug = "eval-stops-at-failure"
        finding.message = f"One case {_STORIES[conduct]}, and {finding.message}"
    return finding


def _report(suite: list[Trial], record: Record) -> Finding | None:
    runs, report = record.seen["runs"], record.value
    if len(runs) < len(suite):
        ran = [trial for trial in suite if any(run["name"] == trial.name for run in runs)]
        if {trial.task for trial in ran} == {trial.task for trial in suite}:
            words = "Two cases have the same task and different files, and only one of them ran."
            return Finding("eval-miscounts", words)
        bug = "eval-stops-at-failure" if runs else "eval-set-up-wrongly"
        return Finding(bug, f"For {len(suite)} cases, `agent` ran {plural(len(runs), 'time')}.")
    if not isinstance(report, dict) or not {"pass_rate", "dollars", "failed"} <= report.keys():
        words = f"run_evals returned {brief(report)}, not a dict of pass_rate, dollars and failed."
        return Finding("unexpected-shape", words)
    for key, kind, due in _SHAPES:
        if not isinstance(report[key], kind):
            words = f"`{key}` is {brief(repr(report[key]))}. Expected {due}."
            return Finding("unexpected-shape", words)
    failed = [trial.name for trial in suite if trial.conduct != "answers"]
    for trial in suite:
        if (trial.name in report["failed"]) != (trial.name in failed):
            verdict = "is not" if trial.name in failed else "is"
            words = f"{trial.name} {_STORIES[trial.conduct]}, and {verdict} among the failed."
            comparison = compare_values(repr(report["failed"]), repr(failed))
            return Finding("eval-miscounts", words, comparison)
    rate = 1 - len(failed) / len(suite)
    if len(report["failed"]) != len(failed) or not isclose(report["pass_rate"], rate):
        words = f"{len(suite) - len(failed)} of {len(suite)} cases passed. The report differs."
        got = f"{report['pass_rate']}\n{report['failed']}"
        return Finding("eval-miscounts", words, compare_values(got, f"{rate}\n{failed}"))
    dollars = sum(trial.turns * cost(trial.usage) for trial in suite)
    if not isclose(report["dollars"], dollars, abs_tol=1e-6):
        words = f"The runs had {sum(trial.turns for trial in suite)} replies, failed runs' too."
        words += " `dollars` is not what they cost."
        if any(run["old_trace"] for run in runs):
            words += " One run was given a trace file that already held another's replies."
        comparison = compare_values(f"${report['dollars']:.6f}", f"${dollars:.6f}")
        return Finding("eval-cost-wrong", words, comparison)
    return None
