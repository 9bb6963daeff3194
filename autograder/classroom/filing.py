"""Writing one submission's files into the class folder, where nbgrader looks for them."""

import hashlib
import shutil
import tempfile
import time
from datetime import datetime
from pathlib import Path, PurePosixPath

from autograder.classroom.assess import Assessment
from autograder.classroom.autograded import autograded_notebook
from autograder.classroom.feedback import feedback_page
from autograder.classroom.folder import ClassFolder
from autograder.classroom.outcome import UNKNOWN_LESSON, Marks, Outcome
from autograder.classroom.papers import SET_ASIDE, STAND_IN
from autograder.classroom.students import safe_name
from autograder.files import write_whole
from autograder.material import Lesson, lesson_named
from autograder.views.html import part_html

_TIMESTAMP = "timestamp.txt"
FROM_THE_EXCHANGE = (_TIMESTAMP, "submission_secret.txt")  # release_feedback needs both


def keep_copies(folder: ClassFolder, lesson: Lesson, assessment: Assessment) -> None:
    """Copy what was handed in to submitted/. What was there before moves to replaced/."""
    student_id = assessment.outcome.student.id
    place = folder.place("submitted", student_id, lesson)
    copies = _copies(lesson, assessment)
    if place.exists():
        there = [path for path in (*place.rglob("*.ipynb"), place / STAND_IN) if path.is_file()]
        if {path.relative_to(place).as_posix(): path.read_bytes() for path in there} == copies:
            return
        earlier = folder.place("replaced", student_id, lesson)
        earlier.mkdir(parents=True, exist_ok=True)
        aside = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=earlier))
        aside.rmdir()
        shutil.move(place, aside)
    place.mkdir(parents=True)
    for name, data in copies.items():
        write_whole(place / name, data)


def is_on_file(folder: ClassFolder, student_id: str, lesson: Lesson, data: bytes) -> bool:
    copies = folder.place("submitted", student_id, lesson).rglob("*.ipynb")
    return any(path.is_file() and path.read_bytes() == data for path in copies)


def write_results(
    folder: ClassFolder, lesson: Lesson, assessment: Assessment, marks: Marks
) -> None:
    outcome, student_id = assessment.outcome, assessment.outcome.student.id
    submission = assessment.papers[0].submission if outcome.result else None
    cards = {part.name: part_html(part) for part in outcome.result.parts} if outcome.result else {}
    autograded = folder.place("autograded", student_id, lesson)
    feedback = folder.place("feedback", student_id, lesson)
    notebook = autograded_notebook(lesson, outcome, submission, cards)
    write_whole(autograded / f"{lesson.stem}.ipynb", notebook)
    page = feedback_page(lesson, outcome, submission, cards, marks)
    write_whole(feedback / f"{lesson.stem}.html", page)
    for name in FROM_THE_EXCHANGE:
        original = folder.place("submitted", student_id, lesson) / name
        is_there = original.is_file() and not original.is_symlink()
        for place in (autograded, feedback):
            if is_there:
                write_whole(place / name, original.read_bytes())
            else:
                (place / name).unlink(missing_ok=True)


def handed_in(folder: ClassFolder, outcome: Outcome) -> datetime | None:
    """When nbgrader's exchange took the submission, read as Formgrader reads it."""
    if outcome.lesson == UNKNOWN_LESSON:
        return None
    path = folder.place("autograded", outcome.student.id, lesson_named(outcome.lesson)) / _TIMESTAMP
    if not path.exists():
        return None
    from nbgrader.utils import parse_utc

    try:
        when: datetime = parse_utc(path.read_text(encoding="utf-8").strip())
    except (ValueError, OverflowError):
        return None
    return when


def _copies(lesson: Lesson, assessment: Assessment) -> dict[str, bytes]:
    """Files that come to the same outcome when submitted/ is graded in its turn."""
    papers, outcome = assessment.papers, assessment.outcome
    copies: dict[str, bytes] = {}
    for paper in sorted(papers, key=lambda paper: paper.is_set_aside):
        if not paper.data or paper.data in copies.values():
            continue
        is_the_graded_one = outcome.result and paper is papers[0]
        stem = lesson.stem if is_the_graded_one else safe_name(PurePosixPath(paper.name).stem)
        if paper.is_set_aside:
            stem = f"{SET_ASIDE}/{stem}"
        if f"{stem}.ipynb" in copies:
            stem += f"-{hashlib.sha256(paper.data).hexdigest()[:8]}"
        copies[f"{stem}.ipynb"] = paper.data
    if not outcome.result and not (papers and all(paper.data for paper in papers)):
        copies[STAND_IN] = outcome.status.encode()
    return copies
