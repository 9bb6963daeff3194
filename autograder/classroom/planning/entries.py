"""An entry is a file or folder that is one student's. `--layout` can say where the entries are."""

import re
import shlex
from dataclasses import dataclass
from typing import NamedTuple

from autograder.classroom.planning import lms_names
from autograder.classroom.planning.lms_names import SCHEMES, Owner, Place
from autograder.classroom.planning.plain_names import without_suffix
from autograder.classroom.reading.submitted_files import SubmittedFile
from autograder.classroom.students import Student
from autograder.errors import UnusableInput

STUDENT = "{student}"


class Doubt(NamedTuple):
    """The values of --layout that choose each of two readings."""

    as_one_student: list[str]
    as_several: list[str]


@dataclass
class Entry:
    place: Place
    owners: list[Owner]  # several for a team
    files: list[SubmittedFile]
    is_one_person: bool = True  # False if its copies could be several people's
    doubt: Doubt | None = None

    @property
    def owner(self) -> Owner:
        return self.owners[0]

    @property
    def name(self) -> str:
        return self.owner.student.name

    @property
    def is_a_file(self) -> bool:
        return self.place == self.files[0].file.path

    @property
    def worked(self) -> list[SubmittedFile]:
        return [file for file in self.files if file.is_worked and not file.is_set_aside]

    @property
    def workspaces(self) -> frozenset[str]:
        """With the empty string for work that has no workspace id."""
        return frozenset(file.workspace for file in self.worked)


def by_layout(layout: str, files: list[SubmittedFile]) -> list[Entry]:
    if layout in SCHEMES:
        owners = lms_names.owners(layout, [each.file for each in files])
    elif STUDENT in layout:
        owners = _by_pattern(layout.strip("/"), files)
    else:
        raise UnusableInput(f"--layout needs {STUDENT} in it, or one of {', '.join(SCHEMES)}")
    held: dict[Place, Entry] = {}
    for file in files:
        around = (file.file.path[:end] for end in range(1, len(file.file.path) + 1))
        if place := next((each for each in around if each in owners), None):
            held.setdefault(place, Entry(place, owners[place], [])).files.append(file)
    if not held:
        raise UnusableInput(f"no file is laid out as --layout {shlex.quote(layout)} says")
    return list(held.values())


def _by_pattern(layout: str, files: list[SubmittedFile]) -> dict[Place, list[Owner]]:
    pattern = re.escape(layout).replace(r"\*", "[^/]*").replace(re.escape(STUDENT), "([^/]+?)")
    has_suffix = without_suffix(layout) != layout
    owners = {}
    for each in files:
        place = each.file.path[: layout.count("/") + 1]
        is_file = place == each.file.path and not each.file.is_folder
        if is_file and not each.may_be_a_submission:
            continue
        text = "/".join(place)
        if found := re.fullmatch(pattern, text if has_suffix else without_suffix(text, is_file)):
            owners[place] = [Owner(Student("-".join(found.groups())))]
    return owners
