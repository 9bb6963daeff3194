"""The `loopcourse` command. Only the chosen command's module is imported, so it starts fast."""

import argparse
import io
import os
import sys
from importlib import import_module

from autograder import __version__
from autograder.errors import UnusableInput
from autograder.views.text import one_line

COMMANDS = {
    "start": "make or update a workspace and open the course in JupyterLab",
    "check": "check saved work",
    "progress": "show where you are",
    "hint": "give the next hint for your current bug",
    "solution": "show the reference solution, explained",
    "reset": "get a fresh exercise, with your work kept aside",
    "serve": "run the scripted model, or a relay to a real one, for any client",
    "audit": "run any agent against a scripted model and name its bugs",
    "trace": "show a recorded conversation and name its faults",
    "ship": "turn your lesson 6 code into an installable project",
    "init-class": "make an nbgrader course folder",
    "grade": "grade a folder or an LMS zip of submissions",
    "export": "export grades for Canvas or Moodle, or a Gradescope autograder",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="loopcourse", description="Seven lessons on how an AI agent works."
    )
    parser.add_argument("--version", action="version", version=f"loopcourse {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:
            module = import_module(f"autograder.commands.{name.replace('-', '_')}")
            module.configure(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv or ["--help"])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(args.run(args))
    except BrokenPipeError:  # the reader of a pipe, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (UnusableInput, OSError) as error:
        print(f"loopcourse: {one_line(_describe(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def loopcourse(*words: object) -> None:
    """Run a command from a lesson's cell, with lines that fit its output in a narrow window."""
    from unittest.mock import patch

    with patch.dict(os.environ, COLUMNS="64"):
        main(list(map(str, words)))


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
