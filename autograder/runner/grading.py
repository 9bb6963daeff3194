"""Scoring a submission. The notebook, pytest and the commands all call `grade`."""

import re
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from autograder.browser import IN_BROWSER, LAST_BROWSER_LESSON, NEEDS_INSTALLING
from autograder.diagnosis.wording import brief
from autograder.environment import collector_paused
from autograder.errors import UnusableInput
from autograder.lessons.spec import Part, exercise_of
from autograder.result import LessonResult, PartResult
from autograder.runner.errors import GraderError
from autograder.runner.parts import grade_part, unscored
from autograder.runner.passed_parts import PassedParts
from autograder.runner.protocol import Launcher
from autograder.runner.session import Session
from autograder.runner.submission import Submission
from autograder.runner.worker import shared_worker

_CRASHES = ("code-raised", "error-hidden-by-except")
_PAUSES = (0.0, 0.05, 0.2, 0.5)  # seconds before each try of a part
_ADVICE = "This says nothing about your code, and it is not a score of 0. Try the check again."


def grade(
    submission: Submission,
    worker: Launcher | None = None,
    only: str | None = None,
    passed: PassedParts | None = None,
) -> LessonResult:
    """Score every part, or `only` one. Ours stands in for any earlier part that has not passed.

    A part in `passed` is not run again unless code that could affect it has changed.
    """
    if IN_BROWSER and submission.lesson.number > LAST_BROWSER_LESSON:
        raise UnusableInput(f"The frameworks do not run in a browser. {NEEDS_INSTALLING}")
    lesson, exercise = submission.lesson, exercise_of(submission.lesson)
    if only is not None:
        lesson.require_part(only)
    parts = exercise.parts[: lesson.parts.index(only) + 1] if only else exercise.parts
    code = "\n".join(cell.code for cell in submission.own_cells)
    program = submission.program()
    used = {part.name for part in parts if _is_used(part.name, code, submission)}
    parts = [part for part in parts if only in (None, part.name) or part.name in used]
    remembered = [passed.get(part.name, program) for part in parts] if passed else []
    alone = {each.name: each for each in remembered if each}  # results that had no stand-in
    worker = worker or shared_worker()
    results: list[PartResult] = []
    stand_ins: list[str] = []
    # Searching the records for garbage would take a tenth of the time.
    with collector_paused(), closing(Session(submission, exercise, worker)) as session:
        waiting = [part for part in parts if part.name not in alone]
        if worker.has_a_core_to_spare and len(waiting) > 1:
            with closing(Session(submission, exercise, worker)) as second:
                alone |= _grade_side_by_side(waiting, used, session, second)
        for part in parts:
            written = {each.name for each in results if each.status == "failed"}
            known = None if stand_ins else alone.get(part.name)
            results.append(known or _grade_with_retries(part, session, stand_ins, written))
            if passed and not stand_ins and part in waiting:
                passed.add(results[-1], program)
            if part.name in used and results[-1].status != "passed":
                stand_ins = [*stand_ins, part.name]
    return LessonResult(lesson.number, results[-1:] if only else results)


def _grade_side_by_side(
    parts: list[Part], used: set[str], first: Session, second: Session
) -> dict[str, PartResult]:
    """Grade the parts with no stand-ins, two at a time, until one turns out to need a stand-in."""
    largest = max(parts, key=lambda part: sum(len(check.cases) for check in part.checks))
    waiting = deque(sorted(parts, key=lambda part: part is not largest))  # it would end last
    results: dict[str, PartResult] = {}

    def work(session: Session) -> None:
        try:
            while True:
                part = waiting.popleft()
                results[part.name] = result = _grade_with_retries(part, session, [], set())
                if part.name in used and result.status != "passed":
                    return
        except IndexError:
            return
        finally:
            waiting.clear()

    with ThreadPoolExecutor(1) as pool:
        try:
            other = pool.submit(work, second)
        except RuntimeError:  # no thread is to be had
            return {}
        work(first)
        other.result()
    return results


def _grade_with_retries(
    part: Part, session: Session, stand_ins: list[str], written: set[str]
) -> PartResult:
    """Each try starts the whole part again in a new child, so it ends as a first try would have."""
    advice = _ADVICE
    for pause in _PAUSES:
        if pause:
            session.close()
            time.sleep(pause)
        try:
            return _best_grade(part, session, stand_ins, written)
        except GraderError as error:
            cause = str(error)
            if IN_BROWSER and session.shortage:  # it will still be missing on the next try
                advice = f"This is not a score of 0. {NEEDS_INSTALLING}"
                break
        except UnusableInput:
            raise
        except Exception as error:  # the learner's code never runs in this process
            cause = f"its own code raised {brief(repr(error), 200)}"
    session.close()
    result = unscored(part, "grader_error", [advice])
    result.error = f"The grader could not check {part.name}: {cause.rstrip('.')}."
    return result


def _best_grade(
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
    for name in optional:  # one stand-in lowered the score, but another may raise it
        more = [each for each in stand_ins if each in kept or each == name]
        if best.status == "passed" or more == stand_ins:
            break
        if _merit(result := grade_part(part, session, more).result) > _merit(best):
            best, kept = result, more
    return best


def _merit(result: PartResult) -> tuple[int, bool]:
    """Points first. Then prefer a named bug, since a stand-in that does not fit tends to crash."""
    return result.score, all(finding.bug not in _CRASHES for finding in result.findings[:1])


def _is_used(name: str, code: str, submission: Submission) -> bool:
    """Whether anything but its own definition mentions a part, in their code or the given cells."""
    given = (
        cell.source for cell in submission.lesson.exercise if cell.grade_id.startswith("given")
    )
    pattern = rf"{name}\b(?<![\w.]{name})(?<!def {name})"  # the name first, for a quick search
    return bool(re.search(pattern, "\n".join([code, *given])))
