"""Telling whether an upload is from a student whom the class folder knows already."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

from autograder.classroom.standings import Standing
from autograder.classroom.students import Student, are_alike, owner_of
from autograder.classroom.uploads import Upload


class Roster:
    def __init__(self, rows: list[Standing]) -> None:
        self._by_id = {row.student.id: row.student for row in rows}
        self._by_name = {student.name: student for student in self._by_id.values()}
        self._by_lms_id = defaultdict(list)
        self._named_after_a_file = defaultdict(list)  # as 0.1.0 filed some of Canvas's students
        for student in self._by_id.values():
            self._by_lms_id[student.lms, student.lms_id].append(student)
            if not student.lms and (owner := owner_of((f"{student.name}.ipynb",))):
                self._named_after_a_file[owner.student].append(student)
        self._lessons: dict[str, set[int]] = defaultdict(set)
        self._lessons_by_person: dict[tuple[str, str], set[int]] = defaultdict(set)
        for row in rows:
            self._lessons[row.student.id].add(row.lesson)
            self._lessons_by_person[row.student.lms, row.student.person].add(row.lesson)

    def identify(self, uploads: list[Upload], asked: Collection[int]) -> list[Upload]:
        """One upload for each student, under the id that holds their earlier marks."""
        uses = Counter((each.student.lms, each.student.lms_id) for each in uploads)
        by_id: dict[str, Upload] = {}
        for upload in uploads:
            student = upload.student
            known = self._by_id.get(student.id) or self._by_name.get(student.name)
            if not known and student.lms and uses[student.lms, student.lms_id] == 1:
                known = self._renamed(student, asked)
            if known and student.lms:
                student = Student(student.name, student.lms, student.lms_id, known.id)
            elif known:
                student = known
            whole = by_id.setdefault(student.id, replace(upload, student=student, entries=[]))
            whole.entries += upload.entries
        return list(by_id.values())

    def lessons_of(self, student: Student) -> set[int]:
        """Moodle numbers a student afresh for each assignment, so there the name must do."""
        if student.lms == "moodle":
            return self._lessons_by_person[student.lms, student.person] | self._lessons[student.id]
        return self._lessons[student.id]

    def _renamed(self, student: Student, asked: Collection[int]) -> Student | None:
        """The id alone is too little: ann_2027_1_loop.ipynb also looks like a file of Canvas's."""
        for known in self._named_after_a_file[student]:
            if self._has_any(known, asked):
                return known
        same_id = self._by_lms_id[student.lms, student.lms_id]
        if len(same_id) != 1:
            return None
        names = same_id[0].person, student.person
        if student.lms == "canvas":
            return same_id[0] if are_alike(*names) else None
        is_blind = any(" " not in name for name in names)  # blind marking calls all "Participant"
        is_same = self._has_any(same_id[0], asked) and (is_blind or are_alike(*names))
        return same_id[0] if is_same else None

    def _has_any(self, student: Student, lessons: Collection[int]) -> bool:
        return not self._lessons[student.id].isdisjoint(lessons)
