"""Whose work each file is, decided from all the files of a download together.

From the top down, a name is an LMS's, or a word such as `late` or `hw1` that is nobody's, or else
a student's. A folder with other people's names inside it can be read in two ways. The class's
students, the workspace ids and the folders beside it may settle that. If not, nothing is graded.
"""

import shlex
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from autograder.classroom.planning import lms_names
from autograder.classroom.planning import plain_names as names
from autograder.classroom.planning.entries import STUDENT, Doubt, Entry, by_layout
from autograder.classroom.planning.lms_names import Owner, Place
from autograder.classroom.reading.submitted_files import SubmittedFile
from autograder.classroom.students import Student, words
from autograder.errors import UnusableInput

_MAX_DEPTH = 12  # of the folders around a student's

Lookup = Callable[[str], set[Student]]  # the students of the class that a name may stand for


def entries(
    files: list[SubmittedFile], layouts: list[str], known: Lookup, source: str
) -> list[Entry]:
    """`layouts` come first, and what they do not match is read as usual. `source` is its name."""
    found, rest = [], files
    for layout in layouts:
        found += by_layout(layout, rest)
        taken = {id(file) for entry in found for file in entry.files}
        rest = [file for file in rest if id(file) not in taken]
    read = _Reader(rest, known, source).read(rest, 0)
    _doubt_namesakes(read)
    for entry in found + read:
        if entry.doubt:
            raise UnusableInput(_two_readings(entry, entry.doubt, layouts))
        for owner in entry.owners:
            owner.student = next(map(Student, filter(known, owner.other_names)), owner.student)
        for file in entry.files:
            inside = (entry.owner.file, *file.file.path[len(entry.place) :])
            file.name = "/".join(filter(None, inside)) or entry.place[-1]
    return found + read


@dataclass
class _Folder:
    """A folder's two readings: as one student's, and as a folder of students."""

    whole: Entry
    inside: list[Entry]
    people: list[Entry]  # those inside that have a person's name, if they hold most of the work

    @property
    def workers(self) -> list[Entry]:
        return [each for each in self.people if each.worked]

    @property
    def is_one_workspace(self) -> bool:
        return len(self.workers) > 1 and _share_a_workspace(self.workers)

    @property
    def has_several_workspaces(self) -> bool:
        return len({id for each in self.workers for id in each.workspaces} - {""}) > 1

    def as_one_student(self, is_in_doubt: bool, is_unlike_the_rest: bool) -> Entry:
        """`is_unlike_the_rest`: a --layout for its inside must leave the other folders alone."""
        whole = self.whole
        whole.is_one_person = len(self.workers) < 2
        if is_in_doubt:
            around = [*whole.place] if is_unlike_the_rest else ["*"] * len(whole.place)
            inner = sorted({_layout_of(each, around) for each in self.people})
            whole.doubt = Doubt([_layout_at(whole.place)], inner)
        return whole


