import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from autograder.classroom import assess, papers, patience
from autograder.material import lessons
from autograder.runner import confine
from tests.answers import reference, write_notebook
from tests.classroom.helpers import (
    FULL,
    NAME,
    PARTIAL,
    RIGHT,
    STEM,
    WRONG,
    contents,
    grade,
    grades,
    mark,
    run,
    saved,
    write_files,
)


def test_a_regrade_replaces_scores_and_keeps_marks_comments_and_earlier_work(hand_in, tmp_path):
    folder = tmp_path / "class"
    hand_in({f"ann/{NAME}": saved(), f"bo/{NAME}": saved()})
    mark(folder, "ann", 1.5, "Say <why>.")
    rows = hand_in({f"ann/{NAME}": saved(WRONG)})
    assert [rows["ann"][key] for key in ("auto_score", "total", "notes")] == [PARTIAL, "5.5", ""]
    assert rows["bo"]["auto_score"] == FULL
    assert "Say &lt;why&gt;." in (folder / "feedback/ann" / STEM / f"{STEM}.html").read_text()
    assert list(contents(folder / "replaced").values()) == [saved()]
    row = hand_in({f"ann/{NAME}": saved(RIGHT | {"written": "Another answer."})})["ann"]
    assert row["total"] == "11.5" and "review" in row["notes"]


def test_a_damaged_resubmission_does_not_keep_the_old_score(hand_in):
    hand_in({f"ann/{NAME}": saved()})
    assert hand_in({f"ann/{NAME}": b"{"})["ann"]["auto_score"] == ""
    assert hand_in({f"ann/{NAME}": saved(WRONG)})["ann"]["status"] == "graded"


def test_a_guess_at_the_lesson_takes_no_score_away(hand_in, tmp_path):
    hand_in({f"ann/{NAME}": saved()})
    hand_in({"ann/other.ipynb": b"{", f"bo/{NAME}": saved()})
    lines = (tmp_path / "class/grades.csv").read_text().splitlines()
    assert lines[1].startswith("ann,,,,") and lines[2].startswith("ann,1,10,")


def test_a_blank_that_comes_with_next_weeks_work_is_passed_over(hand_in, tmp_path):
    hand_in({f"ann/{NAME}": saved()})
    second = write_notebook(tmp_path / "second.ipynb", lessons()[1], reference(lessons()[1]))
    hand_in({"ann/blank.ipynb": saved({}), f"ann/{STEM}/{NAME}": second.read_bytes()})
    rows = grades(tmp_path / "class", key="lesson")
    assert rows["1"]["auto_score"] == FULL
    assert rows["2"]["auto_score"] == rows["2"]["max_auto_score"]
    assert "blank.ipynb" in rows["2"]["notes"]
    submitted = write_files(tmp_path / "class/submitted", {f"ann/{STEM}/{NAME}": saved({})})
    grade(submitted, tmp_path / "class")  # as after collecting a blank resubmission
    assert grades(tmp_path / "class", key="lesson")["1"]["auto_score"] == "0"


def test_an_ambiguity_is_settled_by_deleting_a_copy_from_submitted(hand_in, tmp_path):
    folder = tmp_path / "class"
    hand_in({"al_LATE_7_8_a.ipynb": saved(), "al_LATE_7_9_b.ipynb": saved(WRONG)})
    (folder / "submitted/al_7" / STEM / "a.ipynb").unlink()
    before = contents(folder / "submitted")
    row = grade(folder / "submitted", folder)["al_7"]
    assert (row["auto_score"], row["late"]) == (PARTIAL, "late")
    assert contents(folder / "submitted") == before


def test_a_fault_of_the_graders_on_one_submission_spares_the_others(hand_in, monkeypatch):
    def faulty(submission, worker, real=assess.grade):
        if any("Faulty." in cell.source for cell in submission.notebook):
            raise RecursionError
        return real(submission, worker)

    monkeypatch.setattr(assess, "grade", faulty)
    rows = hand_in({f"ann/{NAME}": saved({"written": "Faulty."}), f"bo/{NAME}": saved()})
    assert rows["ann"]["status"].startswith("grader error") and rows["bo"]["auto_score"] == FULL


