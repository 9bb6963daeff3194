"""loopcourse grade"""

import argparse
import sys
from pathlib import Path

from tqdm import tqdm

from autograder.classroom.batch import Settings, grade_class
from autograder.classroom.folder import ClassFolder
from autograder.classroom.outcome import Outcome
from autograder.classroom.pool import require_confinement
from autograder.classroom.uploads import collect
from autograder.errors import UnusableInput
from autograder.material import lesson_named
from autograder.views.text import one_line

_LINES_SHOWN = 20


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("submissions", metavar="SUBMISSIONS", type=Path, help="a folder of STUDENT/..., or a zip")
    add("--class", dest="folder", metavar="DIR", type=Path, required=True, help="made if missing")
    add("--lesson", metavar="N", help="grade this exercise only")
    add("--jobs", metavar="N", type=int, help="how many to grade at once (default: one a core)")
    add("--unconfined", action="store_true", help="run students' code with all your rights")


def run(args: argparse.Namespace) -> int:
    if args.jobs is not None and args.jobs < 1:
        raise UnusableInput("--jobs must be 1 or more")
    if not args.unconfined:
        require_confinement("add --unconfined")
    folder = ClassFolder(args.folder)
    only = None if args.lesson is None else lesson_named(args.lesson)
    in_place = _is_in_place(args.submissions, folder)
    settings = Settings(folder, in_place, not args.unconfined, only, args.jobs)
    uploads = collect(args.submissions, folder.root)
    tqdm.monitor_interval = 0  # no thread of its own: the graders are forked from this process
    every = 0.1 if sys.stderr.isatty() else 10
    with tqdm(desc="Grading", total=len(uploads), unit=" students", mininterval=every) as bar:
        outcomes = grade_class(uploads, settings, bar.update)
    problems = [outcome for outcome in outcomes if not outcome.result]
    print(f"Graded {len(outcomes) - len(problems)} of {len(outcomes)} submissions.")
    _show("Not graded:", [f"{each.student.name}: {each.status}" for each in problems])
    _show("Scores that changed:", [line for each in outcomes if (line := _change(each))])
    _show(
        "Graded before and left so, since this download is for another exercise:",
        [
            f"{each.student.name}, exercise {number}: to regrade it, add --lesson {number}"
            for each in outcomes
            for number in each.held_back
        ],
    )
    print(one_line(f"Grades:   {folder.grades}"))
    print(one_line(f"Report:   {folder.report}"))
    print(one_line(f"Feedback: {folder.root / 'feedback'}"))
    return 1 if problems else 0


def _change(outcome: Outcome) -> str:
    before, result = outcome.score_before, outcome.result
    if before is None or not result or result.score == before:
        return ""
    return f"{outcome.student.name}, exercise {outcome.lesson}: from {before:g} to {result.score}"


def _show(heading: str, lines: list[str]) -> None:
    if lines:
        print(heading, *(one_line(f"  {line}") for line in lines[:_LINES_SHOWN]), sep="\n")
    if len(lines) > _LINES_SHOWN:
        print(f"  and {len(lines) - _LINES_SHOWN} more")


def _is_in_place(submissions: Path, folder: ClassFolder) -> bool:
    """Whether these are the class's own submitted/. No other folder that grading writes will do."""
    source, root = submissions.resolve(), folder.root.resolve()
    if source == folder.submitted.resolve():
        return True
    written_to = [root / name for name in ("submitted", "autograded", "feedback", "replaced")]
    if source == root or any(map(source.is_relative_to, written_to)):
        raise UnusableInput(
            f"{submissions} is part of the class folder; to regrade, name {folder.submitted}"
        )
    return False
