"""Scoring a submission. Every door comes through `grade`."""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from random import Random
from typing import Any

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief
from autograder.diagnosis.endings import crash, stoppage
from autograder.diagnosis.habits import risky_habits
from autograder.lessons.spec import Check, Part, exercise_of
from autograder.record import Record
from autograder.result import CheckResult, Finding, LessonResult, PartResult
from autograder.runner.load_faults import load_fault, load_notes, missing_part_note
from autograder.runner.session import Session
from autograder.runner.submission import Submission
from autograder.runner.worker import Worker, shared_worker

_TIMEOUTS_BEFORE_GIVING_UP = 2


def grade(
    submission: Submission, worker: Worker | None = None, only: str | None = None
) -> LessonResult:
    """Score every part, or `only` one. Ours stands in for any earlier part that has not passed."""
    lesson, exercise = submission.lesson, exercise_of(submission.lesson)
    if only is not None:
        lesson.require_part(only)
    parts = exercise.parts[: lesson.parts.index(only) + 1] if only else exercise.parts
    code = "\n".join(cell.code for cell in submission.own_cells)
    results: list[PartResult] = []
    stand_ins: list[str] = []
    with closing(Session(submission, exercise, worker or shared_worker())) as session:
        for part in parts:
            may_be_called = _is_used(part.name, code, submission)
            if only in (None, part.name) or may_be_called:
                written = {each.name for each in results if each.status == "failed"}
                results.append(_grade_at_its_best(part, session, stand_ins, written))
                if may_be_called and results[-1].status != "passed":
                    stand_ins = [*stand_ins, part.name]
    return LessonResult(lesson.number, results[-1:] if only else results)


def _grade_at_its_best(
    part: Part, session: Session, stand_ins: list[str], written: set[str]
) -> PartResult:
    """Grade with our stand-ins and, if that fails, with the earlier parts as `written`.

    A stand-in must never cost a point, as it would if the learner's helper has another shape.
    """
    with_ours = _grade_part(part, session, stand_ins)
    optional = [name for name in stand_ins if name in written]
    if with_ours.status != "failed" or not optional:
        return with_ours
    kept = [name for name in stand_ins if name not in written]
    best = _grade_part(part, session, kept)
    if _merit(best) <= _merit(with_ours):
        return with_ours
    for name in optional:  # one of ours did harm, but another may still help
        more = [each for each in stand_ins if each in kept or each == name]
        if best.status == "passed" or more == stand_ins:
            break
        if _merit(result := _grade_part(part, session, more)) > _merit(best):
            best, kept = result, more
    return best


def _merit(result: PartResult) -> tuple[int, bool]:
    """Points first. Then a named bug beats a crash, which is how a misfit usually shows."""
    return result.score, all(finding.bug != "code-raised" for finding in result.findings[:1])


def _is_used(name: str, code: str, submission: Submission) -> bool:
    """Whether anything but its own definition mentions a part, in their code or the given cells."""
    given = (
        cell.source for cell in submission.lesson.exercise if cell.grade_id.startswith("given")
    )
    return bool(re.search(rf"(?<!def )\b{name}\b", "\n".join([code, *given])))


@dataclass
class _Trial:
    finding: Finding | None
    records: list[Record]

    @property
    def untouched(self) -> bool:
        """Whether the code did nothing but reach the stub's `raise`."""
        return bool(self.records) and all(
            record.raised and record.raised.is_a("NotImplementedError") and not record.exchanges
            for record in self.records
        )

    @property
    def stopped(self) -> str | None:
        return next((record.stopped.why for record in self.records if record.stopped), None)


