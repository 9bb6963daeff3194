import csv
import io
import json
import os
import subprocess
import sys
import zipfile
from datetime import UTC, datetime

import pytest

from tests.classroom.helpers import (
    FIRST,
    LAST,
    NAME,
    RIGHT,
    STEM,
    WRONG,
    edit_source,
    grade,
    mark,
    run,
    saved,
    write_files,
    write_zip,
)

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (8),Exercise 1 (9),Current Score
    Points Possible,,,,,5.00,12.00,(read only)
"Doe, Jane",12,007,jd,A,4.00,,80
"Doe, Jane",13,008,jd2,A,3.00,1.00,60
"Roe, Zoë",14,009,zoe@example.org,A,,,
=Away,15,010,away,A,,7.00,
"""
MOODLE = """\
Identifier,Full name,Email address,Status,Grade,Maximum grade,Grade can be changed,\
Last modified (grade),Feedback comments
Participant 501,Al Ng,a@example.org,Submitted,,100.00,Yes,-,- so far so good
Participant 502,Al Ng,b@example.org,Submitted,,100.00,Yes,-,
Participant 503,Zoë Roe,zoe@example.org,Submitted,,100.00,Yes,-,
"""


def marked_class(base, files, students):
    """Out of 10 for code and 2 for the answer, whatever the course's own points are."""
    folder = with_fixed_points(base / "class")
    grade(write_zip(base / "download.zip", files | {f"zoe/{NAME}": saved()}), folder)
    for student, score in zip([*students, "zoe"], [2, 0.5, 0], strict=True):
        mark(folder, student, score, "A <b>\nB" if student == "Al Ng_502" else None)
    return folder


def with_fixed_points(folder):
    def change(cells):
        points = {f"check-{FIRST}": 4, f"check-{LAST}": 6, "written": 2}
        for grading in (cell["metadata"].get("nbgrader", {}) for cell in cells):
            if grading.get("grade"):
                grading["points"] = points.get(grading["grade_id"], 0)

    assert run("init-class", folder) == 0
    edit_source(folder, change)
    return folder


@pytest.fixture
def hand_in(hand_in, folder):
    with_fixed_points(folder)
    return hand_in


@pytest.fixture(scope="module")
def classes(warm, tmp_path_factory):
    canvas = {f"doejane_12_1_{NAME}": saved(), f"doejane_13_2_{NAME}": saved(WRONG)}
    moodle = {
        f"Al Ng_501_assignsubmission_file/{NAME}": saved(),
        f"Al Ng_502_assignsubmission_file/{NAME}": saved(WRONG),
    }
    make = tmp_path_factory.mktemp
    return {
        "canvas": marked_class(make("canvas"), canvas, ["doejane_12", "doejane_13"]),
        "moodle": marked_class(make("moodle"), moodle, ["Al Ng_501", "Al Ng_502"]),
    }


@pytest.fixture
def export(classes, tmp_path, capsys):
    """Gives the exit status, the sheet that was written, and what was said."""

    def filled(lms, text, *options, folder=None):
        sheet, out = tmp_path / "sheet.csv", tmp_path / "out.csv"
        sheet.write_bytes(text.encode())
        out.unlink(missing_ok=True)
        status = run(
            "export", "--class", folder or classes[lms], f"--{lms}", sheet, "--out", out, *options
        )
        assert sheet.read_bytes() == text.encode()
        return status, out.exists() and out.read_text("utf-8"), "".join(capsys.readouterr())

    return filled


def column(text, at, delimiter=","):
    return [row[at] for row in csv.reader(io.StringIO(text), delimiter=delimiter)][1:]


