"""`loopcourse reset`."""

from argparse import ArgumentParser, Namespace

from autograder.commands.choice import add_choice, named
from autograder.errors import UnusableInput
from autograder.learner.progress import current
from autograder.learner.workspace import find_workspace


def configure(parser: ArgumentParser) -> None:
    add_choice(parser, part=False)


def run(args: Namespace) -> int:
    workspace = find_workspace()
    lesson, part = named(args)
    if part:
        raise UnusableInput("reset takes a lesson's number: it replaces the whole exercise")
    print(workspace.reset(lesson or current(workspace).lesson))
    return 0
