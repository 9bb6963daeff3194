"""The class's students, and which of them a name in a download or a roster stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial

from msgspec.structs import replace

from autograder.classroom.grades import Grade, Outcome
from autograder.classroom.students import Student, are_alike, spellings, words

_NUMBER_IN_A_LIST = re.compile(r"^\d{1,3}[ _.-]+")  # as in 01_alice

Rule = Callable[[Student], Iterable[Student]]


class Roster:
    def __init__(self, students: list[Student], grades: list[Grade]) -> None:
        self.students = {student.id: student for student in students}
        self.refiled: list[Student] = []  # as they were, before they took another id
        self._moodle_ids: dict[str, dict[int, str]] = defaultdict(dict)
        self._workspaces: dict[str, set[str]] = defaultdict(set)
        for grade in grades:
            student, details = grade.student, grade.outcome.details
            self._moodle_ids[student.id][grade.lesson] = moodle_id(grade.outcome)
            self._workspaces[details.workspace].add(student.id)
        self._workspaces.pop("", None)
        self._graded = set(self._moodle_ids)
        self._index()

    def called(self, name: str) -> set[Student]:
        """The students that the name of a file or folder may stand for."""
        return set(self._by_name(Student(name)) or self._by_spelling(Student(name), ()))

    def identify(
        self,
        found: list[Student],
        lessons: Collection[int] = (),
        workspaces: Mapping[str, Collection[str]] | None = None,
    ) -> list[Student]:
        """Match each to one of the class's students, or add them. A match keeps its id and marks.

        `lessons` are what the download is for. `workspaces` holds each name's workspace ids.
        """

        def by_workspace(student: Student) -> list[Student]:
            theirs = (workspaces or {}).get(student.name, ())
            ids = {id for each in theirs for id in self._workspaces.get(each, ())}
            # A shared workspace alone may be a copied notebook, so the name must be the same too.
            name = _NUMBER_IN_A_LIST.sub("", student.person)
            return [
                known
                for known in map(self.students.__getitem__, ids)
                if _NUMBER_IN_A_LIST.sub("", known.person) == name
                if not self._has_another_id(known, student, lessons)
            ]

        matches = {each: known for each in found for known in self._by_name(each)}
        by_spelling = partial(self._by_spelling, lessons=lessons)
        rules: list[Rule] = [self._by_lms_id, self._by_alias, by_workspace, by_spelling]
        for rule in rules:  # a match counts only if it is the only one, both ways
            taken = set(matches.values())
            candidates = {each: set(rule(each)) - taken for each in found if each not in matches}
            claims = Counter(known for each in candidates.values() for known in each)
            for student, theirs in candidates.items():
                if [claims[known] for known in theirs] == [1]:
                    matches[student] = theirs.pop()
        identified = []
        for student in found:
            id = matches[student].id if student in matches else student.id
            self.students[id] = _updated(self.students.get(id), student)
            identified.append(id)
        self._index()
        return [self.students[id] for id in identified]

    def filed_under(self, ids: list[str]) -> list[Student]:
        """The student of each folder in submitted/. nbgrader needs its name to be their id.

        So a student who has no grades yet takes the id that nbgrader's exchange gave them.
        """
        for id in ids:
            if not self._by_name(student := Student(id)):
                found = self._by_spelling(student, ())
                listed = [s for s in found if s.id in self.students and s.id not in self._graded]
                if len(listed) == 1 and listed[0].id not in ids:
                    self.refiled.append(self.students.pop(listed[0].id))
                    student = replace(listed[0], filed_as=student.id)
                self.students[student.id] = student
        self._index()
        return [self._by_name(Student(id))[0] for id in ids]

    def _index(self) -> None:
        self._keys: dict[tuple[str, str], set[Student]] = defaultdict(set)
        for each in self.students.values():
            keys = {("name", each.id), ("name", each.name), (each.lms, each.lms_id)}
            keys |= {("moodle", number) for number in self._moodle_ids[each.id].values()}
            keys |= {("alias", alias) for alias in alias_keys(each)}
            names = spellings(each.person) | spellings(each.full_name)
            for key in keys | {("spelling", name) for name in names}:
                self._keys[key].add(each)

    def _by_name(self, student: Student) -> list[Student]:
        known = self.students.get(student.id)
        return [known] if known else list(self._keys.get(("name", student.name), ()))

    def _by_lms_id(self, student: Student) -> list[Student]:
        """The id alone is too little: ann_12_1_loop.ipynb also looks like a file of Canvas's."""
        return [
            known
            for known in (self._keys.get((student.lms, student.lms_id), ()) if student.lms else ())
            if are_alike(known.person, student.person) or _is_blind(known) or _is_blind(student)
        ]

    def _by_alias(self, student: Student) -> set[Student]:
        keys = [("alias", alias) for alias in alias_keys(student)]
        keys += [("name", alias) for each in student.aliases for alias in (each, _login(each))]
        found = {known for key in keys for known in self._keys.get(key, ())}
        return {known for known in found if not self._has_another_id(known, student, ())}

    def _by_spelling(self, student: Student, lessons: Collection[int]) -> list[Student]:
        """By name, in either order, or by a login or id that is used as a name."""
        if _is_blind(student):
            return []
        is_plain = not (student.lms or student.enrolled)

        def having(kind: str, name: str) -> Iterable[Student]:
            return self._keys.get((kind, "".join(words(name))), ())

        def may_be(known: Student) -> bool:
            """Word order may differ between sources. Within one, Li Wei is not Wei Li."""
            if is_plain and not (known.lms or known.enrolled):
                return known.name.casefold() == student.name.casefold()
            is_same_lms = student.lms and student.lms == known.lms
            return not is_same_lms or words(known.person) == words(student.person)

        found = set(having("alias", student.person))
        for name in (student.person, student.full_name):
            found.update(filter(may_be, having("spelling", name)))
        for spelling in spellings(student.person):  # Canvas's doejane has no words to turn round
            found.update(k for k in having("spelling", spelling) if is_plain and k.lms == "canvas")
        if is_plain and not found:  # such as 03_jane_doe
            name = " ".join(word for word in words(student.name) if not word.isdigit())
            found = {k for kind in ("spelling", "alias") for k in having(kind, name) if k.enrolled}
        found = {known for known in found if not self._has_another_id(known, student, lessons)}
        # 0.2.0 filed a Moodle student afresh for each exercise. The last of those carries on.
        held = [number for known in found for number in self._moodle_ids[known.id]]
        is_split = all(k.lms == "moodle" and not k.aliases for k in found)
        if is_split and held and len(held) == len(set(held)):
            return [known for known in found if max(held) in self._moodle_ids[known.id]]
        return list(found)

    def _has_another_id(self, known: Student, student: Student, lessons: Collection[int]) -> bool:
        """Whether an email or an LMS's id shows that these are two people."""
        emails = [{a.casefold() for a in s.aliases if "@" in a} for s in (known, student)]
        if all(emails) and emails[0].isdisjoint(emails[1]):
            return True
        if student.lms == "moodle":
            numbers = {self._moodle_ids[known.id].get(lesson, "") for lesson in lessons}
            return bool(numbers) and numbers.isdisjoint({"", student.lms_id})
        return bool(student.lms) and known.lms == student.lms and known.lms_id != student.lms_id


