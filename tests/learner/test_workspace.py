"""Starting, progress, hints, solutions, resets and watching. No step may lose work."""

import json
import os
import subprocess
import sys

import nbformat
import pytest

from autograder.diagnosis.catalogue import bug
from autograder.files import write_whole
from autograder.learner.merge import merged
from autograder.learner.workspace import Workspace
from autograder.lessons.spec import exercise_of
from autograder.material import lesson_named, lessons
from autograder.notebook import read_notebook
from tests.answers import answers, notebook, reference, write_notebook

LESSON = lesson_named(1)
RIGHT = reference(LESSON)
SAMPLE = {answer.name: answer.code for answer in answers(LESSON)}
FORGETFUL = RIGHT | {"run_agent": SAMPLE["no append"]}


@pytest.fixture
def workspace(tmp_path):
    it = Workspace(tmp_path / "l'été de Zoë")
    it.update()
    return it


@pytest.fixture
def say(loopcourse, workspace):
    def run(*arguments):
        done = loopcourse(*arguments, cwd=workspace.root / "exercises")
        assert done.returncode == 0, done.stderr
        return " ".join(done.stdout.split())

    return run


def save(workspace, cells):
    return write_notebook(workspace.exercise(LESSON), LESSON, cells)


def test_a_workspace_has_every_notebook_and_no_solution(workspace):
    shown = [p for p in workspace.root.rglob("*.ipynb") if ".loopcourse" not in p.parts]
    assert len(shown) == 2 * len(lessons())
    assert not any("BEGIN SOLUTION" in p.read_text() for p in workspace.root.rglob("*.ipynb"))


def test_a_second_start_changes_nothing(workspace, say):
    save(workspace, FORGETFUL)
    workspace.update()
    before = workspace.exercise(LESSON).read_bytes()
    say("start", "--no-launch")
    assert workspace.exercise(LESSON).read_bytes() == before
    assert not list(workspace.root.rglob("workspace"))


def test_a_newer_version_brings_new_material_and_keeps_answers_and_notes(workspace):
    old = notebook(LESSON, {"given": "OLD = 1"})
    old["cells"][0] |= {"id": "older", "source": "# An older opening"}
    old["cells"] = [cell for cell in old["cells"] if cell["id"] != "check-run_agent"]
    write_whole(LESSON.exercise_in(workspace.own / "delivered"), json.dumps(old))
    mine = {cell["id"]: cell for cell in old["cells"]}
    mine["run_agent"]["source"], mine["written"]["source"] = "my loop", "my words"
    old["cells"][2]["source"] = "their text, with my scribble"
    old["cells"].insert(4, nbformat.v4.new_markdown_cell("my note"))
    workspace.exercise(LESSON).write_text(json.dumps(old))

    (news,) = workspace.update()

    now = nbformat.read(workspace.exercise(LESSON), 4)
    nbformat.validate(now)
    expected = [cell.source for cell in nbformat.from_dict(notebook(LESSON, {})).cells]
    expected = ["".join(source) for source in expected]
    ids = [cell.id for cell in LESSON.exercise]
    expected[ids.index("run_agent")], expected[ids.index("written")] = "my loop", "my words"
    expected[3:4] = ["their text, with my scribble", expected[3], "my note"]
    assert [cell.source for cell in now.cells] == expected
    assert json.loads(next((workspace.root / "kept").iterdir()).read_text()) == old
    assert "kept" in news and workspace.update() == []


def test_every_exercise_carries_its_workspace_id_through_upgrades_and_resets(workspace, tmp_path):
    def ids(it):
        notebooks = [nbformat.read(it.exercise(each), 4) for each in lessons()]
        return {each.metadata.loopcourse.workspace for each in notebooks}

    (first,) = ids(workspace)
    workspace.reset(lessons()[1])
    LESSON.exercise_in(workspace.own / "delivered").write_text(json.dumps(notebook(LESSON, {})))
    assert workspace.update() == [] and ids(workspace) == {first}

    other = Workspace(tmp_path / "other")
    other.update()
    (second,) = ids(other)
    other.exercise(LESSON).write_bytes(workspace.exercise(LESSON).read_bytes())
    other.update()
    assert first != second and ids(other) == {first, second}


