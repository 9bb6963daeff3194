"""Where students and grades stand in a Canvas gradebook and in a Moodle grading worksheet."""

import re
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.sheet import Row, Sheet, plain, read_sheet
from autograder.errors import UnusableInput
from autograder.material import Lesson

_CANVAS_ASSIGNMENT = re.compile(r"(.*)[(（](\d+)[)）]")
_MOODLE_IDENTIFIER = re.compile(r"[^\d,;\t]+?(\d+)\s*")  # "Participant 501", in any language


@dataclass
class Seat:
    """A student's row."""

    row: Row
    name: str
    lms_id: str
    aliases: set[str]  # what else their folder may be called
    maximum: str
    locked: str = ""  # why its grade must be left as it is
    identifier: str = ""  # what blind marking calls them


@dataclass
class Form:
    lms: str
    sheet: Sheet
    column: int
    seats: list[Seat]
    name_columns: int


def canvas_form(path: Path, lesson: Lesson, title: str | None) -> Form:
    expected = "a Canvas gradebook export, which has the columns Student, ID and Section"
    sheet = read_sheet(path, _canvas_header, expected)
    name, id, section = (sheet.column(each) or 0 for each in ("Student", "ID", "Section"))
    column = _canvas_column(sheet, lesson, title)
    possible = [row[column] for row in sheet.rows if plain(row[name]) == "points possible"]
    if not possible:
        raise UnusableInput(f"{path}: the row Points Possible is missing; export it again")
    others = [sheet.column(each) for each in ("ID", "SIS User ID", "SIS Login ID")]
    seats = [
        Seat(
            row,
            row[name].strip(),
            _whole(row[id]),
            _aliases(row[name], *(row[at] for at in others if at is not None)),
            possible[0],
            "excused" if plain(row[column]) == "ex" else "",
        )
        for row in sheet.rows
        if row[id].strip()
    ]
    return Form("canvas", sheet, column, seats, section + 1)


def moodle_form(path: Path, lesson: Lesson, title: str | None) -> Form:
    expected = "a Moodle grading worksheet, whose first column holds such as Participant 501"
    sheet = read_sheet(path, _moodle_header, expected)
    column = sheet.column(title or "Grade")
    if column is None:
        raise UnusableInput(
            f"{path}: no column is called {title or 'Grade'}; name it with --column"
        )
    maximum = sheet.column("Maximum grade") or column + 1
    if maximum >= len(sheet.header):
        raise UnusableInput(f"{path}: the column Maximum grade is missing; download it again")
    id, changeable = sheet.column("Identifier") or 0, sheet.column("Grade can be changed")
    name = sheet.column("Full name")
    if name is None and sheet.column("Identifier") is None:  # the titles are in another language
        name = 1
    others = [sheet.column(each) for each in ("Email address", "ID number", "Username")]
    seats = [
        Seat(
            row,
            full_name := "" if name is None else row[name].strip(),
            found[1],
            _aliases(full_name, *(row[at] for at in others if at is not None)),
            row[maximum],
            "locked in Moodle" if changeable and plain(row[changeable]) == "no" else "",
            row[id],
        )
        for row in sheet.rows
        if (found := _MOODLE_IDENTIFIER.fullmatch(row[id]))
    ]
    return Form("moodle", sheet, column, seats, column)


def _canvas_header(rows: list[Row]) -> int | None:
    needed = {"student", "id", "section"}
    return next((at for at, row in enumerate(rows) if needed <= set(map(plain, row))), None)


def _moodle_header(rows: list[Row]) -> int | None:
    """Its titles are in the user's language, so the first participant marks it as well."""
    wide = {at: row for at, row in enumerate(rows) if sum(map(bool, row)) > 2}
    titled = [at for at, row in wide.items() if "identifier" in map(plain, row)]
    firsts = (at for at in wide if at - 1 in wide and _MOODLE_IDENTIFIER.fullmatch(rows[at][0]))
    return titled[0] if titled else next((at - 1 for at in firsts), None)


def _canvas_column(sheet: Sheet, lesson: Lesson, title: str | None) -> int:
    assignments = {
        at: found
        for at, text in enumerate(sheet.header)
        if (found := _CANVAS_ASSIGNMENT.fullmatch(text))
    }
    if title:
        chosen = [
            at for at, it in assignments.items() if plain(title) in map(plain, it.group(0, 1, 2))
        ]
    else:
        # Never the only column just because it is the only one: it may be another exercise's.
        chosen = [at for at, it in assignments.items() if _is_title_of(lesson, plain(it[1]))]
    if len(chosen) != 1:
        titles = ", ".join(repr(found[0]) for found in assignments.values()) or "none"
        raise UnusableInput(
            f"{sheet.path}: say which assignment is exercise {lesson.number} with --column; "
            f"it has {titles}"
        )
    return chosen[0]


def _is_title_of(lesson: Lesson, title: str) -> bool:
    """A title such as "Lesson 2 quiz" is another assignment's."""
    number, name = rf"0?{lesson.number}\b(?!\.\d)", re.escape(plain(lesson.title))
    anywhere = re.search(rf"\b(?:{lesson.stem}\b|exercise {number})", title)
    return bool(
        anywhere or re.fullmatch(rf"(?:loopcourse\W*)?lesson {number}(?:\W+{name})?|{name}", title)
    )


def _whole(number: str) -> str:
    """An id, which a spreadsheet may have saved as 123.0 or as 1,234."""
    return re.sub(r"[.,]0{1,2}$|[\s,.']", "", number.strip())


def _aliases(name: str, *ids: str) -> set[str]:
    last, _, first = name.partition(",")
    known = (name, f"{first} {last}", *ids, *(each.partition("@")[0] for each in ids))
    return {plain(each) for each in known} - {""}
