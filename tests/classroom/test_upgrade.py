"""A class folder that release 0.2.0 made and that was marked, opened by this version."""

import json

import pytest

from autograder.classroom.folder import ClassFolder
from autograder.classroom.reading.download import File
from autograder.classroom.reading.submitted_files import read_file
from autograder.classroom.showing.similarity import SOLUTION, fingerprints
from autograder.material import lessons
from autograder.runner.submission import Submission
from tests.classroom.helpers import (
    STEM,
    contents,
    feedback,
    grade,
    mark,
    run,
    text_of,
    write_files,
)
from tests.classroom.helpers import grades as rows_by
from tests.release import old_python

KEPT = ("student", "lesson", "auto_score", "max_auto_score", "written_score", "total", "max_total")
MEMORY = "04_memory"


def rows(folder):
    lines = (folder / "grades.csv").read_text().splitlines()
    header = lines[0].split(",")
    return [[line.split(",")[header.index(column)] for column in KEPT] for line in lines[1:]]


def answered(release, stem, parts, written):
    """0.2.0's exercise, with that many of its own solution's parts."""
    read = (
        json.loads((release / step / stem / f"{stem}.ipynb").read_bytes())
        for step in ("exercises", "solutions")
    )
    exercise, solution = read
    answers = [c for c in solution["cells"] if c["metadata"].get("nbgrader", {}).get("solution")]
    typed = {each["id"]: each["source"] for each in answers[:parts]} | written
    for each in exercise["cells"]:
        each["source"] = typed.get(each["id"], each["source"])
    return json.dumps(exercise).encode()


def test_it_opens_whole_with_its_marks_and_regrades_to_the_same(warm, release, folder, tmp_path):
    def old(*arguments):
        done = old_python(release, "-m", "autograder", *arguments, "--class", folder)
        assert done.returncode in (0, 1), done.stderr

    files = {
        "al_1_1_a.ipynb": answered(release, STEM, 1, {"written": "It keeps nothing."}),
        "al_1_2_b.ipynb": answered(release, MEMORY, 1, {"written": "It forgets."}),
        "bo_LATE_2_3_a.ipynb": answered(release, STEM, 0, {}),
        "cy_3_4_a.pdf": b"%PDF",
    }
    old("grade", write_files(tmp_path / "in", files))
    mark(folder, "al_1", 1.5, "Nearly.")
    mark(folder, "al_1", 2, lesson=4)
    old("export")
    before, untouched = rows(folder), contents(folder)
    assert [row[5] != "" for row in before] == [True, True, True, False]

    assert run("grade", tmp_path / "in", "--class", folder, "--dry-run") == 0
    assert contents(folder) == untouched
    assert run("export", "--class", folder) == 0
    assert rows(folder) == before and folder.stat().st_mode & 0o777 == 0o700
    page = feedback(folder, "al_1")
    assert all(words in page for words in ("Nearly.", "It keeps nothing.", "passed", "def "))
    assert "Late (1): bo_2" in text_of(folder / "report.html")

    for source in (folder / "submitted", tmp_path / "in"):
        grade(source, folder)
        assert rows(folder) == before and rows_by(folder)["bo_2"]["late"] == "late"
    assert not (folder / "replaced/al_1").exists()

    fresh = grade(tmp_path / "in", tmp_path / "new class")  # 0.2.0's notebooks in today's class
    assert [row[2] for row in rows(tmp_path / "new class")] == [row[2] for row in before]
    assert fresh["bo_2"]["total"] == "0"


def test_a_copy_of_that_releases_solution_is_pointed_out(release, folder):
    lesson = lessons()[5]  # its given cells have changed since
    files = {
        f"{step}/{lesson.stem}/{lesson.stem}.ipynb": (release / original / lesson.stem)
        .joinpath(f"{lesson.stem}.ipynb")
        .read_bytes()
        for step, original in (("source", "solutions"), ("release", "exercises"))
    }
    assignments = ClassFolder(write_files(folder, files)).assignments()
    path = folder / "al.ipynb"
    path.write_bytes(answered(release, lesson.stem, 3, {}))
    found = read_file(File((path.name,), str(path), size=path.stat().st_size), assignments)
    submission = Submission(lesson, found.notebook)
    assert fingerprints(submission, "", assignments[lesson.number]) == {"code": SOLUTION}


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.stem)
def test_a_blank_exercise_of_that_release_is_not_taken_for_work(release, folder, lesson):
    path = lesson.exercise_in(release)
    found = read_file(
        File((path.name,), str(path), size=path.stat().st_size), ClassFolder(folder).assignments()
    )
    assert (found.lesson, found.has_code, found.written) == (lesson.number, False, "")
