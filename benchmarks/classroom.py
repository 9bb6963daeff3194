"""Time `loopcourse grade` against stock nbgrader on the same notebooks.

python -m benchmarks.classroom [--lessons 1 2] [--students 300] [--sample 10]

Each student's notebook is a different mix of the model-written answers in tests/samples, right and
wrong. Ours is timed on the whole class, start-up and feedback included. Stock's autograde and
generate_feedback are timed on a random sample; its start-up is counted once, and the rest is scaled
to the class. Every score in the sample must agree, or there is no result. Our test cells slow stock
down, so it is also timed on a trivial assignment, with one assert. The regrade is of the same
class, unchanged, after every written answer has been marked. Linux only.
"""

import argparse
import csv
import ctypes
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from random import Random

import psutil

from autograder.environment import expose_scripts
from autograder.files import write_whole
from autograder.material import Lesson, lesson_named, lessons

SHARE_WRONG = 0.3  # of the parts; so most students have a bug somewhere
_PR_SET_CHILD_SUBREAPER = 36


@dataclass
class Cost:
    wall: float
    cpu: float

    def times(self, other: "Cost", digits: int = 0) -> str:
        wall, cpu = self.wall / other.wall, self.cpu / other.cpu
        return f"{wall:.{digits}f}× wall, {cpu:.{digits}f}× CPU"


@dataclass
class Row:
    lesson: int
    students: int
    sample: int
    ours: Cost
    regrade: Cost
    stock: Cost | None  # for the whole class
    trivial: Cost | None  # stock, for a class of this size, on a trivial assignment
    peak_mb: float
    full_marks: int

    def __str__(self) -> str:
        words = (
            f"lesson {self.lesson}, {self.students} students ({self.full_marks} with full marks): "
            f"{self.ours.wall:.1f} s wall, {self.ours.cpu:.1f} s CPU, {self.peak_mb:.0f} MB"
        )
        lines = [words, f"  a regrade takes {self.regrade.times(self.ours, 2)}"]
        for name, cost in (("stock", self.stock), ("stock on a trivial assignment", self.trivial)):
            if cost:
                lines.append(f"  {name}, from {self.sample}, takes {cost.times(self.ours)}")
        return "\n".join(lines)


def write_class(folder: Path, lesson: Lesson, students: int) -> list[str]:
    samples = import_module("tests.answers")
    random, reference, answers = Random(0), samples.reference(lesson), samples.answers(lesson)
    names = [f"student{number:04}" for number in range(students)]
    for name in names:
        cells = {"written": f"The answer of {name}."}
        for part in lesson.parts:
            wrong = [each.code for each in answers if each.part == part and each.bug]
            right = [each.code for each in answers if each.part == part and not each.bug]
            is_wrong = wrong and random.random() < SHARE_WRONG
            code = random.choice(wrong if is_wrong else [reference[part], *right])
            cells[part] = f"{code}\n\nauthor_of_{part} = {name!r}"  # no two cells are the same
        samples.write_notebook(folder / name / lesson.stem / f"{lesson.stem}.ipynb", lesson, cells)
    return names


def timed(arguments: list[str], cwd: Path, python: str = sys.executable) -> Cost:
    """Of a Python module and of every process that it starts, also those that outlive it."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    others = set(psutil.Process().children())
    cpu, wall = _cpu_of_children(), time.perf_counter()
    done = subprocess.run([python, "-m", *arguments], cwd=cwd, capture_output=True)
    wall = time.perf_counter() - wall
    while orphans := set(psutil.Process().children()) - others:
        for orphan in orphans:
            os.waitpid(orphan.pid, 0)
    if done.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{(done.stdout + done.stderr).decode()}")
    return Cost(wall, _cpu_of_children() - cpu)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_ours(folder: Path) -> tuple[Cost, float]:
    """The cost, and the most memory that all its processes held together, shared pages once."""
    finished, peak = threading.Event(), 0
    others = set(psutil.Process().children(recursive=True))  # such as the other groups' worker

    def watch_memory() -> None:
        nonlocal peak
        while not finished.wait(0.5):
            held = 0
            for process in set(psutil.Process().children(recursive=True)) - others:
                with suppress(psutil.Error):
                    held += process.memory_full_info().pss
            peak = max(peak, held)

    threading.Thread(target=watch_memory).start()
    try:
        return timed(["autograder", "grade", "submissions", "--class", "ours"], folder), peak / 1e6
    finally:
        finished.set()


def time_regrade(folder: Path) -> Cost:
    with closing(sqlite3.connect(folder / "ours" / "gradebook.db")) as gradebook, gradebook:
        gradebook.execute("UPDATE grade SET manual_score = 1 WHERE auto_score IS NULL")
    return timed(["autograder", "grade", "ours/submitted", "--class", "ours"], folder)


def time_stock(folder: Path, lesson: Lesson, sample: list[str], students: int) -> Cost:
    course = folder / "stock"
    shutil.copytree(lesson.solution_path.parent, course / "source" / lesson.stem)
    for name in sample:
        shutil.copytree(folder / "submissions" / name, course / "submitted" / name)
    timed(["nbgrader", "generate_assignment", lesson.stem], course)
    return _time_autograde(course, lesson.stem, sample, students)


@cache
def time_trivial(sample_size: int, students: int) -> Cost:
    """One answer and one assert, so that all of stock's time is its own."""
    with tempfile.TemporaryDirectory() as course:
        return _time_trivial(Path(course), [f"s{n}" for n in range(sample_size)], students)


