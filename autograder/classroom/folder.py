"""The class folder: an nbgrader course whose assignments are the lessons' exercises."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.gradebook import COURSE_ID, Gradebook, open_gradebook
from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.material import Lesson, lessons

_ROUTE = "autograder.classroom.stock"
_CONFIG = f'''\
"""nbgrader's settings for this class. Run nbgrader and jupyter lab in this folder."""

from pathlib import Path

try:
    from {_ROUTE} import use_loopcourse
except ImportError:  # nbgrader would carry on without these settings, and confine nothing
    raise SystemExit("Run nbgrader from the environment that has loopcourse in it.") from None

c = get_config()  # noqa: F821
here = Path(__file__).resolve().parent

c.CourseDirectory.root = str(here)
c.CourseDirectory.course_id = "{COURSE_ID}"
c.Exchange.root = str(here / "exchange")  # on JupyterHub, a folder that students can reach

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
    def submitted(self) -> Path:
        return self.root / "submitted"

    @property
    def grades(self) -> Path:
        return self.root / "grades.csv"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    def place(self, step: str, student_id: str, lesson: Lesson) -> Path:
        return self.root / step / student_id / lesson.stem

    def released(self, lesson: Lesson) -> Path:
        return self.root / "release" / lesson.stem / lesson.exercise_path.name

    def set_up(self) -> None:
        """Make whatever is missing. Nothing that is there is changed."""
        if not self.config.exists():
            if taken := [name for name in _OUTPUTS if (self.root / name).exists()]:
                raise UnusableInput(f"{self.root} is not a class folder, yet has a {taken[0]}")
            write_whole(self.config, _CONFIG)
        self._require_ours()
        for lesson in lessons():
            source = self.root / "source" / lesson.stem / lesson.solution_path.name
            copies = {source: lesson.solution_path, self.released(lesson): lesson.exercise_path}
            for copy, original in copies.items():
                if not copy.exists():
                    write_whole(copy, original.read_bytes())
        for name in ("submitted", "exchange"):
            (self.root / name).mkdir(exist_ok=True)
        with self.gradebook() as gradebook:
            gradebook.set_up()

    @contextlib.contextmanager
    def gradebook(self) -> Iterator[Gradebook]:
        self._require_ours()
        with open_gradebook(self.root / "gradebook.db") as gradebook:
            yield gradebook

    def _require_ours(self) -> None:
        if not self.config.exists():
            raise UnusableInput(f"{self.root} is not a class folder; `loopcourse grade` makes one")
        if _ROUTE.encode() not in self.config.read_bytes():
            raise UnusableInput(f"{self.root} is another nbgrader course; choose a new folder")
