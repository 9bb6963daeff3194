"""Grading `run_evals`: how it set up each run of our agent, and what it reported."""

from collections.abc import Callable
from itertools import pairwise
from math import isclose
from typing import Any

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import brief, plural, show_value
from autograder.lessons.ship_a_project.folders import changed
from autograder.lessons.ship_a_project.grading import run_evals_cases as cases
from autograder.lessons.ship_a_project.grading.run_evals_cases import Eval, EvalsCase
from autograder.lessons.ship_a_project.grading.run_evals_run import ASIDE, REPORT, printed_by, run
from autograder.lessons.ship_a_project.grading.temporary_paths import with_short_paths
from autograder.lessons.ship_a_project.grading.wording import missing_encoding, text_difference
from autograder.lessons.spec import Part, Steps
from autograder.messages import Json
from autograder.model.prices import cost
from autograder.record import Record
from autograder.result import Finding

_NO_FILE_NAME = "A case's name may be any text, so it cannot be the name of a file or a folder."


def judge(case: EvalsCase, records: list[Record]) -> Finding | None:
    for number, record in enumerate(records):
        finding = _fault(case.evals, record)
        if finding and number:
            finding.bug = "eval-cases-share-state"
            finding.message = f"On a second call with the same cases: {finding.message}"
        elif finding and case.like_windows:
            finding = missing_encoding(finding)
        elif finding and case.evals[0].name in cases.ODD_NAMES and _failed_to_set_up(case, record):
            names = ", ".join(brief(repr(each.name), 24) for each in case.evals)
            finding.bug = "eval-set-up-wrongly"
            finding.message = f"{finding.message.rstrip('.')}. The names were {names}. "
            finding.message += _NO_FILE_NAME
        if finding:
            return finding
    return None


def _failed_to_set_up(case: EvalsCase, record: Record) -> bool:
    runs = record.seen["runs"]
    if record.raised:
        return record.raised.is_a("OSError")
    return len(runs) < len(case.evals) or any(
        not run.get("writable") or _run_fault(run, case.evals) for run in runs
    )


def _fault(evals: list[Eval], record: Record) -> Finding | None:
    runs = record.seen["runs"]
    ran = [run["at"] for run in runs if "at" in run]
    faults = [_run_fault(run, evals) for run in runs]
    if again := [at for at in ran if ran.count(at) > 1]:
        each = evals[again[0]]
        words = f"The agent ran {ran.count(again[0])} times for {_named(each)}, in which "
        words += f"{each.behaviour.story}. Each case gets one run."
        faults.insert(0, Finding("eval-set-up-wrongly", words))
    faults += [_check_fault(check, evals) for check in record.seen["checks"]]
    return (
        next(filter(None, faults), None)
        or _crash(evals, record)
        or _skipped(evals, ran)
        or _shape_fault(record.value)
        or _count_fault(evals, record)
        or _cost_fault(evals, record)
    )


def _named(each: Eval) -> str:
    return f"the case {brief(repr(each.name), 30)}"


def _run_fault(run: Json, evals: list[Eval]) -> Finding | None:
    if "writable" not in run and not ("at" in run and not run["has_trace"]):
        words = f"The agent was given {brief(run['argv'], 200)}, which it cannot use. It takes "
        return Finding("eval-set-up-wrongly", f"{words}main's command line, as a list of strings.")
    each, comparison = evals[run["at"]], None
    if run["task"] != each.task:
        words = "The agent was not given the case's task word for word."
        comparison = text_difference(run["task"], each.task, "the agent got")
    elif not run["has_client"]:
        words = "The agent's second argument was not the client."
    elif not run["has_folder"] or not run["has_trace"]:
        words = f"The agent was run without {'--trace' if run['has_folder'] else '--folder'}."
    elif run["inside"]:
        words = "The trace is inside the case's folder, where the agent would find and read it."
    elif not run["exists"]:
        words = f"The folder did not exist when the agent ran {_named(each)}, which has "
        words += f"{plural(len(each.files), 'file')}."
    elif not run["writable"]:
        words = f"The agent could not make the --trace file of {_named(each)}: it names a folder, "
        words += "or it is in a folder that does not exist."
    elif not run["yes"]:
        words = "The agent was run without --yes, so a write would wait for someone to answer."
    elif differing := changed(each.files, run["files"]):
        name = next((name for name in differing if name in each.files), differing[0])
        words = f"When the agent started on {_named(each)}, "
        if REPORT in differing:
            words += f"its folder held {REPORT}, which an earlier run had left there."
            return Finding("eval-cases-share-state", words)
        if name not in each.files:
            words += f"its folder held {name}, which is not one of the case's files."
        elif name not in run["files"]:
            words += f"the case's file {name} was not in its folder."
        else:
            words += f"{name} did not hold the case's text."
            comparison = text_difference(run["files"][name], each.files[name], "the file held")
    else:
        return None
    return Finding("eval-set-up-wrongly", words, comparison)


