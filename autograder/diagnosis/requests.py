"""Faults that show when each request is read beside the replies that came before it."""

from collections.abc import Sequence

from msgspec.structs import replace

from autograder.diagnosis.comparison import compare_conversations
from autograder.diagnosis.conversation import conversation_faults
from autograder.diagnosis.follow_ups import follow_up_fault
from autograder.diagnosis.wording import brief, show_value
from autograder.messages import (
    Json,
    blocks_of,
    calls_in,
    text_of,
)
from autograder.record import Exchange
from autograder.result import Finding

REFUSALS = (400, 404, 413)  # the statuses that blame the request


def request_fault(exchanges: Sequence[Exchange], *, whole_history: bool = True) -> Finding | None:
    """The first fault in one run's requests, with its evidence.

    With `whole_history=False` a request may drop or edit old rounds and thinking blocks.
    """
    previous = None
    for number, exchange in enumerate(exchanges, 1):
        if not _adds_one_sound_round(exchange, previous) and (
            fault := fault_in_request(number, exchange, previous, whole_history=whole_history)
        ):
            return fault
        if exchange.ok:
            previous = exchange
    return None


def _adds_one_sound_round(exchange: Exchange, previous: Exchange | None) -> bool:
    """The usual case, in which only the new round needs reading: the rest was found sound."""
    if not (previous and exchange.ok and exchange.messages[:-2] == previous.messages):
        return False
    opening = previous.messages[:1]
    before = replace(previous, request={"messages": opening})
    after = replace(exchange, request={"messages": opening + exchange.messages[-2:]})
    return fault_in_request(0, after, before) is None


def fault_in_request(
    number: int,
    exchange: Exchange,
    previous: Exchange | None,
    *,
    whole_history: bool = True,
    may_split: bool = False,
) -> Finding | None:
    """What is wrong with one request, given the last exchange that succeeded before it."""
    fault = None
    if previous and previous.response.get("stop_reason") == "tool_use":
        fault = follow_up_fault(f"Request {number}", exchange, previous, whole_history)
    fault = fault or _pairing_fault(number, exchange, may_split) or _rejection(number, exchange)
    if fault is None:
        return None
    needed = _needed(previous, exchange) if previous else None
    comparison = compare_conversations(exchange.messages, needed) if needed else None
    if comparison and not any(row.mark for row in comparison.rows):
        comparison = None  # the fault is in something that the two columns do not show
    if comparison and exchange.ok:
        comparison.right_title = "it should be"
    return replace(
        fault,
        comparison=comparison,
        api_error="" if exchange.ok else f"{exchange.status}: {brief(exchange.error, 300)}",
        place=exchange.place,
    )


def _needed(previous: Exchange, exchange: Exchange) -> list[Json] | None:
    results = [
        {"type": "tool_result", "tool_use_id": call.get("id")}
        for call in calls_in(previous.response)
    ]
    if not results or _opening(previous) != _opening(exchange) and exchange.ok:
        return None  # not the next step of that conversation, so there is nothing to set beside it
    reply = {"role": "assistant", "content": previous.response.get("content")}
    return [*previous.messages, reply, {"role": "user", "content": results}]


def _opening(exchange: Exchange) -> str:
    return text_of(blocks_of(exchange.messages[0])) if exchange.messages else ""


def _pairing_fault(number: int, exchange: Exchange, may_split: bool) -> Finding | None:
    for fault in conversation_faults(exchange.messages, sent=True, may_split=may_split):
        return replace(fault, message=f"In request {number}, m{fault.message[1:]}")
    return None


def _rejection(number: int, exchange: Exchange) -> Finding | None:
    if exchange.status not in REFUSALS:
        return None
    if "cache_control" in exchange.error:
        markers = str(exchange.request).count("'cache_control'")
        words = f"The API refused the cache markers of request {number}, which has {markers}."
        return Finding("cache-breakpoints-mismanaged", words)
    words = f"The API refused request {number}. {_in_plain_words(exchange)}"
    return Finding("malformed-request", words.strip())


def _in_plain_words(exchange: Exchange) -> str:
    """What a refusal means, where the API's own words speak of JSON or name only a field."""
    if exchange.error.startswith("model:"):
        return f"There is no model named {brief(show_value(exchange.request.get('model')))}."
    for name, each in (
        ("messages", '"role" and "content"'),
        ("tools", '"name" and "input_schema"'),
    ):
        value = exchange.request.get(name, [])
        if exchange.error.startswith(name) and not (
            isinstance(value, list) and all(isinstance(item, dict) for item in value)
        ):
            shown = brief(show_value(value))
            return f"`{name}` must be a list of dicts, each with {each}. You sent: {shown}"
    return ""
