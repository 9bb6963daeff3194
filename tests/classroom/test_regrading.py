import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from autograder import digests
from autograder.classroom import cpu_limit
from autograder.classroom.reading import submitted_files
from autograder.classroom.running import assess, batch
from autograder.material import lessons
from autograder.runner import confine
from tests.answers import reference, write_notebook
from tests.classroom.helpers import (
    FIRST,
    FULL,
    LESSON,
    MISTAKEN,
    NAME,
    PARTIAL,
    RIGHT,
    SOME,
    STARTED,
    STEM,
    WRONG,
    contents,
    edit_source,
    feedback,
    grade,
    grades,
    mark,
    plus,
    run,
    saved,
    write_files,
    write_zip,
)


def test_a_regrade_replaces_scores_and_keeps_marks_comments_and_earlier_work(hand_in, tmp_path):
    folder = tmp_path / "class"
    hand_in({f"ann/{NAME}": saved(), f"bo/{NAME}": saved()})
    mark(folder, "ann", 1.5, "Say <why>.")
    rows = hand_in({f"ann/{NAME}": saved(WRONG)})
    assert [rows["ann"][key] for key in ("auto_score", "total", "notes")] == [
        PARTIAL,
        plus(PARTIAL, 1.5),
        "",
    ]
    assert rows["bo"]["auto_score"] == FULL
    assert "Say &lt;why&gt;." in (folder / "feedback/ann" / STEM / f"{STEM}.html").read_text()
    assert list(contents(folder / "replaced").values()) == [saved()]
    row = hand_in({f"ann/{NAME}": saved(RIGHT | {"written": "Another answer."})})["ann"]
    assert (row["code_score"], row["total"], row["comments"]) == (FULL, "", "")
    assert "review" in row["notes"]
    page = feedback(folder, "ann")
    assert "Another answer." in page and "1.5" not in page and "Say <why>" not in page


@pytest.mark.parametrize(
    "upload",
    [
        {NAME: b"{"},
        {f"{STEM}.pdf": b"%PDF"},
        {NAME: saved({})},
        {"a.ipynb": saved(), NAME: saved(WRONG)},
    ],
    ids=["damaged", "pdf", "blank", "ambiguous"],
)
@pytest.mark.parametrize("collected", [False, True])
def test_an_upload_that_cannot_be_used_erases_no_grade(hand_in, folder, capsys, upload, collected):
    hand_in({f"ann/{NAME}": saved(STARTED)})
    mark(folder, "ann", 1)
    if collected:
        (folder / "submitted/ann" / STEM / NAME).unlink()
    source = folder / "submitted" if collected else folder.with_name("late")
    write_files(source / "ann" / STEM, upload)
    assert run("grade", source, "--class", folder) == 1
    assert "ann, exercise 1: the earlier grade stands" in capsys.readouterr().out
    row = grades(folder)["ann"]
    assert (row["status"], row["total"]) == ("graded", plus(SOME, 1))
    assert "earlier grade stands" in row["notes"] and "earlier grade" in feedback(folder, "ann")
    assert hand_in({f"ann/{NAME}": saved(MISTAKEN)})["ann"]["notes"] == ""


def test_grading_the_first_zip_again_does_not_undo_an_emailed_resubmission(hand_in, folder, capsys):
    first = write_zip(folder.with_name("a.zip"), {f"ann_7_1_{NAME}": saved(MISTAKEN)})
    grade(first, folder)
    hand_in({f"ann_7/{NAME}": saved(STARTED)})
    assert (
        "New work took the place of earlier work:\n  ann_7, exercise 1" in capsys.readouterr().out
    )
    assert grade(first, folder)["ann_7"]["auto_score"] == SOME
    assert "is older than the work on file" in capsys.readouterr().out
    assert grade(first, folder, "--replace")["ann_7"]["auto_score"] == "0"


def test_the_lms_says_which_attempt_is_the_later(hand_in):
    hand_in({f"ann_7_20_{NAME}": saved(STARTED)})
    assert hand_in({f"ann_7_10_{NAME}": saved(MISTAKEN)})["ann_7"]["auto_score"] == SOME
    assert hand_in({f"ann_7_30_{NAME}": saved(MISTAKEN)})["ann_7"]["auto_score"] == "0"
    assert hand_in({f"ann_7_40_{NAME}": saved(STARTED)})["ann_7"]["auto_score"] == SOME


@pytest.fixture
def runs(monkeypatch):
    """The submissions that are run."""
    seen = []

    def counted(submission, worker, real=assess.grade):
        seen.append(submission)
        return real(submission, worker)

    monkeypatch.setattr(assess, "grade", counted)
    return seen


