"""A workspace made by 0.2.0 opens whole.

The archive is what 0.2.0's `start` and `progress` wrote, with that version's solutions typed into
the exercises, a written answer in each, and a note added to every notebook.
"""

import json
import shutil
import tarfile

import nbformat
import pytest

from autograder.learner.progress import standings
from autograder.learner.workspace import Workspace
from autograder.material import lessons
from autograder.notebook import read_notebook
from tests.release import WORKSPACE


@pytest.fixture
def old(tmp_path):
    with tarfile.open(WORKSPACE) as archive:
        archive.extractall(tmp_path)
    return Workspace(tmp_path / "workspace")


def sources(path):
    return {cell.id: cell.source for cell in read_notebook(path)}


def test_answers_notes_and_points_are_kept(old):
    before = {lesson: sources(old.exercise(lesson)) for lesson in lessons()}
    results = [json.loads(path.read_text()) for path in sorted(old.own.glob("results/*.json"))]
    points = {part["name"]: part["score"] for each in results for part in each["result"]["parts"]}
    assert len(results) == 7 and all(points.values())

    old.update()

    for lesson, was in before.items():
        nbformat.validate(nbformat.read(old.exercise(lesson), 4))
        mine = {id: was[id] for id in was if id in (*points, "written", "note")}
        assert sources(old.exercise(lesson)) == sources(lesson.exercise_path) | mine
        new_lesson = sources(lesson.lesson_path) | {"note": was["note"]}
        assert sources(old.root / "course" / lesson.lesson_path.name) == new_lesson
    now = {part.name: part.score for each in standings(old) for part in each.result.parts}
    assert {name: now[name] for name in points} == points


def test_an_untouched_stub_becomes_the_new_skeleton_and_a_touched_one_stays(old):
    touched = {}
    for lesson in lessons():
        path = shutil.copy(lesson.exercise_in(old.own / "delivered"), old.exercise(lesson))
        notebook = nbformat.read(path, 4)
        first = next(cell for cell in notebook.cells if cell.id in lesson.parts)
        first.source += "\n    # my first idea"
        touched[lesson] = {first.id: first.source}
        nbformat.write(notebook, path)

    old.update()

    for lesson, mine in touched.items():
        assert sources(old.exercise(lesson)) == sources(lesson.exercise_path) | mine
