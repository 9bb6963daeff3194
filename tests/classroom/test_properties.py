"""Random classes and random terms, from fixed seeds."""

import re
from random import Random

import pytest
from nbgrader.api import Gradebook

from autograder.classroom.folder import ClassFolder
from autograder.classroom.planning.plan import Plan
from autograder.errors import UnusableInput
from tests.classroom.helpers import (
    FIRST,
    FULL,
    MISTAKEN,
    NAME,
    SOME,
    STARTED,
    STEM,
    WRITTEN_POINTS,
    contents,
    feedback,
    grades,
    mark,
    plus,
    run,
    saved,
    text_of,
    write_files,
    write_zip,
    zipped,
)

NAMES = [
    "alice",
    "bob",
    "zoë",
    "o'neil",
    "de_la_cruz",
    "ng.al",
    "王伟",
    "s1017",
    "maria-jose",
    "kim",
]
LAYOUTS = [
    "{who}/{file}",
    "{who}/exercises/01_loop/{file}",
    "{who}.{ext}",
    "{n:02}_{who}/{file}",
    "hw_1_2027{n}_{who}.{ext}",
    "cs_1_2027{n}_{who}.{ext}",
    "{who}_{n}_{n}0{copy}_{file}",
    "{who} x_{n}_assignsubmission_file/{file}",
    "{who} x_{n}_assignsubmission_file_{file}",
    "HW_1_{who}_attempt_2027-01-04-10-11-0{n}_{file}",
    "{n}-77 - {who} - Jan 4, 2027 101{n} AM/{file}",
    "{who} - First steps.{ext}",
    "agents-submissions/agents-{who}/{file}",
]
AROUND = [[""], ["hw1/"], ["Prof Kim/"], ["secA/", "secB/"], ["", "", "late/"], ["red/", "blue/"]]
AROUND += [["Agents 2027/submissions/"], ["", "Tuesday/"]]
MISHAPS = ["none"] * 4 + ["renamed", "zipped", "blank beside", "pdf", "damaged", "script beside"]


def random_class(rng):
    """The files, and for each student their score, or None if their work cannot be read."""
    layout, around, is_stamped = rng.choice(LAYOUTS), rng.choice(AROUND), rng.random() < 0.5
    files, expected = {}, {}
    for n, who in enumerate(rng.sample(NAMES, rng.randrange(3, 7)), 1):
        cells, score = rng.choice([(STARTED, SOME), (MISTAKEN, "0")])
        work = saved(cells | {"written": f"By {who}."}, workspace=is_stamped and f"w{n}")
        mishap = rng.choice(MISHAPS)
        theirs = {
            "renamed": {"Untitled (2).ipynb": work},
            "zipped": {"work.zip": zipped({NAME: work})},
            "blank beside": {NAME: saved({}), "final.ipynb": work},
            "pdf": {f"{STEM}.pdf": b"%PDF"},
            "damaged": {NAME: work[:500]},
            "script beside": {NAME: saved({}), f"{STEM}.py": cells[FIRST].encode()},
        }.get(mishap, {NAME: work})
        folder = rng.choice(around)
        for copy, (file, data) in enumerate(theirs.items()):
            ext = file.rpartition(".")[2]
            files[folder + layout.format(who=who, n=n, file=file, ext=ext, copy=copy)] = data
        expected[who] = None if mishap in ("pdf", "damaged", "script beside") else score
    return files, expected


def written_out(rng, files, path):
    if rng.random() < 0.3:
        return write_zip(path.with_suffix(".zip"), files)
    return write_files(path, {"download.zip": zipped(files)} if rng.random() < 0.3 else files)


def test_each_student_is_given_their_own_file_or_the_download_is_refused(tmp_path):
    refused, seeds = 0, 150
    for seed in range(seeds):
        rng = Random(seed)
        files, expected = random_class(rng)
        plan = Plan.empty(ClassFolder(tmp_path / "class"))
        try:
            plan.add_download(written_out(rng, files, tmp_path / str(seed)), [], None, False)
        except UnusableInput as error:
            assert "--layout" in str(error)
            refused += 1
            continue
        assert len(plan.choices) == len(expected) and not plan.unowned_work, (seed, list(files))
        for who, score in expected.items():
            theirs = [choice for choice in plan.choices if who in choice.student.name]
            assert len(theirs) == 1, (seed, who, list(files))
            answers = [file.written for file in theirs[0].versions if file.is_worked]
            assert answers == ([] if score is None else [f"By {who}."]), (seed, list(files))
    assert 0 < refused < seeds / 4


