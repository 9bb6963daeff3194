"""Lesson 2's widget: edit a call, and see the reader's result block and the model's next move."""

import json
from collections.abc import Callable
from typing import Any

import ipywidgets
from markupsafe import Markup

from autograder.diagnosis.wording import brief, plural
from autograder.lessons.tool_contract.demo import mending, play
from autograder.messages import Json
from autograder.model.api import scripted_client
from autograder.model.script import Call
from autograder.views.conversation import conversation_html
from autograder.views.html import render
from autograder.views.widgets.panel import WIDE_LABEL, panel, switch

TASK = "What was in my order, 8213?"
MEANT = Call("get_order", id=8213)


def _problem(words: str) -> Markup:
    return Markup('<div class="lc-card lc-failed">{}</div>').format(words)


def edit_a_call(run_tool: Callable[..., Json], tools: list[Json], functions: Json) -> Any:
    name = ipywidgets.Text(
        MEANT.name, description="Tool", style=WIDE_LABEL, layout={"width": "14em"}
    )
    arguments = ipywidgets.Text('{"id": "8213"}', description="Arguments", style=WIDE_LABEL)
    explain = switch("Errors say what went wrong")

    def answer(call: Any) -> Json:
        block = run_tool(call, tools, functions)
        muted = block.get("is_error") and not explain.value
        return block | {"content": "Error"} if muted else block

    def draw() -> Markup:
        try:
            first = Call(name.value.strip() or "(none)", **json.loads(arguments.value))
        except (ValueError, TypeError, RecursionError):
            return _problem('Arguments are always a JSON object, such as {"id": 8213}.')
        try:
            messages = play(scripted_client(mending(first, MEANT)), TASK, tools, answer)
        except Exception as error:  # the reader may have changed run_tool
            return _problem(f"The run stopped with {type(error).__name__}: {brief(error, 260)}")
        return render(
            "edit_a_call.html",
            block=json.dumps(messages[2]["content"][0], indent=2, ensure_ascii=False),
            calls=plural(len(messages) // 2, "turn"),
            conversation=conversation_html(messages),
        )

    return panel([name, arguments, explain], draw)
