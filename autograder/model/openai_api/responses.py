"""`POST /v1/responses`: its rules, and what the server stores between requests."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Any

from autograder.messages import Json, as_object
from autograder.model.from_responses import responses_messages
from autograder.model.openai_api.common import (
    FUNCTION,
    as_messages_request,
    check_function,
    check_shape,
    refuse,
)
from autograder.model.openai_api.response_output import as_thinking, response_events, response_of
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
from autograder.model.wire import BROKEN_STREAM

MAX_STORED = 4096  # responses, and as many items
_WITHOUT_EFFECT = (
    *("access_programs", "background", "background_options", "context_management", "image"),
    *("include", "max_tool_calls", "metadata", "moderation", "prompt", "prompt_cache_key"),
    *("prompt_cache_options", "prompt_cache_retention", "reasoning", "safety_identifier"),
    *("service_tier", "storage_routing", "stream_options", "temperature", "top_logprobs"),
    *("top_p", "truncation", "user"),
)
_BODY = Shape(
    fields(
        {"model": STRING, "input": text_or_array_of(OBJECT)},
        {
            "tools": or_null(array_of(fields({"type": STRING}, open=True))),
            "text": or_null(OBJECT),
            "max_output_tokens": or_null(INTEGER | {"ge": 16}),
            **dict.fromkeys(("instructions", "previous_response_id"), or_null(STRING)),
            **dict.fromkeys(("stream", "store", "parallel_tool_calls"), or_null(BOOLEAN)),
            **dict.fromkeys(("tool_choice", "conversation", *_WITHOUT_EFFECT), ANY),
        },
    )
)
_TOOL = Shape(fields({"name": STRING}, FUNCTION, open=True))
_HEAD = Shape(fields({}, {"type": or_null(STRING), "id": or_null(STRING)}, open=True))


def _item(**required: Json) -> Shape:
    return Shape(fields(required, open=True))


def _parts(*types: str) -> Json:
    return text_or_array_of(fields({"type": one_of(*types)}, open=True))


_INPUT = _parts("input_text", "input_image", "input_file", "input_audio")
_FROM_MODEL = _item(content=_parts("output_text", "refusal"))
_ITEMS = {
    "message": _item(role=one_of("user", "assistant", "system", "developer")),
    "function_call": _item(call_id=STRING, name=STRING, arguments=STRING),
    "function_call_output": _item(call_id=STRING, output=_INPUT),
    "reasoning": _item(id=STRING, summary=ARRAY),
}
_FROM_CLIENT = _item(content=_INPUT)


class Responses:
    def __init__(self) -> None:
        self._histories: OrderedDict[str, list[Json]] = OrderedDict()  # by response or conversation
        self._items: OrderedDict[str, Json] = OrderedDict()
        self._reasoning_of: OrderedDict[str, str] = OrderedDict()  # the item that a call needs

    def open_conversation(self, id: str, items: list[Json]) -> None:
        _keep(self._histories, id, items)

    def expand(self, body: Json) -> Json:
        """The body as it would be if the client had sent every item itself."""
        check_shape(_BODY, body)
        for index, tool in enumerate(body.get("tools") or ()):
            if tool["type"] == "function":
                check_shape(_TOOL, tool, f"tools[{index}]")
                check_function(tool, f"tools[{index}]")
        items = body["input"]
        items = [{"role": "user", "content": items}] if isinstance(items, str) else items
        items = [self._resolved(item, f"input[{index}]") for index, item in enumerate(items)]
        return body | {"input": self._history(body) + items, "sent": len(items)}

    def convert(self, body: Json) -> Json:
        # A reasoning item is opaque, so its id stands for it.
        items = [
            item | {"summary": [{"text": item.get("id")}]} if _kind(item) == "reasoning" else item
            for item in body["input"]
        ]
        if body.get("instructions"):
            items.insert(0, {"role": "system", "content": body["instructions"]})
        messages = responses_messages(items)
        for message in messages:
            message["content"] = [
                as_thinking(block["thinking"]) if block["type"] == "thinking_summary" else block
                for block in message["content"]
            ]
        tools = [tool for tool in body.get("tools") or () if tool["type"] == "function"]
        format = as_object((body.get("text") or {}).get("format"))
        return as_messages_request(body, messages, tools, body.get("max_output_tokens"), format)

    def check(self, body: Json) -> None:
        items = body["input"]
        if not items:
            refuse("One of 'input' or 'previous_response_id' must be provided.", "input")
        for index, item in enumerate(items[len(items) - body["sent"] :]):
            if shape := _ITEMS.get(_kind(item)):
                check_shape(shape, item, f"input[{index}]")
            if _kind(item) == "message":
                content = _FROM_MODEL if item["role"] == "assistant" else _FROM_CLIENT
                check_shape(content, item, f"input[{index}]")
        self._check_ids(items)
        _check_pairing(items)

    def reply(self, message: Json, body: Json) -> Json:
        response = response_of(message, body)
        output, reasoning = response["output"], None
        for item in output:
            if item["type"] == "reasoning":
                reasoning = item["id"]
            elif reasoning and item["type"] == "function_call":
                _keep(self._reasoning_of, item["id"], reasoning)
        if body.get("store") is not False and message["stop_reason"] != BROKEN_STREAM:
            for key in filter(None, (response["id"], _conversation(body))):
                _keep(self._histories, key, body["input"] + output)
            for item in output:
                _keep(self._items, item["id"], item)
        return response

    def events(self, response: Json, body: Json, size: int) -> Iterator[bytes]:
        return response_events(response, size)

    def _history(self, body: Json) -> list[Json]:
        previous, conversation = body.get("previous_response_id"), _conversation(body)
        if previous and conversation:
            refuse("'previous_response_id' and 'conversation' cannot be used together.")
        if previous and previous not in self._histories:
            words = f"Previous response with id '{previous}' not found."
            refuse(words, "previous_response_id", "previous_response_not_found")
        # A conversation may have been made before this server started, so any id is one.
        return self._histories.get(previous or conversation, [])

    def _resolved(self, item: Json, path: str) -> Json:
        check_shape(_HEAD, item, path)
        bare_reasoning = _kind(item) == "reasoning" and not item.get("encrypted_content")
        if (_kind(item) != "item_reference" and not bare_reasoning) or not item.get("id"):
            return item
        if item["id"] not in self._items:
            refuse(
                f"Item with id '{item['id']}' not found. Items are not persisted when `store` is "
                "set to false.",
                "input",
                status=404,
            )
        return item if bare_reasoning else self._items[item["id"]]

    def _check_ids(self, items: list[Json]) -> None:
        seen: set[str] = set()
        for item, following in zip(items, [*items[1:], {}], strict=True):
            if not (id := item.get("id")):
                continue
            if id in seen:
                refuse(f"Duplicate item found with id {id}.", "input")
            seen.add(id)
            lacks = f"Item '{id}' of type '{_kind(item)}' was provided without its required"
            if (reasoning := self._reasoning_of.get(id)) and reasoning not in seen:
                refuse(f"{lacks} 'reasoning' item: '{reasoning}'.", "input")
            is_last_said = following.get("role") == "user" or "output" in following
            if _kind(item) == "reasoning" and is_last_said:
                refuse(f"{lacks} following item.", "input")


def _kind(item: Json) -> str:
    is_reference = "id" in item and "role" not in item
    return item.get("type") or ("item_reference" if is_reference else "message")


def _conversation(body: Json) -> str:
    given = body.get("conversation")
    return str(as_object(given).get("id", given) or "")


def _check_pairing(items: list[Json]) -> None:
    answered: dict[str, bool] = {}
    for item in items:
        if _kind(item) == "function_call":
            answered.setdefault(item["call_id"], False)
        elif _kind(item) == "function_call_output":
            if (id := item["call_id"]) not in answered:
                refuse(f"No tool call found for function call output with call_id {id}.", "input")
            answered[id] = True
    if waiting := [id for id, done in answered.items() if not done]:
        refuse(f"No tool output found for function call {waiting[0]}.", "input")


def _keep(store: OrderedDict[str, Any], key: str, value: object) -> None:
    store[key] = value
    store.move_to_end(key)
    if len(store) > MAX_STORED:
        store.popitem(last=False)
