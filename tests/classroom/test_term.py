"""Several downloads into one class folder, as over a term."""

import json

import pytest

from autograder.notebook import MAX_FILE_BYTES
from tests.classroom.helpers import (
    FULL,
    NAME,
    PARTIAL,
    RIGHT,
    STEM,
    WRONG,
    grade,
    mark,
    run,
    saved,
    scores,
    solved,
    write_files,
    zipped,
)

UNTRIED = solved(2, {"written": "No code yet."})
SECOND = solved(2, {"calculate": "def calculate(expression):\n    return '1'"})


def moodle(who):
    return f"{who}_assignsubmission_file/{NAME}"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "class"


@pytest.mark.parametrize(
    ("first", "then", "id", "name"),
    [
        (f"doejane_12_1_{NAME}", f"smithjane_12_2_{NAME}", "doejane_12", "smithjane_12"),
        (f"doejane_12_1_{NAME}", f"doejane_12/{NAME}", "doejane_12", "doejane_12"),
        (moodle("Zoe Roe_5"), moodle("Zoë Lee_5"), "Zoe Roe_5", "Zoë Lee_5"),
        (moodle("Participant_5"), moodle("Al Ng_5"), "Participant_5", "Al Ng_5"),
        ("o-neil_7_8_a/a.ipynb", "o-neil_7_8_a.ipynb", "o-neil_7_8_a", "o-neil_7"),
    ],
)
def test_a_mark_follows_a_student_whose_name_changes(hand_in, folder, first, then, id, name):
    hand_in({first: saved(WRONG), "other/a.pdf": b""})
    mark(folder, id, 2, "Good.")
    for rows in (hand_in({then: saved(), "other/a.pdf": b""}), grade(folder / "submitted", folder)):
        assert set(rows) == {name, "other"} and rows[name]["total"] == "12"
    page = (folder / "feedback" / id / STEM / f"{STEM}.html").read_text("utf-8")
    assert name in page and "Good." in page


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("ann_2027_1_loop.ipynb", "bob_2027_1_loop.ipynb"),
        (f"doejane_12_1_{NAME}", f"doejane_13_2_{NAME}"),
        (moodle("Al Ng_5"), moodle("Al Ng_6")),
        (moodle("Al Ng_5"), moodle("Kim Lee_5")),
    ],
)
def test_two_students_are_never_taken_for_one(hand_in, folder, first, then):
    hand_in({first: saved(WRONG)})
    hand_in({then: saved()})
    assert sorted(scores(folder).values()) == [FULL, PARTIAL]


def test_next_weeks_download_leaves_last_weeks_scores(hand_in, folder, capsys):
    hand_in({f"{who}_1_{NAME}": saved(WRONG) for who in ("al_1", "bo_2", "cy_3")})
    week = {
        "al_1_2_workspace.zip": zipped({f"exercises/{NAME}": saved(), "exercises/b.ipynb": SECOND}),
        f"bo_2_2_{NAME}": saved({}),
        f"cy_3_2_{STEM}.pdf": b"%PDF",
        "di_4_2_b.ipynb": SECOND,
    }
    hand_in(week)
    found = scores(folder)
    assert [found[who, "1"] for who in ("al_1", "bo_2", "cy_3")] == [PARTIAL] * 3
    assert found["al_1", "2"] and found["bo_2", "2"] == found["cy_3", "2"] == ""
    assert "al_1, exercise 1: to regrade it, add --lesson 1" in capsys.readouterr().out
    hand_in({name: data for name, data in week.items() if "al_1" in name}, "--lesson", 1)
    assert "al_1, exercise 1: from 4 to 10" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (["al_1_1_a.ipynb"], ["al_1_2_a.zip"]),
        (["al_1_1_a.ipynb", "bo_2_1_a.ipynb"], ["al_1_2_a.zip", "bo_2_2_a.zip", "cy_3_2_a.zip"]),
        ([moodle("Al Ng_5")], ["Al Ng_7_assignsubmission_file/a.zip"]),
    ],
)
def test_whole_workspaces_replace_no_grade_on_a_guess(hand_in, folder, capsys, first, then):
    hand_in(dict.fromkeys(first, saved(WRONG)))
    before = scores(folder)
    workspace = zipped({f"exercises/{NAME}": saved(), "exercises/b.ipynb": SECOND})
    week = write_files(folder.parent / "week", dict.fromkeys(then, workspace))
    assert run("grade", week, "--class", folder) == 2
    assert "replace earlier grades for exercise 1; say which" in capsys.readouterr().err
    assert scores(folder) == before
    grade(week, folder, "--lesson", 2)
    assert before.items() <= scores(folder).items() and len(scores(folder)) == len(first + then)


