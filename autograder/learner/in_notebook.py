"""The notebook's door: `autograder.check`, `hint`, `solution` and `progress`."""

import os
import sys
from pathlib import Path

from IPython.core.getipython import get_ipython
from IPython.display import HTML, display

from autograder.errors import UnusableInput
from autograder.learner.help import next_hint, reference
from autograder.learner.live_cells import current_notebook
from autograder.learner.progress import standings
from autograder.learner.workspace import Workspace, enclosing, find_workspace
from autograder.material import lesson_with_part
from autograder.result import PartResult
from autograder.runner.grading import grade
from autograder.runner.submission import Submission
from autograder.views.html import part_html, render, styled
from autograder.views.terminal import part_text


def check(part: str) -> None:
    """Check one part of this notebook, and show its score and its diagnosis."""
    shell = get_ipython()
    if shell is None:
        raise UnusableInput("check() works in a notebook; in a terminal, run `loopcourse check`")
    result = _grade(part)
    if result.status == "passed" and not os.getenv("NBGRADER_EXECUTION"):
        result.notes.append(f'To compare yours with ours, run `autograder.solution("{part}")`.')
    # One result with two faces: nbgrader reads the plain number, and people see the HTML. It goes
    # straight to the display hook, because settings and other lines of the cell can hide a value.
    hook = shell.displayhook
    hook.start_displayhook()
    hook.write_output_prompt()
    faces = {"text/plain": str(result.score), "text/html": str(styled(part_html(result)))}
    hook.write_format_data(faces, {})
    hook.finish_displayhook()
    if os.getenv("NBGRADER_EXECUTION") == "validate" and result.status != "passed":
        print(part_text(result), file=sys.stderr)  # validate shows nothing else


def hint(part: str) -> None:
    """Show the next hint for the bug that a part has now."""
    _show("help.html", helps=[next_hint(_workspace(), lesson_with_part(part), _grade(part))])


def solution(part: str) -> None:
    """Show our solution of a part, and why it is written so."""
    _show("help.html", helps=reference(_workspace(), lesson_with_part(part), [_grade(part)]))


def progress() -> None:
    """Show the points of every saved exercise."""
    workspace = find_workspace()
    files = Path(os.path.relpath(workspace.root)).as_posix()
    _show("progress.html", standings=list(standings(workspace)), todo=None, files=files)


def _workspace() -> Workspace | None:
    return enclosing(Path.cwd())


def _show(template: str, **values: object) -> None:
    display(HTML(styled(render(template, **values))))


def _grade(part: str) -> PartResult:
    lesson = lesson_with_part(part)
    notebook, unsaved = current_notebook(lesson)
    (result,) = grade(Submission(lesson, notebook), only=part).parts
    if unsaved:
        result.notes.append("This includes work that is not saved yet. Save to make it count.")
    return result
