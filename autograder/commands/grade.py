"""loopcourse grade"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from autograder.classroom.folder import ClassFolder
from autograder.classroom.planning.plan import Plan
from autograder.classroom.running.announcements import Section, announcements, preview
from autograder.classroom.running.batch import Saved, carry_out
from autograder.classroom.running.pool import require_confinement
from autograder.errors import UnusableInput
from autograder.material import lesson_named
from autograder.views.text import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("submissions", metavar="SUBMISSIONS", type=Path, help="a folder, a zip or one notebook")
    add("--class", dest="folder", metavar="DIR", type=Path, required=True, help="made if missing")
    add("--dry-run", action="store_true", help="show who is found, with which file, and stop")
    add("--roster", metavar="FILE", type=Path, help="an LMS's sheet, or a name on each line")
    layout = "where the names are, such as '*/{student}', or an LMS's name; may be repeated"
    add("--layout", metavar="PATTERN", action="append", default=[], help=layout)
    add("--lesson", metavar="N", help="grade this exercise only")
    add("--replace", action="store_true", help="use these files even if they are older or blank")
    add("--jobs", metavar="N", type=int, help="how many to grade at once (default: one a core)")
    add("--unconfined", action="store_true", help="run students' code with all your rights")


def run(args: argparse.Namespace) -> int:
    if args.jobs is not None and args.jobs < 1:
        raise UnusableInput("--jobs must be 1 or more")
    if not (args.unconfined or args.dry_run):
        require_confinement("add --unconfined")
    folder = ClassFolder(args.folder)
    only = None if args.lesson is None else lesson_named(args.lesson)
    plan = Plan.empty(folder, args.roster)
    if _is_in_place(args.submissions, folder):
        plan.add_submitted(only, replace=args.replace)
    else:
        plan.add_download(args.submissions, args.layout, only, args.replace)
    if not (plan.choices or plan.left):
        raise UnusableInput(f"{args.submissions}: no submissions")
    if args.dry_run:
        _show(preview(plan))
        print("Nothing was run or changed.")
        return 0
    batch = carry_out(plan, not args.unconfined, args.jobs, _with_a_progress_bar)
    graded = sum(not each.problem for each in batch.saved)
    unchanged = f" {batch.remembered} had not changed." if batch.remembered else ""
    print(f"Graded {graded} of {len(batch.saved)} submissions.{unchanged}")
    _show(announcements(plan, batch))
    print(one_line(f"Grades:   {folder.grades}"))
    print(one_line(f"Report:   {folder.report}"))
    print(one_line(f"Feedback: {folder.root / 'feedback'}"))
    return 1 if batch.problems or plan.unowned_work else 0


def _with_a_progress_bar(results: Iterator[Saved], total: int) -> Iterator[Saved]:
    if not total:
        return results
    from tqdm import tqdm

    every = 0.1 if sys.stderr.isatty() else 10
    return iter(tqdm(results, "Grading", total, unit=" notebooks", mininterval=every))


def _show(sections: list[Section]) -> None:
    for heading, lines in sections:
        print(heading, *(one_line(f"  {line}") for line in lines), sep="\n")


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
