"""A finished message, told as the server-sent events that would have built it."""

from collections.abc import Iterator

from msgspec.json import encode

from autograder.messages import Json

FRAGMENT = 24  # characters in a delta
_ENDING = ("stop_reason", "stop_sequence", "stop_details")
_CALLS = ("tool_use", "server_tool_use")


def message_events(message: Json, size: int) -> Iterator[bytes]:
    return map(named_event, _events(message, size))


def data_event(event: Json) -> bytes:
    return b"data: %b\n\n" % encode(event)


def named_event(event: Json) -> bytes:
    return b"event: %b\n%b" % (event["type"].encode(), data_event(event))


def fragments(text: str, size: int) -> list[str]:
    return [text[at : at + size] for at in range(0, len(text), size)]


def _events(message: Json, size: int) -> Iterator[Json]:
    usage, content = message["usage"], message["content"]
    opening: Json = {
        **dict.fromkeys(_ENDING),
        "content": [],
        "usage": {**usage, "output_tokens": 1},
    }
    yield {"type": "message_start", "message": {**message, **opening}}
    yield {"type": "ping"}
    for index, block in enumerate(content):
        cut_off = (
            message["stop_reason"] == "max_tokens"
            and index == len(content) - 1
            and block.get("type") == "tool_use"
        )
        empty, deltas = _split(block, cut_off, size)
        yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        if not cut_off:
            yield {"type": "content_block_stop", "index": index}
    totals = {key: value for key, value in usage.items() if key.endswith("_tokens")}
    ending = {key: message[key] for key in _ENDING}
    yield {"type": "message_delta", "delta": ending, "usage": totals}
    yield {"type": "message_stop"}


def _split(block: Json, cut_off: bool, size: int) -> tuple[Json, list[Json]]:
    """The fields that a block starts without, and the deltas that fill them."""
    kind = block.get("type")
    if kind == "text":
        return {"text": ""}, _deltas("text_delta", "text", block["text"], size)
    if kind == "thinking":
        signature = {"type": "signature_delta", "signature": block["signature"]}
        deltas = _deltas("thinking_delta", "thinking", block["thinking"], size)
        return {"thinking": "", "signature": ""}, [*deltas, signature]
    if kind in _CALLS:
        text = encode(block["input"]).decode()
        if cut_off:
            text = text[:-1] + ("," if block["input"] else "")
        elif not block["input"]:
            text = ""  # a call with no arguments has only the empty fragment
        first = {"type": "input_json_delta", "partial_json": ""}
        return {"input": {}}, [first, *_deltas("input_json_delta", "partial_json", text, size)]
    return {}, []


def _deltas(kind: str, field: str, text: str, size: int) -> list[Json]:
    return [{"type": kind, field: piece} for piece in fragments(text, size)]