def test_unchanged_work_is_not_run_again(hand_in, folder, runs, monkeypatch):
    files = {f"ann/{NAME}": saved(STARTED), "bo/mine.ipynb": saved(MISTAKEN), "bo/a.png": b""}
    first = hand_in(files)
    assert hand_in(files) == grade(folder / "submitted", folder) == first and len(runs) == 2
    hand_in(files | {f"ann/{NAME}": saved(MISTAKEN)})
    assert len(runs) == 3
    edit_source(folder, lambda cells: cells[-1].update(source="Goodbye."))
    grade(folder / "submitted", folder)
    assert len(runs) == 5
    monkeypatch.setattr(batch, "grader_digest", lambda: "another")
    grade(folder / "submitted", folder)
    assert len(runs) == 7


def test_the_graders_digest_follows_its_code(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_PACKAGE", tmp_path)
    seen = set()
    for code in (b"a", b"b"):
        write_files(tmp_path, {"lessons/loop/judge.py": code})
        seen.add(digests.grader_digest.__wrapped__())
    assert len(seen) == 2


def test_a_grader_error_is_no_score_erases_none_and_is_not_remembered(hand_in, folder, monkeypatch):
    def failing(submission, worker, real=assess.grade):
        result = real(submission, worker)
        result.parts[-1].status, result.parts[-1].error = "grader_error", "No memory."
        return result

    hand_in({f"ann/{NAME}": saved(STARTED)})
    files = {f"{name}/{NAME}": saved(MISTAKEN) for name in ("ann", "bo")}
    with monkeypatch.context() as patch:
        patch.setattr(assess, "grade", failing)
        rows = hand_in(files)
    assert [row["auto_score"] for row in rows.values()] == [SOME, ""]
    assert rows["bo"]["status"] == "grader error: No memory."
    assert [row["auto_score"] for row in hand_in(files).values()] == ["0", "0"]


def test_a_blank_that_comes_with_next_weeks_work_is_passed_over(hand_in, tmp_path):
    hand_in({f"ann/{NAME}": saved()})
    second = write_notebook(tmp_path / "second.ipynb", lessons()[1], reference(lessons()[1]))
    hand_in({"ann/blank.ipynb": saved({}), f"ann/{STEM}/{NAME}": second.read_bytes()})
    rows = grades(tmp_path / "class", key="lesson")
    assert rows["1"]["auto_score"] == FULL
    assert rows["2"]["auto_score"] == rows["2"]["max_auto_score"]
    assert "blank.ipynb" in rows["2"]["notes"]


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
    def endless(notebook, real=submitted_files.recognise):
        while any("Endless." in cell.source for cell in notebook):
            pass
        return real(notebook)

    monkeypatch.setattr(cpu_limit, "MAX_SECONDS", 1)
    monkeypatch.setattr(submitted_files, "recognise", endless)
    rows = hand_in({f"ann/{NAME}": saved({"written": "Endless."}), f"bo/{NAME}": saved()})
    assert "more than 1 seconds" in rows["ann"]["status"] and rows["bo"]["auto_score"] == FULL


def test_a_class_folder_is_its_owners_alone(tmp_path):
    assert run("init-class", tmp_path / "class") == 0
    assert (tmp_path / "class").stat().st_mode & 0o777 == 0o700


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
@pytest.mark.slow
def test_killed_it_leaves_a_sound_gradebook_and_no_process_and_can_go_on(loopcourse, tmp_path):
    names = [f"s{number:02}" for number in range(12)]
    slow = WRONG | {FIRST: WRONG[FIRST] + "\nwhile True: pass"}
    write_files(tmp_path / "in", {f"{name}/{NAME}": saved(WRONG) for name in names})
    write_files(tmp_path / "in", {f"{name}/{NAME}": saved(slow) for name in names[-2:]})
    (tmp_path / "tmp").mkdir()
    arguments = ["grade", "in", "--class", "class", "--jobs", "2"]
    environment = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    grader = subprocess.Popen(
        [sys.executable, "-m", "autograder", *arguments], cwd=tmp_path, env=environment
    )
    while len(list(tmp_path.glob("class/autograded/*"))) < 10:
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
        assert scores == (len(LESSON.parts) + 1) * submissions > 0
    assert loopcourse(*arguments).returncode == 0
    rows = grades(tmp_path / "class")
    assert {name: row["auto_score"] for name, row in rows.items()} == dict.fromkeys(names, PARTIAL)
