"""Stock nbgrader in a class folder."""

import contextlib
import shutil
import sqlite3
import subprocess
import sys

import pytest
from nbgrader.api import Gradebook
from nbgrader.apps import NbGraderAPI
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config.loader import PyFileConfigLoader

from autograder.material import lessons
from tests.classroom.helpers import (
    FULL,
    NAME,
    PARTIAL,
    STEM,
    WRONG,
    grade,
    grades,
    run,
    saved,
    write_files,
)


def described(path):
    """nbgrader's tables, and what they say of the assignments, without the random ids."""
    with contextlib.closing(sqlite3.connect(path)) as gradebook:

        def rows(query):
            return sorted(gradebook.execute(query), key=repr)

        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'loop%'"
        return {
            table: [
                rows(f"PRAGMA table_info({table})"),
                rows(f'SELECT "table", "from", "to" FROM pragma_foreign_key_list(\'{table}\')'),
                rows(
                    f"""SELECT group_concat(i.name) FROM pragma_index_list('{table}') l,
                        pragma_index_info(l.name) i WHERE l."unique" GROUP BY l.name"""
                ),
            ]
            for (table,) in rows(tables)
        } | {
            "version": rows("SELECT * FROM alembic_version"),
            "notebooks": rows("SELECT name, kernelspec FROM notebook"),
            "sources": rows("SELECT name, cell_type, locked, source, checksum FROM source_cell"),
            "cells": rows(
                """SELECT name, type, max_score, cell_type, id IN (SELECT id FROM solution_cells)
                   FROM base_cell LEFT JOIN grade_cells USING (id)"""
            ),
        }


def test_our_gradebook_is_the_one_that_nbgrader_makes(tmp_path):
    assert run("init-class", tmp_path / "ours") == 0
    shutil.copytree(tmp_path / "ours/source", tmp_path / "stock/source")
    for lesson in lessons():
        course = CourseDirectory(root=str(tmp_path / "stock"), assignment_id=lesson.stem)
        GenerateAssignment(coursedir=course).start()
    assert described(tmp_path / "ours/gradebook.db") == described(tmp_path / "stock/gradebook.db")


@pytest.fixture
def folder(tmp_path):
    assert run("init-class", tmp_path / "class") == 0
    return tmp_path / "class"


@pytest.fixture
def api(warm, folder, tmp_path):
    """What Formgrader's buttons call."""
    config = PyFileConfigLoader("nbgrader_config.py", str(folder)).load_config()
    config.Exchange.cache = str(tmp_path / "cache")
    config.LateSubmissionPlugin.penalty_method = "zero"
    return NbGraderAPI(CourseDirectory(config=config), config=config)


def succeeded(result):
    assert result["success"], result


def test_from_release_to_feedback(api, folder, tmp_path, monkeypatch):
    succeeded(api.generate_assignment(STEM))
    succeeded(api.release_assignment(STEM))
    monkeypatch.chdir(tmp_path)
    course = CourseDirectory(config=api.config, assignment_id=STEM)
    parts = {"coursedir": course, "authenticator": api.authenticator, "parent": api}
    api.exchange.FetchAssignment(**parts).start()
    (tmp_path / STEM / "mine (1).ipynb").write_bytes(saved(WRONG))
    api.exchange.Submit(**parts).start()
    succeeded(api.collect(STEM))
    (student,) = api.get_submitted_students(STEM)

    succeeded(api.autograde(STEM, student))
    assert api.get_autograded_students(STEM) == {student}
    assert api.get_submission(STEM, student)["code_score"] == float(PARTIAL)
    assert grade(folder / "submitted", folder)[student]["auto_score"] == PARTIAL
    grade(write_files(tmp_path / "lms", {f"a,b_1_2_{NAME}": saved()}), folder)
    refused = api.release_feedback(STEM, "a,b_1")
    assert not refused["success"] and "did not submit through the exchange" in refused["log"]
    released = api.release_feedback(STEM, "*")
    succeeded(released)
    assert "yourself: a,b_1" in released["log"]
    succeeded(api.generate_feedback(STEM, student))
    page = (folder / "feedback" / student / STEM / f"{STEM}.html").read_text()
    assert "Score: 4.0 / 12.0" in page and "forgot-tool-use" in page
    assert len(list(folder.glob("exchange/*/feedback/*.html"))) == 1

    with Gradebook(course.db_url, course.course_id) as gradebook:
        gradebook.update_or_create_assignment(STEM, duedate="2000-01-01 00:00:00 UTC")
    succeeded(api.autograde(STEM, student))
    with Gradebook(course.db_url, course.course_id) as gradebook:
        assert gradebook.find_submission(STEM, student).late_submission_penalty == float(PARTIAL)


def test_the_commands_confine_and_report_as_grade_does(warm, folder, tmp_path):
    escape = f"{WRONG['run_agent']}\nopen({str(tmp_path / 'decoy')!r}, 'w')"
    handed_in = {f"{name}/{NAME}": saved() for name in ("Doe, Jr.", "bo", "cy")}
    grade(write_files(tmp_path / "in", handed_in), folder)
    (folder / "submitted/Doe, Jr." / STEM / NAME).unlink()
    changed = {
        f"Doe, Jr./{STEM}/renamed.ipynb": saved(WRONG | {"run_agent": escape}),
        f"bo/{STEM}/{NAME}": b"{",
    }
    write_files(folder / "submitted", changed)
    nbgrader = [sys.executable, "-m", "nbgrader"]
    done = subprocess.run([*nbgrader, "autograde", STEM], cwd=folder, capture_output=True)
    assert done.returncode == 1 and b"bo: unreadable" in done.stderr
    assert not (tmp_path / "decoy").exists()
    assert [row["auto_score"] for row in grades(folder).values()] == [PARTIAL, "", FULL]
    subprocess.run([*nbgrader, "export", "--assignment", STEM], cwd=folder, check=True)
    rows = grades(folder, key="student_id")
    assert (rows["Doe, Jr."]["score"], rows["bo"]["score"]) == ("4.0", "")
    assert "not marked" in rows["cy"]["status"]
