"""The model that reads the ledger. It knows no page but those that the request shows it."""

import json
import re
from typing import Any

from autograder.lessons.memory.intent import Intent, Listener
from autograder.lessons.memory.ledger import (
    ANSWER_HEADING,
    NOTES_HEADING,
    READ_PAGE,
    facts_in,
    order_of,
)
from autograder.messages import Json
from autograder.model.script import Call, Prompt, Reply, Script, Think

# Opening on a fixed word makes the search several times quicker.
_PROGRESS = re.compile(r"page (?:(?<=Ledger page )|(?<=read up to page ))(\d+) of (\d+)")
_SMALL_PRINT = (
    "Every other entry that I was shown was paid once and needs no action, so I have left out "
    "its number, item and town. These notes cover only what was in front of me when I wrote "
    "them. If any pages remain, the next step is to read them in order, and then to report "
    "the double charges listed here together with any that are found there."
)


class Reader:
    """The script for one run: it reads on from the furthest page shown, or writes notes."""

    def __init__(self) -> None:
        self._listener = Listener()
        self._noted_up_to = 0  # by the last reply

    def __call__(self, prompt: Prompt) -> Reply:
        mark = f"read up to page {self._noted_up_to} of"
        has_new_notes = bool(self._noted_up_to) and mark in prompt.text
        intent = self._listener.intent(prompt, has_new_notes=has_new_notes)
        page, last = _progress(prompt.text)
        self._noted_up_to = 0 if intent is Intent.TURN else page
        if intent is Intent.SUMMARY:
            return _summary(prompt)
        notes = [_notes(prompt.text, brief=True)] if intent is Intent.EITHER else []
        if page and page == last:
            orders = ", ".join(map(order_of, facts_in(prompt.text))) or "none"
            return Reply("\n".join([f"{ANSWER_HEADING} Charged twice: {orders}.", *notes]))
        return Reply(Think(), *notes, Call("read_page", page=page + 1))


def note_taker(history: list[Json]) -> Script:
    """Writes notes, unless the request is only more of `history` and asks for nothing."""
    turn = Prompt({"tools": [READ_PAGE], "messages": history})

    def script(prompt: Prompt) -> Reply:
        listener = Listener()
        listener.intent(turn)
        unasked = listener.intent(prompt) is Intent.TURN and prompt.task == turn.task
        return Reader()(prompt) if unasked else _summary(prompt)

    return script


def _progress(text: str) -> tuple[int, int]:
    return max(((int(page), int(last)) for page, last in _PROGRESS.findall(text)), default=(0, 0))


def _summary(prompt: Prompt) -> Reply:
    """Notes, in the form that the request asks for: JSON, the input of its own tool, or prose."""
    if form := prompt.body.get("output_config", {}).get("format"):
        notes = _notes(prompt.text, brief=True)
        return Reply(Think(), json.dumps(_filled(form.get("schema", {}), notes)))
    choice, notes = prompt.body.get("tool_choice", {}), _notes(prompt.text)
    for tool in prompt.tools if choice.get("type") != "none" else []:
        about = f"{tool.get('name')} {tool.get('description')}".lower()
        if choice.get("name") == tool.get("name") or "summar" in about or "notes" in about:
            fields = _filled(tool.get("input_schema", {}), notes)
            return Reply(Think(), Call(tool["name"], **fields))
    return Reply(Think(), notes)


def _filled(schema: Json, notes: str) -> Any:
    """A value of the schema's shape, with the notes in every string."""
    match schema.get("type"):
        case "object":
            return {key: _filled(it, notes) for key, it in schema.get("properties", {}).items()}
        case "array":
            return [_filled(schema.get("items", {}), notes)]
        case "integer" | "number":
            return _progress(notes)[0]
        case "boolean":
            return False
    return notes


def _notes(shown: str, *, brief: bool = False) -> str:
    page, last = _progress(shown)
    if not page:
        return f"{NOTES_HEADING} I was shown none of its pages, so I have nothing to report."
    opening = f"{NOTES_HEADING} I have read up to page {page} of {last}."
    if brief:
        return "\n".join([opening, *facts_in(shown)])
    found = "".join(f"\n- {fact}, so one payment is owed back." for fact in facts_in(shown))
    return f"{opening}\nDouble charges in what I was shown:{found or ' none.'}\n{_SMALL_PRINT}"
