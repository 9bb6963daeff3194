"""Whatever an LMS's names, zip or sheet hold, there is a result or a clear error."""

import csv
import io
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.classroom.folder import ClassFolder
from autograder.classroom.grades import Details, Grade, Mark, Outcome
from autograder.classroom.planning import lms_names
from autograder.classroom.planning.plan import Plan
from autograder.classroom.reading.download import File
from autograder.classroom.reading.student_sheets import read_roster
from autograder.classroom.showing.lms_export import canvas_sheet, fill, moodle_sheet
from autograder.classroom.students import Student, safe_name
from autograder.errors import UnusableInput
from autograder.views.text import one_line
from tests.classroom.helpers import LESSON, NAME, write_zip, zipped
from tests.classroom.test_export import CANVAS, MOODLE

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=80)

PIECES = ["_", "_12_", "3", "_LATE", "anon_", "_assignsubmission_file", "submissions", ".ipynb"]
PIECES += [".zip", "text.html", "..", "/", "\\", " ", "\n", "e\u0301", "é" * 120, "exercises"]
names = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1).map("".join)
ids = st.integers(1, 10**15).map(str)

JUNK = ["", " ", "0", "-1", "nan", "1e999", "1,5", "٣", "EX", '"', "\0", "\r", "=1", "12", "x (1)"]
JUNK += [
    "Identifier",
    "Grade",
    "Section",
    "Participant 501",
    "Points Possible",
    " " * 100_000 + "x",
]
STUDENTS = [Student("doejane_12", "canvas", "12"), Student("Al Ng_501", "moodle", "501")]
SCORE = [Mark("check-a", True, 10, 4, None, None, False)]
ROWS = [
    Grade(Outcome(student, 1, details=Details()), SCORE, {}, 0, None)
    for student in (*STUDENTS, Student("zoe"))
]


def owner_of(path, scheme):
    path = tuple(map(one_line, path))
    return lms_names.owners(scheme, [File(path, "")])[path[:1]][0]


def planned(source):
    plan = Plan.empty(ClassFolder(source.with_name("class")))
    plan.add_download(source, [], None, False)
    return plan.choices


@seeded
@given(st.text(st.characters(categories=["Ll", "Lo", "Mc"])), ids, ids, st.booleans(), names)
def test_a_canvas_name_gives_back_its_id(name, id, attachment, late, file):
    owner = owner_of((f"{name}{'_LATE' * late}_{id}_{attachment}_a{file}",), "canvas")
    assert (owner.student.lms_id, owner.late) == (id, late)


@seeded
@given(st.text(st.characters(exclude_characters="_/")), ids, st.booleans(), names)
def test_a_moodle_name_gives_back_its_number(name, id, in_folder, file):
    start = f"{name}_{id}_assignsubmission_file"
    path = (start, file) if in_folder else (f"{start}_{file}",)
    assert owner_of(path, "moodle").student.lms_id == id


@seeded
@given(st.lists(names, max_size=4))
def test_any_names_give_students_with_safe_ids(tmp_path_factory, paths):
    base = tmp_path_factory.getbasetemp()
    files = {f"{path.replace(chr(0), '')}/"[: -(len(path) % 2) or None]: "{}" for path in paths}
    with suppress(UnusableInput):
        for choice in planned(write_zip(base / "names.zip", files)):
            id = choice.student.id
            assert safe_name(id) == id and id.strip(".") and not set(id) & set("/\\\n\0")
            assert len(id.encode()) < 255


def test_a_damaged_download_is_read_or_refused(tmp_path):
    files = {f"al_1_2_{NAME}": '{"cells": []}', "bo_3_4_a.zip": zipped({NAME: "{}" * 50})}
    whole, rng, refused = zipped(files), Random(0), 0
    for number in range(600):
        data = bytearray(whole)
        for _ in range(rng.randrange(1, 4)):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 255, rng.randrange(256)])
        (path := tmp_path / f"{number}.zip").write_bytes(data)
        try:
            choices = planned(path)
        except UnusableInput:
            refused += 1
            continue
        assert all(choice.status and not choice.versions for choice in choices)
    assert 0 < refused < 600


def damaged(text, rng):
    rows = list(csv.reader(io.StringIO(text)))
    for _ in range(rng.randrange(1, 4)):
        row = rng.choice(rows)
        at, other = rng.randrange(len(row)), rng.randrange(len(row))
        match rng.randrange(5):
            case 0:
                rows.insert(rng.randrange(len(rows)), list(row))
            case 1:
                rows = [each[:at] + each[at + 1 :] or [""] for each in rows]
            case 2:
                for each in (each for each in rows if len(each) >= len(row)):
                    each[at], each[other] = each[other], each[at]
            case _:
                row[at] = rng.choice(JUNK)
    out = io.StringIO()
    csv.writer(out, delimiter=rng.choice(",;\t")).writerows(rows)
    data = out.getvalue().encode()
    return data[: rng.randrange(len(data))] if rng.random() < 0.1 else data


@pytest.mark.parametrize(("read", "text"), [(canvas_sheet, CANVAS), (moodle_sheet, MOODLE)])
def test_a_damaged_sheet_is_refused_or_changed_in_one_column(read, text, tmp_path):
    rng, path, filled = Random(0), tmp_path / "sheet.csv", 0
    for _ in range(500):
        path.write_bytes(damaged(text, rng))
        try:
            assert read_roster(path)
            form = read(path, LESSON, None)
            before = [list(row) for row in form.sheet.rows]
            filled += fill(form, ROWS, [], code_only=True).filled
        except UnusableInput as error:
            assert str(error).startswith(str(path))
            continue
        for old, new in zip(before, form.sheet.rows, strict=True):
            del old[form.column], new[form.column]
            assert old == new
    assert filled > 100