class _Reader:
    def __init__(self, files: list[SubmittedFile], known: Lookup, source: str) -> None:
        self._known, self._source = known, source
        self._lms = lms_names.in_any_scheme([each.file for each in files])

    def read(self, files: list[SubmittedFile], depth: int) -> list[Entry]:
        """The entries among files that share their first `depth` folders."""
        children = defaultdict(list)
        for file in files:
            if depth < min(len(file.file.path), _MAX_DEPTH):
                children[file.file.path[: depth + 1]].append(file)
        found, student_folders, unsure = [], [], []
        title = names.shared_title(place[-1] for place in children)
        for place, inside in children.items():
            if place in self._lms:
                found.append(Entry(place, self._lms[place], inside))
                continue
            is_file = inside[0].file.path == place and not inside[0].file.is_folder
            name = self._name(place, is_file, title)
            whole = Entry(place, [Owner(Student(name))], inside, is_one_person=not is_file)
            if is_file:
                is_named = self._known(name) or not names.is_common(name)
                found += [whole] if is_named and inside[0].may_be_a_submission else []
            elif student := self._known(name):
                folder = self._folder(whole)
                if folder.people and names.is_grouping(name):  # 0.2.0 took hw1 for a student
                    found += folder.inside
                    continue
                named = (self._known(each.name) for each in folder.people)
                holds_others = any(other and other.isdisjoint(student) for other in named)
                student_folders.append(folder.as_one_student(holds_others, True))
            elif names.is_grouping(name):
                found += self.read(inside, depth + 1)
            elif not (folder := self._folder(whole)).people:
                student_folders.append(whole)
            elif not names.may_be_a_person(name):
                found += folder.inside
            else:
                unsure.append(folder)
        self._doubt_canvas(found)
        beside_students = any(f.kind != "no work" for each in student_folders for f in each.files)
        is_alone = len(unsure) == 1 and not any(each.worked for each in found + student_folders)
        return found + student_folders + self._settle(unsure, beside_students, is_alone)

    def _name(self, place: Place, is_file: bool, title: str) -> str:
        name = names.without_suffix(place[-1], is_file)
        if self._known(name):
            return name
        name = names.github_login(name, (self._source, *place)[-2]) or name
        return name if names.is_common(name) else names.without_title(name, is_file, title)

    def _folder(self, whole: Entry) -> _Folder:
        inside = self.read(whole.files, len(whole.place))
        own = set(words(whole.name))

        def addition(entry: Entry) -> str:
            return " ".join(word for word in words(entry.name) if word not in own)

        # In jane/, jane_doe is the same person. In cs101/, cs101_al and cs101_bo are two others.
        repeating = [e for e in inside if not e.owner.scheme and own <= set(words(e.name))]
        additions = {text for text in map(addition, repeating) if text}
        are_others = sum(map(names.may_be_a_person, additions)) > 1
        same = set() if are_others else set(map(id, repeating))
        people = [each for each in inside if id(each) not in same and _is_personal(each)]
        work = whole.worked or [file for file in whole.files if file.kind != "no work"]
        theirs = {id(file) for each in people for file in each.files}
        hold_most = 2 * sum(id(file) in theirs for file in work) > len(work)
        return _Folder(whole, inside, people if hold_most else [])

    def _settle(self, folders: list[_Folder], beside_students: bool, is_alone: bool) -> list[Entry]:
        """Read folders that have people's names inside. Those side by side are read alike.

        `beside_students`: some folder beside them is plainly one student's.
        `is_alone`: there is one folder, and no work beside it.
        """

        def shows_students(folder: _Folder) -> bool:
            is_named = any(e.owner.scheme or self._known(e.name) for e in folder.people)
            return is_named or folder.has_several_workspaces

        def wraps_the_class(folder: _Folder) -> bool:
            notebooks = [e for e in folder.people if any(f.kind == "exercise" for f in e.files)]
            return is_alone and len(notebooks) > 1 and not folder.is_one_workspace

        groups = sum(shows_students(each) or wraps_the_class(each) for each in folders)
        if not beside_students and 2 * groups > len(folders):
            return [each for folder in folders for each in folder.inside]
        uses = Counter(each.name for folder in folders for each in folder.people)
        is_repeated = any(count > 1 for count in uses.values())  # as in al/agents/, bo/agents/

        def is_in_doubt(folder: _Folder) -> bool:
            if shows_students(folder):
                return True
            only_files = all(each.is_a_file for each in folder.people)
            if len(folder.people) > 1:  # two students, or one student's two copies?
                return not (beside_students and (only_files or folder.is_one_workspace))
            # Is it a section with one student? al/a.ipynb beside bo/b.ipynb is a folder for each.
            return not (beside_students or is_repeated or (only_files and len(folders) > 1))

        return [each.as_one_student(is_in_doubt(each), beside_students) for each in folders]

    def _doubt_canvas(self, found: list[Entry]) -> None:
        """cs_1_7_al.ipynb and cs_1_8_bo.ipynb look like two files of the Canvas student cs_1."""
        by_student = defaultdict(list)
        for each in found:
            if each.owner.student.lms == "canvas":
                by_student[each.name].append(each)
        has_one_name = len({each[0].owner.student.person for each in by_student.values()}) == 1

        def may_be_several(theirs: list[Entry]) -> bool:
            if self._known(theirs[0].name) or theirs[0].owner.late:
                return False
            files = {names.without_suffix(each.owner.file) for each in theirs}
            if sum(map(names.may_be_a_person, files)) < 2:
                return False
            return not _share_a_workspace(theirs) if _repeat_a_lesson(theirs) else has_one_name

        merged = list(filter(may_be_several, by_student.values()))
        if 2 * len(merged) >= len(by_student) > 0:
            first = merged[0][0]
            first.doubt = Doubt(["canvas"], [_layout_at(first.place)])


def _doubt_namesakes(found: list[Entry]) -> None:
    """Two sections can each have an alice."""
    by_name = defaultdict(list)
    for each in found:
        if not each.owner.scheme:
            by_name[each.name].append(each)
    for theirs in by_name.values():
        if _repeat_a_lesson(theirs) and not _share_a_workspace(theirs):
            for each in theirs:
                each.is_one_person = False
            first, depth = theirs[0], len(theirs[0].place)
            if len({e.place[:-1] for e in theirs if len(e.place) == depth and e.worked}) > 1:
                first.doubt = Doubt([_layout_at(first.place)], ["/".join([STUDENT] * depth)])


def _is_personal(entry: Entry) -> bool:
    """A folder called b may be a student's, where a file called b is only a copy."""
    if entry.owner.scheme:
        return True
    name = entry.name
    return names.may_be_a_person(name) if entry.is_a_file else not names.is_common(name)


def _repeat_a_lesson(found: list[Entry]) -> bool:
    lessons = [lesson for each in found for lesson in {file.lesson for file in each.worked}]
    return len(set(lessons)) < len(lessons)


def _share_a_workspace(found: list[Entry]) -> bool:
    ids = {id for each in found for id in each.workspaces}
    return len(ids) == 1 and "" not in ids


def _layout_at(place: Place) -> str:
    return "*/" * (len(place) - 1) + STUDENT


def _layout_of(entry: Entry, around: list[str]) -> str:
    return entry.owner.scheme or "/".join([*around, _layout_at(entry.place[len(around) :])])


def _two_readings(entry: Entry, doubt: Doubt, given: list[str]) -> str:
    one, several = (
        " ".join(f"--layout {shlex.quote(each)}" for each in (*given, *layouts))
        for layouts in doubt
    )
    return (
        f"the files do not show whether the work at {'/'.join(entry.place)} is one student's, "
        f"so nothing was changed. If {entry.name} is one student, add {one}. If that name "
        f"covers several, add {several}. --dry-run shows who is found, and --roster may settle it"
    )
