"""The students in a sheet: a roster, Canvas's gradebook or Moodle's grading worksheet."""

import re
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from autograder.classroom.sheets import Row, Sheet, find_sheet, plain, title_key, whole_number
from autograder.classroom.students import Student, from_lms, words
from autograder.errors import UnusableInput
from autograder.notebook import read_text
from autograder.views.text import one_line

_MOODLE_IDENTIFIER = re.compile(r"[^\d,;\t]+?(\d+)\s*")  # "Participant 501", in any language
_NAMES = ("Student", "Full name", "Student name", "Name")
_LAST, _FIRST = ("Last name", "Surname", "Family name"), ("First name", "Given name")
_LOGINS = ("Username", "Login", "Login ID", "SIS Login ID", "NetID", "github_username")
_IDS = ("SIS User ID", "Student ID", "ID number", "SID", "OrgDefinedId", "Identifier", "ID")
_ALIASES = (*_LOGINS, "Email", "Email address", "Student email", "Student number", *_IDS)
_EMAIL_OR_ID = re.compile(r"""(?<![^\s,;<("])(?:[^\s,;<("@]+@[^\s,;>)"]+|\d{4,}(?![^\s,;)"]))""")


def read_roster(path: Path) -> list[Student]:
    """A sheet with titles that we know, or else a name on each line."""
    if sheet := find_sheet(path, _titled_header):
        found = _in_sheet(sheet)
    else:
        found = [_listed(path, line) for line in read_text(path).splitlines()]
    if not (students := list(dict.fromkeys(filter(None, found)))):
        raise UnusableInput(f"{path}: no students; expected an LMS's sheet, or a name on each line")
    uses = Counter(student.name for student in students)
    return [
        replace(each, enrolled=True, name=_told_apart(each) if uses[each.name] > 1 else each.name)
        for each in students
    ]


def read_canvas(path: Path) -> Sheet:
    expected = "a Canvas gradebook export, which has the students' names, ID and Section"
    return _required(path, find_sheet(path, _canvas_header), expected)


def read_moodle(path: Path) -> Sheet:
    expected = "a Moodle grading worksheet, whose first column holds such as Participant 501"
    return _required(path, find_sheet(path, _moodle_header), expected)


def canvas_student(sheet: Sheet, row: Row) -> Student | None:
    """Named as their files are in Canvas's download."""
    id, about = whole_number(sheet.cell(row, "ID")), _student(sheet, row)
    if not id or not about or plain(about.full_name) == "student, test":
        return None
    student = from_lms(re.sub(r"[^\w]", "", about.full_name.lower()), "canvas", id)
    return replace(student, full_name=about.full_name, aliases=about.aliases)


def moodle_student(sheet: Sheet, row: Row) -> Student | None:
    identifier = row[sheet.column("Identifier") or 0]
    if not (found := _MOODLE_IDENTIFIER.fullmatch(identifier)):
        return None
    is_translated = sheet.column("Identifier") is None and sheet.column("Full name") is None
    name = one_line(row[1].strip()) if is_translated else _full_name(sheet, row)
    aliases = tuple(alias for alias in _aliases(sheet, row) if alias != identifier.strip())
    student = from_lms(name or identifier[: found.start(1)].strip(), "moodle", found[1])
    return replace(student, full_name=name, aliases=aliases)


def _required(path: Path, sheet: Sheet | None, expected: str) -> Sheet:
    if not sheet:
        raise UnusableInput(f"{path}: not {expected}")
    return sheet


def _student(sheet: Sheet, row: Row) -> Student | None:
    full_name, aliases = _full_name(sheet, row), _aliases(sheet, row)
    name = one_line(sheet.cell(row, *_LOGINS).lstrip("#")) or full_name or next(iter(aliases), "")
    return Student(name, full_name=full_name, aliases=aliases) if words(name) else None


def _full_name(sheet: Sheet, row: Row) -> str:
    in_two = ", ".join(filter(None, (sheet.cell(row, *_LAST), sheet.cell(row, *_FIRST))))
    return one_line(sheet.cell(row, *_NAMES) or in_two)


def _aliases(sheet: Sheet, row: Row) -> tuple[str, ...]:
    """Brightspace puts # before an id."""
    cells = (one_line(sheet.cell(row, title)).lstrip("#") for title in _ALIASES)
    found = (re.sub(r"^(\d+)[.,]0+$", r"\1", cell) for cell in cells)
    return tuple(dict.fromkeys(filter(None, found)))


def _titled_header(rows: list[Row]) -> int | None:
    titles = set(map(title_key, (*_NAMES, *_LAST, *_FIRST, *_ALIASES)))
    titled = [sum(title_key(cell) in titles for cell in row) for row in rows[:10]]
    return titled.index(max(titled)) if any(titled) else _moodle_header(rows)


def _canvas_header(rows: list[Row]) -> int | None:
    for at, row in enumerate(rows):
        titles = set(map(title_key, row))
        if {"id", "section"} <= titles and not titles.isdisjoint(("student", "lastname")):
            return at
    return None


def _moodle_header(rows: list[Row]) -> int | None:
    """Its titles are in the user's language, so the first participant marks it as well."""
    wide = {at: row for at, row in enumerate(rows) if sum(map(bool, row)) > 2}
    titled = [at for at, row in wide.items() if "identifier" in map(plain, row)]
    firsts = (at for at in wide if at - 1 in wide and _MOODLE_IDENTIFIER.fullmatch(rows[at][0]))
    return titled[0] if titled else next((at - 1 for at in firsts), None)


def _in_sheet(sheet: Sheet) -> list[Student | None]:
    top = [sheet.header, *sheet.rows[:1]]
    read = canvas_student if _canvas_header(top) == 0 else _student
    if _moodle_header(top) == 0 and _is_moodles(sheet):
        read = moodle_student
    return [read(sheet, row) for row in sheet.rows]


def _is_moodles(sheet: Sheet) -> bool:
    """Its rows all start with one word and a number. So may a roster's, with logins like s1001."""
    labels = {row[0].rstrip("0123456789 ") for row in sheet.rows}
    has_a_rosters_titles = sheet.column(*_LOGINS, *_LAST, "Name", "Student") is not None
    return len(labels) == 1 and (sheet.column("Grade") is not None or not has_a_rosters_titles)


def _listed(path: Path, line: str) -> Student | None:
    """A line has a name such as "Doe, Jane", an email or an id, or a name with those."""
    aliases = tuple(map(one_line, _EMAIL_OR_ID.findall(line)))
    cells = (each.strip(' "<>') for each in re.split("[,;\t]", _EMAIL_OR_ID.sub("", line)))
    pieces = list(filter(words, (each.removesuffix(" ()") for each in cells)))
    if sum(not re.fullmatch(r"[JS]r\.?|I+", each) for each in pieces) > 2:
        raise UnusableInput(
            f"{path}: {line[:80]!r} is more than a name; give the columns a first row of "
            "titles such as Name, Last name, First name, Username and Email"
        )
    name = one_line(", ".join(pieces))
    return Student(name or aliases[0], full_name=name, aliases=aliases) if name or aliases else None


def _told_apart(student: Student) -> str:
    return " ".join((student.name, *student.aliases[:1]))
