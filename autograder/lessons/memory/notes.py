"""The summaries that the model writes: every fact that it was shown, in the form asked for."""

import json
import re
from typing import Any

from autograder.lessons.memory.ledger import NOTES_HEADING, PAGE_HEADING, TASK, facts_in
from autograder.messages import Json
from autograder.model.script import Call, Prompt, Reply, Think

# Opening on a fixed word makes the search several times quicker.
_PROGRESS = re.compile(r"page (?:(?<=Ledger page )|(?<=read up to page ))(\d+) of (\d+)")
_ELEMENT = re.compile(r"<(\w+)>(?:(?!<\1>).)*?</\1>", re.DOTALL)
_MOST_TAGS = 4
_SMALL_PRINT = (
    "Every other entry that I was shown was paid once and needs no action, so I have left out "
    "its number, item and town. These notes cover only what was in front of me when I wrote "
    "them. If any pages remain, the next step is to read them in order, and then to report "
    "the double charges listed here together with any that are found there."
)


def progress_in(shown: str) -> tuple[int, int]:
    """The furthest page that has been read, and how many there are."""
    return max(((int(page), int(last)) for page, last in _PROGRESS.findall(shown)), default=(0, 0))


def notes_on(shown: str, *, brief: bool = False) -> str:
    page, last = progress_in(shown)
    if not (page or facts_in(shown)):
        return f"{NOTES_HEADING} I was shown none of its pages, so I have nothing to report."
    opening = f"{NOTES_HEADING} I have read up to page {page} of {last}." if page else NOTES_HEADING
    if brief:
        return "\n".join([opening, *facts_in(shown)])
    found = "".join(f"\n- {fact}, so one payment is owed back." for fact in facts_in(shown))
    return f"{opening}\nDouble charges in what I was shown:{found or ' none.'}\n{_SMALL_PRINT}"


def summary(prompt: Prompt, shown: str, *, in_blocks: bool = False) -> Reply:
    """Notes as JSON, as the input of the request's own tool, between its tags, or as prose."""
    if form := prompt.body.get("output_config", {}).get("format"):
        filled = _filled(form.get("schema", {}), notes_on(shown, brief=True))
        return Reply(Think(), json.dumps(filled))
    choice = prompt.body.get("tool_choice", {})
    for tool in prompt.tools if choice.get("type") != "none" else []:
        about = f"{tool.get('name')} {tool.get('description')}".lower()
        if choice.get("name") == tool.get("name") or "summar" in about or "notes" in about:
            fields = _filled(tool.get("input_schema", {}), notes_on(shown))
            return Reply(Think(), Call(tool["name"], **fields))
    if tags := _tags_asked_for(shown):
        notes = notes_on(shown, brief=True)
        return Reply(Think(), "\n".join(f"<{tag}>\n{notes}\n</{tag}>" for tag in tags))
    notes = notes_on(shown)
    return Reply(Think(), *(notes.splitlines(keepends=True) if in_blocks else [notes]))


def _tags_asked_for(shown: str) -> list[str]:
    """The tags that a request names, but for those that only wrap what it shows."""

    def unless_a_wrapper(element: re.Match[str]) -> str:
        wraps = any(words in element[0] for words in (TASK, PAGE_HEADING, NOTES_HEADING))
        return "" if wraps else element[0]

    tags = re.findall(r"<(\w+)>", _ELEMENT.sub(unless_a_wrapper, shown))
    return list(dict.fromkeys(tags))[:_MOST_TAGS]


def _filled(schema: Json, notes: str) -> Any:
    """A value of the schema's shape, with the notes in every string."""
    match schema.get("type"):
        case "object":
            return {key: _filled(it, notes) for key, it in schema.get("properties", {}).items()}
        case "array":
            return [_filled(schema.get("items", {}), notes)]
        case "integer" | "number":
            return progress_in(notes)[0]
        case "boolean":
            return False
    return notes
