"""loopcourse export"""

import argparse
from pathlib import Path

from autograder.classroom.filling import fill
from autograder.classroom.folder import ClassFolder
from autograder.classroom.lms import canvas_form, moodle_form
from autograder.classroom.standings import Standing
from autograder.classroom.summary import write_summaries
from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.material import Lesson, lesson_named
from autograder.views.text import one_line


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "With no format, grades.csv and the report are brought up to date with Formgrader. "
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
    folder = ClassFolder(args.folder)
    rows = write_summaries(folder)
    if args.gradescope:
        return _gradescope(args, _lesson(args, rows))
    if args.canvas or args.moodle:
        return _sheet(args, _lesson(args, rows), rows)
    print(one_line(f"Brought {folder.grades} and {folder.report} up to date."))
    return 0


def _lesson(args: argparse.Namespace, rows: list[Standing]) -> Lesson:
    if args.lesson is not None:
        return lesson_named(args.lesson)
    graded = {row.lesson for row in rows if row.lesson}
    if len(graded) != 1:
        raise UnusableInput("say which exercise to export, with --lesson N")
    return lesson_named(graded.pop())


def _gradescope(args: argparse.Namespace, lesson: Lesson) -> int:
    from autograder.classroom.gradescope import autograder_zip

    out = _destination(args, f"gradescope-{lesson.stem}.zip")
    write_whole(out, autograder_zip(lesson, confined=not args.unconfined))
    print(one_line(f"Wrote {out}. Upload it under Configure Autograder."))
    return 0


def _sheet(args: argparse.Namespace, lesson: Lesson, rows: list[Standing]) -> int:
    read = canvas_form if args.canvas else moodle_form
    form = read(args.canvas or args.moodle, lesson, args.column)
    graded = [row for row in rows if row.lesson == lesson.number]
    if not graded:
        raise UnusableInput(f"nothing has been graded for exercise {lesson.number}")
    out = _destination(args, f"{form.lms}-{lesson.stem}.csv")
    filling = fill(form, graded, [row for row in rows if not row.lesson], args.code_only)
    write_whole(out, form.sheet.text(form.name_columns))
    title = form.sheet.header[form.column]
    print(one_line(f"Filled in {filling.filled} of {len(graded)} grades under {title!r}: {out}"))
    for line in [*filling.remarks, *(f"Left out {each}" for each in filling.left_out)]:
        print(one_line(line))
    return 1 if filling.left_out else 0


def _destination(args: argparse.Namespace, name: str) -> Path:
    """Our own earlier export may be replaced. No other file is."""
    if args.out is None:
        return Path(args.folder, "export", name)
    if args.out.exists():
        raise UnusableInput(f"{args.out} exists already; remove it or choose another name")
    return Path(args.out)
