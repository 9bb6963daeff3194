"""Whose work is this? Nothing is run here."""

import re
import shlex
import zipfile

import pytest

from autograder.classroom.folder import ClassFolder
from autograder.classroom.planning.plan import Plan
from autograder.classroom.reading import download
from autograder.classroom.students import safe_name
from autograder.errors import UnusableInput
from tests.classroom.helpers import (
    FIRST,
    MISTAKEN,
    NAME,
    SOME,
    STARTED,
    grade,
    run,
    saved,
    write_files,
    write_zip,
    zipped,
)

WORK = saved(STARTED)
GRADESCOPE = b"""\
submission_11:
  :submitters:
  - :name: Al Ng
    :sid: '1'
    :email: al@example.org
  :created_at: 2027-01-04 10:11:00.123456000 Z
submission_12:
  :submitters:
  - :name: Bo Li
    :email: bo@example.org
  - :name: Cy Oh
    :email: cy@example.org
"""


def planned(source, layouts=(), roster=None):
    plan = Plan.empty(ClassFolder(source.with_name("class")), roster)
    plan.add_download(source, list(layouts), None, False)
    return plan


def found(tmp_path, files, layouts=(), roster=None, write=write_files):
    """By student, the file that is to be graded. `@` stands for the exercise's file name."""
    files = files if isinstance(files, dict) else dict.fromkeys(files, WORK)
    source = write(tmp_path / "in", {name.replace("@", NAME): it for name, it in files.items()})
    if roster:
        roster = write_files(tmp_path, {"roster.csv": roster.encode()}) / "roster.csv"
    return {
        choice.student.name: " ".join("/".join(each.file.path) for each in choice.versions).replace(
            NAME, "@"
        )
        for choice in planned(source, layouts, roster).choices
    }


LAYOUTS = [
    {"alice": "hw1/alice/@", "bob": "hw1/bob/@"},
    {"alice": "hw1/alice.ipynb", "bob": "hw1/bob.ipynb"},
    {"alice": "secA/alice/@", "bob": "secA/bob/@", "cy": "secB/cy/@"},
    {"01_alice": "submissions/01_alice/@", "02_bob": "submissions/02_bob/@"},
    {"alice": "Tuesday group/alice/@", "bob": "Tuesday group/bob/work/@"},
    {"alice": "alice/@", "bob": "late/bob/@", "cy": "cy.ipynb", "di": "late/di.ipynb.json"},
    {"alice": "alice/exercises/01_loop/@", "bob": "bob/agentloop.ipynb"},
    {"al_1": "al_1_10_@", "bo_2": "late/bo_LATE_2_11_@"},
    {"de_la_o_7": "de_la_o_7_8_a.ipynb", "शर्मा_9": "शर्मा_9_10_2027_1_a.ipynb"},
    {"anon_x9Zq": "LATE_anon_x9Zq_8_a.ipynb"},
    {"20271_alice": "hw_1_20271_alice.ipynb", "20272_bob": "hw_1_20272_bob.ipynb"},
    {"ann_2027_1": "ann_2027_1_@", "bob_2027_1": "bob_2027_1_@"},
    {"a": "CS101/a/@", "b": "CS101/b/@"},
    {"cs101_1_20271": "cs101_1_20271_@", "cs101_1_20272": "cs101_1_20272_@"},
    {"hw45": "hw45/@", "ps2019": "ps2019/hw1_loop_v2.ipynb"},
    {"team_1_2_b": "team_1_2_b/a.ipynb", "Zoë": "Zoë/a.ipynb"},
    {"Al Ng_1": "Al Ng_1_assignsubmission_file/@", "Al Ng_2": "Al Ng_2_assignsubmission_file_@"},
    {
        "20270001": "HW_1_20270001_attempt_2027-01-04-10-11-00_@",
        "j_doe": "HW_1_j_doe_attempt_2027-01-04-10-12-00_@",
    },
    {
        "Al Ng_12": "12-900 - Al Ng - Jan 4, 2027 911 AM/@",
        "Bo Li-Oh_13": "13-900 - Bo Li-Oh- Jan 4, 2027 1011 PM - a - b.ipynb",
    },
    {"Al Ng": "Agents/Al Ng - First steps.ipynb", "Bo Li": "Agents/Bo Li - First steps.ipynb"},
    {"al-ng": "agents-submissions/agents-al-ng/@", "bo": "agents-submissions/agents-bo/@"},
    {"a-b": "hw1-submissions/hw1-a-b/@", "bo": "hw1-submissions/hw1-bo/@"},
    {"CS101_al": "CS101/CS101_al.ipynb", "CS101_bo": "CS101/CS101_bo.ipynb"},
    {"jane": "jane/jane_doe/@", "bob": "bob/bob_roe/@"},
    {"al": "Section 001/al/@", "bo": "Section 002/bo/@"},
    {"al": "2027-01-04/al/@", "bo": "bo/2027-01-05/@", "cy": "cy_2027-01-06.ipynb"},
    {"Al Ng": "Copy of 01_loop - Al Ng.ipynb", "Bo Li": "Bo Li - my agent.ipynb"},
    {"al": "al/first steps.ipynb", "bo": "bo/agentloop.ipynb"},
    {"al": "al/Untitled (2).ipynb"},
    {"autumn": "Abgaben/autumn/@", "bo": "Abgaben/bo/@"},
]


