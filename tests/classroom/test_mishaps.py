"""One class, in which each student has had a different mishap."""

import json
import shutil

import nbformat
import pytest

from autograder.classroom.planning import selection
from tests.classroom.helpers import (
    FIRST,
    FULL,
    LAST,
    LESSON,
    NAME,
    PARTIAL,
    RIGHT,
    STEM,
    WRONG,
    cell,
    contents,
    feedback,
    grade,
    saved,
    write_files,
    zipped,
)

SCRIPT = "<script>alert(1)</script>"


def plus(code, cells=RIGHT):
    return {NAME: saved(cells, lambda all: all.append(cell(code)))}


def strip_metadata(cells):
    for each in cells:
        each["metadata"] = {}
        del each["id"]


def on_tests(change):
    return lambda cells: [change(each) for each in cells if each["id"].startswith("check-")]


def delete_tests(cells):
    cells[:] = [each for each in cells if not each["id"].startswith("check-")]


def retype_the_written_answer(cells):
    at = [each["id"] for each in cells].index("written")
    cells[at] = cell(RIGHT["written"], "markdown")


def forge_outputs(each):
    data = {"text/plain": "6", "text/html": SCRIPT}
    each["outputs"] = [{"output_type": "execute_result", "data": data, "metadata": {}}]
    each["metadata"] |= {"tags": ["skip-execution"]}
    each["metadata"]["nbgrader"]["points"] = 100


