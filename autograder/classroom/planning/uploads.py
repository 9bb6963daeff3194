"""Gathering all that one student has in a download, or in the class's own submitted/."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from autograder.classroom.assignment import Assignment
from autograder.classroom.planning.entries import Entry
from autograder.classroom.planning.lms_names import canvas_attempt, in_utc
from autograder.classroom.planning.roster import Roster
from autograder.classroom.reading.download import READ_ERRORS, File
from autograder.classroom.reading.submitted_files import SubmittedFile, read_file
from autograder.classroom.students import Student
from autograder.material import lesson_named, lessons


@dataclass
class Upload:
    """All that one student has in a download."""

    student: Student
    files: list[SubmittedFile] = field(default_factory=list)
    is_from_lms: bool = False
    is_one_person: bool = True
    moodle_id: str = ""


def gathered(found: list[Entry], roster: Roster, asked: set[int]) -> list[Upload]:
    """One for each student, with each file dated by the attempt that it is part of."""
    owned = [(owner, entry) for entry in found for owner in entry.owners]
    workspaces: dict[str, set[str]] = defaultdict(set)
    batches = defaultdict(list)
    for owner, entry in owned:
        workspaces[owner.student.name] |= entry.workspaces
        batches[owner.student, entry.place[:-1]].append(owner)
    named = list(dict.fromkeys(owner.student for owner, _ in owned))
    students = dict(zip(named, roster.identify(named, asked, workspaces), strict=True))
    uploads: dict[str, Upload] = {}
    for owner, entry in owned:
        student = students[owner.student]
        upload = uploads.setdefault(student.id, Upload(student))
        upload.files += entry.files
        upload.is_from_lms |= bool(owner.scheme)
        upload.is_one_person &= entry.is_one_person
        if owner.student.lms == "moodle":
            upload.moodle_id = owner.student.lms_id
        attempt = canvas_attempt(owner, batches[owner.student, entry.place[:-1]])
        for file in entry.files:
            file.time, file.late = owner.time, owner.late
            file.attempt = int(owner.time.timestamp()) if owner.time else attempt
    return list(uploads.values())


def read_submitted(listed: list[File], assignments: dict[int, Assignment]) -> list[SubmittedFile]:
    """One student's files in submitted/, whose paths are STUDENT/LESSON/FILE."""
    files = [read_file(file, assignments) for file in listed]
    numbers = {lesson.stem: lesson.number for lesson in lessons()}
    times = {}
    for stamp in (file for file in listed if file.path[2:] == ("timestamp.txt",)):
        with suppress(*READ_ERRORS):
            times[stamp.path[1]] = in_utc(stamp.read().decode()[:100])
    for file in files:
        folder = file.file.path[1]
        file.name, file.time = "/".join(file.file.path[1:]), times.get(folder)
        if file.kind != "exercise":
            file.lesson = numbers.get(folder, file.lesson)
    # A copy that came with another assignment gives way to that exercise's own folder.
    at_home = {file.lesson for file in files if is_in_its_folder(file)}
    return [f for f in files if f.lesson not in at_home or is_in_its_folder(f)]


def is_in_its_folder(file: SubmittedFile) -> bool:
    return bool(file.lesson) and file.file.path[1:2] == (lesson_named(file.lesson).stem,)
