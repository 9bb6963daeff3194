"""`nbgrader autograde` and `generate_assignment`, for the course's exercises.

Autograde is replaced whole. A preprocessor would not do: before any runs, nbgrader has given up
on a renamed or damaged notebook, and has left the student's earlier score standing.
"""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbgrader.converters import Autograde, GenerateAssignment, NbGraderException

from autograder.classroom.folder import ClassFolder
from autograder.classroom.gradebook.cells import follow_source
from autograder.classroom.grades import figure, points
from autograder.classroom.planning.plan import Plan
from autograder.classroom.running.announcements import announcements
from autograder.classroom.running.batch import carry_out
from autograder.classroom.running.pool import require_confinement
from autograder.classroom.showing.publish import publish
from autograder.errors import UnusableInput
from autograder.material import Lesson, lessons

_stock_starts = {converter: converter.start for converter in (Autograde, GenerateAssignment)}


def start(self: Any) -> None:
    """Takes the place of both converters' method of this name."""
    stock = Autograde if isinstance(self, Autograde) else GenerateAssignment
    wanted = [each for each in lessons() if fnmatchcase(each.stem, self.coursedir.assignment_id)]
    if "Loopcourse" not in self.config or not wanted:  # another course, or one's own assignment
        _stock_starts[stock](self)
        return
    try:
        (_autograde if stock is Autograde else _generate)(self, wanted)
    except UnusableInput as error:
        self.log.error("%s", error)
        raise NbGraderException(str(error)) from None


def _generate(converter: Any, wanted: list[Lesson]) -> None:
    """By itself, nbgrader would refuse a new cell, and leave scores out of the old points."""
    folder = ClassFolder(Path(converter.coursedir.root))
    if converter.force and not converter.no_database:
        folder.make_gradebook()
        with folder.gradebook() as gradebook:
            for lesson in wanted:
                for change in follow_source(gradebook, folder.assignments()[lesson.number]):
                    converter.log.warning("%s. Autograde %s again.", change, lesson.stem)
        publish(folder, converter.config)
    _stock_starts[GenerateAssignment](converter)


def _autograde(converter: Any, wanted: list[Lesson]) -> None:
    course, confined, log = converter.coursedir, converter.config.Loopcourse.confined, converter.log
    if confined:
        require_confinement("set confined=False in nbgrader_config.py")
    plan = Plan.empty(ClassFolder(Path(course.root)))
    students = [
        path.name
        for path in plan.folder.submitted.iterdir()
        if fnmatchcase(path.name, course.student_id or "*")
        and path.name not in course.student_id_exclude.split(",")
    ]
    for lesson in wanted:
        plan.add_submitted(lesson, students)
    if not plan.choices:
        raise UnusableInput(f"nothing in {plan.folder.submitted} is for {course.assignment_id}")
    batch = carry_out(plan, confined, config=converter.config)
    chosen = {(choice.student.id, choice.lesson) for choice in plan.choices}
    for grade in batch.grades:
        if (grade.student.id, grade.lesson) in chosen and grade.code_score is not None:
            scores = figure(grade.code_score), figure(points(grade.code))
            log.info("%s: %s of %s", grade.student.name, *scores)
    for heading, lines in announcements(plan, batch):
        log.warning("%s", "\n  ".join([heading, *lines]))
    if batch.problems:
        raise NbGraderException("Some submissions could not be graded; the log says why.")