def resaved(text, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(csv.reader(io.StringIO(text)))
    return out.getvalue()


def test_canvas_gets_its_grades_and_nothing_else_changes(export):
    status, sheet, _ = export("canvas", CANVAS)
    expected = CANVAS.replace("4.00,,", "4.00,12,").replace("3.00,1.00", "3.00,4.5")
    assert (status, sheet) == (0, expected.replace("A,,,", "A,,10,").replace("=Away", "'=Away"))


def test_moodle_gets_its_grades_scaled_and_nothing_else_changes(export):
    status, sheet, said = export("moodle", MOODLE)
    expected = MOODLE
    for score in ("100", "37.5", "83.33"):
        expected = expected.replace("Submitted,,", f"Submitted,{score},", 1)
    assert (status, sheet) == (0, expected.replace("Yes,-,\n", "Yes,-,A &lt;b&gt;<br>B\n", 1))
    assert "scaled to 100" in said


def test_a_worksheet_that_is_filled_in_again_is_not_skipped_by_moodle(export, hand_in, folder):
    hand_in({f"Al Ng_{id}_assignsubmission_file/{NAME}": saved(WRONG) for id in (501, 502)})
    assert column(export("moodle", MOODLE, "--code-only", folder=folder)[1], 7) == ["-"] * 3
    uploaded = datetime.now(UTC).replace(microsecond=0)
    mark(folder, "Al Ng_502", 6, cell=f"check-{LAST}")
    for _ in range(2):  # the first of these may never be uploaded
        status, sheet, _ = export("moodle", MOODLE, "--code-only", folder=folder)
        same, changed, absent = column(sheet, 7)
        assert (status, column(sheet, 4)[:2], same, absent) == (0, ["40", "100"], "-", "-")
        assert datetime.fromisoformat(changed) >= uploaded

    fresh = MOODLE.replace("Submitted,,100.00,Yes,-", "Submitted,40.00,100.00,Yes,Monday")
    assert column(export("moodle", fresh, "--code-only", folder=folder)[1], 7) == ["Monday"] * 3
    german = MOODLE.replace("Last modified (grade)", "Zuletzt geändert (Bewertung)")
    status, _, said = export("moodle", german, "--code-only", folder=folder)
    assert status == 1 and "other grades for Al Ng_502." in said


@pytest.mark.parametrize(("lms", "text"), [("canvas", CANVAS), ("moodle", MOODLE)])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Agents,,,,\nGrades for week 1,,,,\n\n" + text + ",,,\n\n",
        lambda text: resaved(text, quoting=csv.QUOTE_ALL),
        lambda text: text.replace("\n", ",,\n"),
    ],
    ids=["windows", "title and empty rows", "quoted", "empty columns"],
)
def test_a_resaved_sheet_gets_the_same_grades(export, lms, text, resave):
    at = 6 if lms == "canvas" else 4
    assert column(export(lms, resave(text))[1], at) == column(export(lms, text)[1], at)


def test_a_german_worksheet_keeps_its_own_signs(export):
    text = resaved(MOODLE, delimiter=";").replace("100.00", "100,00").replace("Identifier", "ID")
    text = text.replace("Participant ", "Teilnehmer/in").replace(
        ";Grade;Maximum", ";Bewertung;Best"
    )
    assert "--column" in export("moodle", text)[2]
    sheet = export("moodle", text, "--column", "Bewertung")[1]
    assert column(sheet, 4, ";")[:2] == ["100", "37,5"]


def test_an_excused_student_stays_excused(export):
    assert column(export("canvas", CANVAS.replace("3.00,1.00", "3.00,EX"))[1], 6)[2] == "EX"


def test_no_grade_goes_to_a_student_on_a_guess(export):
    status, sheet, said = export("canvas", CANVAS.replace(",13,", ",99,").replace("away", "zoe"))
    assert (status, column(sheet, 6)[1:]) == (1, ["12", "1.00", "", "7.00"])
    assert "doejane_13: is not in the sheet" in said and "zoe: matches 2 rows" in said


def test_a_moodle_teams_number_is_not_taken_for_a_participants(export):
    status, sheet, said = export("moodle", MOODLE.replace("501,Al Ng", "501,Kim Lee"))
    assert (status, column(sheet, 4)[:2]) == (1, ["", "37.5"])
    assert "Al Ng_501: that number is Kim Lee's" in said


def test_a_blind_download_fills_a_worksheet_with_or_without_names(export, hand_in, tmp_path):
    hand_in({f"Participant_501_assignsubmission_file/{NAME}": saved(WRONG)})
    blind = "Identifier,Status,Grade,Maximum grade\nParticipant 501,Submitted,,10\n"
    for text, at, score in ((blind, 2, "4"), (MOODLE, 4, "40")):
        status, sheet, _ = export("moodle", text, "--code-only", folder=tmp_path / "class")
        assert (status, column(sheet, at)[0]) == (0, score)


@pytest.mark.parametrize("title", ["Week 3: exercise 01 (loops)", "Lesson 1: The loop", STEM])
def test_a_canvas_assignment_is_found_by_its_title(export, title):
    text = CANVAS.replace("Exercise 1", title).replace("Quiz", "Lesson 1 quiz")
    assert column(export("canvas", text)[1], 6)[1] == "12"


def test_a_mark_for_work_that_has_changed_is_not_exported(export, hand_in, tmp_path):
    hand_in({f"doejane_12_1_{NAME}": saved()})
    mark(tmp_path / "class", "doejane_12", 0)
    hand_in({f"doejane_12_2_{NAME}": saved(RIGHT | {"written": "A better answer."})})
    status, sheet, said = export("canvas", CANVAS, folder=tmp_path / "class")
    assert (status, sheet) == (1, False) and "review" in said
    assert export("canvas", CANVAS, "--code-only", folder=tmp_path / "class")[0] == 0
    mark(tmp_path / "class", "doejane_12", 0)
    assert column(export("canvas", CANVAS, folder=tmp_path / "class")[1], 6)[1] == "10"


