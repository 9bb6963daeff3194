"""`loopcourse ship`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from autograder.learner.ship.project import plan
from autograder.learner.workspace import find_workspace
from autograder.material import lesson_named
from autograder.runner.submission import read_submission
from autograder.views.text import one_line

MAX_LISTED = 10


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="FILE",
        help="a notebook or a .py file (default: exercise 6 in your workspace, as last saved)",
    )
    parser.add_argument("--name", help="of the project and its command (default: DIR's name)")


def run(args: Namespace) -> int:
    project, lesson = plan(args.folder, args.name), lesson_named("ship_a_project")
    source = args.source or find_workspace().exercise(lesson)
    submission = read_submission(source, lesson)

    from autograder.learner.ship.module import Unshippable, module_of
    from autograder.runner.grading import grade
    from autograder.views.terminal import part_text, wrapped

    if unfinished := [part for part in grade(submission).parts if part.status != "passed"]:
        names = ", ".join(part.name for part in unfinished)
        print(one_line(f"Nothing was shipped. Still to pass in {source}, as last saved: {names}"))
        print("", *map(part_text, unfinished), sep="\n")
        return 1
    try:
        module = module_of(submission)
    except Unshippable as reason:
        print(wrapped(f"Nothing was shipped. {reason}", indent=""))
        return 1
    project.write(module.text, module.imports)
    if module.left_out:
        print("Left out, since no part needs it:")
        for place in module.left_out[:MAX_LISTED]:
            print(one_line(f"  {place}:  {place.code[:70]}"))
        if more := module.left_out[MAX_LISTED:]:
            print(f"  and {len(more)} more")
    print(one_line(f"Shipped {project.name} to {project.folder}."))
    print(f"Your code is src/{project.package}/agent.py, which passes every check on its own.")
    print("README.md says how to install, test and run it.")
    return 0
