"""Putting a lesson's grades into an LMS sheet. A grade that is in any doubt is left out."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from autograder.classroom.lms import Form, Seat
from autograder.classroom.sheet import in_style_of, plain
from autograder.classroom.standings import Standing, figure, points
from autograder.classroom.summary import TO_REVIEW


@dataclass
class Filling:
    filled: int = 0
    left_out: list[str] = field(default_factory=list)  # each is for the instructor to put right
    remarks: list[str] = field(default_factory=list)


def fill(form: Form, rows: list[Standing], code_only: bool) -> Filling:
    seats_by_key = defaultdict(list)
    for seat in form.seats:
        for key in (("id", seat.lms_id), *(("alias", alias) for alias in seat.aliases)):
            seats_by_key[key].append(seat)
    matches = [seats_by_key[_sought(row, form)] for row in rows]
    claims = Counter(id(seats[0]) for seats in matches if len(seats) == 1)
    filling = Filling()
    for row, seats in zip(rows, matches, strict=True):
        if len(seats) != 1:
            why = f"matches {len(seats)} rows of the sheet" if seats else "is not in the sheet"
        elif claims[id(seats[0])] > 1:
            why = f"shares the row of {seats[0].name} with another submission"
        else:
            why = _enter(form, seats[0], row, code_only, filling)
        if why:
            filling.left_out.append(f"{row.student.name}: {why}")
    if absent := len(form.seats) - len(claims):
        filling.remarks.append(f"Rows with no submission, left as they were: {absent}.")
    filling.remarks = list(dict.fromkeys(filling.remarks))
    return filling


def _sought(row: Standing, form: Form) -> tuple[str, str]:
    """An id from the same LMS is the only evidence that counts. Otherwise the folder's name is."""
    if row.student.lms == form.lms:
        return "id", row.student.lms_id
    return "alias", plain(row.student.name)


def _enter(form: Form, seat: Seat, row: Standing, code_only: bool, filling: Filling) -> str:
    """Write the grade, or say why not."""
    if seat.locked:
        filling.remarks.append(f"{row.student.name} is {seat.locked}, and was left so.")
        return ""
    grades = row.checks if code_only else row.grades
    score, out_of = row.earned(grades), points(grades)
    if score is None or not out_of:
        return "the written answer is not marked yet" if row.is_graded else row.status
    maximum = form.sheet.maximum(seat.maximum, "the maximum grade")
    if maximum != out_of:
        filling.remarks.append(f"Scores out of {figure(out_of)} were scaled to {figure(maximum)}.")
    score *= maximum / out_of
    if form.lms == "moodle" and score > maximum:  # it refuses a grade above the maximum
        filling.remarks.append(f"{row.student.name}: extra credit was cut to the maximum.")
        score = maximum
    if row.has_mark_to_review:
        filling.remarks.append(f"{row.student.name}: {TO_REVIEW}.")
    seat.row[form.column] = in_style_of(seat.maximum, score)
    filling.filled += 1
    return ""
