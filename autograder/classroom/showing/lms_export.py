"""Putting an exercise's grades into an LMS's sheet. A grade that is in any doubt is left out."""

import html
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from autograder.classroom.grades import TO_REVIEW, Grade, figure, points
from autograder.classroom.planning.roster import alias_keys, moodle_id
from autograder.classroom.reading.student_sheets import (
    canvas_student,
    moodle_student,
    read_canvas,
    read_moodle,
)
from autograder.classroom.sheets import Row, Sheet, as_text, in_style_of, plain
from autograder.classroom.students import Student, are_alike, spellings, words
from autograder.errors import UnusableInput
from autograder.material import Lesson

_CANVAS_ASSIGNMENT = re.compile(r"(.*)[(（](\d+)[)）]")


@dataclass
class StudentRow:
    row: Row
    student: Student
    maximum: str
    locked: str = ""  # why its grade must be left as it is
    identifier: str = ""  # what blind marking calls them
    grade_before: str | None = None  # what the sheet had, once a grade has been filled in


@dataclass
class GradeSheet:
    """A sheet, with the column that is to be filled."""

    lms: str
    sheet: Sheet
    column: int
    students: list[StudentRow]
    name_columns: int
    comment_column: int | None = None


@dataclass
class FillResult:
    filled: int = 0
    left_out: list[str] = field(default_factory=list)  # each is for the instructor to put right
    remarks: list[str] = field(default_factory=list)


def canvas_sheet(path: Path, lesson: Lesson, title: str | None) -> GradeSheet:
    sheet = read_canvas(path)
    column, section = _canvas_column(sheet, lesson, title), sheet.column("Section") or 0
    possible = [row[column] for row in sheet.rows if "points possible" in map(plain, row)]
    if not possible:
        raise UnusableInput(f"{path}: the row Points Possible is missing; export it again")
    students = [
        StudentRow(row, student, possible[0], "excused" if plain(row[column]) == "ex" else "")
        for row in sheet.rows
        if (student := canvas_student(sheet, row))
    ]
    return GradeSheet("canvas", sheet, column, students, section + 1)


def moodle_sheet(path: Path, lesson: Lesson, title: str | None) -> GradeSheet:
    sheet, title = read_moodle(path), title or "Grade"
    if (column := sheet.column(title)) is None:
        raise UnusableInput(f"{path}: no column is called {title}; name it with --column")
    maximum = sheet.column("Maximum grade") or column + 1
    if maximum >= len(sheet.header):
        raise UnusableInput(f"{path}: the column Maximum grade is missing; download it again")
    students = [
        StudentRow(
            row,
            student,
            row[maximum],
            "locked in Moodle" if plain(sheet.cell(row, "Grade can be changed")) == "no" else "",
            row[sheet.column("Identifier") or 0],
        )
        for row in sheet.rows
        if (student := moodle_student(sheet, row))
    ]
    return GradeSheet("moodle", sheet, column, students, column, sheet.column("Feedback comments"))


def fill(
    target: GradeSheet, grades: list[Grade], unplaced: list[Grade], code_only: bool
) -> FillResult:
    """`unplaced` are files that were not graded, and that may have been meant for any lesson."""
    by_key = defaultdict(list)
    for each in target.students:
        names = alias_keys(each.student) | spellings(each.student.full_name)
        for key in (("id", each.student.lms_id), *(("name", name) for name in names)):
            by_key[key].append(each)

    def rows_of(grade: Grade) -> list[StudentRow]:
        """An id from the same LMS is the only evidence that counts. Without one, a name does."""
        if number := _lms_id(grade, target):
            return by_key["id", number]
        student = grade.student
        for names in (alias_keys(student), {"".join(words(student.person))}):
            if found := {id(e): e for name in names for e in by_key["name", name]}:
                return list(found.values())
        return by_key["name", "".join(words(student.full_name))]

    matches = [[row for row in rows_of(each) if _may_be(each, row, target)] for each in grades]
    claims = Counter(id(rows[0]) for rows in matches if len(rows) == 1)
    result = FillResult()
    for grade, rows in zip(grades, matches, strict=True):
        if not rows:
            others = rows_of(grade)
            why = f"that number is {others[0].student.full_name}'s" if others else ""
            why = why or "is not in the sheet"
        elif len(rows) > 1:
            why = f"matches {len(rows)} rows of the sheet"
        elif claims[id(rows[0])] > 1:
            why = f"shares the row of {rows[0].student.full_name} with another submission"
        else:
            why = _enter(target, rows[0], grade, code_only, result)
        if why:
            result.left_out.append(f"{grade.student.name}: {why}")
    for grade in unplaced:
        if any(id(row) not in claims for row in rows_of(grade)):
            result.left_out.append(f"{grade.student.name}: {grade.status}")
    if absent := len(target.students) - len(claims):
        result.remarks.append(f"Other rows, left as they were: {absent}.")
    result.remarks = list(dict.fromkeys(result.remarks))
    return result


def _lms_id(grade: Grade, target: GradeSheet) -> str:
    if target.lms == "moodle":
        return moodle_id(grade.outcome)
    return grade.student.lms_id if grade.student.lms == target.lms else ""


def _may_be(grade: Grade, row: StudentRow, target: GradeSheet) -> bool:
    """The name must fit too. A file's name can look like Canvas's, and a team has a number."""
    if not _lms_id(grade, target) or not row.student.full_name:
        return True
    names = (row.student.full_name, row.student.person, row.identifier)
    return any(are_alike(grade.student.person, name) for name in names)


def _enter(
    target: GradeSheet, row: StudentRow, grade: Grade, code_only: bool, result: FillResult
) -> str:
    """Write the grade, or say why not."""
    name, marks = grade.student.name, grade.code if code_only else grade.marks
    if row.locked:
        result.remarks.append(f"{name} is {row.locked}, and was left so.")
        return ""
    score, out_of = grade.earned(marks), points(marks)
    if any(mark.is_outdated for mark in marks):
        return TO_REVIEW
    if not grade.is_graded:
        return grade.status
    if grade.code_score is None:
        return "a test that was added has not been run; regrade"
    if score is None or not out_of:
        return "the written answer is not marked yet" if out_of else "it is out of 0 points"
    maximum = target.sheet.maximum(row.maximum)
    if maximum != out_of:
        result.remarks.append(f"Scores out of {figure(out_of)} were scaled to {figure(maximum)}.")
    score *= maximum / out_of
    if target.lms == "moodle" and score > maximum:  # it refuses a grade above the maximum
        result.remarks.append(f"{name}: extra credit was cut to the maximum.")
        score = maximum
    row.grade_before = row.row[target.column].strip().replace(",", ".")
    row.row[target.column] = in_style_of(row.maximum, score)
    if target.comment_column is not None and grade.comments_text:
        comments = html.escape(grade.comments_text, quote=False)  # Moodle shows them as HTML
        row.row[target.comment_column] = as_text(comments.replace("\n", "<br>"))
    elif target.lms == "moodle" and grade.comments_text:
        result.remarks.append("No column is called Feedback comments, so comments were left out.")
    result.filled += 1
    return ""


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
