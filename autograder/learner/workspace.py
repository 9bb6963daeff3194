"""A learner's folder: the lessons, the exercises, and what the course remembers about them."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.learner.merge import merged
from autograder.material import ROOT, Lesson, lessons
from autograder.notebook import read_text

DEFAULT = Path("workspace")
FORMAT = 1
_OWN = ".loopcourse"
_PYTEST_INI = """[pytest]
testpaths = exercises
# These plugins come with the frameworks. They do nothing here, and take a second to import.
addopts = -q -p no:langsmith_plugin -p no:anyio
"""


@dataclass(frozen=True)
class Workspace:
    root: Path

    @property
    def own(self) -> Path:
        return self.root / _OWN

    def exercise(self, lesson: Lesson) -> Path:
        return lesson.exercise_in(self.root)

    def update(self) -> list[str]:
        """Make the workspace, or bring it up to date. Returns what the learner should be told."""
        if self.root.resolve() == ROOT:
            raise UnusableInput(f"{self.root} holds the course itself; name another folder")
        self._require_known_format()
        write_whole(self.own / "format", f"{FORMAT}\n")
        if not (self.root / "pytest.ini").exists():
            write_whole(self.root / "pytest.ini", _PYTEST_INI)
        originals = [path for each in lessons() for path in (each.lesson_path, each.exercise_path)]
        return [news for original in originals for news in self._deliver(original)]

    def reset(self, lesson: Lesson) -> Path | None:
        """Put a fresh exercise in place. Returns where the old one is kept, if there was one."""
        path = self.exercise(lesson)
        kept = self._keep(path) if path.exists() else None
        for copy in (path, lesson.exercise_in(self.own / "delivered")):
            write_whole(copy, lesson.exercise_path.read_bytes())
        return kept

    def _require_known_format(self) -> None:
        path = self.own / "format"
        if path.exists() and read_text(path).strip() != str(FORMAT):
            raise UnusableInput(f"{self.root} was made by a newer loopcourse; upgrade this one")

    def _deliver(self, original: Path) -> Iterator[str]:
        name = original.relative_to(ROOT)
        path, record, new = self.root / name, self.own / "delivered" / name, original.read_bytes()
        delivered = record.read_bytes() if record.exists() else None
        if not path.exists() or path.read_bytes() == delivered != new:
            write_whole(path, new)
        elif delivered == new:
            return
        elif path.read_bytes() != new:
            try:
                notebook = merged(
                    json.loads(delivered or new), json.loads(read_text(path)), json.loads(new)
                )
            except (UnusableInput, ValueError, KeyError, TypeError, AttributeError):
                yield f"{name} cannot be read as a notebook, so it was left as it is."
                return
            kept = self._keep(path).relative_to(self.root)
            write_whole(path, json.dumps(notebook, indent=1) + "\n")
            yield f"{name} has new material, with your work in it. The old copy is {kept}."
        write_whole(record, new)

    def _keep(self, path: Path) -> Path:
        stem = f"{path.stem} {time.strftime('%Y-%m-%d')}"
        names = (self.root / "kept" / f"{stem} ({number}).ipynb" for number in count(1))
        kept = next(name for name in names if not name.exists())
        write_whole(kept, path.read_bytes())
        return kept


def enclosing(path: Path) -> Workspace | None:
    path = path.resolve()
    return next((Workspace(at) for at in (path, *path.parents) if (at / _OWN).is_dir()), None)


def find_workspace() -> Workspace:
    """The workspace that holds the current folder, or else the default one inside it."""
    if workspace := enclosing(Path.cwd()) or enclosing(DEFAULT):
        return workspace
    raise UnusableInput(
        "there is no workspace here; go to yours, or make one with `loopcourse start`"
    )
