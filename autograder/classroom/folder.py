"""The class folder: an nbgrader course whose assignments are the lessons' exercises."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.assignment import Assignment
from autograder.classroom.gradebook.cells import follow_source
from autograder.classroom.gradebook.database import COURSE_ID, create_gradebook, transaction
from autograder.classroom.gradebook.records import Gradebook
from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.material import Lesson, lessons

_SETUP_MODULE = "autograder.classroom.stock"
_CONFIG = f'''\
"""nbgrader's settings for this class. Run nbgrader and jupyter lab in this folder."""

from pathlib import Path

try:
    from {_SETUP_MODULE} import use_loopcourse
except ImportError:  # nbgrader would carry on without these settings, and confine nothing
    raise SystemExit("Run nbgrader from the environment that has loopcourse in it.") from None

c = get_config()  # noqa: F821
here = Path(__file__).resolve().parent

c.CourseDirectory.root = str(here)
c.CourseDirectory.course_id = "{COURSE_ID}"
c.Exchange.root = str(here / "exchange")  # on JupyterHub, a folder that students can reach

# With a due date, this gives late work no points:
# c.LateSubmissionPlugin.penalty_method = "zero"

# Autograde uses loopcourse's runner. confined=False runs students' code with all your rights.
use_loopcourse(c, confined=True)
'''
_OUTPUTS = ("gradebook.db", "grades.csv", "report.html", "submitted", "autograded", "feedback")


@dataclass(frozen=True)
class ClassFolder:
    root: Path

    @property
    def config(self) -> Path:
        return self.root / "nbgrader_config.py"

    @property
    def database(self) -> Path:
        return self.root / "gradebook.db"

    @property
    def submitted(self) -> Path:
        return self.root / "submitted"

    @property
    def grades(self) -> Path:
        return self.root / "grades.csv"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    def place(self, step: str, student_id: str, lesson: Lesson) -> Path:
        return self.root.joinpath(step, student_id, lesson.stem)

    def notebook(self, step: str, student_id: str, lesson: Lesson) -> Path:
        return self.root.joinpath(step, student_id, lesson.stem, f"{lesson.stem}.ipynb")

    def assignments(self) -> dict[int, Assignment]:
        return {
            lesson.number: Assignment(
                lesson, self.notebook("source", "", lesson), self.notebook("release", "", lesson)
            )
            for lesson in lessons()
        }

    def require_ours_or_new(self) -> None:
        if self.config.exists():
            if _SETUP_MODULE.encode() not in self.config.read_bytes():
                raise UnusableInput(f"{self.root} is another nbgrader course; choose a new folder")
        elif taken := [name for name in _OUTPUTS if (self.root / name).exists()]:
            raise UnusableInput(f"{self.root} is not a class folder, yet has a {taken[0]}")

    def make_files(self) -> None:
        """Make whatever is missing, except the gradebook. Nothing that is there is changed."""
        self.require_ours_or_new()
        if not self.config.exists():
            self.root.mkdir(parents=True, exist_ok=True)
            self._close_to_others()
            write_whole(self.config, _CONFIG)
        for lesson in lessons():
            copies = {"source": lesson.solution_path, "release": lesson.exercise_path}
            for step, original in copies.items():
                if not (copy := self.notebook(step, "", lesson)).exists():
                    write_whole(copy, original.read_bytes())
        for name in ("submitted", "exchange"):
            (self.root / name).mkdir(exist_ok=True)

    def make_gradebook(self) -> None:
        """Make it, or bring one that 0.2.0 made up to date. No grade is changed."""
        if not self.config.exists():
            raise UnusableInput(f"{self.root} is not a class folder; `loopcourse grade` makes one")
        self.require_ours_or_new()
        if not self.database.exists():
            create_gradebook(self.database)
        with self.gradebook() as gradebook:
            if gradebook.was_upgraded:
                self._close_to_others()
            for assignment in self.assignments().values():
                if not gradebook.cell_ids(gradebook.notebook_id(assignment.lesson)):
                    follow_source(gradebook, assignment)

    @contextmanager
    def gradebook(self, keep: bool = True) -> Iterator[Gradebook]:
        """One transaction. Without `keep` the file stays as it is, even one that 0.2.0 made."""
        with transaction(self.database, keep) as connection:
            yield Gradebook(connection)

    def _close_to_others(self) -> None:
        """It holds grades and solutions. A folder that a group may write to stays the group's."""
        mode = stat.S_IMODE(self.root.stat().st_mode)
        is_shared = mode & stat.S_ISGID and mode & stat.S_IWGRP
        self.root.chmod(mode & ~(stat.S_IRWXO if is_shared else stat.S_IRWXO | stat.S_IRWXG))
