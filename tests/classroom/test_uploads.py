import zipfile

import pytest

from autograder.classroom import uploads
from autograder.classroom.students import Student, owner_of, safe_name
from autograder.classroom.uploads import collect
from autograder.errors import UnusableInput
from tests.classroom.helpers import FULL, NAME, grade, saved, write_files, write_zip

CANVAS, MOODLE = Student("doejane_12", "canvas", "12"), Student("Jane Doe_501", "moodle", "501")


@pytest.mark.parametrize(
    ("path", "student", "file", "late"),
    [
        ("doejane_12_345_01_loop-1.ipynb", CANVAS, "01_loop-1.ipynb", False),
        ("doejane_LATE_12_345_2027_1_a.ipynb", CANVAS, "2027_1_a.ipynb", True),
        ("doejane_12_text.html", CANVAS, "text.html", False),
        ("de_la_o_7_8_a.ipynb", Student("de_la_o_7", "canvas", "7"), "a.ipynb", False),
        ("शर्मा_7_8_a.ipynb", Student("शर्मा_7", "canvas", "7"), "a.ipynb", False),
        ("o-neil_7_8_a.ipynb", Student("o-neil_7", "canvas", "7"), "a.ipynb", False),
        ("LATE_anon_x9Zq_8_a.ipynb", Student("anon_x9Zq"), "a.ipynb", True),
        ("Jane Doe_501_assignsubmission_file/a.ipynb", MOODLE, "a.ipynb", None),
        ("Jane Doe_501_assignsubmission_file_/a.ipynb", MOODLE, "a.ipynb", None),
        ("Jane Doe_501_assignsubmission_file_01_loop.ipynb", MOODLE, "01_loop.ipynb", None),
        ("team_1_2_b/a.ipynb", Student("team_1_2_b"), "a.ipynb", None),
        ("Zoe\u0308/a.ipynb", Student("Zoë"), "a.ipynb", None),
        ("ann.ipynb", Student("ann"), "ann.ipynb", None),
    ],
)
def test_a_path_says_whose_file_it_is(path, student, file, late):
    owner = owner_of(tuple(path.split("/")))
    assert (owner.student, owner.file, owner.late) == (student, (file,), late)


def test_unsafe_names_get_distinct_ids_that_are_safe_themselves():
    names = ["a<b", "a>b", "a_b", "..", "", "-x", "é" * 200, "é" * 201, "😀" * 60, "[a]"]
    ids = [safe_name(name) for name in names]
    assert len(set(ids)) == len(names)
    assert [safe_name(each) for each in ids] == ids
    assert safe_name("O'Brien, Zoë") == "O'Brien, Zoë"


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["week 1/ann/a", "week 1/bo/a", "__MACOSX/week 1/._ann"], ["ann", "bo"]),
        (["ann\\a", "bo\\a", "README.txt"], ["ann", "bo"]),
        (["download/doejane_12_3_a.ipynb"], ["doejane_12"]),
        (["in/al_1_3_a", "in/bo_2_4_a", "in/desktop.ini", "README.txt"], ["al_1", "bo_2"]),
        (["ann/course/a", "ann/exercises/a"], ["ann"]),
        (["ann/01_loop/a"], ["ann"]),
        (["Al_1_assignsubmission_file/a", "Al_2_assignsubmission_file/a"], ["Al_1", "Al_2"]),
    ],
)
def test_the_students_in_a_zip(tmp_path, names, students):
    source = write_zip(tmp_path / "a.zip", dict.fromkeys(names, ""))
    assert [each.student.name for each in collect(source, tmp_path / "class")] == students


def test_a_class_folder_among_the_submissions_is_not_a_student(tmp_path):
    write_files(tmp_path, {"ann/a": b"", "class/release/a": b""})
    assert [each.student.name for each in collect(tmp_path, tmp_path / "class")] == ["ann"]


def test_nothing_in_a_zip_lands_outside_the_class_folder(warm, tmp_path):
    hostile = [f"../../{NAME}", f"bo/../../../{NAME}", f"{tmp_path}/out/{NAME}"]
    files = dict.fromkeys([f"ann/{NAME}", *hostile], saved())
    rows = grade(write_zip(tmp_path / "a.zip", files), tmp_path / "deep/er/class")
    assert rows.pop("ann")["auto_score"] == FULL
    assert all("leads out of the zip" in row["status"] for row in rows.values()) and len(rows) == 3
    outside = [path.name for path in tmp_path.rglob("*") if "class" not in path.parts]
    assert sorted(outside) == ["a.zip", "deep", "er"]


def test_a_member_that_cannot_be_unpacked_within_bounds_is_named(warm, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr(f"ann/{NAME}", saved())
    assert "deflate" in grade(tmp_path / "a.zip", tmp_path / "class")["ann"]["status"]


def test_unusable_sources_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_ZIP_ENTRIES", 1)
    write_zip(tmp_path / "big.zip", {"a/a": "", "b/b": ""})
    write_files(tmp_path, {"cut.zip": b"PK\3\4", "empty/README": b""})
    causes = {"big.zip": "limit", "cut.zip": "whole zip", "empty": "no submissions", "x": "no such"}
    for name, cause in causes.items():
        with pytest.raises(UnusableInput, match=cause):
            collect(tmp_path / name, tmp_path / "class")