def _grade_part(part: Part, session: Session, stand_ins: list[str]) -> PartResult:
    loading = session.load(stand_ins)
    checks = [CheckResult(check.name, check.points, passed=False) for check in part.checks]
    result = PartResult(part.name, "not_attempted", 0, part.points, [], load_notes(loading), checks)
    trials = _run_checks(part, session, checks) if part.name in loading.functions else []
    cause = load_fault(part.name, loading, [record for trial in trials for record in trial.records])
    if all(trial.untouched for trial in trials) and not cause:
        for check in checks:
            check.finding = None
        result.notes += [] if trials else missing_part_note(part.name, loading)
        return result
    result.score = sum(check.points for check in checks if check.passed)
    result.status = "passed" if all(check.passed for check in checks) else "failed"
    if result.status == "failed":
        result.findings = [cause] if cause else _root_causes(part, checks)
    sound = [record for trial in trials if not trial.finding for record in trial.records]
    result.notes += dict.fromkeys(note for record in sound for note in risky_habits(record))
    if result.status == "failed" and stand_ins:
        result.notes.append(f"Our {', '.join(stand_ins)} stood in for yours while this part ran.")
    return result


def _run_checks(part: Part, session: Session, results: list[CheckResult]) -> list[_Trial]:
    trials: list[_Trial] = []
    for check, result in zip(part.checks, results, strict=True):
        if sum(trial.stopped == "timeout" for trial in trials) >= _TIMEOUTS_BEFORE_GIVING_UP:
            break
        for number, make in enumerate(check.cases):
            seed = f"{part.name} {make.__qualname__} {number}"
            trial = _try(part, check, make, seed, session)
            is_first_failure = trial.finding and trials and not any(t.finding for t in trials)
            if is_first_failure and trial.stopped != "timeout":
                trial = _blame_earlier_runs(trial, part, check, make, seed, session)
            trials.append(trial)
            if trial.finding:
                break
        result.finding = trials[-1].finding
        result.passed = result.finding is None
    return trials


def _blame_earlier_runs(
    trial: _Trial,
    part: Part,
    check: Check[Any],
    make: Callable[..., Any],
    seed: str,
    session: Session,
) -> _Trial:
    """A case that fails after others, and passes on its own, was spoiled by what they left."""
    session.reload()
    if trial.finding is None or _try(part, check, make, seed, session).finding:
        return trial
    words = (
        f"This case passes when it is the first call of {part.name}, and fails after other calls, "
        f"so something outlives a call. {trial.finding.message}"
    )
    return _Trial(
        replace(trial.finding, bug="state-shared-between-runs", message=words), trial.records
    )


def _try(
    part: Part, check: Check[Any], make: Callable[..., Any], seed: str, session: Session
) -> _Trial:
    records, trouble = session.attempt(part.name, make, check.run, seed)
    trial = _Trial(None, records)
    stopped = next((record for record in records if record.stopped), None)
    try:
        if stopped and trial.stopped != "runaway":  # a runaway has a whole record to judge
            hung = check.if_stopped if trial.stopped in ("timeout", "died") else None
            trial.finding = hung or stoppage(stopped)
        elif left_in := next(
            (r for r in records if r.raised and r.raised.is_a("NotImplementedError")), None
        ):
            trial.finding = crash(left_in)
        elif trouble or not records:
            trial.finding = next(filter(None, map(crash, records)), None) or _unusable(trouble)
        else:
            trial.finding = check.judge(make(Random(seed)), records)
            trial.finding = trial.finding or (stoppage(stopped) if stopped else None)
    except Exception as error:  # a record is the learner's data, and may have any shape
        trial.finding = _unusable(repr(error))
    return trial


def _unusable(why: object) -> Finding:
    words = "What your code produced does not have the shape that the exercise describes"
    return Finding("unexpected-shape", f"{words} ({brief(why, 200)})." if why else f"{words}.")


def _root_causes(part: Part, results: list[CheckResult]) -> list[Finding]:
    findings: dict[str, Finding] = {}
    for check, result in zip(part.checks, results, strict=True):
        if result.finding:
            findings.setdefault(result.finding.bug, result.finding)
            if check.basic or result.finding.bug == "state-shared-between-runs":
                break
    return list(findings.values())
