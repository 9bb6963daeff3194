"""Inside stock nbgrader: a class folder's nbgrader_config.py calls `use_loopcourse`.

Autograde is replaced whole. A preprocessor would not do: before any runs, nbgrader has given up
on a renamed or damaged notebook, and has left the student's earlier score standing.
"""

from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from nbformat.v4 import new_notebook
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.preprocessors import AssignLatePenalties

from autograder.classroom.batch import Settings, grade_class
from autograder.classroom.folder import ClassFolder
from autograder.classroom.outcome import Outcome
from autograder.classroom.pool import require_confinement
from autograder.classroom.stock_export import QuotedExport
from autograder.classroom.stock_feedback import ReleaseToExchangeUsers
from autograder.classroom.summary import write_summaries
from autograder.classroom.uploads import Upload, collect
from autograder.errors import UnusableInput
from autograder.material import Lesson, lessons

_stock_start = Autograde.start


def use_loopcourse(config: Any, confined: bool = True) -> None:
    config.Loopcourse.confined = confined
    config.ExportApp.plugin_class = QuotedExport
    config.ExchangeFactory.setdefault("release_feedback", ReleaseToExchangeUsers)
    Autograde.start = _start


def _start(self: Any) -> None:
    wanted = [each for each in lessons() if fnmatchcase(each.stem, self.coursedir.assignment_id)]
    if "Loopcourse" not in self.config or not wanted:  # another course, or one's own assignment
        _stock_start(self)
        return
    try:
        outcomes = _autograde(self, wanted)
    except UnusableInput as error:
        self.log.error("%s", error)
        raise NbGraderException(str(error)) from None
    for outcome in outcomes:
        if result := outcome.result:
            self.log.info("%s: %d of %d", outcome.student.name, result.score, result.max_score)
        else:
            self.log.error("%s: %s", outcome.student.name, outcome.status)
    if not all(outcome.result for outcome in outcomes):
        raise NbGraderException("Some submissions could not be graded; the log says why.")


def _autograde(converter: Any, wanted: list[Lesson]) -> list[Outcome]:
    course, confined = converter.coursedir, converter.config.Loopcourse.confined
    if confined:
        require_confinement("set confined=False in nbgrader_config.py")
    folder = ClassFolder(Path(course.root))
    uploads = [
        upload
        for upload in collect(folder.submitted, folder.root)
        if fnmatchcase(upload.student.id, course.student_id or "*")
        and upload.student.id not in course.student_id_exclude.split(",")
    ]
    outcomes = []
    for lesson in wanted:
        if handed_in := [_for_lesson(u, lesson) for u in uploads if _for_lesson(u, lesson).entries]:
            graded = grade_class(handed_in, Settings(folder, True, confined, lesson))
            _assign_late_penalties(converter, lesson, graded)
            outcomes += graded
    if not outcomes:
        raise UnusableInput(f"nothing in {folder.submitted} is for {course.assignment_id}")
    write_summaries(folder)
    return outcomes


def _for_lesson(upload: Upload, lesson: Lesson) -> Upload:
    inside = [entry for entry in upload.entries if entry.name.startswith(f"{lesson.stem}/")]
    return replace(upload, entries=inside)


def _assign_late_penalties(converter: Any, lesson: Lesson, outcomes: list[Outcome]) -> None:
    names = {"notebook": lesson.stem, "assignment": lesson.stem}
    for outcome in outcomes:
        if outcome.result:
            whose = names | {"student": outcome.student.id, "db_url": converter.coursedir.db_url}
            AssignLatePenalties(parent=converter).preprocess(new_notebook(), {"nbgrader": whose})