@pytest.mark.parametrize("write", [write_files, write_zip])
@pytest.mark.parametrize("expected", LAYOUTS, ids=lambda it: next(iter(it.values())))
def test_each_student_is_found_with_their_own_file(tmp_path, expected, write):
    assert found(tmp_path, expected.values(), write=write) == expected


def test_the_lmss_zip_may_lie_in_a_folder_with_students_zips_in_it(tmp_path):
    inner = zipped({f"al_1_10_{NAME}": WORK, "bo_2_11_a.zip": zipped({NAME: WORK})})
    assert found(tmp_path, {"CS 101.zip": inner}) == {
        "al_1": "CS 101.zip/al_1_10_@",
        "bo_2": "CS 101.zip/bo_2_11_a.zip/@",
    }


def test_gradescopes_metadata_names_its_folders(tmp_path):
    files = {"x/submission_11/@": WORK, "x/submission_12/@": WORK}
    assert found(tmp_path, files | {"x/submission_metadata.yml": GRADESCOPE}) == {
        "al@example.org": "x/submission_11/@",
        **dict.fromkeys(["bo@example.org", "cy@example.org"], "x/submission_12/@"),
    }


@pytest.mark.parametrize(
    "attempts",
    [
        [f"HW_al_attempt_2027-01-0{day}-10-11-00_@" for day in (4, 5)],
        ["1-9 - Al - Jan 9, 2027 1159 AM/@", "1-9 - Al - Jan 9, 2027 101 PM/@"],
        ["al_1_99_@", "al_1_100_01_loop-1.ipynb"],
        ["al_1_99_@", "late/al_LATE_1_100_@"],
    ],
)
def test_the_latest_attempt_counts(tmp_path, attempts):
    files = {attempts[0]: saved(), attempts[1]: WORK}
    assert list(found(tmp_path, files).values()) == [attempts[1]]


@pytest.mark.parametrize(
    ("names", "as_one", "as_several"),
    [
        (["red/al/@", "red/bo/@", "blue/cy/@"], {"red", "blue"}, {"al", "bo", "cy"}),
        (["al/@", "red/bo/@", "red/cy/@"], {"al", "red"}, {"al", "bo", "cy"}),
        (["secA/al/@", "secB/al/@"], {"al"}, {"secA-al", "secB-al"}),
        (["cs_1_7_al.ipynb", "cs_1_8_bo.ipynb"], {"cs_1"}, {"cs_1_7_al", "cs_1_8_bo"}),
        (["al/@", "eve/bo_2_3_@"], {"al", "eve"}, {"al", "bo_2"}),
        (["Uebung/al.ipynb"], {"Uebung"}, {"al"}),
        (["bo.ipynb", "Nachtrag/al.ipynb"], {"bo", "Nachtrag"}, {"al", "bo"}),
    ],
)
def test_two_readings_are_refused_with_the_layout_for_each(tmp_path, names, as_one, as_several):
    with pytest.raises(UnusableInput) as refusal:
        found(tmp_path, names)
    offered = [shlex.split(each)[1::2] for each in re.findall(r"add (.*?)\. ", str(refusal.value))]
    assert [set(found(tmp_path, names, layouts)) for layouts in offered] == [as_one, as_several]


