"""Notebooks from the edition that a class was given, whose wording may since have changed.

A cell is told from the student's own by its text. So an old question would pass for a written
answer, and an old given cell for their code.
"""

from dataclasses import replace

from autograder.classroom.folder import ClassFolder
from autograder.material import Lesson, lessons
from autograder.notebook import read_notebook
from autograder.runner.submission import Submission

Rewording = dict[int, dict[str, str]]  # by lesson: what a cell said, and what it says now


def rewording_since(folder: ClassFolder) -> Rewording:
    return {lesson.number: _changed_cells(lesson, folder) for lesson in lessons()}


def _changed_cells(lesson: Lesson, folder: ClassFolder) -> dict[str, str]:
    now = {cell.id: cell.source for cell in lesson.exercise}
    unchanged = {source.strip() for source in now.values()}
    return {
        cell.source.strip(): now.get(cell.id, "")
        for cell in read_notebook(folder.released(lesson))
        # The student's code may need a cell of ours that is there no more.
        if cell.source.strip() not in unchanged and (cell.id in now or cell.kind != "code")
    }


def reworded(submission: Submission, rewording: Rewording) -> Submission:
    changed = rewording.get(submission.lesson.number, {})
    cells = [
        replace(c, source=changed.get(c.source.strip(), c.source)) for c in submission.notebook
    ]
    return Submission(submission.lesson, cells)