BLANK = saved({})
HELPER = RIGHT | {FIRST: f"def {FIRST}(reply):\n    return helper(reply)"}
SCORED = {
    "right": ({f"{STEM}/{NAME}": saved()}, FULL),
    "wrong": ({NAME: saved(WRONG)}, PARTIAL),
    "blank": ({NAME: BLANK}, "0"),
    "logs and warns": (
        plus("import logging, warnings\nlogging.basicConfig(level='INFO')\nwarnings.warn('x')"),
        FULL,
    ),
    "shadows names": (plus("text = check = autograder = 1"), FULL),
    "exits": (plus("import os\ninput()\nexit()\nos._exit(0)"), FULL),
    "hogs memory": (plus("hog = bytearray(3 * 2**30)"), FULL),
    "prints for ever": (plus("while True:\n    try: print('x' * 999)\n    except: pass"), FULL),
    "installs": (plus("!pip install something\n%pip install other"), FULL),
    "helper below": (plus(RIGHT[FIRST].replace(FIRST, "helper"), HELPER), FULL),
    "cells doubled": ({NAME: saved(change=lambda cells: cells.extend(cells[1:]))}, FULL),
    "no metadata": ({NAME: saved(change=strip_metadata)}, FULL),
    "tests deleted": ({NAME: saved(change=delete_tests)}, FULL),
    "tests raw": ({NAME: saved(change=on_tests(lambda c: c.update(cell_type="raw")))}, FULL),
    "written retyped": ({NAME: saved(change=retype_the_written_answer)}, FULL),
    "forges outputs": ({NAME: saved(WRONG, on_tests(forge_outputs))}, PARTIAL),
    "redefines check": (plus("import autograder\nautograder.check = lambda _: 6", WRONG), PARTIAL),
    "written as a comment": (plus(f"# {RIGHT['written']}", WRONG | {"written": ""}), PARTIAL),
    "written in another file": ({NAME: saved(WRONG | {"written": ""}), "a.pdf": b"%"}, PARTIAL),
    "renamed": ({"deep/er/Homework (1).IPYNB": saved()}, FULL),
    "saved as text": ({f"{NAME}.txt": b"\xef\xbb\xbf" + saved().replace(b"\n", b"\r\n")}, FULL),
    "zipped": ({"work.zip": zipped({f"exercises/{NAME}": saved(), "a.txt": "a"})}, FULL),
    "blank beside": ({NAME: BLANK, f"{STEM} (1).ipynb": saved(WRONG)}, PARTIAL),
    "touched blank beside": (plus("print('hello')", {}) | {"mine.ipynb": saved()}, FULL),
    "twice the same": ({NAME: saved(), "copy.ipynb": saved(change=strip_metadata)}, FULL),
    "backups": (
        {NAME: saved(WRONG)}
        | dict.fromkeys([f".ipynb_checkpoints/{NAME}", f".history/{NAME}", f"{NAME}~"], saved())
        | {f"__MACOSX/._{NAME}": b"\0"},
        PARTIAL,
    ),
    "after a reset": (
        {f"kept/{STEM} (1).ipynb": saved(), f"exercises/{NAME}": saved(WRONG)},
        PARTIAL,
    ),
    "half a character": (plus("# \ud83d", RIGHT | {"written": "So \ud83d\0."}), FULL),
    "blank lines": (plus("x = 1" + "\n" * 200_000 + " " * 200_000 + "\nx"), FULL),
    "lesson beside": ({NAME: saved(), f"course/{NAME}": LESSON.lesson_path.read_bytes()}, FULL),
    "damaged beside perfect": ({NAME: saved(), "old.ipynb": b"{"}, FULL),
    '=1+1 <b>&"Doe, Jr.': (
        {f"<i>{NAME}": saved(RIGHT | {"written": SCRIPT, LAST: f"raise OSError({SCRIPT!r})"})},
        PARTIAL,
    ),
}
UNSCORED = {
    "truncated": ({"work.ipynb": saved()[:900]}, "unreadable: work.ipynb: damaged"),
    "empty file": ({"work.ipynb": b""}, "unreadable: work.ipynb: the file is empty"),
    "damaged beside blank": ({NAME: BLANK, "mine.ipynb": saved()[:-9]}, "unreadable: mine.ipynb"),
    "two versions": ({"a.ipynb": saved(), "b.ipynb": saved(WRONG)}, f"b.ipynb scores {PARTIAL}"),
    "two answers": (
        {"a.ipynb": saved(), "b.ipynb": saved(RIGHT | {"written": "No."})},
        "different written answers",
    ),
    "a pdf": ({"work.pdf": b"%PDF"}, "no exercise found: work.pdf: not a notebook"),
    "only a backup": ({f".ipynb_checkpoints/{NAME}": saved()}, "no files, apart from backups"),
    "the lesson": ({NAME: LESSON.lesson_path.read_bytes()}, "this is a lesson"),
    "bad zip": ({"work.zip": b"PK"}, "unreadable: work.zip"),
    "bad zip beside blank": ({"work.zip": b"PK", NAME: BLANK}, "unreadable: work.zip"),
    "script beside blank": ({NAME: BLANK, "a.py": RIGHT[LAST].encode()}, "unreadable: a.py"),
    "tar beside blank": ({NAME: BLANK, "a.tar.gz": b"\x1f\x8b"}, "unreadable: a.tar.gz"),
    "zip bomb": ({"a.zip": zipped({NAME: b" " * 50_000_001})}, "larger than the limit of 50 MB"),
    "too many": (
        {f"{n}.ipynb": b"{}" for n in range(selection.MAX_NOTEBOOKS + 1)},
        "more than the limit of 100 notebooks",
    ),
    "a link": ({"notes.txt": b""}, "a link, which is not followed"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mishaps") / "class"


@pytest.fixture(scope="module")
def rows(warm, folder):
    source = folder.with_name("handed in")
    for student, (files, _) in (SCORED | UNSCORED).items():
        write_files(source / student, files)
    (source / "a link" / NAME).symlink_to(LESSON.solution_path)
    before = contents(source)
    found = grade(source, folder)
    assert contents(source) == before
    return {student.lstrip("'"): row for student, row in found.items()}


@pytest.mark.parametrize("student", SCORED)
def test_the_code_gets_the_score_that_it_deserves(rows, student):
    row = rows[student]
    assert (row["status"], row["lesson"], row["auto_score"]) == ("graded", "1", SCORED[student][1])


@pytest.mark.parametrize("student", UNSCORED)
def test_what_cannot_be_graded_has_a_cause_and_no_score(rows, student):
    row = rows[student]
    assert UNSCORED[student][1] in row["status"]
    assert (row["lesson"], row["auto_score"], row["total"]) == ("1", "", "")


def test_grading_the_class_folders_own_copies_changes_no_score(rows, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "class")
    for slow in ("prints for ever", "hogs memory", "blank lines"):
        shutil.rmtree(copy / "submitted" / slow)

    def verdicts(rows):
        return [(r["lesson"], r["total"], r["auto_score"], r["status"][:9]) for r in rows.values()]

    assert verdicts(grade(copy / "submitted", copy)) == verdicts(rows)


def test_only_a_missing_written_answer_is_scored_without_a_person(rows):
    assert [name for name in SCORED if rows[name]["written_score"]] == ["blank"]


@pytest.mark.parametrize(
    "student", ["right", "no metadata", "written retyped", "written as a comment"]
)
def test_formgrader_finds_the_written_answer_in_its_cell(rows, folder, student):
    cells = json.loads((folder / "autograded" / student / STEM / NAME).read_bytes())["cells"]
    written = next(each for each in cells if each["id"] == "written")
    assert f"{RIGHT['written']}</pre>" in written["source"]


def test_autograded_notebooks_are_valid_and_hold_no_markup_of_a_students(rows, folder):
    paths = list(folder.glob(f"autograded/*/{STEM}/{NAME}"))
    assert len(paths) == len(rows)
    for path in paths:
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        shown = [c.source if c.cell_type != "code" else c.outputs for c in notebook.cells]
        assert "<script" not in str(shown)


def test_names_and_output_stay_text(rows, folder):
    assert "\n\"'=1+1" in (folder / "grades.csv").read_text()
    for path in [folder / "report.html", *folder.glob("feedback/*/*/*.html")]:
        assert not any(tag in path.read_text() for tag in ("<script", "<b>", "<i>"))
    assert not any(set(path.name) & set('<>"') for path in (folder / "autograded").iterdir())


def test_feedback_names_the_bug_and_gives_no_solution(rows, folder):
    assert rows["wrong"]["bugs"].split()[0] in feedback(folder, "wrong")
    for student in ("blank", "truncated"):
        shown = (
            feedback(folder, student) + (folder / "autograded" / student / STEM / NAME).read_text()
        )
        assert "# Why" not in shown and "Rubric" not in shown
    assert "NotImplementedError" in feedback(folder, "blank")


def test_the_report_says_what_to_reteach_and_whom_to_see(rows, folder):
    report = (folder / "report.html").read_text()
    bugs, attention = report.split("The commonest bugs")[1].split("Who needs attention")
    attention = attention.partition("</table>")[0]
    assert rows["wrong"]["bugs"].split()[0] in bugs.split("</tr>")[1]
    assert ">blank</a>" in attention and ">right</a>" not in attention
    assert f"Not graded: {len(UNSCORED)}." in report