def test_a_file_that_only_looks_like_canvass_overwrites_nobodys_grade(export, hand_in, folder):
    hand_in({"ann_12_1_loop.ipynb": saved(WRONG), "roezoë_14_2_loop.ipynb": saved(WRONG)})
    status, sheet, said = export("canvas", CANVAS, "--code-only", folder=folder)
    assert (status, column(sheet, 6)[1:4]) == (1, ["", "1.00", "4.8"])
    assert "ann_12: that number is Doe, Jane's" in said


def test_canvas_may_give_names_in_two_columns(export):
    text = CANVAS.replace("Student,", "LastName,FirstName,").replace("Possible,", "Possible,,")
    text = text.replace('"', "").replace("=Away,", "Away,Al,")
    assert column(export("canvas", text)[1], 7) == ["12.00", "12", "4.5", "10", "7.00"]


def test_an_export_that_filled_nothing_overwrites_nothing(classes, tmp_path):
    sheet, out = tmp_path / "a.csv", classes["canvas"] / f"export/canvas-{STEM}.csv"
    sheet.write_text(CANVAS)
    assert run("export", "--class", classes["canvas"], "--canvas", sheet) == 0
    good = out.read_bytes()
    sheet.write_text("Student,ID,Section,Exercise 1 (9)\nPoints Possible,,,12\nKim,99,A,\n")
    assert run("export", "--class", classes["canvas"], "--canvas", sheet) == 1
    assert out.read_bytes() == good


def test_an_output_file_needs_a_format(classes, tmp_path):
    assert run("export", "--class", classes["canvas"], "--out", tmp_path / "out.csv") == 2


def test_a_file_for_no_known_lesson_is_named(export, hand_in, tmp_path):
    hand_in({f"doejane_12_1_{NAME}": saved()})
    hand_in({"doejane_13_2_work.pdf": b"%PDF"})
    status, _, said = export("canvas", CANVAS, "--code-only", folder=tmp_path / "class")
    assert status == 1 and "doejane_13: no exercise found" in said


def test_what_is_unmarked_or_unreadable_is_not_exported_as_zero(export, tmp_path):
    files = {f"doejane_12_1_{NAME}": saved(), f"doejane_13_2_{NAME}": b"{"}
    folder = with_fixed_points(tmp_path / "class")
    grade(write_files(tmp_path / "in", files), folder)
    status, sheet, said = export("canvas", CANVAS, folder=folder)
    assert (status, sheet) == (1, False)
    assert "not marked yet" in said and "unreadable" in said
    assert column(export("canvas", CANVAS, "--code-only", folder=folder)[1], 6)[1] == "12"


@pytest.mark.parametrize(
    ("lms", "text", "cause"),
    [
        ("canvas", MOODLE, "not a Canvas gradebook"),
        ("moodle", CANVAS, "not a Moodle grading worksheet"),
        ("canvas", CANVAS.replace("Exercise 1", "Exercise 12"), "--column"),
        ("canvas", CANVAS.replace("Exercise 1", "Lesson 1 quiz"), "--column"),
        ("canvas", CANVAS.replace("12.00", "0"), "number of points"),
        ("canvas", CANVAS.replace('"Roe, Zoë"', "Roe, Zoë").replace("A,,,", "A,,,1"), "more cells"),
        ("moodle", MOODLE.replace("100.00", "1.000"), "separator"),
    ],
)
def test_a_sheet_that_cannot_be_read_for_certain_is_refused(export, lms, text, cause):
    status, sheet, said = export(lms, text)
    assert (status, sheet) == (2, False) and cause in said


def test_the_gradescope_autograder_runs_from_its_own_zip(classes, tmp_path):
    assert run("export", "--class", classes["canvas"], "--gradescope") == 0
    with zipfile.ZipFile(classes["canvas"] / "export" / f"gradescope-{STEM}.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        archive.extractall(tmp_path / "source")
    assert "anthropic" in (tmp_path / "source/requirements.txt").read_text()
    subprocess.run(["bash", "-n", tmp_path / "source/setup.sh"], check=True)
    python = tmp_path / "source/venv/bin/python"  # in place of the one that setup.sh downloads
    write_files(python.parent, {"python": f'#!/bin/sh\nexec "{sys.executable}" "$@"'.encode()})
    python.chmod(0o755)
    uses_a_lesson = f"from autograder.lessons.so_far import lesson1\n{FIRST} = lesson1.text_in"
    write_files(tmp_path / "submission", {"mine.ipynb": saved(WRONG | {FIRST: uses_a_lesson})})
    environment = os.environ | {"AUTOGRADER_ROOT": str(tmp_path)}
    subprocess.run(["bash", tmp_path / "source/run_autograder"], env=environment, check=True)
    results = json.loads((tmp_path / "results/results.json").read_text())
    assert results["score"] == sum(test["score"] for test in results["tests"]) == 4
    assert "0 of 6" in results["tests"][-1]["output"]
