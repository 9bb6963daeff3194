"""Keeping what was handed in, in the class folder's submitted/ and replaced/."""

import re
import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath

from autograder.classroom.folder import ClassFolder
from autograder.classroom.planning.selection import Choice
from autograder.classroom.reading.download import READ_ERRORS
from autograder.classroom.reading.submitted_files import EXCHANGE_FILES, STATUS_FILE
from autograder.classroom.running.assess import Assessment
from autograder.classroom.students import safe_name
from autograder.files import write_whole
from autograder.material import Lesson

_MAX_COPIES = 30


def keep_copies(folder: ClassFolder, lesson: Lesson, choice: Choice, result: Assessment) -> None:
    """Copy what was handed in to submitted/. What was there before moves to replaced/."""
    place = folder.place("submitted", choice.student.id, lesson)
    copies = _copies(lesson, choice, result)
    if place.exists():
        there = (path for path in place.iterdir() if path.is_file())
        if {path.name: path.read_bytes() for path in there} == copies:
            return
        earlier = folder.place("replaced", choice.student.id, lesson)
        earlier.mkdir(parents=True, exist_ok=True)
        aside = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=earlier))
        aside.rmdir()
        shutil.move(place, aside)
    for name, data in copies.items():
        write_whole(place / name, data)


def _copies(lesson: Lesson, choice: Choice, result: Assessment) -> dict[str, bytes]:
    """By name, the files to keep. Regrading them must give the same result as the upload did."""
    files, copies = choice.files, {}
    if graded := result.file:
        copies[f"{lesson.stem}.ipynb"] = graded.file.read()
        files = [] if graded.written else choice.others + choice.damaged  # for the marker
    for file in files[:_MAX_COPIES]:
        path = PurePosixPath(file.name)
        name = safe_name(path.stem) + re.sub(r"[^.\w]", "", path.suffix)[:12]
        is_taken = name in (*copies, *EXCHANGE_FILES, STATUS_FILE)
        with suppress(*READ_ERRORS):
            copies[f"{len(copies)}-{name}" if is_taken else name] = file.file.read()
    if not graded and len(copies) < max(len(files), 1):
        copies[STATUS_FILE] = result.status.encode()
    if when := next((file.time for file in choice.files if file.time), None):
        copies[EXCHANGE_FILES[0]] = f"{when} UTC".encode()
    return copies


def pass_on_exchange_files(folder: ClassFolder, student_id: str, lesson: Lesson) -> None:
    """Formgrader and release_feedback tell by these which submission a result belongs to."""
    for name in EXCHANGE_FILES:
        original = folder.place("submitted", student_id, lesson) / name
        data = original.read_bytes() if original.is_file() and not original.is_symlink() else None
        for step in ("autograded", "feedback"):
            copy = folder.place(step, student_id, lesson) / name
            if data is None:
                copy.unlink(missing_ok=True)
            elif not copy.exists() or copy.read_bytes() != data:
                write_whole(copy, data)
