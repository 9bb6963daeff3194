"""Where a learner stands, worked out from the saved notebooks. Unchanged work is not run again."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from autograder.digests import digest, grader_digest
from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.learner.workspace import Workspace
from autograder.material import Lesson, lessons
from autograder.result import LessonResult, PartResult, Status
from autograder.runner.submission import Submission, read_submission


@dataclass
class Standing:
    lesson: Lesson
    result: LessonResult
    trouble: str = ""  # why the notebook could not be read

    @property
    def status(self) -> Status:
        """An exercise counts as passed once its core path is, since the rest is optional."""
        if self.result.core_passed:
            return "passed"
        begun = any(part.status != "not_attempted" for part in self.result.parts)
        return "failed" if begun or self.trouble else "not_attempted"

    @property
    def next_part(self) -> PartResult | None:
        """Core before stretch, and a part with a bug before one that is still to write."""
        unfinished = [part for part in self.result.parts if part.status != "passed"]
        return min(unfinished, key=lambda p: (p.core_passed, p.status != "failed"), default=None)

    @property
    def summary(self) -> str:
        part = self.next_part
        if self.result.error:
            return self.result.error
        if self.trouble or part is None:
            return self.trouble or "done"
        if self.status == "passed":
            return f"core path done; stretch: {part.name}"
        if part.findings:
            return f"{part.name}: {part.findings[0].bug}"
        return "not started" if self.status == "not_attempted" else f"next: {part.name}"


class _Remembered(msgspec.Struct):
    key: str  # of the learner's code
    result: LessonResult


def standings(workspace: Workspace) -> Iterator[Standing]:
    return (standing(workspace, lesson) for lesson in lessons())


def current(workspace: Workspace) -> Standing:
    """The first unfinished exercise. Until that is begun, stretch work in the one before it."""
    previous = None
    for each in standings(workspace):
        if each.status == "not_attempted" and previous and not previous.result.passed:
            return previous
        if each.status != "passed":
            break
        previous = each
    return each


def standing(workspace: Workspace, lesson: Lesson) -> Standing:
    try:
        return Standing(lesson, _result(workspace, lesson))
    except UnusableInput as error:
        return Standing(lesson, _blank(lesson), str(error))


def _result(workspace: Workspace, lesson: Lesson) -> LessonResult:
    submission = read_submission(workspace.exercise(lesson), lesson)
    if submission.is_blank:
        return _blank(lesson)
    with suppress(OSError, msgspec.DecodeError):
        known = msgspec.json.decode(_path(workspace, lesson).read_bytes(), type=_Remembered)
        if known.key == _key(submission):
            return known.result
    from autograder.runner.grading import grade

    result = grade(submission)
    remember(workspace, submission, result)
    return result


def remember(workspace: Workspace, submission: Submission, result: LessonResult) -> None:
    if result.error:
        return
    with suppress(OSError):  # a read-only workspace is only slower
        remembered = msgspec.json.encode(_Remembered(_key(submission), result))
        write_whole(_path(workspace, submission.lesson), remembered)


def _blank(lesson: Lesson) -> LessonResult:
    parts = [PartResult(name, "not_attempted", 0, points) for name, points in lesson.points.items()]
    return LessonResult(lesson.number, parts)


def _path(workspace: Workspace, lesson: Lesson) -> Path:
    return workspace.own / "results" / f"{lesson.stem}.json"


def _key(submission: Submission) -> str:
    return digest(grader_digest(), submission.own_cells)
