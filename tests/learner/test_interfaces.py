"""The same work gets the same score from the command, pytest, a kernel and stock nbgrader."""

import json
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.api import Gradebook

from autograder.material import ROOT, lesson_named, lessons
from tests.answers import answers, reference, write_notebook

LESSON = lesson_named(1)
SAMPLE = {answer.name: answer.code for answer in answers(LESSON)}
PARTLY = {
    "final_text": SAMPLE["block zero"],
    "fixed_agent": reference(LESSON)["fixed_agent"],
    "run_agent": "import logging; logging.basicConfig(level=0)\n" + SAMPLE["one more"],
}
PARTLY_SCORES = [0, 3, 5]


def run(*command, cwd):
    done = subprocess.run(
        [sys.executable, "-m", *map(str, command)], cwd=cwd, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def test_the_command(loopcourse, tmp_path):
    partly = write_notebook(tmp_path / "my work (1).ipynb", LESSON, PARTLY)
    done = loopcourse("check", "--json", partly, *(each.solution_path for each in lessons()))
    first, *solutions = map(json.loads, done.stdout.splitlines())
    assert done.returncode == 1
    assert [part["score"] for part in first["parts"]] == PARTLY_SCORES
    assert (first["file"], first["lesson"], first["score"], first["max_score"]) == (
        str(partly),
        1,
        8,
        10,
    )
    assert first["parts"][2]["findings"][0]["bug"] == "cap-counts-wrong-thing"
    assert [each["score"] for each in solutions] == [
        sum(each.points.values()) for each in lessons()
    ]


def test_one_part_of_a_python_file(loopcourse, tmp_path):
    (tmp_path / "mine.py").write_text(SAMPLE["no append"])
    done = loopcourse("check", "mine.py", "--lesson", 1, "--part", "run_agent")
    assert done.returncode == 1 and "\x1b" not in done.stdout and "fixed_agent" not in done.stdout
    assert re.search(r"run_agent +0 of 6 +forgot-tool-use", done.stdout)
    assert re.search(r"1 assistant tool_use get_order\(id=\d+\) +<- missing", done.stdout)
    assert "At your line 4:  reply = client.messages.create" in done.stdout


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["gone.ipynb"], "no such file"),
        (["."], "not a file"),
        (["cut.ipynb"], "damaged"),
        (["other.ipynb"], "not a loopcourse exercise"),
        (["other.ipynb", "--lesson", "1"], "not a loopcourse exercise"),
        ([LESSON.exercise_path, "--lesson", "2"], "is exercise 1, not exercise 2"),
        (["picture.png"], "not UTF-8"),
        (["mine.py"], "--lesson"),
        (["mine.py", "--lesson", "9"], "no lesson 9"),
        (["mine.py", "--lesson", "1", "--part", "nope"], "no part 'nope'"),
        (["1", "--lesson", "2"], "not both"),
        ([], "no workspace"),
    ],
)
def test_bad_input_gets_one_clear_line(loopcourse, tmp_path, arguments, words):
    (tmp_path / "cut.ipynb").write_bytes(LESSON.exercise_path.read_bytes()[:500])
    (tmp_path / "other.ipynb").write_text('{"cells": []}')
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n")
    (tmp_path / "mine.py").write_text("")
    done = loopcourse("check", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert words in done.stderr


def test_pytest_in_a_workspace(loopcourse, tmp_path):
    loopcourse("start", "--no-launch")
    workspace = tmp_path / "workspace"
    for lesson in lessons():
        cells = PARTLY if lesson == LESSON else reference(lesson)
        write_notebook(lesson.exercise_in(workspace), lesson, cells)
    status, output = run("pytest", cwd=workspace)
    assert status == 1 and "2 failed" in output and "cap-counts-wrong-thing" in output
    assert "01_loop.ipynb: 8 of 10" in output
    for lesson in lessons()[1:]:
        total = sum(lesson.points.values())
        assert f"{lesson.stem}.ipynb: {total} of {total}" in output


def test_a_kernel_that_is_not_told_its_file(tmp_path):
    write_notebook(tmp_path / "01_loop.ipynb", LESSON, {})
    notebook = nbformat.read(write_notebook(tmp_path / "x.ipynb", LESSON, PARTLY), 4)
    NotebookClient(notebook).execute(cwd=str(tmp_path))
    scores = {cell.id: cell.outputs for cell in notebook.cells if cell.id.startswith("check-")}
    assert [int(scores[f"check-{part}"][0].data["text/plain"]) for part in PARTLY] == PARTLY_SCORES


@pytest.mark.slow
def test_stock_nbgrader_autograde(tmp_path):
    shutil.copytree(ROOT / "solutions", tmp_path / "source")
    for student, cells in {"partly": PARTLY, "blank": {}}.items():
        write_notebook(
            tmp_path / "submitted" / student / "01_loop" / "01_loop.ipynb", LESSON, cells
        )
    shutil.copytree(ROOT / "solutions", tmp_path / "submitted" / "full")
    for step in ("generate_assignment", "autograde"):
        status, output = run("nbgrader", step, "0*", cwd=tmp_path)
        assert status == 0, output
    with Gradebook(f"sqlite:///{tmp_path}/gradebook.db") as book:
        scores = [book.find_submission("01_loop", who).code_score for who in ("partly", "blank")]
        full = [book.find_submission(each.stem, "full").code_score for each in lessons()]
    assert scores == [sum(PARTLY_SCORES), 0]
    assert full == [sum(each.points.values()) for each in lessons()]


@pytest.mark.slow
def test_stock_nbgrader_validate_reads_the_right_notebook(tmp_path):
    right = reference(LESSON) | {"written": "Because."}
    write_notebook(tmp_path / "01_loop.ipynb", LESSON, right)
    write_notebook(tmp_path / "copy.ipynb", LESSON, right | {"run_agent": SAMPLE["no append"]})
    _, output = run("nbgrader", "validate", "01_loop.ipynb", "copy.ipynb", cwd=tmp_path)
    assert output.index("Success!") < output.index("forgot-tool-use")
