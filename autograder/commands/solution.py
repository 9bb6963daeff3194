"""`loopcourse solution`."""

from argparse import ArgumentParser, Namespace

from autograder.commands.choice import add_choice, chosen, named
from autograder.learner.help import reference
from autograder.learner.progress import standing
from autograder.learner.workspace import find_workspace
from autograder.material import lessons
from autograder.views.terminal import help_text


def configure(parser: ArgumentParser) -> None:
    add_choice(parser)


def run(args: Namespace) -> int:
    workspace = find_workspace()
    found, part = chosen(workspace, args)
    if not named(args)[0] and found.status == "not_attempted" and found.lesson != lessons()[0]:
        # Whoever has just passed one exercise, and not begun the next, means the one passed.
        found = standing(workspace, lessons()[lessons().index(found.lesson) - 1])
    shown = reference(workspace, found.lesson, [part] if part else found.result.parts)
    print("\n\n".join(map(help_text, shown)))
    return 0
