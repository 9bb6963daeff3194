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
    FIRST,
    FULL,
    LAST,
    MISTAKEN,
    NAME,
    PARTIAL,
    SOME,
    STARTED,
    STEM,
    WRONG,
    cell,
    contents,
    edit_source,
    feedback,
    grade,
    grades,
    mark,
    own_test,
    plus,
    run,
    saved,
    text_of,
    write_files,
)


@pytest.mark.slow
def test_a_new_class_has_the_assignments_that_nbgrader_would_make(folder, tmp_path):
    def described(path):
        queries = [
            "SELECT * FROM alembic_version",
            "SELECT name, kernelspec FROM notebook",
            "SELECT name, cell_type, locked FROM source_cell",
            """SELECT name, type, max_score, cell_type, id IN (SELECT id FROM solution_cells)
               FROM base_cell LEFT JOIN grade_cells USING (id)""",
        ]
        with contextlib.closing(sqlite3.connect(path)) as gradebook:
            return [sorted(gradebook.execute(query), key=repr) for query in queries]

    shutil.copytree(folder / "source", tmp_path / "stock/source")
    for lesson in lessons():
        course = CourseDirectory(root=str(tmp_path / "stock"), assignment_id=lesson.stem)
        GenerateAssignment(coursedir=course).start()
    assert described(folder / "gradebook.db") == described(tmp_path / "stock/gradebook.db")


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
    assert f"Score: {PARTIAL}.0 /" in feedback(folder, student)

    mark(folder, student, 1.5)
    succeeded(api.release_feedback(STEM, student))
    (sent,) = folder.glob("exchange/*/feedback/*.html")
    assert f"Your grade: {plus(PARTIAL, 1.5)} of" in text_of(sent)

    with Gradebook(course.db_url, course.course_id) as gradebook:
        gradebook.update_or_create_assignment(STEM, duedate="2000-01-01 00:00:00 UTC")
    succeeded(api.autograde(STEM, student))
    assert "Your grade: 0 of" in feedback(folder, student)
    mark(folder, student, 2)
    succeeded(api.release_feedback(STEM, student))
    assert f"lateness: {plus(PARTIAL, 2)}" in text_of(sent) and "Your grade: 0 of" in text_of(sent)
    with Gradebook(course.db_url, course.course_id) as gradebook:
        assert (
            gradebook.find_submission(STEM, student).late_submission_penalty == float(PARTIAL) + 2
        )


def test_a_due_date_applies_to_the_time_in_an_lmss_names(warm, folder, tmp_path):
    with (folder / "nbgrader_config.py").open("a") as config:
        config.write('c.LateSubmissionPlugin.penalty_method = "zero"\n')
    with Gradebook(f"sqlite:///{folder}/gradebook.db", "loopcourse") as gradebook:
        gradebook.update_or_create_assignment(STEM, duedate="2027-01-03 00:00:00 UTC")
    days = {"al": "01", "bo": "05"}
    files = {
        f"HW_{who}_attempt_2027-01-{day}-10-11-00_{NAME}": saved(STARTED)
        for who, day in days.items()
    }
    for source in (write_files(tmp_path / "in", files), folder / "submitted"):
        rows = grade(source, folder).values()
        assert [(row["late"], row["late_penalty"]) for row in rows] == [("", ""), ("late", SOME)]
    with Gradebook(f"sqlite:///{folder}/gradebook.db", "loopcourse") as gradebook:
        gradebook.grant_extension(STEM, "bo", days=7)
    assert run("export", "--class", folder) == 0
    assert [grades(folder)["bo"][key] for key in ("late", "late_penalty")] == ["", ""]


def test_a_penalty_follows_the_settings_and_a_resubmission(hand_in, folder, tmp_path, monkeypatch):
    def penalty():
        assert run("export", "--class", folder) == 0
        return grades(folder)["bo"]["late_penalty"]

    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    settings = tmp_path / "nbgrader_config.py"
    settings.write_text('c.LateSubmissionPlugin.penalty_method = "zero"')
    with Gradebook(f"sqlite:///{folder}/gradebook.db", "loopcourse") as gradebook:
        gradebook.update_or_create_assignment(STEM, duedate="2027-01-03 00:00:00 UTC")
    hand_in({f"HW_bo_attempt_2027-01-05-10-11-00_{NAME}": saved(STARTED)})
    assert penalty() == SOME
    assert hand_in({f"bo/{NAME}": saved(WRONG)})["bo"]["late"] == "late"
    assert penalty() == PARTIAL
    settings.unlink()
    assert penalty() == ""


def test_an_instructors_tests_and_points_count_even_after_grading(api, hand_in, folder, tmp_path):
    hand_in({f"al/{NAME}": saved(STARTED), f"bo/{NAME}": saved(MISTAKEN)})
    mark(folder, "al", 1)
    hidden = f"### BEGIN HIDDEN TESTS\nassert {FIRST}(empty) == '', 'Secret.'\n### END HIDDEN TESTS"

    def change(cells):
        by_id = {each["id"]: each for each in cells}
        by_id[f"check-{FIRST}"]["metadata"]["nbgrader"]["points"] = 5
        cells.remove(by_id[f"check-{LAST}"])
        helper = cell("from types import SimpleNamespace\nempty = SimpleNamespace(content=[])")
        cells += [
            helper | {"id": "helper", "execution_count": None},
            own_test("hidden", 20, hidden),
        ]
        cells += [own_test("false", 40, "assert False"), own_test("half", 1, "print(1)\n0.5")]
        cells += [own_test("confined", 80, f"open({str(tmp_path / 'decoy')!r}, 'w')")]

    edit_source(folder, change)
    succeeded(api.generate_assignment(STEM))
    assert grades(folder)["al"]["total"] == ""
    succeeded(api.autograde(STEM, "bo"))
    rows = grades(folder)
    assert (rows["al"]["total"], rows["bo"]["code_score"]) == ("26.5", "0.5")
    assert rows["al"]["max_auto_score"] == plus(PARTIAL, 5 - int(SOME) + 141)
    assert api.get_submission(STEM, "al")["score"] == 26.5
    assert f"{FIRST} 5 of 5" in feedback(folder, "al") and "AssertionError" in feedback(
        folder, "bo"
    )
    given_out = [folder / step for step in ("feedback", "autograded", "release")]
    assert not any(b"Secret" in data for step in given_out for data in contents(step).values())
    assert not (tmp_path / "decoy").exists()