def test_workspace_ids_or_a_roster_settle_two_readings(tmp_path):
    names = ["red/al/@", "red/bo/@", "blue/cy/@", "blue/di/@"]
    stamped = {name: saved(STARTED, workspace=name) for name in names}
    assert set(found(tmp_path / "a", stamped)) == {"al", "bo", "cy", "di"}
    assert set(found(tmp_path / "b", names, roster="al\nbo\ncy\ndi")) == {"al", "bo", "cy", "di"}
    assert set(found(tmp_path / "c", names, roster="red\nblue")) == {"red", "blue"}


@pytest.mark.parametrize(
    ("roster", "student"),
    [
        ("\ufeffJane Doe\r\nAl Ng\r\n", "Jane Doe"),
        ("Doe, Jane\nNg, Al", "Doe, Jane"),
        ('"Doe, Jane",jd@example.org\n"Ng, Al, Jr.",20270001', "Doe, Jane"),
        ("Jane Doe <jd@example.org>\nal@example.org", "Jane Doe"),
        ("Jane Doe (20270001)\n20270002", "Jane Doe"),
        ('Student,ID,Section\n  Points Possible,,\n"Doe, Jane",12,A', "doejane_12"),
        ("Identifier,Full name,Grade\nParticipant 5,Jane Doe,", "Jane Doe_5"),
        ("Last Name\tFirst Name\tUsername\nDoe\tJane\ts1\nNg\tAl\ts2", "s1"),
        ("OrgDefinedId;Username;Last Name;First Name\n#7;#jd;Doe;Jane", "jd"),
        ('"identifier","github_username","github_id","name"\n"Jane Doe","jd","1",""', "jd"),
    ],
)
def test_a_roster_is_a_list_or_any_lmss_sheet(tmp_path, roster, student):
    assert list(found(tmp_path, ["03_jane_doe/@"], roster=roster)) == [student]


@pytest.mark.parametrize("roster", ["Doe,Jane,jd\nNg,Al,an", "Vorname;Nachname;Konto\nAl;Ng;an"])
def test_columns_without_titles_that_we_know_are_not_taken_for_names(tmp_path, roster):
    with pytest.raises(UnusableInput, match="first row of titles"):
        found(tmp_path, ["al/@"], roster=roster)


def test_a_workbook_is_refused_with_the_way_out(tmp_path):
    with pytest.raises(UnusableInput, match="save it as CSV"):
        planned(tmp_path / "in", roster=write_zip(tmp_path / "roster.xlsx", {"a": ""}))


def test_a_students_folder_does_not_take_in_another_students_work(tmp_path):
    names, roster = ["al/bo/@", "cy/Cy Oh.ipynb"], "Name,Username\nAl,al\nBo,bo\nCy Oh,cy"
    with pytest.raises(UnusableInput, match="add --layout 'al/{student}'"):
        found(tmp_path, names, roster=roster)
    assert list(found(tmp_path, names, ["al/{student}"], roster).items()) == [
        ("bo", names[0]),
        ("cy", names[1]),
    ]


def test_a_folder_that_was_once_taken_for_a_student_is_looked_into(tmp_path):
    assert set(found(tmp_path, ["hw1/al/@", "hw1/bo/@"], roster="hw1")) == {"al", "bo"}


def test_copies_from_two_workspaces_are_not_taken_for_one_persons(tmp_path):
    files = {
        f"Drive/01_loop ({n}).ipynb": saved({FIRST: f"{STARTED[FIRST]} # {n}"}, workspace=f"w{n}")
        for n in (1, 2)
    }
    (choice,) = planned(write_files(tmp_path / "in", files)).choices
    assert choice.status.startswith("ambiguous") and all(name in choice.status for name in files)


@pytest.mark.parametrize("source", ["Jane Doe", "jane_doe.ipynb"])
def test_one_students_folder_or_notebook_can_be_named_by_itself(tmp_path, source):
    roster = b'Student,ID,Section\n"Doe, Jane",12,A'
    write_files(tmp_path, {"Jane Doe/best.ipynb": WORK, "jane_doe.ipynb": WORK, "r.csv": roster})
    (choice,) = planned(tmp_path / source, roster=tmp_path / "r.csv").choices
    assert choice.student.name == "doejane_12" and len(choice.versions) == 1


