"""Token estimates, about four characters each. Usage, `count_tokens` and the window share them."""

from msgspec.json import encode

from autograder.messages import Json, content_blocks

CHARACTERS_PER_TOKEN = 4
IMAGE_TOKENS = 1600


def estimate(value: object) -> int:
    """Tokens in a string, a block, a tool, a message, a list of those, or a whole request."""
    if isinstance(value, str):
        return -(-len(value) // CHARACTERS_PER_TOKEN)
    if isinstance(value, list):
        return sum(map(estimate, value))
    if not isinstance(value, dict):
        return 0
    if "role" in value:
        return estimate(value.get("content"))
    if "messages" in value:
        return estimate([value.get("tools"), value.get("system"), value["messages"]])
    return block_tokens(value)


def block_tokens(block: Json) -> int:
    """Tokens in a block or a tool. Ids, nulls and cache markers are free."""
    kind = block.get("type")
    if kind == "text" or kind == "thinking":
        return estimate(block.get(kind))
    if kind == "tool_use":
        return estimate(f"{block.get('name')}{encode(block.get('input')).decode()}")
    if kind == "tool_result":
        content = block.get("content")
        if isinstance(content, str):
            return 1 + estimate(content)
        return 1 + sum(map(block_tokens, content_blocks(content)))
    if kind == "image":
        return IMAGE_TOKENS
    return estimate(encode(essence(block)).decode())


def essence(block: Json) -> Json:
    """A block or a tool without the fields that make no difference to what the model reads."""
    kept = {
        key: value
        for key, value in block.items()
        if value is not None and key != "cache_control" and key != "caller"
    }
    if kept.get("type") == "tool_result":
        kept["content"] = [essence(part) for part in content_blocks(kept.get("content"))]
        kept["is_error"] = bool(kept.get("is_error"))
    return kept
