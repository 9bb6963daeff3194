"""All the words that a model would read in a request."""

from typing import Any

from autograder.messages import Json, text_of
from autograder.model.script import Prompt


def shown_by(prompt: Prompt) -> str:
    """Its text, and that of its documents: a history may be attached as one."""
    blocks = (block for turn in prompt.turns for block in turn.blocks)
    sources = (block.get("source", {}) for block in blocks if block.get("type") == "document")
    return "\n".join([prompt.text, *(text_of(s.get("content", s.get("data"))) for s in sources)])


def words_in(messages: list[Any], request: Json | None = None) -> str:
    """What these messages show, with the request's system prompt."""
    return shown_by(Prompt({"system": (request or {}).get("system"), "messages": messages}))