def test_a_copied_answer_cell_survives_an_update():
    mine = notebook(LESSON, {"run_agent": "first try"})
    at = next(at for at, cell in enumerate(mine["cells"]) if cell["id"] == "run_agent")
    mine["cells"].insert(at + 1, mine["cells"][at] | {"id": "copy", "source": "second try"})
    cells = merged(notebook(LESSON, {}), mine, notebook(LESSON, {}))["cells"]
    assert [cell["source"] for cell in cells[at : at + 2]] == ["first try", "second try"]
    assert "nbgrader" not in cells[at + 1]["metadata"]


def test_a_damaged_notebook_is_left_alone_and_named(workspace, say):
    workspace.exercise(LESSON).write_text('{"cells": [')
    write_whole(LESSON.exercise_in(workspace.own / "delivered"), '{"cells": []}')
    assert "left as it is" in say("start", "--no-launch")
    assert "damaged" in say("progress")
    assert workspace.exercise(LESSON).read_text() == '{"cells": ['


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    (tmp_path / "work").write_text("old")
    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "work", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_progress_follows_the_saved_work(workspace, say):
    assert "0 of 10 not started" in say("progress")
    save(workspace, FORGETFUL)
    assert "4 of 10 run_agent: forgot-tool-use" in say("progress")
    save(workspace, RIGHT)
    assert "10 of 10 done" in say("progress")
    save(workspace, FORGETFUL)
    assert "Next: exercises" in say("progress")


def test_hints_climb_and_follow_the_bug(workspace, say):
    assert "not attempted" in say("hint")
    save(workspace, FORGETFUL)
    hints = bug("forgot-tool-use").hints
    for asked in (1, 2, 3, 3):
        said = say("hint")
        assert [hint in said for hint in hints] == [at < asked for at in range(3)]
    assert "loopcourse solution run_agent" in said and "loopcourse reset 1" in said
    save(workspace, RIGHT | {"run_agent": SAMPLE["one more"]})
    said = say("hint")
    assert bug("cap-counts-wrong-thing").hints[0] in said and "Hint 2" not in said


def test_the_solution_waits_for_a_pass_or_a_second_asking(workspace, say):
    save(workspace, FORGETFUL)
    first, second = say("solution"), say("solution")
    assert "def fixed_agent" in first and "Why: a result points back" in first
    assert "def run_agent" not in first and "ask once more" in first
    assert "def run_agent" in second and "SOLUTION" not in second


def test_reset_does_not_choose_between_two_exercises(workspace, loopcourse):
    done = loopcourse("reset", 1, "--lesson", 2, cwd=workspace.root)
    assert done.returncode == 2 and not (workspace.root / "kept").exists()


def test_reset_keeps_every_old_copy_and_says_where(workspace, say):
    copies = []
    for cells in (FORGETFUL, RIGHT):
        copies.append(save(workspace, cells).read_bytes())
        assert "kept/01_loop" in say("reset", 1)
    assert read_notebook(workspace.exercise(LESSON)) == LESSON.exercise
    assert [path.read_bytes() for path in sorted((workspace.root / "kept").iterdir())] == copies


def test_watch_gives_a_verdict_for_each_save(workspace):
    command = [sys.executable, "-m", "autograder", "check", "--watch", "--json"]
    with subprocess.Popen(command, cwd=workspace.root, stdout=subprocess.PIPE) as watcher:
        try:
            scores = [json.loads(watcher.stdout.readline())["score"]]
            for cells in (FORGETFUL, RIGHT):
                write_whole(workspace.exercise(LESSON), json.dumps(notebook(LESSON, cells)))
                scores.append(json.loads(watcher.stdout.readline())["score"])
        finally:
            watcher.kill()
    assert scores == [0, 4, 10]


def test_a_finished_core_path_leads_to_the_next_lesson(workspace, say, loopcourse):
    save(workspace, RIGHT)
    second = lesson_named(2)
    core = {part.name for part in exercise_of(second).parts if not part.stretch}
    assert core != set(second.parts)
    cells = {part: code for part, code in reference(second).items() if part in core}
    write_notebook(workspace.exercise(second), second, cells)
    progress = say("progress")
    assert "core path done" in progress and "Next: course/03_brakes.ipynb" in progress
    for arguments in ([], ["2"]):  # until exercise 3 is begun, the stretch is still the default
        checked = loopcourse("check", *arguments, cwd=workspace.root)
        assert checked.returncode == 1 and "The core path is done" in checked.stdout
