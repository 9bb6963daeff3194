"""A reply as a response of the Responses API, and as the events that would have built it."""

from collections.abc import Iterator

from autograder.messages import THINKING, Json
from autograder.model.ids import make_id
from autograder.model.openai_api.common import arguments_of
from autograder.model.streaming import fragments, named_event
from autograder.model.wire import CONTENT_FILTER, CONTEXT_WINDOW

_ECHOED = "instructions", "max_output_tokens", "previous_response_id", "temperature", "top_p"
_CUT_OFF = "max_tokens", CONTEXT_WINDOW


def as_thinking(reasoning_id: str) -> Json:
    return {"type": "thinking", "thinking": "", "signature": reasoning_id}


def response_of(message: Json, body: Json) -> Json:
    """The thinking blocks of `message` become what their reasoning items are read back as."""
    output, content = [], message["content"]
    for at, block in enumerate(content):
        seed = message["id"].encode(), b"%d" % at
        if block["type"] in THINKING:
            output.append(_reasoning(block, make_id("rs", *seed)))
            content[at] = as_thinking(output[-1]["id"])
        elif block["type"] == "tool_use":
            output.append(_function_call(block, make_id("fc", *seed)))
        elif block["type"] == "text":
            refuses = message["stop_reason"] == "refusal"
            output.append(_message(block["text"], make_id("msg", *seed), refuses))
    why = "max_output_tokens" if message["stop_reason"] in _CUT_OFF else None
    if message["stop_reason"] == CONTENT_FILTER or (
        message["stop_reason"] == "refusal" and not output
    ):
        why = "content_filter"
    if why and output and "status" in output[-1]:
        output[-1]["status"] = "incomplete"
    read, written = message["usage"]["input_tokens"], message["usage"]["output_tokens"]
    return {
        "id": message["id"].replace("msg_", "resp_"),
        "object": "response",
        "created_at": 1,
        "status": "incomplete" if why else "completed",
        "error": None,
        "incomplete_details": why and {"reason": why},
        "model": body["model"],
        "output": output,
        "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
        "tool_choice": body.get("tool_choice") or "auto",
        "tools": body.get("tools") or [],
        "text": body.get("text") or {"format": {"type": "text"}},
        **{key: body.get(key) for key in _ECHOED},
        "usage": {
            "input_tokens": read,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": read + written,
        },
    }


def _reasoning(block: Json, id: str) -> Json:
    summary = [{"type": "summary_text", "text": text}] if (text := block.get("thinking")) else []
    sealed = block.get("signature") or block["data"]
    return {"type": "reasoning", "id": id, "summary": summary, "encrypted_content": sealed}


def _function_call(call: Json, id: str) -> Json:
    item = {"type": "function_call", "id": id, "call_id": call["id"], "name": call["name"]}
    return item | {"arguments": arguments_of(call), "status": "completed"}


def _message(text: str, id: str, refuses: bool) -> Json:
    part: Json = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
    content = [{"type": "refusal", "refusal": text} if refuses else part]
    item = {"type": "message", "id": id, "role": "assistant", "status": "completed"}
    return item | {"content": content}


def response_events(response: Json, size: int) -> Iterator[bytes]:
    for number, (kind, fields) in enumerate(_events(response, size)):
        yield named_event({"type": f"response.{kind}", "sequence_number": number, **fields})


def _events(response: Json, size: int) -> Iterator[tuple[str, Json]]:
    begun: Json = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    yield "created", {"response": response | begun}
    yield "in_progress", {"response": response | begun}
    for index, item in enumerate(response["output"]):
        empty: Json = {"status": "in_progress", "content": [], "arguments": ""}
        opening = item | {key: value for key, value in empty.items() if key in item}
        yield "output_item.added", {"output_index": index, "item": opening}
        for kind, fields in _item_events(item, size):
            yield kind, {"item_id": item["id"], "output_index": index, **fields}
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}


def _item_events(item: Json, size: int) -> Iterator[tuple[str, Json]]:
    if item["type"] == "function_call":
        for piece in fragments(item["arguments"], size):
            yield "function_call_arguments.delta", {"delta": piece}
        yield "function_call_arguments.done", {"arguments": item["arguments"]}
    for at, part in enumerate(item.get("content", ())):
        kind, key = part["type"], "refusal" if part["type"] == "refusal" else "text"
        place: Json = {"content_index": at} | ({"logprobs": []} if key == "text" else {})
        yield "content_part.added", {"content_index": at, "part": part | {key: ""}}
        for piece in fragments(part[key], size):
            yield f"{kind}.delta", place | {"delta": piece}
        yield f"{kind}.done", place | {key: part[key]}
        yield "content_part.done", {"content_index": at, "part": part}
