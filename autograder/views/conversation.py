"""Showing a conversation in a notebook, in the same look as the diagnoses."""

import json
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from markupsafe import Markup

from autograder.diagnosis.wording import show_call
from autograder.lessons.to_json import to_json
from autograder.messages import Json, blocks_of, role_of, text_of
from autograder.views.html import render, styled

MAX_BLOCK_CHARS = 600


class BlockView(NamedTuple):
    kind: str
    text: str
    id: str = ""


def block_view(block: Json, limit: int = MAX_BLOCK_CHARS) -> BlockView:
    kind, id = str(block.get("type")), block.get("id") or block.get("tool_use_id") or ""
    if kind == "text":
        text = str(block.get("text"))
    elif kind in ("tool_use", "server_tool_use"):
        text = show_call(block.get("name"), block.get("input"), limit)
    elif kind == "tool_result":
        content = block.get("content")
        text = text_of(content) or ("" if not content else json.dumps(content))
        kind = "tool_result error" if block.get("is_error") else kind
    else:
        text = str(block.get("thinking") or "(hidden)") if "thinking" in kind else ""
    if len(text) > limit:
        text = f"{text[:limit]}... ({len(text):,} characters)"
    return BlockView(kind, text, str(id))


def _row(index: int | str, message: object) -> tuple[int | str, str, list[BlockView]]:
    return index, str(role_of(message)), [block_view(block) for block in blocks_of(message)]


def conversation_html(
    messages: Sequence[Any], new: Container[int] = (), *, first: int = 0
) -> Markup:
    """Messages numbered from `first`, as dicts or SDK objects. Those in `new` are marked so."""
    rows = [_row(index, message) for index, message in enumerate(to_json(messages), first)]
    return render("conversation.html", rows=rows, new=new)


def display_html(body: Markup) -> None:
    from IPython.display import HTML, display

    display(HTML(styled(body)))


def show(messages: Any) -> None:
    """Display a list of messages, or one reply."""
    if hasattr(messages, "stop_reason"):
        ending = Markup('<p class="lc-quiet">stop_reason: <code>{}</code></p>')
        body = render(
            "conversation.html", rows=[_row("", to_json(messages))], new=()
        ) + ending.format(messages.stop_reason)
    else:
        body = conversation_html(messages)
    display_html(body)
