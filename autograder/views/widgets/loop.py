"""Lesson 1's widget: step through the reader's own loop, with either append taken out."""

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from types import FrameType
from typing import Any

import ipywidgets
from markupsafe import Markup

from autograder.diagnosis.wording import brief, plural
from autograder.lessons.loop.demo import script
from autograder.lessons.to_json import to_json
from autograder.messages import Json
from autograder.model.api import ScriptedModel
from autograder.views.conversation import conversation_html
from autograder.views.html import render
from autograder.views.widgets.panel import WIDE_LABEL, panel, switch

MAX_STEPS = 400


@dataclass
class Step:
    line: int  # the line that has just run
    messages: list[Json]
    model_calls: int


@dataclass
class Run:
    steps: list[Step]  # the first line, each line that changed `messages`, and the last
    removed: set[int]
    ending: str
    succeeded: bool


class _WithoutAppends(ast.NodeTransformer):
    def __init__(self, roles: tuple[str, ...]) -> None:
        self._roles = roles
        self.removed: set[int] = set()

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        code = ast.unparse(node)
        if code.startswith("messages.append") and any(f"'{role}'" in code for role in self._roles):
            self.removed.update(range(node.lineno, (node.end_lineno or node.lineno) + 1))
            return ast.copy_location(ast.Pass(), node)
        return node


def trace_run(loop: Callable[..., str], without: tuple[str, ...], *arguments: Any) -> Run:
    """Run `loop` without its appends for the roles in `without`, noting `messages` at each line."""
    remover = _WithoutAppends(without)
    tree = remover.visit(ast.parse(textwrap.dedent(inspect.getsource(loop))))
    namespace = dict(loop.__globals__)
    exec(compile(tree, "<step through>", "exec"), namespace)
    edited, model = namespace[loop.__name__], ScriptedModel(script)
    steps: list[Step] = []
    line = 0

    def note(frame: FrameType, event: str, value: object) -> Any:
        nonlocal line
        if frame.f_code is not edited.__code__:
            return None
        if event in ("line", "return") and line and line not in remover.removed:
            if len(steps) >= MAX_STEPS:
                raise RuntimeError(f"still going after {MAX_STEPS} lines")
            step = Step(line, to_json(frame.f_locals.get("messages", [])), len(model.exchanges))
            if [step] != steps[-1:]:
                steps.append(step)
        line = frame.f_lineno if event == "line" else line
        return note

    tracer = sys.gettrace()
    sys.settrace(note)
    try:
        ending, succeeded = repr(edited(model.client(), *arguments)), True
    except Exception as error:
        words = getattr(error, "api_message", None) or error
        ending, succeeded = f"{type(error).__name__}: {brief(words, 260)}", False
    finally:
        sys.settrace(tracer)
    changes = [now for before, now in pairwise(steps) if now.messages != before.messages]
    return Run([steps[0], *changes, steps[-1]], remover.removed, ending, succeeded)


def step_through(loop: Callable[..., str], task: str, tools: list[Json], functions: Json) -> Any:
    lines = textwrap.dedent(inspect.getsource(loop)).splitlines()
    switches = {"assistant": switch("Append the reply"), "user": switch("Append the results")}
    slider = ipywidgets.IntSlider(1, 1, description="Step", style=WIDE_LABEL)
    forward = ipywidgets.Button(description="Next step")

    @cache
    def run_without(roles: tuple[str, ...]) -> Run:
        return trace_run(loop, roles, task, tools, functions)

    def current() -> Run:
        return run_without(tuple(role for role, box in switches.items() if not box.value))

    def show_the_ending(change: object) -> None:
        slider.max = len(current().steps)
        slider.value = slider.max

    def draw() -> Markup:
        run = current()
        at = min(slider.value, len(run.steps)) - 1
        step, known = run.steps[at], len(run.steps[at - 1].messages) if at else 0
        return render(
            "step_through.html",
            lines=lines,
            step=step,
            removed=run.removed,
            turns=plural(step.model_calls, "turn"),
            conversation=conversation_html(step.messages, range(known, len(step.messages))),
            ending=run.ending if at == len(run.steps) - 1 else "",
            succeeded=run.succeeded,
        )

    slider.max = len(current().steps)
    forward.on_click(lambda button: setattr(slider, "value", slider.value % slider.max + 1))
    for box in switches.values():
        box.observe(show_the_ending, "value")
    return panel([forward, slider, *switches.values()], draw)
