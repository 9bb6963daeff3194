"""Bringing all that shows a grade up to date with the gradebook: the sheet, report and pages."""

import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from autograder.classroom.folder import ClassFolder
from autograder.classroom.grades import Grade, figure, points
from autograder.classroom.sheets import as_text, to_csv
from autograder.classroom.showing.feedback import write_feedback
from autograder.classroom.showing.report import Term, report_page
from autograder.classroom.showing.similarity import similar_to
from autograder.files import write_whole
from autograder.material import lessons

_MENTIONS_LATENESS = re.compile(rb"(?m)^[^#\n]*Late")
_COLUMNS = (
    *("student", "lesson", "auto_score", "max_auto_score", "status", "written_score"),
    *("max_written_score", "total", "max_total", "late", "bugs", "file", "notes"),
    *("code_score", "late_penalty", "comments", "similar_to"),
)


def publish(folder: ClassFolder, config: Any = None) -> list[Grade]:
    """`config` is nbgrader's, where nbgrader is running this."""
    folder.make_gradebook()
    with folder.gradebook() as gradebook:
        grades = gradebook.grades()
        for grade in _with_new_penalties(grades, folder, config):
            gradebook.save_penalty(grade)
        term = Term(gradebook.students(), grades, gradebook.due_dates())
    write_whole(folder.grades, to_csv([_COLUMNS, *_rows(term)]))
    write_whole(folder.report, report_page(term))
    for grade in grades:
        if grade.lesson:
            write_feedback(folder, grade)
    _remove_pages_of_removed_students(folder, {student.id for student in term.students})
    return grades


def _remove_pages_of_removed_students(folder: ClassFolder, ids: set[str]) -> None:
    """`nbgrader db student remove` leaves them, and `generate_feedback` then fails on them."""
    for step in ("autograded", "feedback"):
        for place in folder.root.glob(f"{step}/*"):
            if place.name not in ids and not (folder.submitted / place.name).exists():
                for lesson in lessons():
                    shutil.rmtree(place / lesson.stem, ignore_errors=True)
                with suppress(OSError):  # it also holds an assignment of the instructor's own
                    place.rmdir()


def _rows(term: Term) -> list[list[str]]:
    similar = similar_to(term.grades)
    rows = [_row(grade, similar.get((grade.student.id, grade.lesson), "")) for grade in term.grades]
    rows += [
        {"student": as_text(student.name), "lesson": str(lesson.number), "status": "missing"}
        for lesson in term.lessons
        for student in term.missing(lesson)
        if student.enrolled
    ]
    rows.sort(key=lambda row: (row["student"].removeprefix("'"), row["lesson"]))
    return [[row.get(column, "") for column in _COLUMNS] for row in rows]


def _row(grade: Grade, similar: str) -> dict[str, str]:
    numbers = {
        "lesson": grade.lesson or None,
        "auto_score": grade.auto_score,
        "code_score": grade.code_score,
        "written_score": grade.written_score,
        "late_penalty": grade.late_penalty or None,
        "total": grade.total,
    }
    if grade.marks:
        numbers["max_auto_score"], numbers["max_total"] = points(grade.code), points(grade.marks)
        numbers["max_written_score"] = points(grade.written)
    texts = {
        "student": grade.student.name,
        "status": grade.status,
        "late": "late" if grade.is_late else "",
        "bugs": " ".join(grade.outcome.bugs),
        "file": grade.outcome.file,
        "notes": "; ".join(grade.notes),
        "comments": grade.comments_text,
        "similar_to": similar,
    }
    row = {column: figure(number) for column, number in numbers.items()}
    return row | {column: as_text(text) for column, text in texts.items()}


def _with_new_penalties(grades: list[Grade], folder: ClassFolder, config: Any) -> list[Grade]:
    """nbgrader works a penalty out once. Here it follows every mark, due date and setting."""
    is_any_late = any(grade.seconds_late for grade in grades)
    plugin = _late_plugin(folder, config) if is_any_late else None
    changed = []
    for grade in grades:
        keeps_stored = grade.outcome.is_from_0_2 and grade.seconds_late != 0
        penalty = grade.late_penalty if keeps_stored else 0.0
        if plugin and grade.seconds_late:
            score = sum(mark.score or 0 for mark in grade.marks)
            asked = plugin.late_submission_penalty(grade.student.id, score, grade.seconds_late)
            penalty = min(max(asked or 0, 0), score)
        if penalty != grade.late_penalty:
            grade.late_penalty = penalty
            changed.append(grade)
    return changed


def _late_plugin(folder: ClassFolder, config: Any) -> Any:
    """None if nbgrader's settings say nothing of lateness, which spares importing it."""
    from jupyter_core.paths import jupyter_config_path

    places = [str(folder.root), *jupyter_config_path()]  # where nbgrader looks for its settings
    files = filter(Path.is_file, (Path(place, folder.config.name) for place in places))
    if config is None and not any(_MENTIONS_LATENESS.search(each.read_bytes()) for each in files):
        return None
    from nbgrader.preprocessors import AssignLatePenalties
    from traitlets.config import Application

    if str(folder.root) not in sys.path:  # where nbgrader looks for an instructor's own plugin
        sys.path.append(str(folder.root))
    if config is None:
        settings = Application(raise_config_file_errors=True)
        settings.load_config_file(folder.config.name, places)
        config = settings.config
    penalties = AssignLatePenalties(config=config)
    penalties.init_plugin()
    return penalties.plugin_inst