def _check_fault(check: Json, evals: list[Eval]) -> Finding | None:
    each, output, comparison = evals[check["at"]], check["output"], None
    if each.behaviour.agent_raises:
        return None
    if not isinstance(output, str):
        words = f"The check's first argument was {brief(show_value(output))}. Expected a string: "
        words += "what the agent printed."
    elif check["files"] is None:
        words = f"The check's second argument was a {check['kind']}. Expected a Path."
    elif check["files"] != each.files | {REPORT: each.answer}:
        words = "The check's folder was not as the agent left it. It had been removed or changed, "
        words += "or it was another folder, or the agent had not run yet."
    elif ASIDE in output:
        words = "The check was also given what the agent printed on standard error."
    elif any(other.answer in output for other in evals if other is not each):
        words = f"The check of {_named(each)} was given what an earlier case printed."
        return Finding("eval-cases-share-state", words)
    elif output.strip() != printed_by(each).strip():
        words = "The check was not given just what the agent printed."
        comparison = text_difference(output, printed_by(each), "the check got")
    else:
        return None
    return Finding("eval-set-up-wrongly", words, comparison)


def _crash(evals: list[Eval], record: Record) -> Finding | None:
    finding, runs = crash(record, "run_evals"), record.seen["runs"]
    if not finding:
        return None
    finding.comparison = None  # the conversation is our agent's, and explains nothing
    last = evals[runs[-1]["at"]].behaviour if runs else cases.ANSWERS
    if last.agent_raises or last.check_raises or not (last.turns or last.always_traces):
        finding.bug = "eval-stops-at-failure"
    elif record.raised and record.raised.is_a("OSError") and len(runs) < len(evals):
        finding.bug = "eval-set-up-wrongly"
    elif len(runs) < len(evals) and (task := evals[len(runs)].task) in cases.ODD_TASKS:
        finding.message = f"{finding.message.rstrip('.')}. The next task was {task!r}."
        return finding
    if last.story != cases.ANSWERS.story:
        finding.message = f"In the last case that ran, {last.story}. Then {finding.message}"
    return finding


def _skipped(evals: list[Eval], ran: list[int]) -> Finding | None:
    each = next((each for at, each in enumerate(evals) if at not in ran), None)
    if each is None:
        return None
    words = f"The agent never ran for {_named(each)}, whose files are {list(each.files)}."
    if each.task in [evals[at].task for at in ran]:
        return Finding("eval-miscounts", f"{words} Another case has the same task.")
    if ran and ran == list(range(len(ran))):
        words += f" In the case before it, {evals[ran[-1]].behaviour.story}."
        return Finding("eval-stops-at-failure", words)
    return Finding("eval-set-up-wrongly", words)


def _shape_fault(report: Any) -> Finding | None:
    if not isinstance(report, dict) or not {"pass_rate", "dollars", "failed"} <= report.keys():
        words = f"run_evals returned {brief(show_value(report), 120)}. Expected a dict with the "
        return Finding("unexpected-shape", f"{words}keys pass_rate, dollars and failed.")
    for key, kinds, due in [
        ("pass_rate", (int, float), "a number from 0 to 1"),
        ("dollars", (int, float), "a number"),
        ("failed", (list, dict), "a list of the names of the cases that failed"),
    ]:
        if not isinstance(report[key], kinds):
            words = f"`{key}` is {brief(show_value(report[key]))}. Expected {due}."
            return Finding("unexpected-shape", words)
    return None


