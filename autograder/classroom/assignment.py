"""An exercise as this class has it. The notebook in source/ says what counts, and for how much."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from autograder.digests import digest
from autograder.errors import UnusableInput
from autograder.material import Lesson
from autograder.messages import Json
from autograder.notebook import parse_notebook, read_text

WRITTEN = "written"

_CHECK = re.compile(r"""^autograder\.check\(\s*["'](\w+)["']\s*\)[ \t]*(?:#.*)?$""", re.MULTILINE)
NOT_CODE = re.compile(r'"""[\s\S]*?"""|#.*|^import autograder$', re.MULTILINE)


@dataclass(frozen=True)
class SourceCell:
    """A cell of the source notebook, with what its nbgrader metadata says."""

    name: str
    kind: Literal["test", "manual", "task", "answer", "other"]
    points: float
    saved: Json

    @cached_property
    def text(self) -> str:
        return "".join(self.saved["source"])

    @property
    def is_graded(self) -> bool:
        return self.kind in ("test", "manual", "task")

    @property
    def part(self) -> str:
        """The part that a test cell checks, if it has our check in it."""
        found = _CHECK.search(self.text) if self.kind == "test" else None
        return found[1] if found else ""


class Assignment:
    def __init__(self, lesson: Lesson, source: Path, release: Path) -> None:
        """A notebook that is not there yet is as the installed course has it."""
        self.lesson = lesson
        self.source = source if source.exists() else lesson.solution_path
        self.release = release if release.exists() else lesson.exercise_path

    @cached_property
    def saved(self) -> Json:
        text = read_text(self.source)
        parse_notebook(text, str(self.source))  # refuses a damaged notebook with a clear message
        notebook: Json = json.loads(text)
        return notebook

    @cached_property
    def cells(self) -> list[SourceCell]:
        cells = [self._source_cell(saved) for saved in self.saved["cells"]]
        names = [cell.name for cell in cells if cell.name]
        if twice := [name for name in names if names.count(name) > 1]:
            raise UnusableInput(f"{self.source}: two cells have the nbgrader id {twice[0]!r}")
        return cells

    @cached_property
    def own_code(self) -> dict[int, str]:
        """By position, what the instructor has added to run: tests, and the cells they build on."""
        installed = {cell.source.strip() for cell in self.lesson.solution}
        found = {}
        for at, cell in enumerate(self.cells):
            code = _CHECK.sub("", cell.text)
            is_ours = self.is_another_edition and (
                cell.name.startswith("given") or is_unedited(cell.saved.get("id"), cell.text)
            )
            is_set_up = cell.kind == "other" and not is_ours and cell.text.strip() not in installed
            runs = cell.saved["cell_type"] == "code" and (cell.kind == "test" or is_set_up)
            if runs and NOT_CODE.sub("", code).strip():
                found[at] = code
        return found if any(self.cells[at].kind == "test" for at in found) else {}

    @cached_property
    def scoring(self) -> str:
        """A digest of everything here that bears on an automatic score."""
        tests = [(cell.name, cell.part, cell.points) for cell in self.cells if cell.is_graded]
        return digest(tests, list(self.own_code.values()))

    @cached_property
    def edition(self) -> str:
        """A digest of both notebooks, since their wording is in the pages too."""
        return digest(self.source.read_bytes(), self.release.read_bytes())

    @property
    def left_out(self) -> list[str]:
        counted = {cell.part for cell in self.cells}
        return [part for part in self.lesson.parts if part not in counted]

    @cached_property
    def is_another_edition(self) -> bool:
        installed = json.loads(self.lesson.solution_path.read_bytes())
        stamps = [each.get("metadata", {}).get("loopcourse") for each in (self.saved, installed)]
        return bool(stamps[0] != stamps[1])

    def _source_cell(self, saved: Json) -> SourceCell:
        grading = saved.get("metadata", {}).get("nbgrader", {})
        name, points = str(grading.get("grade_id") or ""), grading.get("points", 0)
        if grading.get("task"):
            cell = SourceCell(name, "task", points, saved)
        elif grading.get("grade"):
            cell = SourceCell(name, "manual" if grading.get("solution") else "test", points, saved)
        else:
            return SourceCell(name, "answer" if grading.get("solution") else "other", 0, saved)
        if not name or not isinstance(points, int | float) or not points >= 0:
            raise UnusableInput(f"{self.source}: the graded cell {name!r} needs an id and points")
        if cell.part and cell.part not in self.lesson.parts:
            raise UnusableInput(f"{self.source}: this exercise has no part {cell.part!r} to check")
        rest = NOT_CODE.sub("", _CHECK.sub("", cell.text, count=1))
        if cell.kind == "test" and ("autograder.check" in rest or "AUTOTEST" in cell.text):
            raise UnusableInput(  # or a test that never ran would get full points
                f"{self.source}: the test {name!r} cannot be run. It may have one "
                "autograder.check, on a line by itself, and no AUTOTEST"
            )
        return cell


def is_unedited(cell_id: object, text: str) -> bool:
    """In every edition, a cell of ours that has no nbgrader id gets its id from its text."""
    return cell_id == hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