@pytest.mark.parametrize("seed", range(1000, 1010))
def test_every_student_gets_their_own_score_or_nothing_changes(warm, folder, tmp_path, seed):
    rng = Random(seed)
    files, expected = random_class(rng)
    assert run("init-class", folder) == 0
    before = contents(folder)
    status = run("grade", written_out(rng, files, tmp_path / "in"), "--class", folder, "--jobs", 1)
    if status == 2:
        assert contents(folder) == before
        return
    rows = grades(folder)
    assert status == (None in expected.values()) and len(rows) == len(expected)
    for who, score in expected.items():
        assert [row["code_score"] for name, row in rows.items() if who in name] == [score or ""]


class Course:
    """A term of one exercise, with what each student's grade should be worked out separately."""

    def __init__(self, folder, rng):
        self.folder, self.rng, self.uploads, self.students = folder, rng, [], {}

    def hand_in(self):
        files = {}
        for n in self.rng.sample(range(1, 5), self.rng.randrange(1, 4)):
            start = f"s{n}x_{n}_{len(self.uploads) + 1}{n}_"
            if self.rng.random() < 0.2:
                files[f"{start}{STEM}.pdf"] = b"%PDF"
                continue
            cells, auto = self.rng.choice([(STARTED, int(SOME)), (MISTAKEN, 0)])
            answer = self.rng.choice(["Yes.", "No."])
            files[start + NAME] = saved(cells | {"written": answer})
            new = {"auto": auto, "answer": answer, "override": None, "mark": None}
            was = self.students.setdefault(f"s{n}x_{n}", new)
            if was["answer"] != answer and was["mark"] is not None:
                was["mark"] = "outdated"
            if was["auto"] != auto and was["override"] is not None:
                was["override"] = "outdated"
            was |= {"auto": auto, "answer": answer}
        self.uploads.append(write_zip(self.folder.with_name(f"{len(self.uploads)}.zip"), files))
        self.grade(self.uploads[-1])

    def grade_an_old_download(self):
        self.grade(self.rng.choice(self.uploads))

    def regrade(self):
        self.grade(self.folder / "submitted")

    def mark(self):
        for name in self.rng.sample(sorted(self.students), min(2, len(self.students))):
            key, cell = self.rng.choice(
                [("mark", "written")] * 2 + [("override", f"check-{FIRST}")]
            )
            self.students[name][key] = self.rng.choice([0, 0.5, 1])
            mark(self.folder, name, self.students[name][key], cell=cell)
        assert run("export", "--class", self.folder) == 0

    def grade(self, source):
        assert run("grade", source, "--class", self.folder, "--jobs", 1) in (0, 1)

    def total(self, name):
        it = self.students.get(name, {"mark": None})
        if it["mark"] is None or "outdated" in it.values():
            return ""
        return plus(it["auto"] if it["override"] is None else it["override"], it["mark"])


@pytest.mark.parametrize("seed", range(3))
def test_through_a_term_everything_agrees_and_every_change_is_told(warm, folder, capsys, seed):
    course, out_of = Course(folder, Random(seed)), plus(FULL, WRITTEN_POINTS)
    sheet = folder.with_name("canvas.csv")
    sheet.write_text(
        f"Student,ID,Section,Exercise 1 (9)\nPoints Possible,,,{out_of}\n"
        + "".join(f"S{n}x,{n},A,\n" for n in range(1, 5))
    )
    steps = [Course.hand_in, Course.mark] * 2 + [Course.regrade, Course.grade_an_old_download]
    before, totals_seen = {}, 0
    for number, step in enumerate([Course.hand_in, *course.rng.choices(steps, k=14)]):
        step(course)
        said, rows, report = (
            capsys.readouterr().out,
            grades(folder),
            text_of(folder / "report.html"),
        )
        out = folder.with_name(f"out{number}.csv")
        run("export", "--class", folder, "--canvas", sheet, "--out", out, "--lesson", 1)
        exported = grades(out.parent, out.name, "ID") if out.exists() else {}
        capsys.readouterr()
        with Gradebook(f"sqlite:///{folder}/gradebook.db", "loopcourse") as formgrader:
            for name, row in rows.items():
                total, theirs = course.total(name), formgrader.find_submission(STEM, name)
                assert row["total"] == total
                assert exported.get(name[-1], {}).get("Exercise 1 (9)", "") == total
                assert theirs.needs_manual_grade == (not total)
                page = feedback(folder, name)
                assert f"Your grade: {f'{total} of {out_of}' if total else 'Not ready'}" in page
                if total:
                    assert theirs.score == float(total)
                    assert re.search(rf"{name} {total}\b(?! code only)", report)
                    totals_seen += 1
                old = before.get(name, {})
                changed = [k for k in ("total", "code_score") if old.get(k) and old[k] != row[k]]
                assert step is Course.mark or not changed or f"{name}, exercise 1: " in said
        before = rows
    assert totals_seen
