"""Reading Messages API conversations. They come from learners, so any shape is tolerated."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

THINKING = ("thinking", "redacted_thinking")


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def parsed(value: Any) -> Any:
    """What a string of JSON holds. Anything else, broken JSON too, stays as it is."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        return value


def role_of(message: object) -> object:
    return message.get("role") if isinstance(message, dict) else None


def content_blocks(content: object) -> list[Json]:
    """Content as a list of blocks: a string is one text block, and junk is left out."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return [block for block in content if isinstance(block, dict)]
    return []


def blocks_of(message: object) -> list[Json]:
    return content_blocks(message.get("content")) if isinstance(message, dict) else []


def of_type(blocks: Iterable[Json], *types: str) -> list[Json]:
    return [block for block in blocks if block.get("type") in types]


def calls_in(message: object) -> list[Json]:
    return of_type(blocks_of(message), "tool_use")


def results_in(message: object) -> list[Json]:
    return of_type(blocks_of(message), "tool_result")


def texts_of(content: object) -> list[str]:
    return [str(block.get("text", "")) for block in of_type(content_blocks(content), "text")]


def text_of(content: object) -> str:
    return "\n".join(texts_of(content))


def is_result_text(content: object) -> bool:
    """Whether the API takes this as a result's content."""
    if isinstance(content, list):
        return all(_is_content_block(block) for block in content)
    return content is None or isinstance(content, str)


def _is_content_block(block: object) -> bool:
    if not isinstance(block, dict):
        return False
    if block.get("type") == "text":
        return isinstance(block.get("text"), str)
    return block.get("type") in ("image", "document", "search_result", "tool_reference")


def messages_of(request: Json) -> list[Any]:
    messages = request.get("messages")
    return messages if isinstance(messages, list) else []


@dataclass(slots=True)
class Turn:
    """Consecutive messages of one role, merged as the API merges them."""

    role: object
    blocks: list[Json]
    first: int  # where its first message stands in the unmerged list
    last: int


def turns_of(messages: Iterable[object]) -> list[Turn]:
    turns: list[Turn] = []
    for index, message in enumerate(messages):
        if not turns or turns[-1].role != role_of(message):
            turns.append(Turn(role_of(message), [], index, index))
        turns[-1].blocks += blocks_of(message)
        turns[-1].last = index
    return turns