def test_an_oversized_copy_in_a_workspace_takes_no_score_away(hand_in, folder):
    hand_in({f"al_1_1_{NAME}": saved(WRONG)})
    copies = {"al_1": b" " * (MAX_FILE_BYTES + 1), "bo_2": saved(), "cy_3": saved()}
    week = {f"{who}_2_a.zip": zipped({NAME: it, "b.ipynb": SECOND}) for who, it in copies.items()}
    assert run("grade", write_files(folder.parent / "week", week), "--class", folder) == 2
    assert scores(folder) == {("al_1", "1"): PARTIAL}


def test_a_download_of_two_exercises_can_be_graded_again_with_a_latecomer(hand_in, folder):
    both = zipped({NAME: saved(), "b.ipynb": SECOND})
    hand_in({"al_1_1_a.zip": both})
    hand_in({"al_1_1_a.zip": both, "bo_2_1_a.zip": both})
    assert sorted(scores(folder)) == [("al_1", "1"), ("al_1", "2"), ("bo_2", "1"), ("bo_2", "2")]


def test_moodles_new_number_for_a_student_makes_no_second_grade(hand_in, folder):
    hand_in({moodle("Al Ng_5"): saved(WRONG)})
    others = {f"{who}_assignsubmission_file/b.ipynb": SECOND for who in ("Al Ng_7", "Bo Li_8")}
    hand_in(others | {moodle("Al Ng_7"): saved()})
    assert [who for who, lesson in scores(folder) if lesson == "1"] == ["Al Ng_5"]


def test_the_blanks_in_a_workspace_are_not_submissions(hand_in, folder):
    hand_in({f"al/exercises/{NAME}": saved(), "al/exercises/b.ipynb": solved(2, {})})
    hand_in({f"bo/exercises/{NAME}": saved(), "bo/exercises/b.ipynb": UNTRIED})
    assert scores(folder) == {("al", "1"): FULL, ("bo", "1"): FULL, ("bo", "2"): "0"}


def test_a_copy_collected_with_another_assignment_gives_way(warm, folder):
    assert run("init-class", folder) == 0
    collected = {f"al/{STEM}/{NAME}": saved(WRONG), f"al/02_tool_contract/{NAME}": saved()}
    grade(write_files(folder / "submitted", collected), folder)
    assert scores(folder) == {("al", "1"): PARTIAL}


def test_the_same_download_again_changes_nothing(hand_in, folder):
    files = {f"al/{NAME}": saved(), "bo/work.pdf": b"%PDF", "cy/work.ipynb": b"{"}
    hand_in(files)
    first = (folder / "grades.csv").read_bytes()
    hand_in(files)
    assert (folder / "grades.csv").read_bytes() == first and not (folder / "replaced").exists()


def test_a_notebook_put_in_place_of_a_pdf_is_graded(hand_in, folder):
    hand_in({f"al/{NAME}": saved(), "bo/work.pdf": b"%PDF"})
    write_files(folder / "submitted", {f"bo/{STEM}/{NAME}": saved(WRONG)})
    assert grade(folder / "submitted", folder)["bo"]["auto_score"] == PARTIAL


def test_the_wording_that_the_class_was_given_is_not_taken_for_an_answer(hand_in, folder):
    def older(cells):
        for each in cells:
            if each["cell_type"] == "markdown" and "".join(each["source"]) != RIGHT["written"]:
                each["source"] = [*each["source"], " Old words."]

    assert run("init-class", folder) == 0
    (folder / "release" / STEM / NAME).write_bytes(saved({}, older))
    rows = hand_in({f"al/{NAME}": saved({}, older), f"bo/{NAME}": saved(RIGHT, older)})
    assert (rows["al"]["total"], rows["bo"]["auto_score"]) == ("0", FULL)
    shown = json.dumps(json.loads((folder / "autograded/bo" / STEM / NAME).read_bytes()))
    assert RIGHT["written"] in shown and "Old words" not in shown
