"""`POST /v1/chat/completions`."""

from collections.abc import Iterator
from typing import Any

from autograder.messages import THINKING, Json, calls_in, text_of
from autograder.model.from_chat import chat_messages
from autograder.model.openai_api.common import (
    FUNCTION,
    arguments_of,
    as_messages_request,
    check_function,
    check_shape,
    refuse,
)
from autograder.model.rules.fields import (
    ANY,
    ARRAY,
    BOOLEAN,
    INTEGER,
    OBJECT,
    STRING,
    Shape,
    array_of,
    fields,
    one_of,
    or_null,
    text_or_array_of,
)
from autograder.model.streaming import data_event, fragments
from autograder.model.wire import CONTENT_FILTER, WORDED_REFUSAL

_WITHOUT_EFFECT = (
    *("audio", "frequency_penalty", "function_call", "functions", "logit_bias", "logprobs"),
    *("metadata", "modalities", "moderation", "n", "prediction", "presence_penalty"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention", "reasoning_effort"),
    *("safety_identifier", "seed", "service_tier", "stop", "store", "temperature"),
    *("top_logprobs", "top_p", "user", "verbosity", "web_search_options"),
)
_LIMIT = or_null(INTEGER | {"ge": 1})
_BODY = Shape(
    fields(
        {"model": STRING, "messages": ARRAY | {"min_length": 1}},
        {
            "tools": or_null(array_of(OBJECT)),
            "tool_choice": ANY,
            "max_tokens": _LIMIT,
            "max_completion_tokens": _LIMIT,
            **dict.fromkeys(("stream", "parallel_tool_calls"), or_null(BOOLEAN)),
            **dict.fromkeys(("stream_options", "response_format"), or_null(OBJECT)),
            **dict.fromkeys(_WITHOUT_EFFECT, ANY),
        },
    )
)
_TOOL = Shape(
    fields(
        {"type": one_of("function"), "function": fields({"name": STRING}, FUNCTION, open=True)},
        open=True,
    )
)
_CALL = fields(
    {
        "id": STRING,
        "type": one_of("function"),
        "function": fields({"name": STRING, "arguments": STRING}, open=True),
    },
    open=True,
)
_PART = fields({"type": one_of("text", "refusal", "image_url", "input_audio", "file")}, open=True)
_CONTENT = text_or_array_of(_PART)
_ROLES = "system", "developer", "user", "assistant", "tool", "function"
_ROLE = Shape(fields({"role": one_of(*_ROLES)}, open=True))
_SAID = Shape(fields({"content": _CONTENT}, open=True))
_CALLS = or_null(array_of(_CALL) | {"min_length": 1})
_MESSAGES = {
    "assistant": Shape(fields({}, {"content": or_null(_CONTENT), "tool_calls": _CALLS}, open=True)),
    "tool": Shape(fields({"tool_call_id": STRING, "content": _CONTENT}, open=True)),
}
_FINISH_REASONS = {
    "tool_use": "tool_calls",
    "max_tokens": "length",
    **dict.fromkeys(("refusal", CONTENT_FILTER), "content_filter"),
}


class ChatCompletions:
    def expand(self, body: Json) -> Json:
        """The body, once its settings are known to be well shaped."""
        check_shape(_BODY, body)
        for index, tool in enumerate(body.get("tools") or ()):
            if tool.get("type") != "custom":
                check_shape(_TOOL, tool, f"tools[{index}]")
                check_function(tool["function"], f"tools[{index}].function")
        for name, needs in (("tool_choice", "tools"), ("stream_options", "stream")):
            if body.get(name) and not body.get(needs):
                refuse(f"'{name}' is only allowed when '{needs}' is specified.", name)
        return body

    def convert(self, body: Json) -> Json:
        tools = [tool["function"] for tool in body.get("tools") or () if tool["type"] != "custom"]
        limit = body.get("max_completion_tokens") or body.get("max_tokens")
        messages = chat_messages(body["messages"])
        return as_messages_request(body, messages, tools, limit, body.get("response_format") or {})

    def check(self, body: Json) -> None:
        for index, message in enumerate(body["messages"]):
            path = f"messages[{index}]"
            check_shape(_ROLE, message, path)
            check_shape(_MESSAGES.get(message["role"], _SAID), message, path)
            if not any(message.get(key) is not None for key in _WHAT_IS_SAID):
                words = "Invalid value for 'content': expected a string, got null."
                refuse(words, f"{path}.content")
        _check_pairing(body["messages"])

    def reply(self, message: Json, body: Json) -> Json:
        """The completion. This API shows no reasoning, so that is taken out of `message` too."""
        message["content"] = [b for b in message["content"] if b["type"] not in THINKING]
        text, calls = text_of(message["content"]), calls_in(message)
        said: Json = {"role": "assistant", "content": text or None}
        said |= {"refusal": None, "annotations": []}
        if message["stop_reason"] in ("refusal", WORDED_REFUSAL):
            said |= {"content": None, "refusal": text or None}
        if calls:
            said["tool_calls"] = [_tool_call(call) for call in calls]
        reason = _FINISH_REASONS.get(message["stop_reason"], "stop")
        read, written = message["usage"]["input_tokens"], message["usage"]["output_tokens"]
        return {
            "id": message["id"].replace("msg_", "chatcmpl-"),
            "object": "chat.completion",
            "created": 1,
            "model": body["model"],
            "choices": [{"index": 0, "message": said, "logprobs": None, "finish_reason": reason}],
            "usage": {
                "prompt_tokens": read,
                "completion_tokens": written,
                "total_tokens": read + written,
            },
        }

    def events(self, completion: Json, body: Json, size: int) -> Iterator[bytes]:
        (choice,) = completion["choices"]
        chunk = completion | {"object": "chat.completion.chunk", "usage": None}
        steps: list[tuple[Json, str | None]] = [(d, None) for d in _deltas(choice["message"], size)]
        for delta, reason in [*steps, ({}, choice["finish_reason"])]:
            piece = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
            yield data_event(chunk | {"choices": [piece]})
        if (body.get("stream_options") or {}).get("include_usage"):
            yield data_event(chunk | {"choices": [], "usage": completion["usage"]})
        yield b"data: [DONE]\n\n"


_WHAT_IS_SAID = "content", "tool_calls", "function_call", "refusal", "audio"


def _check_pairing(messages: list[Any]) -> None:
    asked: list[str] = []
    waiting: list[str] = []
    end: Json = {"role": "user"}
    for index, message in enumerate([*messages, end]):
        path = f"messages.[{index}]"
        if message["role"] != "tool":
            if waiting:
                refuse(
                    "An assistant message with 'tool_calls' must be followed by tool messages "
                    "responding to each 'tool_call_id'. The following tool_call_ids did not have "
                    f"response messages: {', '.join(waiting)}",
                    "messages",
                )
            calls = message.get("tool_calls") if message["role"] == "assistant" else None
            asked = [call["id"] for call in calls or ()]
            waiting = list(asked)
        elif (id := message["tool_call_id"]) in waiting:
            waiting.remove(id)
        elif not asked:
            refuse(
                "Invalid parameter: messages with role 'tool' must be a response to a preceding "
                "message with 'tool_calls'.",
                f"{path}.role",
            )
        else:
            problem = (
                "is a duplicate" if id in asked else "not found in 'tool_calls' of previous message"
            )
            refuse(
                f"Invalid parameter: 'tool_call_id' of '{id}' {problem}.", f"{path}.tool_call_id"
            )


def _tool_call(call: Json) -> Json:
    function = {"name": call["name"], "arguments": arguments_of(call)}
    return {"id": call["id"], "type": "function", "function": function}


def _deltas(said: Json, size: int) -> Iterator[Json]:
    yield {"role": "assistant", "content": None if said["content"] is None else ""}
    for key in ("content", "refusal"):
        yield from ({key: piece} for piece in fragments(said[key] or "", size))
    for index, call in enumerate(said.get("tool_calls", ())):
        function = call["function"]
        yield {"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]}
        for piece in fragments(function["arguments"], size):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}