def _count_fault(evals: list[Eval], record: Record) -> Finding | None:
    named, rate = list(record.value["failed"]), record.value["pass_rate"]
    failed = [each.name for each in evals if not each.behaviour.passes]
    comparison = compare_values(show_value(named), repr(failed))
    if odd := [name for name in named if name not in [each.name for each in evals]]:
        words = f"`failed` holds {brief(show_value(odd[0]))}, which is not the name of a case."
        return Finding("eval-miscounts", words, comparison)
    for at, each in enumerate(evals):
        if (count := named.count(each.name)) != failed.count(each.name):
            verdict = {0: "leaves it out", 1: "names it"}.get(count, f"names it {count} times")
            words = f"In {_named(each)}, {each.behaviour.story}. But `failed` {verdict}."
            if each.behaviour.status == 0 and at not in [c["at"] for c in record.seen["checks"]]:
                words += " Its check was never called." * (not each.behaviour.agent_raises)
            return Finding("eval-miscounts", words, comparison)
    passed = len(evals) - len(failed)
    if isclose(rate, due := passed / len(evals), rel_tol=1e-12, abs_tol=1e-12):
        return None
    words = f"{passed} of {len(evals)} cases passed, but `pass_rate` is {rate}."
    return Finding(
        "eval-miscounts", words + _rounded(rate, due), compare_values(f"{rate}", f"{due}")
    )


def _cost_fault(evals: list[Eval], record: Record) -> Finding | None:
    def total(chosen: Callable[[Eval], object], usages: slice = slice(None)) -> float:
        return sum(cost(usage) for each in filter(chosen, evals) for usage in each.usages[usages])

    dollars, due = record.value["dollars"], total(bool)
    if isclose(dollars, due, rel_tol=1e-9):
        return None
    words = f"`dollars` is not what the {len(record.replies)} replies of all the runs cost."
    slips = {
        "the runs that passed": total(lambda each: each.behaviour.passes),
        "the runs that did not raise": total(lambda each: not each.behaviour.agent_raises),
        "the runs that returned 0": total(lambda each: each.behaviour.status == 0),
        "the cases in which nothing raised": total(
            lambda each: not (each.behaviour.agent_raises or each.behaviour.check_raises)
        ),
        "the runs whose last reply could be used": total(
            lambda each: each.behaviour.last_stop == "end_turn"
        ),
        "the last case": total(lambda each: each is evals[-1]),
        "the first reply of each run": total(bool, slice(1)),
        "the last reply of each run": total(bool, slice(-1, None)),
    }
    if any(run["old_trace"] for run in record.seen["runs"]):
        words += " One run was given a trace file that already held the replies of another."
    elif slip := next((slip for slip, sum_ in slips.items() if isclose(dollars, sum_)), None):
        words += f" It is the cost of only {slip}."
    elif any(
        isclose(due - dollars, cost(a)) for e in evals for a, b in pairwise(e.usages) if a == b
    ):
        words += " Two replies of one run were the same, and only one was counted."
    comparison = compare_values(f"{dollars:.10g}", f"{due:.10g}")
    return Finding("eval-cost-wrong", words + _rounded(dollars, due), comparison)


def _rounded(got: float, due: float) -> str:
    is_rounded = got and any(got == round(due, places) for places in range(1, 12))
    return " It has been rounded." if is_rounded else ""


_step = Steps(run, with_short_paths(judge))


PART = Part(
    "run_evals",
    [
        _step(
            "reports pass rate and cost",
            cases.some_pass,
            cases.odd_files_and_tasks,
            cases.odd_names,
            cases.one_case_twice,
            cases.files_like_windows,
            basic=True,
        ),
        _step("fails a run that did not finish", cases.some_do_not_finish, cases.none_passes),
        _step("continues after a crash", cases.some_crash, cases.first_crashes),
    ],
    stretch=True,
)
