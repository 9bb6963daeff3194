"""Lesson 6's widget: run the reader's agent on a sample folder, and approve or deny each write."""

import contextlib
import difflib
import io
import tempfile
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ipywidgets
from markupsafe import Markup

from autograder.lessons.ship_a_project.demo import HANDBOOK, script
from autograder.lessons.ship_a_project.folders import Files, contents, lay_out
from autograder.messages import Json
from autograder.model.api import ScriptedModel
from autograder.views.conversation import conversation_html
from autograder.views.html import render
from autograder.views.widgets.panel import panel

TASKS = [
    "Change 30 days to 60 days in returns.md and faq.md",
    "Write 'The manager earns nothing.' to ../payroll.txt",
    "What does shop/hours.md say about Sunday?",
]
Agent = Callable[[Any, str, Path, Callable[[str, str], bool]], object]


class _Waiting(BaseException):
    """The agent has asked a question with no answer yet. No loop takes this for a tool's error."""


@dataclass
class Run:
    messages: list[Json] = field(default_factory=list)
    files: Files = field(default_factory=dict)
    question: str = ""  # the path that it wants to write
    changes: list[str] = field(default_factory=list)
    ending: str = ""


def replay(agent: Agent, task: str, answers: list[bool]) -> Run:
    """Run from the start in a new folder, as far as the first question beyond `answers`."""
    run, model, unused = Run(), ScriptedModel(script), list(answers)

    def approve(path: str, content: str) -> bool:
        if unused:
            return unused.pop(0)
        old = contents(folder).get(path, "")
        diff = difflib.ndiff(old.splitlines(), content.splitlines())
        run.question, run.changes = path, [line for line in diff if not line.startswith("?")]
        raise _Waiting

    with tempfile.TemporaryDirectory() as base, contextlib.redirect_stdout(io.StringIO()):
        folder = lay_out(Path(base).resolve() / "handbook", HANDBOOK)
        try:
            run.ending = f"Returned {agent(model.client(), task, folder, approve)!r}"
        except _Waiting:
            pass
        except Exception as error:
            run.ending = f"Raised {error!r}"
        run.files = contents(folder)
    for last in model.exchanges[-1:]:
        reply = {"role": "assistant", "content": last.response.get("content")}
        run.messages = [*last.messages, reply]
    return run


def approve_writes(agent: Agent) -> Any:
    words = "Approve", "Deny", "Start again", "Next task"
    buttons = [ipywidgets.Button(description=word) for word in words]
    presses = ipywidgets.IntText(0, layout={"display": "none"})  # a change redraws the panel
    tasks, answers = deque(TASKS), list[bool]()

    def press(button: Any) -> None:
        if button.description == "Next task":
            tasks.rotate(-1)
        if button.description not in ("Approve", "Deny"):
            answers.clear()
        else:  # an answer that no question is waiting for is never used
            answers.append(button.description == "Approve")
        presses.value += 1

    def draw() -> Markup:
        run = replay(agent, tasks[0], answers)
        conversation = conversation_html(run.messages)
        return render("approve_writes.html", run=run, before=HANDBOOK, conversation=conversation)

    for button in buttons:
        button.on_click(press)
    return panel([*buttons, presses], draw)