def _time_trivial(course: Path, sample: list[str], students: int) -> Cost:
    file = Path("sum", "sum.ipynb")
    answer = "def add(a, b):\n    ### BEGIN SOLUTION\n    return a + b\n    ### END SOLUTION"
    cells = [
        _code_cell(answer, grade_id="answer", solution=True, grade=False, locked=False),
        _code_cell("assert add(1, 2) == 3", grade_id="test", solution=False, grade=True, points=1),
    ]
    kernel = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    notebook = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    write_whole(course / "source" / file, json.dumps(notebook))
    timed(["nbgrader", "generate_assignment", "sum"], course)
    released = (course / "release" / file).read_text(encoding="utf-8")
    for name in sample:
        answered = released.replace("raise NotImplementedError()", "return a + b")
        write_whole(course / "submitted" / name / file, answered)
    cost = _time_autograde(course, "sum", sample, students)
    if stock_scores(course) != dict.fromkeys(sample, 1):
        raise RuntimeError("stock did not give the trivial assignment full marks")
    return cost


def _code_cell(source: str, **grading: object) -> dict[str, object]:
    metadata = {"nbgrader": {"schema_version": 3, "locked": True, "task": False} | grading}
    empty: dict[str, object] = {"outputs": [], "execution_count": None}
    return empty | {"cell_type": "code", "source": source, "metadata": metadata}


def _time_autograde(course: Path, assignment: str, sample: list[str], students: int) -> Cost:
    steps = [["nbgrader", step, assignment] for step in ("autograde", "generate_feedback")]
    first = [timed(step, course) for step in steps]
    start_up = [timed(step, course) for step in steps]  # a second run finds nothing to do

    def for_the_class(whole: float, fixed: float) -> float:
        return fixed + (whole - fixed) * students / len(sample)

    return Cost(
        for_the_class(sum(cost.wall for cost in first), sum(cost.wall for cost in start_up)),
        for_the_class(sum(cost.cpu for cost in first), sum(cost.cpu for cost in start_up)),
    )


def stock_scores(course: Path) -> dict[str, float]:
    with closing(sqlite3.connect(course / "gradebook.db")) as gradebook:
        rows = gradebook.execute(
            """SELECT student_id, total(auto_score) FROM grade
               JOIN submitted_notebook ON submitted_notebook.id = grade.notebook_id
               JOIN submitted_assignment
                 ON submitted_assignment.id = submitted_notebook.assignment_id
               GROUP BY student_id"""
        )
        return dict(rows)


def measure(lesson: Lesson, students: int, sample_size: int) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        names = write_class(folder / "submissions", lesson, students)
        ours, peak = time_ours(folder)
        with open(folder / "ours" / "grades.csv", encoding="utf-8") as file:
            grades = list(csv.DictReader(file))
        scores = {row["student"]: float(row["auto_score"]) for row in grades}
        if not len(scores) == len(list(folder.glob("ours/feedback/*/*/*.html"))) == students:
            raise RuntimeError("not every student has a score and a feedback page")
        regrade = time_regrade(folder)
        sample = Random(1).sample(names, min(sample_size, students))
        stock = time_stock(folder, lesson, sample, students) if sample else None
        trivial = time_trivial(len(sample), students) if sample else None
        theirs = stock_scores(folder / "stock") if sample else {}
        for name in sample:
            if theirs.get(name) != scores[name]:
                raise RuntimeError(f"{name} has {scores[name]}, and from stock {theirs.get(name)}")
    full_marks = sum(row["auto_score"] == row["max_auto_score"] for row in grades)
    return Row(
        lesson.number, students, len(sample), ours, regrade, stock, trivial, peak, full_marks
    )


def rows(numbers: list[int] | None = None, students: int = 300, sample: int = 10) -> list[Row]:
    """One for each lesson, by default every lesson. With a sample of 0, stock is not run."""
    expose_scripts()
    chosen = [lesson_named(number) for number in numbers] if numbers else lessons()
    return [measure(lesson, students, sample) for lesson in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--lessons", metavar="N", type=int, nargs="+", help="default: all")
    parser.add_argument("--students", type=int, default=300)
    parser.add_argument("--sample", type=int, default=10, help="graded by stock; 0 for none")
    args = parser.parse_args()
    for number in args.lessons or [lesson.number for lesson in lessons()]:
        print(*rows([number], args.students, args.sample), flush=True)


if __name__ == "__main__":
    main()