def test_a_test_that_is_added_to_our_check_counts_without_nbgrader(hand_in, folder, capsys):
    def change(cells):
        check = next(each for each in cells if each["id"] == f"check-{FIRST}")
        check["source"] = [*check["source"], "\nassert False"]

    assert hand_in({f"al/{NAME}": saved(STARTED)})["al"]["code_score"] == SOME
    edit_source(folder, change)
    assert hand_in({f"bo/{NAME}": saved(STARTED)})["al"]["code_score"] == "0"
    assert f"al, exercise 1: from {SOME} to 0" in capsys.readouterr().out


@pytest.mark.slow
def test_the_commands_confine_and_report_as_grade_does(warm, folder, tmp_path):
    escape = f"{WRONG[LAST]}\nopen({str(tmp_path / 'decoy')!r}, 'w')"
    handed_in = {f"{name}/{NAME}": saved() for name in ("Doe, Jr.", "bo", "cy")}
    grade(write_files(tmp_path / "in", handed_in), folder)
    (folder / "submitted/Doe, Jr." / STEM / NAME).unlink()
    changed = {
        f"Doe, Jr./{STEM}/renamed.ipynb": saved(WRONG | {LAST: escape}),
        f"bo/{STEM}/{NAME}": b"{",
    }
    write_files(folder / "submitted", changed)
    nbgrader = [sys.executable, "-m", "nbgrader"]
    done = subprocess.run([*nbgrader, "autograde", STEM], cwd=folder, capture_output=True)
    assert done.returncode == 1 and b"bo, exercise 1: the earlier grade stands" in done.stderr
    assert not (tmp_path / "decoy").exists()
    assert [row["auto_score"] for row in grades(folder).values()] == [PARTIAL, FULL, FULL]
    mark(folder, "Doe, Jr.", 1)
    subprocess.run([*nbgrader, "export", "--assignment", STEM], cwd=folder, check=True)
    rows = grades(folder, "nbgrader_grades.csv", "student_id")
    assert (rows["Doe, Jr."]["score"], rows["bo"]["score"]) == (f"{plus(PARTIAL, 1)}.0", "")
    assert grades(folder)["Doe, Jr."]["total"] == plus(PARTIAL, 1)
    assert "not marked" in rows["cy"]["status"]


def test_a_test_can_use_the_scripted_model_and_what_was_added_to_a_given_cell(hand_in, folder):
    def change(cells):
        given = next(each for each in cells if each["id"] == "given")
        given["source"] = [*given["source"], "\nTASK = 'Where is order 8213?'"]
        cells.append(
            own_test("mine", 5, "assert '8213' in run_agent(client, TASK, TOOLS, FUNCTIONS)")
        )

        cells.append(own_test("ends", 7, "import os\nos._exit(0)"))
        cells.append(own_test("after", 1, "assert run_agent"))

    edit_source(folder, change)
    assert hand_in({f"al/{NAME}": saved()})["al"]["code_score"] == plus(FULL, 6)


@pytest.mark.parametrize("code", ["### AUTOTEST x", f"x = autograder.check({FIRST!r})"])
def test_a_test_that_could_not_fail_is_refused(warm, folder, tmp_path, code):
    edit_source(folder, lambda cells: cells.append(own_test("mine", 1, code)))
    source = write_files(tmp_path / "in", {f"al/{NAME}": saved()})
    assert run("grade", source, "--class", folder) == 2


def test_marks_come_back_with_a_cell_that_was_deleted(hand_in, folder):
    hand_in({f"al/{NAME}": saved(STARTED)})
    mark(folder, "al", 1.5, "Nearly.")
    source = folder / "source" / STEM / NAME
    whole = source.read_bytes()
    edit_source(folder, lambda cells: cells.remove(next(c for c in cells if c["id"] == "written")))
    row = grade(folder / "submitted", folder)["al"]
    assert (row["total"], row["comments"]) == (SOME, "")

    source.write_bytes(whole)
    row = grade(folder / "submitted", folder)["al"]
    assert row["total"] == "" and "review" in row["notes"]
    with contextlib.closing(sqlite3.connect(folder / "gradebook.db")) as gradebook, gradebook:
        gradebook.execute("UPDATE grade SET needs_manual_grade = 0")  # as Resolve does
    row = grade(folder / "submitted", folder)["al"]
    assert (row["total"], row["comments"]) == (plus(SOME, 1.5), "Nearly.")


def test_a_student_who_is_removed_leaves_no_pages(hand_in, folder):
    hand_in({f"{name}/{NAME}": saved(STARTED) for name in ("al", "bo")})
    shutil.rmtree(folder / "submitted" / "bo")
    with Gradebook(f"sqlite:///{folder}/gradebook.db", "loopcourse") as gradebook:
        gradebook.remove_student("bo")
    assert run("export", "--class", folder) == 0
    assert list(grades(folder)) == ["al"] and not list(folder.glob("*/bo"))
    assert len(list(folder.glob("*/al"))) == 3