def test_blackboards_receipts_show_its_names_in_any_language(tmp_path):
    start = "HW_1_j_doe_Versuch_2027-01-0{}-10-11-00".format
    files = {f"{start(day)}_@": WORK for day in (4, 5)}
    files |= {f"{start(day)}.txt": b"Name: Jane Doe (j_doe)\n" for day in (4, 5)}
    assert found(tmp_path, files) == {"j_doe": f"{start(5)}_@"}


def test_one_file_of_blackboards_goes_to_the_student_with_the_whole_username(tmp_path):
    names = ["HW_1_j_doe_attempt_2027-01-04-10-11-00_@"]
    assert list(found(tmp_path, names, roster="doe\nj_doe")) == ["j_doe"]


def test_an_earlier_attempt_is_named_once(tmp_path):
    files = {f"al_1_9_{NAME}": WORK, "al_1_10_01_loop-1.ipynb": WORK}
    (choice,) = planned(write_files(tmp_path / "in", files)).choices
    assert choice.notes == [f"passed over {NAME}"]


def test_emailed_work_reaches_a_canvas_student_by_their_name(hand_in):
    hand_in({f"doejane_12_9_{NAME}": saved(MISTAKEN)})
    rows = hand_in({f"Jane Doe/{NAME}": WORK})
    assert {name: row["code_score"] for name, row in rows.items()} == {"doejane_12": SOME}


def test_every_file_is_accounted_for_and_a_dry_run_changes_nothing(tmp_path, capsys):
    files = {"alice.ipynb": WORK, "bob.ipynb.json": WORK, "dave.py": b"x = 1", "gus.pdf": b"%PDF"}
    files |= {NAME: WORK, "README.txt": b"", "logo.png": b""}
    assert (
        run("grade", write_files(tmp_path / "in", files), "--class", tmp_path / "c", "--dry-run")
        == 0
    )
    said = capsys.readouterr().out
    assert all(name in said for name in files) and not (tmp_path / "c").exists()
    assert "bob, exercise 1: bob.ipynb.json" in said and "dave, exercise 1: no exercise" in said


def test_unsafe_names_get_distinct_ids_that_are_safe_themselves():
    names = ["a<b", "a>b", "a_b", "..", "", "-x", "é" * 200, "é" * 201, "😀" * 60, "[a]"]
    ids = [safe_name(name) for name in names]
    assert len(set(ids)) == len(names)
    assert [safe_name(each) for each in ids] == ids
    assert safe_name("O'Brien, Zoë") == "O'Brien, Zoë"


def test_a_class_folder_among_the_submissions_is_not_a_student(tmp_path):
    write_files(tmp_path, {"ann/a": b"", "class/release/a": b""})
    assert [file.path for file in download.list_files(tmp_path, tmp_path / "class")] == [
        ("ann", "a")
    ]


def test_nothing_in_a_zip_lands_outside_the_class_folder(warm, tmp_path):
    hostile = ["../../cy.ipynb", f"bo/../../../{NAME}", f"/di/{NAME}"]
    files = dict.fromkeys([f"ann/{NAME}", *hostile], WORK)
    rows = grade(write_zip(tmp_path / "a.zip", files), tmp_path / "deep/er/class")
    assert rows.pop("ann")["auto_score"] == SOME
    assert all("leads out of the zip" in row["status"] for row in rows.values()) and len(rows) == 3
    outside = [path.name for path in tmp_path.rglob("*") if "class" not in path.parts]
    assert sorted(outside) == ["a.zip", "deep", "er"]


def test_a_member_that_cannot_be_unpacked_within_bounds_is_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr(f"ann/{NAME}", WORK)
    assert "deflate" in planned(tmp_path / "a.zip").choices[0].status


def test_unusable_sources_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "MAX_ZIP_ENTRIES", 1)
    write_zip(tmp_path / "big.zip", {"a/a": "", "b/b": ""})
    write_files(tmp_path, {"cut.zip": b"PK\3\4", "empty/README": b""})
    causes = {"big.zip": "limit", "cut.zip": "whole zip", "empty": "no submissions", "x": "no such"}
    for name, cause in causes.items():
        with pytest.raises(UnusableInput, match=cause):
            planned(tmp_path / name)


@pytest.mark.parametrize(("layout", "student"), [("{student}_*", "al"), ("*_{student}", "ng")])
def test_a_layout_takes_the_name_at_either_end(tmp_path, layout, student):
    assert list(found(tmp_path, ["al_x_ng.ipynb"], [layout])) == [student]
