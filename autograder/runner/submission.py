"""What a submission is: our given cells, then every code cell that is not one of ours."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import UnusableInput
from autograder.material import Lesson, lessons
from autograder.notebook import Notebook, read_notebook
from autograder.runner.protocol import Program, Source
from autograder.syntax import syntax_tree

_CELL_MAGICS_THAT_RUN_PYTHON = re.compile(r"\A(\s*)%%(?:time|capture|prun)\b.*")
_HAS_MAGIC = re.compile(
    r"^[ \t]*+(?:[\w, ]++=[ \t]*+)?[%!?]|\?[ \t]*+$|\A\s*?^[ \t]++[^\s#]", re.MULTILINE
)


@dataclass
class Submission:
    lesson: Lesson
    notebook: Notebook = field(repr=False)

    @property
    def own_cells(self) -> list[Source]:
        """The learner's code. A cell is ours if it says what ours says, whatever its metadata."""
        ours = {
            cell.source.strip()
            for cell in self.lesson.exercise
            if cell.grade_id not in self.lesson.parts
        }
        return [
            Source(cell.number, cell.source)
            for cell in self.notebook
            if cell.kind == "code" and cell.source.strip() and cell.source.strip() not in ours
        ]

    @property
    def is_blank(self) -> bool:
        """Whether no code differs from the exercise as it was handed out."""
        handed_out = {cell.source.strip() for cell in self.lesson.exercise}
        return all(cell.code.strip() in handed_out for cell in self.own_cells)

    def program(self) -> Program:
        code = [cell for cell in self.lesson.exercise if cell.kind == "code"]
        return Program(
            given=[cell.source for cell in code if cell.grade_id.startswith("given")],
            cells=[Source(cell.cell, as_python(cell.code)) for cell in self.own_cells],
            stubs=[cell.source for cell in code if cell.grade_id in self.lesson.parts],
            parts=self.lesson.parts,
        )


def read_submission(path: Path, lesson: Lesson | None = None) -> Submission:
    notebook = read_notebook(path)
    if path.suffix.lower() == ".py":
        if lesson is None:
            raise UnusableInput(f"{path}: say which lesson a .py file answers, with --lesson N")
        return Submission(lesson, notebook)
    try:
        return Submission(recognise(notebook, lesson), notebook)
    except UnusableInput as error:
        raise UnusableInput(f"{path}: {error}") from None


def recognise(notebook: Notebook, said: Lesson | None = None) -> Lesson:
    """The exercise that a notebook answers, by what is in it, or as `said` if that fits."""
    code = "\n".join(cell.source for cell in notebook if cell.kind == "code")
    defined = set(re.findall(r"^[ \t]*+(?:async\s+)?def\s+(\w+)\s*\(", code, re.MULTILINE))
    checked = set(re.findall(r"""autograder\.check\(\s*["'](\w+)""", code))
    texts = {cell.source.strip() for cell in notebook}
    heading = notebook[0].source if notebook else ""
    if not checked and re.match(r"# Lesson \d+: ", heading):
        raise UnusableInput("this is a lesson; its exercise is in the exercises folder")

    def evidence(lesson: Lesson) -> tuple[int, int]:
        # Learners paste earlier parts into later exercises, so our own cells count first.
        ours = sum(cell.source.strip() in texts for cell in lesson.exercise if cell.grade_id)
        parts = set(lesson.parts)
        return (
            (ours + len(checked & parts), len(defined & parts))
            if parts & (defined | checked)
            else (0, 0)
        )

    ranked = sorted(lessons(), key=evidence, reverse=True)
    if evidence(ranked[0]) == (0, 0):
        raise UnusableInput("not a loopcourse exercise: it defines none of any exercise's parts")
    if said and evidence(said) == (0, 0):
        raise UnusableInput(f"this is exercise {ranked[0].number}, not exercise {said.number}")
    if said:
        return said
    if len(ranked) > 1 and evidence(ranked[0]) == evidence(ranked[1]):
        first, second = ranked[0].number, ranked[1].number
        raise UnusableInput(f"it holds as much of exercise {first} as of exercise {second}")
    return ranked[0]


def as_python(code: str) -> str:
    """A cell as IPython would read it, with each line where it was."""
    code = _CELL_MAGICS_THAT_RUN_PYTHON.sub(r"\1", code)
    if not _HAS_MAGIC.search(code) or syntax_tree(code):
        return code
    from IPython.core.inputtransformer2 import TransformerManager

    blank_lines = code[: len(code) - len(code.lstrip())].count("\n")
    try:
        return "\n" * blank_lines + str(TransformerManager().transform_cell(code))
    except Exception:  # left for the child to report as it stands
        return code
