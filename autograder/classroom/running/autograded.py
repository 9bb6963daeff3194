"""The notebook that Formgrader shows: the class's exercise, the student's work and our results.

Only text is taken from the submission. Formgrader would run a script in an output or in Markdown
with the instructor's rights.
"""

import re
from typing import Any

import msgspec
from markupsafe import Markup, escape
from msgspec.structs import replace

from autograder.classroom.assignment import WRITTEN, Assignment, SourceCell
from autograder.classroom.grades import figure
from autograder.classroom.reading.student_work import work_reader
from autograder.classroom.running.assess import Assessment, TestResult
from autograder.messages import Json
from autograder.notebook import Cell
from autograder.runner.submission import Submission
from autograder.views.html import part_html, render, styled

_AS_TYPED = '<pre style="white-space: pre-wrap; word-break: normal; font: inherit; margin: 0">'
_FOR_INSTRUCTORS = re.compile(
    r"^.*BEGIN (HIDDEN TESTS|MARK SCHEME|SOLUTION)[\s\S]*?(?:END \1.*\n?|\Z)", re.MULTILINE
)


def autograded_notebook(assignment: Assignment, result: Assessment) -> bytes:
    submission = Submission(assignment.lesson, result.file.notebook if result.file else [])
    answers, spare = _sort_code(submission, assignment)
    cells = [] if result.file else [_notice(f"Not graded. {result.status}")]
    for cell in assignment.cells:
        saved = cell.saved | {"source": _FOR_INSTRUCTORS.sub("", cell.text)}
        if saved["cell_type"] == "code":
            saved |= {"outputs": [], "execution_count": None}
        if cell.kind in ("answer", "manual"):
            answer = answers.get(cell.name)
            while answer and spare and spare[0].number < answer.number:
                cells.append(_code(spare.pop(0)))
            saved |= _answer(cell, answer, result)
        elif cell.name in result.tests:
            saved |= {"outputs": [_output(cell, result.tests[cell.name])]}
        cells.append(saved)
    return msgspec.json.encode(assignment.saved | {"cells": cells + [_code(c) for c in spare]})


def _sort_code(
    submission: Submission, assignment: Assignment
) -> tuple[dict[str, Cell], list[Cell]]:
    """The cell that answers each question, and the rest of the student's code."""
    spare = [submission.notebook[source.cell - 1] for source in submission.own_cells]
    answers = {}
    for name in (cell.name for cell in assignment.cells if cell.kind in ("answer", "manual")):
        by_id = [cell for cell in submission.notebook if name in (cell.grade_id, cell.id)]
        defining = [c for c in spare if re.search(rf"\bdef {re.escape(name)}\b", c.source)]
        started = [cell for cell in defining if work_reader(assignment).has_code([cell])]
        if found := started or defining or by_id:
            answers[name] = found[-1]
            spare = [cell for cell in spare if cell is not found[-1]]
    return answers, spare


def _answer(cell: SourceCell, answer: Cell | None, result: Assessment) -> Json:
    text = answer.source if answer else ""
    if cell.name == WRITTEN:
        text = result.file.written if result.file else ""
        if result.file and not text and not result.is_unanswered:
            text = "(None in the notebook. It may be in another file in submitted/.)"
    return {"source": text if cell.saved["cell_type"] == "code" else _as_text(text)}


def _code(cell: Cell) -> Json:
    empty: Json = {"metadata": {}, "outputs": [], "execution_count": None}
    return empty | {"cell_type": "code", "id": f"added-{cell.number}", "source": cell.source}


def _notice(words: str) -> Json:
    return {"cell_type": "markdown", "id": "status", "metadata": {}, "source": _as_text(words)}


def _as_text(words: str) -> str:
    """Markdown that shows the words as they were typed: one line of HTML, with no markup."""
    return _AS_TYPED + "<br>".join(str(escape(words)).splitlines()) + "</pre>"


def _output(cell: SourceCell, test: TestResult) -> Json:
    data = {"text/plain": figure(test.score), "text/html": str(styled(card(cell, test)))}
    return {"output_type": "execute_result", "execution_count": None, "metadata": {}, "data": data}


def card(cell: SourceCell, test: TestResult) -> Markup:
    """A test cell's result, in the points that this class gives it."""
    part = test.part
    if part and test.points != part.max_score:

        def scaled(points: float) -> Any:
            number = round(points * test.points / test.part.max_score, 2) if test.part else 0
            return int(number) if number == int(number) else number

        checks = [replace(check, points=scaled(check.points)) for check in part.checks]
        part = replace(part, score=scaled(part.score), max_score=scaled(part.max_score))
        part = replace(part, checks=checks)
    if part and part.score == test.score:
        return part_html(part)
    return render("classroom/test.html", name=cell.part or cell.name, test=test, figure=figure)
