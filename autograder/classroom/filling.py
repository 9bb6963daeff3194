"""Putting a lesson's grades into an LMS sheet. A grade that is in any doubt is left out."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from autograder.classroom.lms import Form, Seat
from autograder.classroom.sheet import in_style_of, plain
from autograder.classroom.standings import TO_REVIEW, Standing, figure, points
from autograder.classroom.students import are_alike


@dataclass
class Filling:
    filled: int = 0
    left_out: list[str] = field(default_factory=list)  # each is for the instructor to put right
    remarks: list[str] = field(default_factory=list)


def fill(form: Form, rows: list[Standing], unplaced: list[Standing], code_only: bool) -> Filling:
    """`unplaced` are files that were not graded, and that may have been meant for any lesson."""
    by_key = defaultdict(list)
    for seat in form.seats:
        for key in (("id", seat.lms_id), *(("alias", alias) for alias in seat.aliases)):
            by_key[key].append(seat)
    matches = [[s for s in by_key[_sought(row, form)] if _may_be(row, s, form)] for row in rows]
    claims = Counter(id(seats[0]) for seats in matches if len(seats) == 1)
    filling = Filling()
    for row, seats in zip(rows, matches, strict=True):
        if not seats:
            others = by_key[_sought(row, form)]
            why = f"that number is {others[0].name}'s" if others else "is not in the sheet"
        elif len(seats) > 1:
            why = f"matches {len(seats)} rows of the sheet"
        elif claims[id(seats[0])] > 1:
            why = f"shares the row of {seats[0].name} with another submission"
        else:
            why = _enter(form, seats[0], row, code_only, filling)
        if why:
            filling.left_out.append(f"{row.student.name}: {why}")
    for row in unplaced:
        if any(id(seat) not in claims for seat in by_key[_sought(row, form)]):
            filling.left_out.append(f"{row.student.name}: {row.status}")
    if absent := len(form.seats) - len(claims):
        filling.remarks.append(f"Other rows, left as they were: {absent}.")
    filling.remarks = list(dict.fromkeys(filling.remarks))
    return filling


def _sought(row: Standing, form: Form) -> tuple[str, str]:
    """An id from the same LMS is the only evidence that counts. Otherwise the folder's name is."""
    if row.student.lms == form.lms:
        return "id", row.student.lms_id
    return "alias", plain(row.student.name)


def _may_be(row: Standing, seat: Seat, form: Form) -> bool:
    """Moodle puts a team's number where a participant's would be, and the two can coincide."""
    if row.student.lms != "moodle" or form.lms != "moodle" or not seat.name:
        return True
    return any(are_alike(row.student.person, name) for name in (seat.name, seat.identifier))


def _enter(form: Form, seat: Seat, row: Standing, code_only: bool, filling: Filling) -> str:
    """Write the grade, or say why not."""
    if seat.locked:
        filling.remarks.append(f"{row.student.name} is {seat.locked}, and was left so.")
        return ""
    grades = row.checks if code_only else row.grades
    score, out_of = row.earned(grades), points(grades)
    if score is None or not out_of:
        return "the written answer is not marked yet" if row.is_graded else row.status
    if any(grade.is_outdated for grade in grades):
        return f"the work has changed, and {TO_REVIEW}"
    maximum = form.sheet.maximum(seat.maximum)
    if maximum != out_of:
        filling.remarks.append(f"Scores out of {figure(out_of)} were scaled to {figure(maximum)}.")
    score *= maximum / out_of
    if form.lms == "moodle" and score > maximum:  # it refuses a grade above the maximum
        filling.remarks.append(f"{row.student.name}: extra credit was cut to the maximum.")
        score = maximum
    if any(grade.to_review and grade.manual is not None for grade in grades):
        filling.remarks.append(f"{row.student.name}: {TO_REVIEW}.")
    seat.row[form.column] = in_style_of(seat.maximum, score)
    filling.filled += 1
    return ""
