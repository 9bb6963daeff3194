"""Where each student stands now: the gradebook read back, manual marks and all."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from autograder.classroom.gradebook import Gradebook
from autograder.classroom.outcome import GRADED
from autograder.classroom.students import Student
from autograder.classroom.written import WRITTEN

TO_REVIEW = "a manual mark waits for review in Formgrader"


class Grade(NamedTuple):
    cell: str
    auto: float | None
    manual: float | None
    extra: float | None
    points: float
    to_review: bool
    is_outdated: bool = False  # its manual mark was given to work that has since been replaced

    @property
    def score(self) -> float | None:
        base = self.auto if self.manual is None else self.manual
        return None if base is None else base + (self.extra or 0)


@dataclass
class Standing:
    """A score that is not known yet is None, never 0."""

    student: Student
    grades: list[Grade]
    bugs: list[str]
    lesson: int
    status: str
    attempted: bool
    file: str
    notes: str
    late: bool | None
    late_penalty: float

    @property
    def is_graded(self) -> bool:
        return self.status == GRADED

    @property
    def checks(self) -> list[Grade]:
        return [grade for grade in self.grades if grade.cell != WRITTEN]

    @property
    def written(self) -> list[Grade]:
        return [grade for grade in self.grades if grade.cell == WRITTEN]

    @property
    def auto_score(self) -> float | None:
        return _sum([grade.auto for grade in self.checks])

    @property
    def written_score(self) -> float | None:
        return _sum([grade.score for grade in self.written])

    @property
    def total(self) -> float | None:
        return self.earned(self.grades)

    @property
    def has_mark_to_review(self) -> bool:
        return any(grade.to_review and grade.manual is not None for grade in self.grades)

    def earned(self, grades: list[Grade]) -> float | None:
        score = _sum([grade.score for grade in grades])
        return None if score is None else max(0, score - self.late_penalty)


def points(grades: list[Grade]) -> float | None:
    return _sum([grade.points for grade in grades])


def figure(number: float | None) -> str:
    return "" if number is None else f"{round(number, 2):g}"


def standings(gradebook: Gradebook) -> list[Standing]:
    grades = defaultdict(list)
    for submission, *values in gradebook.run(
        """SELECT grade.notebook_id, name, auto_score, manual_score, extra_credit, max_score,
                  needs_manual_grade, needs_manual_grade AND manual_score = outdated.score
           FROM grade JOIN base_cell ON base_cell.id = cell_id
           JOIN grade_cells ON grade_cells.id = cell_id
           LEFT JOIN loopcourse_outdated_mark AS outdated ON grade_id = grade.id"""
    ):
        grades[submission].append(Grade(*values))
    rows = gradebook.run(
        """SELECT student_id, name, lms, lms_id, submission_id, bugs, lesson, status, attempted,
                  file, notes, late, coalesce(late_submission_penalty, 0)
           FROM loopcourse_outcome
           JOIN loopcourse_student ON loopcourse_student.id = student_id
           JOIN student ON student.id = student_id
           LEFT JOIN submitted_notebook ON submitted_notebook.id = submission_id
           WHERE submission_id IS submitted_notebook.id ORDER BY name, lesson"""
    )
    return [
        Standing(Student(name, lms, lms_id, id), grades[submission], bugs.split(), *rest)
        for id, name, lms, lms_id, submission, bugs, *rest in rows
    ]


def _sum(numbers: list[float | None]) -> float | None:
    known = [number for number in numbers if number is not None]
    return sum(known) if known and len(known) == len(numbers) else None
