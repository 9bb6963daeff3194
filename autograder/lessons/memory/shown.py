"""All the words that a model would read in a request."""

from typing import Any

from autograder.messages import Json, blocks_of, messages_of, role_of, text_of
from autograder.model.script import Prompt


def shown_by(prompt: Prompt) -> str:
    """Its text, its system messages, and its documents: a history may be attached as one."""
    asides = [text_of(blocks_of(m)) for m in messages_of(prompt.body) if role_of(m) == "system"]
    blocks = (block for turn in prompt.turns for block in turn.blocks)
    sources = (block.get("source", {}) for block in blocks if block.get("type") == "document")
    documents = [text_of(source.get("content", source.get("data"))) for source in sources]
    return "\n".join([prompt.text, *asides, *documents])


def words_in(messages: list[Any], request: Json | None = None) -> str:
    """What these messages show, with the request's system prompt."""
    return shown_by(Prompt({"system": (request or {}).get("system"), "messages": messages}))
