"""The plan: which work is to be graded, and which grades must stay. Making it changes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from autograder.classroom.assignment import Assignment
from autograder.classroom.folder import ClassFolder
from autograder.classroom.grades import GRADED, Grade
from autograder.classroom.planning.layout import entries
from autograder.classroom.planning.plain_names import may_be_a_person
from autograder.classroom.planning.roster import Roster
from autograder.classroom.planning.selection import Choice, asked_for, choices
from autograder.classroom.planning.uploads import Upload, gathered, is_in_its_folder, read_submitted
from autograder.classroom.reading.download import READ_ERRORS, File, list_files
from autograder.classroom.reading.student_sheets import read_roster
from autograder.classroom.reading.submitted_files import SubmittedFile, read_file, work_digest
from autograder.errors import UnusableInput
from autograder.material import Lesson, lesson_named
from autograder.notebook import read_notebook


@dataclass
class Plan:
    folder: ClassFolder
    assignments: dict[int, Assignment]
    roster: Roster
    before: dict[tuple[str, int], Grade]  # by the student's id and the lesson
    choices: list[Choice] = field(default_factory=list)
    left: list[str] = field(default_factory=list)  # work that does not replace what is on file
    unowned: list[SubmittedFile] = field(default_factory=list)  # files with no student's name

    @classmethod
    def empty(cls, folder: ClassFolder, roster_file: Path | None = None) -> "Plan":
        folder.require_ours_or_new()
        students, grades = [], []
        if folder.database.exists():
            with folder.gradebook(keep=False) as gradebook:
                students, grades = gradebook.students(), gradebook.grades()
        roster = Roster(students, grades)
        if roster_file:
            roster.identify(read_roster(roster_file))
        before = {(grade.student.id, grade.lesson): grade for grade in grades}
        return cls(folder, folder.assignments(), roster, before)

    @property
    def unowned_work(self) -> list[SubmittedFile]:
        return [file for file in self.unowned if file.may_be_work]

    def graded_before(self, choice: Choice) -> Grade | None:
        grade = self.before.get((choice.student.id, choice.lesson))
        return grade if grade and grade.outcome.status == GRADED else None

    def add_download(
        self, source: Path, layouts: list[str], only: Lesson | None, replace: bool
    ) -> None:
        listed, name = list_files(source, self.folder.root), source.resolve().name
        stem = name.removesuffix(".zip")
        if not layouts and may_be_a_person(stem) and self.roster.called(stem):  # one student's
            listed = [file.inside(name) for file in listed]
        files = [read_file(file, self.assignments) for file in listed]
        found = entries(files, layouts, self.roster.called, name)
        if not found:
            example = f", such as {files[0].file.full_path}" if files else ""
            raise UnusableInput(
                f"{source}: no submissions with a student's name on them{example}; expected a "
                "folder or a file for each student, an LMS's download, or --layout '{student}'. "
                "For one student's work, put it in a folder of their name and grade the one above"
            )
        held = {id(file) for entry in found for file in entry.files}
        self.unowned = [file for file in files if id(file) not in held and not file.file.is_folder]
        by_name: dict[str, list[SubmittedFile]] = defaultdict(list)
        for entry in found:
            by_name[entry.name] += entry.files
        asked = {only.number} if only else asked_for(by_name.values())
        for upload in gathered(found, self.roster, asked):
            for choice in choices(upload, asked, bool(only)):
                is_this_assignment = asked == {choice.lesson} or not choice.lesson
                choice.moodle_id = upload.moodle_id if is_this_assignment else ""
                self._keep_first_date(choice, is_this_assignment)
                self._add(choice, upload, asked, replace)

    def add_submitted(
        self, only: Lesson | None, students: list[str] | None = None, replace: bool = False
    ) -> None:
        """The class's own submitted/, where each folder has a student's id and a lesson's name."""
        by_student = defaultdict(list)
        for file in self._submitted_files(only, students):
            by_student[file.path[0]].append(file)
        names = list(by_student)
        for name, student in zip(names, self.roster.filed_under(names), strict=True):
            files = read_submitted(by_student[name], self.assignments)
            asked = {file.lesson for file in files if is_in_its_folder(file)}
            asked = {only.number} if only else asked or asked_for([files])
            was_in_doubt = any(
                (grade := self.before.get((student.id, n))) and grade.status.startswith("ambiguous")
                for n in asked
            )
            upload = Upload(student, files, is_one_person=not was_in_doubt)
            for choice in choices(upload, asked, bool(only)) if files else []:
                choice.is_in_place = True
                self._add(choice, upload, asked, replace)

    def add_those_scored_otherwise(self) -> None:
        """When an exercise's tests or points have changed, all of its work is graded again."""
        planned = {(choice.student.id, choice.lesson) for choice in self.choices}
        for number in {choice.lesson for choice in self.choices} & set(self.assignments):
            stale = [
                id
                for (id, lesson), grade in self.before.items()
                if lesson == number and (id, lesson) not in planned
                if self.is_scored_otherwise(grade)
            ]
            if stale:
                self.add_submitted(lesson_named(number), stale)

    def is_scored_otherwise(self, grade: Grade) -> bool:
        """Whether its automatic scores come from other tests or points than the source has now."""
        assignment = self.assignments[grade.lesson]
        counted = {(cell.name, cell.points) for cell in assignment.cells if cell.is_graded}
        return grade.outcome.status == GRADED and (
            grade.outcome.details.scoring not in ("", assignment.scoring)
            or grade.auto_score is None
            or {(mark.cell, mark.points) for mark in grade.marks} != counted
        )

    def _add(self, choice: Choice, upload: Upload, asked: set[int], replace: bool) -> None:
        if why := self._why_left(choice, upload, asked, replace):
            self.left.append(f"{choice.student.name}, exercise {choice.lesson}: {why}")
        else:
            self.choices.append(choice)

    def _keep_first_date(self, choice: Choice, is_this_assignment: bool) -> None:
        """Work does not become late by being handed in once more, as in next week's workspace."""
        before = self.graded_before(choice)
        if before and self.is_on_file(choice, before):
            was = before.outcome
            for file in choice.files:
                if not is_this_assignment:
                    file.attempt, file.time, file.late = 0, None, None
                file.time = min(filter(None, (file.time, was.handed_in)), default=None)
                file.late = file.late and was.late

    def _submitted_files(self, only: Lesson | None, students: list[str] | None) -> Iterator[File]:
        chosen = None if students is None else set(students)
        for file in list_files(self.folder.submitted):
            is_chosen = len(file.path) > 1 and (chosen is None or file.path[0] in chosen)
            if is_chosen and not file.is_folder and (not only or file.path[1] == only.stem):
                yield file

    def _why_left(self, choice: Choice, upload: Upload, asked: set[int], replace: bool) -> str:
        """Why this work is left out, if it is. A blank notebook is made an unusable upload."""
        before = self.graded_before(choice)
        if not before or (choice.versions and self.is_on_file(choice, before)):
            return ""
        if upload.is_from_lms and choice.lesson not in asked:
            return (
                f"this download is for another exercise; to regrade, add --lesson {choice.lesson}"
            )
        if not choice.versions or replace:
            return ""
        if upload.is_from_lms and len(asked) > 1:  # whole workspaces do not show what they answer
            raise UnusableInput(
                f"this download holds exercises {', '.join(map(str, sorted(asked)))}, and would "
                f"replace earlier grades for exercise {choice.lesson}; "
                "say which one it is for with --lesson N"
            )
        if before.outcome.attempted and not any(file.has_code for file in choice.versions):
            choice.status = f"no exercise found: {choice.versions[0].name} has no code in it"
            choice.versions = []
        elif not choice.is_in_place and self._is_older(choice, before):
            name = choice.versions[0].name
            return f"{name} is older than the work on file; to use it, add --replace"
        return ""

    def is_on_file(self, choice: Choice, before: Grade) -> bool:
        """Whether this is the work that was graded before."""
        on_file = before.outcome.details.work
        if not on_file and choice.is_in_place:  # 0.2.0 kept no digest
            return any(file.has_code == before.outcome.attempted for file in choice.versions)
        held = {on_file} if on_file else self._work_in("submitted", choice)
        return any(file.work in held for file in choice.versions)

    def _is_older(self, choice: Choice, before: Grade) -> bool:
        latest = before.outcome.details.attempt
        if choice.attempt and latest and choice.attempt != latest:
            return choice.attempt < latest
        return {file.work for file in choice.versions} <= self._work_in("replaced", choice)

    def _work_in(self, step: str, choice: Choice) -> set[str]:
        found = set()
        place = self.folder.place(step, choice.student.id, lesson_named(choice.lesson))
        for path in place.rglob("*.ipynb"):
            with suppress(*READ_ERRORS):
                found.add(work_digest(read_notebook(path)))
        return found
