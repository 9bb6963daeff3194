"""The page that a student gets back: their grade, diagnoses and code. It holds no solution.

The grade comes from the gradebook, and the rest from the notebook that Formgrader shows.
"""

import re
from contextlib import suppress
from typing import Any

import msgspec
from markupsafe import Markup

from autograder import __version__
from autograder.classroom.folder import ClassFolder
from autograder.classroom.grades import Grade, figure, points
from autograder.digests import digest
from autograder.files import write_whole
from autograder.material import lesson_named
from autograder.views.html import page, render

_STYLE = re.compile(r"\A<style>.*?</style>", re.DOTALL)


def write_feedback(folder: ClassFolder, grade: Grade) -> None:
    """A page ends with a digest of what it shows, and is left alone while that is the same."""
    lesson = lesson_named(grade.lesson)
    path = folder.place("feedback", grade.student.id, lesson) / f"{lesson.stem}.html"
    stamp = f"<!-- {digest(__version__, grade)} -->\n"
    with suppress(FileNotFoundError):
        if path.read_bytes().endswith(stamp.encode()):
            return
    cells = []
    with suppress(FileNotFoundError, ValueError, KeyError):  # the grade is still worth showing
        notebook = folder.notebook("autograded", grade.student.id, lesson)
        cells = msgspec.json.decode(notebook.read_bytes())["cells"]
    title = f"Exercise {lesson.number}: {lesson.title}"
    body = render(
        "classroom/feedback.html",
        title=title,
        grade=grade,
        cards=_cards(cells, grade),
        code=_code(cells) if grade.auto_score is not None else [],
        figure=figure,
        points=points,
    )
    write_whole(path, page(title, body) + stamp)


def _cards(cells: list[Any], grade: Grade) -> dict[str, Markup]:
    """Each test cell's diagnosis, if it is for the points that the cell has now."""
    worth = {mark.cell: mark.points for mark in grade.code}
    cards = {}
    for cell in cells:
        grading = cell["metadata"].get("nbgrader", {})
        if (name := grading.get("grade_id")) in worth and grading.get("points") == worth[name]:
            for output in cell.get("outputs", [])[:1]:
                html = "".join(output.get("data", {}).get("text/html", ""))
                cards[name] = Markup(_STYLE.sub("", html))
    return cards


def _code(cells: list[Any]) -> list[str]:
    """The student's cells, with the line numbers that a diagnosis uses."""
    found = []
    for cell in cells:
        is_answer = cell["metadata"].get("nbgrader", {}).get("solution")
        is_theirs = is_answer or cell.get("id", "").startswith("added-")
        if is_theirs and cell["cell_type"] == "code" and cell["source"]:
            lines = enumerate("".join(cell["source"]).rstrip().split("\n"), 1)
            found.append("\n".join(f"{at:3}  {line}" for at, line in lines))
    return found
