"""The course's notebooks, wherever it is installed. The files are the list of lessons."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from autograder.errors import UnusableInput
from autograder.notebook import Notebook, read_notebook

_PACKAGE = Path(__file__).resolve().parent
ROOT = _PACKAGE / "_material" if (_PACKAGE / "_material").is_dir() else _PACKAGE.parent
GLOSSARY = ROOT / "course" / "glossary.md"


@dataclass(frozen=True)
class Lesson:
    stem: str  # such as 01_loop

    @property
    def number(self) -> int:
        return int(self.stem[:2])

    @property
    def slug(self) -> str:
        return self.stem[3:]

    @property
    def lesson_path(self) -> Path:
        return ROOT / "course" / f"{self.stem}.ipynb"

    @property
    def exercise_path(self) -> Path:
        return self.exercise_in(ROOT)

    @property
    def solution_path(self) -> Path:
        return ROOT / "solutions" / self.stem / f"{self.stem}.ipynb"

    @property
    def paths(self) -> tuple[Path, Path, Path]:
        return self.lesson_path, self.exercise_path, self.solution_path

    def exercise_in(self, folder: Path) -> Path:
        return folder / "exercises" / self.stem / f"{self.stem}.ipynb"

    @cached_property
    def exercise(self) -> Notebook:
        return read_notebook(self.exercise_path)

    @cached_property
    def solution(self) -> Notebook:
        return read_notebook(self.solution_path)

    @cached_property
    def title(self) -> str:
        """From the exercise's heading, `# Exercise 1: The loop`."""
        return self.exercise[0].source.splitlines()[0].partition(": ")[2]

    @cached_property
    def points(self) -> dict[str, int]:
        """What each part is worth, in order."""
        tests = (cell for cell in self.exercise if cell.grade_id.startswith("check-"))
        return {cell.grade_id.removeprefix("check-"): int(cell.points) for cell in tests}

    @cached_property
    def parts(self) -> list[str]:
        return list(self.points)

    def require_part(self, part: str) -> None:
        if part not in self.parts:
            known = ", ".join(self.parts)
            raise UnusableInput(f"exercise {self.number} has no part {part!r}; it has {known}")


@cache
def lessons() -> list[Lesson]:
    found = sorted(ROOT.glob("exercises/[0-9][0-9]_*/*.ipynb"))
    return [Lesson(path.stem) for path in found if path.stem == path.parent.name]


def lesson_named(name: int | str) -> Lesson:
    """A lesson by its number, its stem or its slug."""
    for lesson in lessons():
        if str(name) in (str(lesson.number), lesson.stem[:2], lesson.stem, lesson.slug):
            return lesson
    raise UnusableInput(f"there is no lesson {name}; the lessons are 1 to {len(lessons())}")


def lesson_with_part(part: str) -> Lesson:
    for lesson in lessons():
        if part in lesson.parts:
            return lesson
    from difflib import get_close_matches

    known = [name for lesson in lessons() for name in lesson.parts]
    meant = str(getattr(part, "__name__", part))  # the function itself, for its name
    guess = "".join(f' Did you mean "{name}"?' for name in get_close_matches(meant, known, 1))
    if not isinstance(part, str):
        raise UnusableInput(f"Give the part's name, in quotes.{guess}")
    raise UnusableInput(f"No exercise has a part named {part!r}.{guess}")
