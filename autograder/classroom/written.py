"""Finding the written answer, also where it was retyped or its metadata was lost."""

from autograder.notebook import Cell
from autograder.runner.submission import Submission

WRITTEN = "written"
MAX_SHOWN = 50_000  # characters


def written_cells(submission: Submission) -> list[Cell]:
    """The answer's own cell, and any text that the student put after the question."""
    exercise = submission.lesson.exercise
    ours = {cell.source.strip() for cell in exercise} | {""}
    theirs = [cell for cell in submission.notebook if cell.source.strip() not in ours]
    prose = [cell for cell in theirs if cell.kind != "code"]
    place = next((at for at, cell in enumerate(exercise) if cell.grade_id == WRITTEN), 0)
    before = {
        cell.source.strip() for cell in exercise[:place] if cell.grade_id not in ("", WRITTEN)
    }
    start = max((c.number for c in submission.notebook if c.source.strip() in before), default=0)
    after = [
        c
        for c in theirs
        if WRITTEN in (c.grade_id, c.id) or (c.kind != "code" and c.number > start)
    ]
    # Text from anywhere is shown to the marker, sooner than an answer is taken for missing.
    return after or prose


def written_answer(submission: Submission) -> str:
    text = "\n\n".join(cell.source.strip() for cell in written_cells(submission))
    return text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}\n[The rest is in submitted/.]"
