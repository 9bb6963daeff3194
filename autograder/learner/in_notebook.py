"""What a notebook calls: `autograder.check`, `hint`, `solution`, `progress` and `reset`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from IPython.core.getipython import get_ipython
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import HTML, display

from autograder.errors import UnusableInput
from autograder.learner.definitions import note_repeated_definitions
from autograder.learner.help import next_hint, reference, ways_out
from autograder.learner.open_notebook import open_notebooks
from autograder.learner.progress import standings
from autograder.learner.workspace import Workspace, enclosing, find_workspace
from autograder.material import lesson_named, lesson_with_part
from autograder.result import PartResult
from autograder.runner.grading import grade
from autograder.runner.passed_parts import PassedParts
from autograder.runner.submission import Submission
from autograder.views.html import part_html, render, styled
from autograder.views.terminal import part_text

_PASSED = PassedParts()


class _PlainError(UnusableInput):
    """Shown without a traceback. It stays an error: nbgrader gives a quiet cell full marks."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except UnusableInput as error:
        raise _PlainError(str(error)) from None


@_plain_errors()
def check(part: str) -> None:
    """Check one part of this notebook, and show its score and its diagnosis."""
    result, by_nbgrader = _grade(part), os.getenv("NBGRADER_EXECUTION")
    if result.error:
        _show_grader_error(result)
        return
    if result.status == "passed" and not by_nbgrader:
        result.notes.append(f'To compare yours with ours, run `autograder.solution("{part}")`.')
    if result.status == "failed" and not by_nbgrader:
        result.notes.append(ways_out(lesson_with_part(part), part, in_notebook=True))
    # nbgrader reads the result as a plain number, and people see it as HTML. It goes
    # straight to the display hook, because settings and other lines of the cell can hide a value.
    hook = _shell().displayhook
    hook.start_displayhook()
    hook.write_output_prompt()
    formats = {"text/plain": str(result.score), "text/html": str(styled(part_html(result)))}
    hook.write_format_data(formats, {})
    hook.finish_displayhook()
    if by_nbgrader == "validate" and result.status != "passed":
        print(part_text(result), file=sys.stderr)  # validate shows nothing else


def _show_grader_error(result: PartResult) -> None:
    if os.getenv("NBGRADER_EXECUTION") == "autograde":
        # nbgrader turns any output into a score. It stores none only if the kernel ends.
        print(f"loopcourse: {result.error}", file=sys.__stderr__, flush=True)
        os._exit(1)
    display(HTML(styled(part_html(result))))
    print(f"grader error: {result.error}", file=sys.stderr)  # so that `nbgrader validate` fails


@_plain_errors()
def hint(part: str) -> None:
    """Show the next hint for the bug that a part has now."""
    shown = next_hint(_workspace(), lesson_with_part(part), _grade(part), in_notebook=True)
    _show("help.html", helps=[shown])


@_plain_errors()
def solution(part: str) -> None:
    """Show our solution of a part, and why it is written so."""
    _show("help.html", helps=reference(_workspace(), lesson_with_part(part), [_grade(part)]))


@_plain_errors()
def progress() -> None:
    """Show the points of every saved exercise."""
    workspace = find_workspace()
    files = Path(os.path.relpath(workspace.root)).as_posix()
    found = list(standings(workspace))
    todo = next((each for each in found if each.status != "passed"), None)
    _show("progress.html", standings=found, todo=todo, files=files)


@_plain_errors()
def reset(exercise: int) -> None:
    """Put a fresh copy of an exercise in place, and keep your work in the folder `kept`."""
    print(find_workspace().reset(lesson_named(exercise)))


def _workspace() -> Workspace | None:
    return enclosing(Path.cwd())


def _show(template: str, **values: object) -> None:
    display(HTML(styled(render(template, **values))))


def _shell() -> InteractiveShell:
    shell: InteractiveShell | None = get_ipython()
    if shell is None:
        raise UnusableInput("this works in a notebook; in a terminal, run `loopcourse check`")
    return shell


def _grade(part: str) -> PartResult:
    lesson, results = lesson_with_part(part), []
    for notebook in open_notebooks(_shell(), lesson):
        submission = Submission(lesson, notebook.cells)
        graded = grade(submission, only=part, passed=_PASSED)
        (result,) = note_repeated_definitions(submission, graded).parts
        result.notes.extend(filter(None, [notebook.note]))
        results.append(result)
    if len({(result.status, result.score) for result in results}) > 1:
        raise UnusableInput(
            f"This folder holds several copies of exercise {lesson.number}, and the check cannot "
            "tell which one is running. Move the other copies to another folder."
        )
    return results[0]
