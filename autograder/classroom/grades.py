"""A student's grade for an exercise. Every page and sheet shows what `Grade` works out."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct, field

from autograder.classroom.students import Student

GRADED = "graded"
UNKNOWN_LESSON = 0  # for a file that does not show which exercise it was meant for
TO_REVIEW = "a mark was given before the work or its points changed; review it in Formgrader"


class Details(Struct, omit_defaults=True):
    """What the next grading needs to know about this one."""

    key: str = ""  # a digest of the work, the grader and the class's exercise; see `batch`
    scoring: str = ""  # `Assignment.scoring` when it was graded
    work: str = ""  # a digest of the notebook's cells
    attempt: int = 0  # the latest attempt that an LMS has sent
    moodle_id: str = ""  # Moodle numbers a student afresh for each assignment
    workspace: str = ""
    fingerprints: dict[str, str] = {}  # of the code and the written answer; see `similarity`
    unused: str = ""  # a later upload that could not be used, and why


class Outcome(Struct):
    """What automatic grading concluded about one student and one lesson."""

    student: Student
    lesson: int
    status: str = GRADED  # or else the reason that there is no score
    attempted: bool = False
    bugs: list[str] = []
    file: str = ""
    notes: str = ""
    written: str = ""
    late: bool | None = None  # as the LMS said
    handed_in: datetime | None = None  # in UTC
    details: Details = field(default_factory=Details)

    @property
    def is_from_0_2(self) -> bool:
        """Stored by release 0.2.0, which kept no details, and not regraded since."""
        return not self.details.scoring


class Mark(NamedTuple):
    """One graded cell. A score that is not known yet is None, never 0."""

    cell: str
    is_code: bool
    points: float
    auto: float | None
    manual: float | None
    extra: float | None
    is_outdated: bool  # the manual mark was given before the work or the points changed

    @property
    def score(self) -> float | None:
        base = self.auto if self.manual is None else self.manual
        return None if base is None or self.is_outdated else base + (self.extra or 0)


@dataclass
class Grade:
    outcome: Outcome
    marks: list[Mark]
    comments: dict[str, str]  # by the name of the cell
    late_penalty: float
    seconds_late: float | None  # None without both a due date and a time of handing in

    @property
    def student(self) -> Student:
        return self.outcome.student

    @property
    def lesson(self) -> int:
        return self.outcome.lesson

    @property
    def code(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.is_code]

    @property
    def written(self) -> list[Mark]:
        return [mark for mark in self.marks if not mark.is_code]

    @property
    def auto_score(self) -> float | None:
        return _sum([mark.auto for mark in self.code]) if self.marks else None

    @property
    def code_score(self) -> float | None:
        return _sum([mark.score for mark in self.code]) if self.marks else None

    @property
    def written_score(self) -> float | None:
        return _sum([mark.score for mark in self.written]) if self.marks else None

    @property
    def total(self) -> float | None:
        return self.earned(self.marks)

    def earned(self, marks: list[Mark]) -> float | None:
        """The grade: overrides, extra credit and the late penalty included."""
        score = _sum([mark.score for mark in marks]) if self.marks else None
        return None if score is None else max(0, score - self.late_penalty)

    @property
    def is_graded(self) -> bool:
        return self.outcome.status == GRADED or self.code_score is not None

    @property
    def is_by_hand(self) -> bool:
        return self.outcome.status != GRADED and self.is_graded

    @property
    def status(self) -> str:
        return "graded by hand" if self.is_by_hand else self.outcome.status

    @property
    def is_late(self) -> bool:
        return bool(self.outcome.late) if self.seconds_late is None else self.seconds_late > 0

    @property
    def has_outdated_mark(self) -> bool:
        return any(mark.is_outdated for mark in self.marks)

    @property
    def current_comments(self) -> dict[str, str]:
        """Without those that went with an outdated mark."""
        outdated = {mark.cell.removeprefix("check-") for mark in self.marks if mark.is_outdated}
        return {cell: text for cell, text in self.comments.items() if cell not in outdated}

    @property
    def comments_text(self) -> str:
        comments = self.current_comments
        return "\n".join(
            text if list(comments) == ["written"] else f"{cell}: {text}"
            for cell, text in comments.items()
        )

    @property
    def notes(self) -> list[str]:
        review = TO_REVIEW if self.has_outdated_mark else ""
        return list(filter(None, (self.outcome.details.unused, review, self.outcome.notes)))


def points(marks: list[Mark]) -> float:
    return sum(mark.points for mark in marks)


def figure(number: float | None) -> str:
    return "" if number is None else f"{round(number, 2):g}"


def _sum(numbers: list[float | None]) -> float | None:
    known = [number for number in numbers if number is not None]
    return sum(known) if len(known) == len(numbers) else None
