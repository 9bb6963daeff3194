"""Which exercise, and which part of it, a learner's command is about."""

from argparse import ArgumentParser, Namespace

from autograder.errors import UnusableInput
from autograder.learner.progress import Standing, current, standing
from autograder.learner.workspace import Workspace
from autograder.material import Lesson, lesson_named, lesson_with_part
from autograder.result import PartResult


def add_choice(parser: ArgumentParser, *, part: bool = True) -> None:
    what = "a lesson's number" + (" or a part's name" if part else "")
    parser.add_argument("which", nargs="?", help=f"{what} (default: your current exercise)")
    parser.add_argument("--lesson", metavar="N", help="the same, as an option")
    if part:
        parser.add_argument("--part", metavar="NAME", help="the same, as an option")


def named(args: Namespace) -> tuple[Lesson | None, str | None]:
    is_number = bool(args.which and args.which[0].isdigit())
    if args.which and (args.lesson if is_number else getattr(args, "part", None)):
        raise UnusableInput(f"give either {args.which} or the option, not both")
    number = args.which if is_number else args.lesson
    part = getattr(args, "part", None) or (None if is_number else args.which)
    lesson = lesson_named(number) if number else lesson_with_part(part) if part else None
    if lesson and part:
        lesson.require_part(part)
    return lesson, part


def chosen(workspace: Workspace, args: Namespace) -> tuple[Standing, PartResult | None]:
    lesson, name = named(args)
    found = standing(workspace, lesson) if lesson else current(workspace)
    if found.trouble:
        raise UnusableInput(found.trouble)
    return found, next((part for part in found.result.parts if part.name == name), None)
