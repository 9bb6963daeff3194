"""`loopcourse hint`."""

from argparse import ArgumentParser, Namespace

from autograder.commands.choice import add_choice, chosen
from autograder.learner.help import next_hint
from autograder.learner.workspace import find_workspace
from autograder.views.terminal import help_text


def configure(parser: ArgumentParser) -> None:
    add_choice(parser)


def run(args: Namespace) -> int:
    workspace = find_workspace()
    standing, part = chosen(workspace, args)
    part = part or standing.next_part or standing.result.parts[-1]
    print(help_text(next_hint(workspace, standing.lesson, part)))
    return 0