def moodle_id(outcome: Outcome) -> str:
    """The student's number in Moodle's assignment for this exercise, if that is known."""
    if outcome.is_from_0_2 and outcome.student.lms == "moodle":
        return outcome.student.name.rpartition("_")[2]
    return outcome.details.moodle_id


def alias_keys(student: Student) -> set[str]:
    aliases = (each for alias in student.aliases for each in (alias, _login(alias)))
    return {"".join(words(alias)) for alias in aliases} - {""}


def _updated(known: Student | None, found: Student) -> Student:
    """The known student with what is new about them. An LMS's latest name is the one shown."""
    if known is None:
        return found
    is_renamed = found.lms and (found.lms, found.person) != (known.lms, known.person)
    named = found if is_renamed and not _is_blind(found) else known
    earlier_name = () if named is known or known.lms else (known.name,)
    return replace(
        named,
        lms_id=found.lms_id if found.lms == named.lms else named.lms_id,
        filed_as=known.id,
        full_name=found.full_name or known.full_name,
        aliases=tuple(dict.fromkeys((*known.aliases, *found.aliases, *earlier_name))),
        enrolled=known.enrolled or found.enrolled,
    )


def _is_blind(student: Student) -> bool:
    """Moodle's blind marking gives everyone the same one word, such as Participant."""
    return student.lms == "moodle" and " " not in student.person


def _login(email: str) -> str:
    return email.partition("@")[0]
