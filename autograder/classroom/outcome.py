"""What grading concludes about one student and one lesson, and what a person has added to it."""

from msgspec import Struct

from autograder.classroom.students import Student
from autograder.result import LessonResult

GRADED = "graded"
UNREADABLE = "unreadable"
UNKNOWN_LESSON = 0


class Outcome(Struct):
    """Without a result there is no score, and `status` names the cause."""

    student: Student
    lesson: int
    status: str = GRADED
    result: LessonResult | None = None
    written: str = ""
    file: str = ""
    notes: list[str] = []
    late: bool | None = None
    held_back: list[int] = []  # exercises that came along, whose earlier grades stand
    score_before: float | None = None  # the automatic score that this replaces

    @property
    def attempted(self) -> bool:
        parts = self.result.parts if self.result else []
        return any(part.status != "not_attempted" for part in parts)


class Marks(Struct):
    """What was entered in Formgrader, by the name of the cell."""

    scores: dict[str, float] = {}
    extra_credit: float = 0
    comments: dict[str, str] = {}
    late_penalty: float = 0
