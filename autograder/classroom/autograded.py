"""The notebook that Formgrader shows: our exercise, with the student's words and our results.

Nothing but text is taken from the submission. Formgrader would run a script in an output or in
Markdown with the instructor's rights.
"""

import re

import msgspec
from markupsafe import Markup, escape

from autograder.classroom.exercise_file import grading_of, saved_exercise
from autograder.classroom.outcome import Outcome
from autograder.classroom.written import WRITTEN
from autograder.material import Lesson
from autograder.messages import Json
from autograder.notebook import Cell
from autograder.result import PartResult
from autograder.runner.submission import Submission
from autograder.views.html import styled

_AS_TYPED = '<pre style="white-space: pre-wrap; word-break: normal; font: inherit; margin: 0">'


def autograded_notebook(
    lesson: Lesson, outcome: Outcome, submission: Submission | None, cards: dict[str, Markup]
) -> bytes:
    """`cards` is each part's result as HTML."""
    saved = saved_exercise(lesson)
    parts = {f"check-{part.name}": part for part in outcome.result.parts} if outcome.result else {}
    answers, spare = _sort_code(submission) if submission else ({}, [])
    cells = [] if outcome.result else [_notice(f"Not graded. {outcome.status}")]
    for cell in saved["cells"]:
        name = grading_of(cell).get("grade_id", "")
        if name in answers:
            while spare and spare[0].number < answers[name].number:
                cells.append(_code(spare.pop(0)))
            cell = cell | {"source": answers[name].source}
        elif name in parts:
            cell = cell | {"outputs": [_output(parts[name], cards[parts[name].name])]}
        elif name == WRITTEN and outcome.written:
            cell = cell | {"source": _as_text(outcome.written)}
        cells.append(cell)
    return msgspec.json.encode(saved | {"cells": cells + [_code(cell) for cell in spare]})


def _sort_code(submission: Submission) -> tuple[dict[str, Cell], list[Cell]]:
    """The cell that answers each part, and the rest of the student's code."""
    stubs = {cell.source.strip() for cell in submission.lesson.exercise}
    own = [submission.notebook[source.cell - 1] for source in submission.own_cells]
    spare = [cell for cell in own if cell.source.strip() not in stubs]
    answers = {}
    for part in submission.lesson.parts:
        defining = [cell for cell in spare if re.search(rf"\bdef {part}\b", cell.source)]
        if found := defining or [cell for cell in spare if part in (cell.grade_id, cell.id)]:
            answers[part] = found[-1]
            spare.remove(found[-1])
    return answers, spare


def _code(cell: Cell) -> Json:
    empty: Json = {"metadata": {}, "outputs": [], "execution_count": None}
    return empty | {"cell_type": "code", "id": f"added-{cell.number}", "source": cell.source}


def _notice(words: str) -> Json:
    return {"cell_type": "markdown", "id": "status", "metadata": {}, "source": _as_text(words)}


def _as_text(words: str) -> str:
    """Markdown that shows the words as they were typed: one line of HTML, with no markup."""
    return _AS_TYPED + "<br>".join(str(escape(words)).splitlines()) + "</pre>"


def _output(part: PartResult, card: Markup) -> Json:
    data = {"text/plain": str(part.score), "text/html": str(styled(card))}
    return {"output_type": "execute_result", "execution_count": None, "metadata": {}, "data": data}
