"""`loopcourse check`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from autograder.errors import UnusableInput
from autograder.runner.worker import shared_worker


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="a lesson's number, a notebook, or a .py file with --lesson "
        "(default: your first unfinished exercise)",
    )
    parser.add_argument("--lesson", metavar="N", help="the exercise that the files answer")
    parser.add_argument("--part", metavar="NAME", help="check only this function")
    parser.add_argument("--json", action="store_true", help="print one line of JSON for each file")
    parser.add_argument("--watch", action="store_true", help="check again on every save")


def run(args: Namespace) -> int:
    shared_worker()  # it imports the SDK while this process imports the judges
    from autograder.learner.checking import Checking
    from autograder.material import lesson_named

    files, number = args.files, args.lesson
    if len(files) == 1 and str(files[0]).isdecimal() and not files[0].exists():
        if number is not None:
            raise UnusableInput(f"give either {files[0]} or --lesson, not both")
        files, number = [], str(files[0])  # as `hint` and `reset` take it
    lesson = None if number is None else lesson_named(number)
    checking = Checking(files, lesson, args.part, args.json)
    return checking.on_every_save() if args.watch else checking.once()
