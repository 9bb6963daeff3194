"""Telling what a student wrote in a notebook from what was handed out in it."""

import re
from dataclasses import replace
from functools import cached_property, lru_cache

from autograder.classroom.assignment import NOT_CODE, WRITTEN, Assignment, is_unedited
from autograder.notebook import Cell, Notebook, read_notebook

MAX_WRITTEN = 50_000  # characters
_SHORTEST_ANSWER = 8  # words; shorter comments above the question are about the code
# A comment, a line in quotes, or six words in a row.
_SENTENCE = re.compile(r"""^(?:#|\"{3}|\'{3}).*\w|(?<!\S)(?:[^\s=()\[\]{}]++ ){6}""")
_COMMENT = re.compile("^#")
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()]*+\)")


@lru_cache(maxsize=16)
def work_reader(assignment: Assignment) -> "WorkReader":
    return WorkReader(assignment)


class WorkReader:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment, self.lesson = assignment, assignment.lesson

    def without_our_edits(self, notebook: Notebook) -> Notebook:
        """The notebook, with each cell that was handed out worded as the installed course has it.

        A cell that differs from ours is taken for the student's. So an old question would pass for
        a written answer, and an instructor's test for the student's code.
        """
        tests = {
            cell.name for cell in self.assignment.cells if cell.kind == "test" and not cell.part
        }
        cells = []
        for cell in notebook:
            is_prose = cell.kind != "code"
            text = self._handed_out.get(_comparable(cell.kind, cell.source), cell.source)
            if cell.grade_id in tests or (is_prose and is_unedited(cell.id, cell.source)):
                text = text if text.strip() in self._installed else ""
            cells.append(cell if text == cell.source else replace(cell, source=text))
        return cells

    def has_code(self, notebook: Notebook) -> bool:
        """Whether any part has been started."""
        definition = re.compile(rf"\bdef +(?:{'|'.join(self.lesson.parts)})\b")
        return any(
            cell.kind == "code"
            and (cell.grade_id in self.lesson.parts or definition.search(cell.source))
            for cell in self._theirs(notebook)
            if not _is_stub(cell)
        )

    def written_answer(self, notebook: Notebook) -> str:
        """The answer, even if it was retyped, typed as a comment, or has lost its metadata."""
        exercise = self.lesson.exercise
        place = next((at for at, cell in enumerate(exercise) if cell.grade_id == WRITTEN), 0)
        above = {cell.source.strip() for cell in exercise[:place] if cell.grade_id}
        start = max((cell.number for cell in notebook if cell.source.strip() in above), default=0)
        others = {cell.name for cell in self.assignment.cells if cell.kind == "manual"} - {WRITTEN}
        theirs = [cell for cell in self._theirs(notebook) if cell.grade_id not in others]
        below = [c for c in theirs if WRITTEN in (c.grade_id, c.id) or c.number > start]
        # A missing answer gets 0, so look everywhere else first.
        text = _prose(below) or self._lines(below, _SENTENCE)
        text = text or _prose([c for c in theirs if not c.source.startswith("## Part ")])
        if not text:
            comments = self._lines(
                [c for c in theirs if not (c.grade_id and _is_stub(c))], _COMMENT
            )
            text = comments if len(comments.split()) >= _SHORTEST_ANSWER else ""
        return text if len(text) <= MAX_WRITTEN else f"{text[:MAX_WRITTEN]}\n[See submitted/.]"

    def _lines(self, cells: list[Cell], pattern: re.Pattern[str]) -> str:
        lines = (line.strip() for c in cells if c.kind == "code" for line in c.source.splitlines())
        return "\n".join(it for it in lines if pattern.search(it) and it not in self._our_lines)

    def _theirs(self, notebook: Notebook) -> list[Cell]:
        return [cell for cell in notebook if cell.source.strip() not in self._installed]

    @cached_property
    def _installed(self) -> set[str]:
        return {cell.source.strip() for cell in self.lesson.exercise} | {""}

    @cached_property
    def _our_lines(self) -> set[str]:
        texts = [cell.source for cell in (*self.lesson.exercise, *self.lesson.solution)]
        texts += [*self._handed_out, *(cell.text for cell in self.assignment.cells)]
        return {line.strip() for text in texts for line in text.splitlines()}

    @cached_property
    def _handed_out(self) -> dict[str, str]:
        """What a cell may have said when it was handed out, and what ours says now."""
        now = {cell.id: cell.source for cell in self.lesson.exercise}
        return {
            _comparable(cell.kind, cell.source): now.get(cell.id, "")
            for cell in (*read_notebook(self.assignment.release), *self.lesson.exercise)
            # The student's code may need a cell, or a line in one, that the instructor added.
            if cell.id in now or cell.kind != "code"
            if self.assignment.is_another_edition or not cell.grade_id.startswith("given")
        }


def _prose(cells: list[Cell]) -> str:
    texts = (c.source for c in cells if c.kind != "code" or WRITTEN in (c.grade_id, c.id))
    return "\n\n".join(map(str.strip, texts))


def _is_stub(cell: Cell) -> bool:
    """Whether a part's cell is unstarted in any edition, emptied, or has only new comments."""
    code = NOT_CODE.sub("", cell.source).strip()
    return not code or (code.endswith("raise NotImplementedError()") and "return" not in code)


def _comparable(kind: str, text: str) -> str:
    """Links are rewritten when an exercise is released through nbgrader's exchange."""
    return text.strip() if kind == "code" else _LINK.sub(r"\1", text).strip()
