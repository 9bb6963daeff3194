"""loopcourse export"""

import argparse
from pathlib import Path

from autograder.classroom.folder import ClassFolder
from autograder.classroom.grades import Grade
from autograder.classroom.showing.lms_export import canvas_sheet, fill, moodle_sheet
from autograder.classroom.showing.moodle_dates import update_dates
from autograder.classroom.showing.publish import publish
from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.material import Lesson, lesson_named
from autograder.views.text import one_line

_STALE = (
    "This worksheet was filled in before, with other grades for {}. If you uploaded that, Moodle "
    "will skip their rows, unless you allow it to update records that were modified more recently."
)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With no format, grades.csv, the report and the feedback get Formgrader's marks. "
        "The formats follow the vendors' documents and were not tried on a live service."
    )
    add, add_format = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("--class", dest="folder", metavar="DIR", type=Path, required=True, help="the class folder")
    add_format("--canvas", metavar="CSV", type=Path, help="a gradebook export to fill in")
    add_format("--moodle", metavar="CSV", type=Path, help="a grading worksheet to fill in")
    add_format("--gradescope", action="store_true", help="build an autograder zip")
    add("--lesson", metavar="N", help="needed unless just one has been graded")
    add("--column", metavar="TITLE", help="the sheet's column for the grades")
    add("--code-only", action="store_true", help="leave the written answer out of the grade")
    add("--unconfined", action="store_true", help="on Gradescope, do not confine students' code")
    add("--out", metavar="FILE", type=Path, help="default: a file in DIR/export")


def run(args: argparse.Namespace) -> int:
    if args.out and not (args.canvas or args.moodle or args.gradescope):
        raise UnusableInput("--out goes with --canvas, --moodle or --gradescope")
    folder = ClassFolder(args.folder)
    grades = publish(folder)
    if args.gradescope:
        return _gradescope(args, _lesson(args, grades))
    if args.canvas or args.moodle:
        return _sheet(args, _lesson(args, grades), grades)
    print(one_line(f"Brought {folder.grades}, the report and the feedback pages up to date."))
    return 0


def _lesson(args: argparse.Namespace, grades: list[Grade]) -> Lesson:
    if args.lesson is not None:
        return lesson_named(args.lesson)
    graded = {grade.lesson for grade in grades if grade.lesson}
    if len(graded) != 1:
        raise UnusableInput("say which exercise to export, with --lesson N")
    return lesson_named(graded.pop())


def _gradescope(args: argparse.Namespace, lesson: Lesson) -> int:
    from autograder.classroom.gradescope import autograder_zip

    out = _destination(args, f"gradescope-{lesson.stem}.zip")
    assignment = ClassFolder(args.folder).assignments()[lesson.number]
    write_whole(out, autograder_zip(assignment, confined=not args.unconfined))
    print(one_line(f"Wrote {out}. Upload it under Configure Autograder."))
    return 0


def _sheet(args: argparse.Namespace, lesson: Lesson, grades: list[Grade]) -> int:
    read = canvas_sheet if args.canvas else moodle_sheet
    target = read(args.canvas or args.moodle, lesson, args.column)
    graded = [grade for grade in grades if grade.lesson == lesson.number]
    if not graded:
        raise UnusableInput(f"nothing has been graded for exercise {lesson.number}")
    out = _destination(args, f"{target.lms}-{lesson.stem}.csv")
    result = fill(target, graded, [grade for grade in grades if not grade.lesson], args.code_only)
    title = target.sheet.header[target.column]
    stale = []
    if result.filled and args.moodle:
        stale = update_dates(target, Path(args.folder, "export", f".moodle-{lesson.stem}.json"))
    if result.filled:
        write_whole(out, target.sheet.text(target.name_columns))
        lines = [f"Filled in {result.filled} of {len(graded)} grades under {title!r}: {out}"]
        lines += [_STALE.format("; ".join(stale))] if stale else []
    else:
        lines = [f"No grade could be filled in under {title!r}, so nothing was written."]
    for line in [*lines, *result.remarks, *(f"Left out {each}" for each in result.left_out)]:
        print(one_line(line))
    return 1 if result.left_out or stale or not result.filled else 0


def _destination(args: argparse.Namespace, name: str) -> Path:
    """Our own earlier export may be replaced. No other file is."""
    if args.out is None:
        return Path(args.folder, "export", name)
    if args.out.exists():
        raise UnusableInput(f"{args.out} exists already; remove it or choose another name")
    return Path(args.out)
