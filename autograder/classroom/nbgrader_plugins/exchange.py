"""`nbgrader release_assignment` and `release_feedback`."""

import glob
import re
import shutil
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import ExchangeReleaseAssignment, ExchangeReleaseFeedback

from autograder.classroom.folder import ClassFolder
from autograder.classroom.reading.submitted_files import EXCHANGE_FILES
from autograder.classroom.showing.publish import publish
from autograder.files import write_whole
from autograder.material import ROOT, lessons


class ReleaseWithLessons(ExchangeReleaseAssignment):  # type: ignore[misc]
    """A fetched exercise has no workspace around it, so it takes the lessons along."""

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        super().do_copy(src, dest, log)
        if Path(dest).name not in (lesson.stem for lesson in lessons()):
            return
        course = Path(dest, "course")
        shutil.copytree(ROOT / "course", course, ignore=shutil.ignore_patterns(".*", "__*"))
        for path in [*Path(dest).glob("*.ipynb"), *course.glob("*.ipynb")]:
            text = path.read_text(encoding="utf-8")
            text = text.replace("](../../course/", "](course/").replace(
                "](../exercises/", "](../../"
            )
            write_whole(path, re.sub(r"\[([^\[\]]*)\]\(/loopcourse\)", r"\1", text))


class ReleaseCurrentFeedback(ExchangeReleaseFeedback):  # type: ignore[misc]
    """With the latest marks. nbgrader's own stops at a student who did not use the exchange."""

    src_path: str

    def copy_files(self) -> None:
        publish(ClassFolder(Path(self.coursedir.root)), self.config)
        served, others = 0, []
        for place in map(Path, sorted(glob.glob(self.src_path))):
            if all((place / name).is_file() for name in EXCHANGE_FILES):
                self.src_path = glob.escape(str(place))
                super().copy_files()
                served += 1
            else:
                others.append(place.parent.name)
        if others:
            tell = self.log.warning if served else self.fail
            tell(
                "These students did not submit through the exchange, so they cannot fetch from "
                f"it. Hand back their pages in feedback/ yourself: {'; '.join(others)}"
            )
