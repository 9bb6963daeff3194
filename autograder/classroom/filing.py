"""Writing one submission's files into the class folder, where nbgrader looks for them."""

import hashlib
import shutil
import tempfile
import time
from pathlib import Path, PurePosixPath

from autograder.classroom.assess import Assessment
from autograder.classroom.autograded import autograded_notebook
from autograder.classroom.feedback import feedback_page
from autograder.classroom.folder import ClassFolder
from autograder.classroom.outcome import Marks
from autograder.classroom.students import safe_name
from autograder.files import write_whole
from autograder.material import Lesson
from autograder.views.html import part_html

TIMESTAMP = "timestamp.txt"
_FROM_THE_EXCHANGE = (TIMESTAMP, "submission_secret.txt")  # release_feedback needs both


def keep_copies(folder: ClassFolder, lesson: Lesson, assessment: Assessment) -> None:
    """Copy what was handed in to submitted/. What was there before moves to replaced/."""
    student_id = assessment.outcome.student.id
    place = folder.place("submitted", student_id, lesson)
    copies = _copies(lesson, assessment)
    if place.exists():
        if {path.name: path.read_bytes() for path in place.glob("*.ipynb")} == copies:
            return
        earlier = folder.place("replaced", student_id, lesson)
        earlier.mkdir(parents=True, exist_ok=True)
        aside = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=earlier))
        aside.rmdir()
        shutil.move(place, aside)
    place.mkdir(parents=True)
    for name, data in copies.items():
        write_whole(place / name, data)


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
    for name in _FROM_THE_EXCHANGE:
        original = folder.place("submitted", student_id, lesson) / name
        is_there = original.is_file() and not original.is_symlink()
        for place in (autograded, feedback):
            if is_there:
                write_whole(place / name, original.read_bytes())
            else:
                (place / name).unlink(missing_ok=True)


def _copies(lesson: Lesson, assessment: Assessment) -> dict[str, bytes]:
    copies: dict[str, bytes] = {}
    for paper in assessment.papers:
        if not paper.data or paper.data in copies.values():
            continue
        is_the_graded_one = not copies and assessment.outcome.result
        stem = lesson.stem if is_the_graded_one else safe_name(PurePosixPath(paper.name).stem)
        if f"{stem}.ipynb" in copies:
            stem += f"-{hashlib.sha256(paper.data).hexdigest()[:8]}"
        copies[f"{stem}.ipynb"] = paper.data
    return copies