def test_a_file_that_keeps_the_grader_busy_spares_the_others(hand_in, monkeypatch):
    def endless(notebook, real=papers.recognise):
        while any("Endless." in cell.source for cell in notebook):
            pass
        return real(notebook)

    monkeypatch.setattr(patience, "MAX_SECONDS", 1)
    monkeypatch.setattr(papers, "recognise", endless)
    rows = hand_in({f"ann/{NAME}": saved({"written": "Endless."}), f"bo/{NAME}": saved()})
    assert "more than 1 seconds" in rows["ann"]["status"] and rows["bo"]["auto_score"] == FULL


def test_a_class_from_a_course_with_other_points_is_refused(hand_in, tmp_path, capsys):
    hand_in({f"ann/{NAME}": saved({})})
    with closing(sqlite3.connect(tmp_path / "class/gradebook.db")) as gradebook, gradebook:
        gradebook.execute("UPDATE grade_cells SET max_score = 50")
    assert run("grade", tmp_path / "batch0", "--class", tmp_path / "class") == 2
    assert "new class folder" in capsys.readouterr().err


def test_a_change_to_another_exercises_points_stops_nothing(hand_in, tmp_path):
    assert run("init-class", tmp_path / "class") == 0
    with closing(sqlite3.connect(tmp_path / "class/gradebook.db")) as gradebook, gradebook:
        gradebook.execute("UPDATE base_cell SET name = 'check-gone' WHERE name = 'check-trim'")
    assert hand_in({f"ann/{NAME}": saved()})["ann"]["auto_score"] == FULL


@pytest.mark.parametrize("name", ["grades.csv", "nbgrader_config.py"])
def test_somebody_elses_folder_is_left_alone(tmp_path, name):
    write_files(tmp_path, {name: b"mine"})
    assert run("init-class", tmp_path) == 2
    assert list(contents(tmp_path).values()) == [b"mine"]


def test_without_libseccomp_it_refuses_unless_told_not_to_confine(loopcourse, tmp_path):
    library = {"broken/pyseccomp.py": b"raise RuntimeError('Unable to find libseccomp')"}
    write_files(tmp_path, library | {f"in/ann/{NAME}": saved()})
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "broken")}
    refused = loopcourse("grade", "in", "--class", "class", env=environment)
    assert refused.returncode == 2 and "--unconfined" in refused.stderr
    assert not (tmp_path / "class").exists()
    done = loopcourse("grade", "in", "--class", "class", "--unconfined", env=environment)
    assert done.returncode == 0 and grades(tmp_path / "class")["ann"]["auto_score"] == FULL


@pytest.mark.skipif(bool(confine.why_not()), reason="cannot confine")
def test_killed_it_leaves_a_sound_gradebook_and_no_process_and_can_go_on(loopcourse, tmp_path):
    names = [f"s{number:02}" for number in range(12)]
    slow = WRONG | {"final_text": WRONG["final_text"] + "\nwhile True: pass"}
    write_files(tmp_path / "in", {f"{name}/{NAME}": saved(WRONG) for name in names})
    write_files(tmp_path / "in", {f"{name}/{NAME}": saved(slow) for name in names[-2:]})
    (tmp_path / "tmp").mkdir()
    arguments = ["grade", "in", "--class", "class", "--jobs", "2"]
    environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    grader = subprocess.Popen(
        [sys.executable, "-m", "autograder", *arguments], cwd=tmp_path, env=environment
    )
    while len(list(tmp_path.glob("class/feedback/*"))) < 10:
        assert grader.poll() is None
        time.sleep(0.02)
    family = psutil.Process(grader.pid).children(recursive=True)
    grader.kill()
    grader.wait()
    for process in family:
        with suppress(psutil.NoSuchProcess):
            deadline = time.monotonic() + 60
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline
                time.sleep(0.02)
    with closing(sqlite3.connect(tmp_path / "class/gradebook.db")) as gradebook:
        assert gradebook.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        counts = "SELECT (SELECT count(*) FROM grade), (SELECT count(*) FROM submitted_notebook)"
        scores, submissions = gradebook.execute(counts).fetchone()
        assert scores == 4 * submissions > 0
    assert loopcourse(*arguments).returncode == 0
    rows = grades(tmp_path / "class")
    assert {name: row["auto_score"] for name, row in rows.items()} == dict.fromkeys(names, PARTIAL)
