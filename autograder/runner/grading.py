"""Scoring a submission. Every door comes through `grade`."""

import re
from contextlib import closing

from autograder.lessons.spec import Part, exercise_of
from autograder.result import LessonResult, PartResult
from autograder.runner.parts import grade_part
from autograder.runner.session import Session
from autograder.runner.submission import Submission
from autograder.runner.worker import Worker, shared_worker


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
    with_ours = grade_part(part, session, stand_ins)
    optional = [name for name in stand_ins if name in written]
    kept = [name for name in stand_ins if name not in written]
    if with_ours.result.status != "failed" or not optional or with_ours.fails_alike(session, kept):
        return with_ours.result
    best = grade_part(part, session, kept).result
    if _merit(best) <= _merit(with_ours.result):
        return with_ours.result
    for name in optional:  # one of ours did harm, but another may still help
        more = [each for each in stand_ins if each in kept or each == name]
        if best.status == "passed" or more == stand_ins:
            break
        if _merit(result := grade_part(part, session, more).result) > _merit(best):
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
    return bool(re.search(rf"(?<!def )(?<!\.)\b{name}\b", "\n".join([code, *given])))
