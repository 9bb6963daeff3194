"""Codex's session logs: items of the Responses API, among lines about the session."""

from typing import Any

from autograder.diagnosis.wording import plural
from autograder.messages import Json, as_object, calls_in, results_in
from autograder.model.conversion import results_after_calls, tool_result, typed
from autograder.model.from_responses import add_item, responses_usage
from autograder.traces.assembly import listed
from autograder.traces.trace import Trace
from autograder.traces.values import Numbered, reading

_SPOKEN = {"user_message": "user", "agent_message": "assistant"}


def is_log(value: Json) -> bool:
    wrapped = value.get("type") in ("session_meta", "response_item") and "payload" in value
    return wrapped or "record_type" in value or value.keys() >= {"id", "timestamp", "instructions"}


def read_log(values: Numbered) -> Trace:
    lines = []
    for where, value in values:
        with reading(where):
            lines.append((where, *_unwrapped(typed(value, dict[str, Any]))))
    # Each message is logged twice, as an item and as an event. Some logs keep only the events.
    in_items = {str(payload.get("role")) for _, kind, payload in lines if kind == "response_item"}
    messages: list[Json] = []
    model, reply, left_out = None, {}, 0
    for where, kind, payload in lines:
        event = str(payload.get("type")) if kind == "event_msg" else ""
        with reading(where):
            if kind == "response_item" and payload.get("type") != "ghost_snapshot":
                add_item(messages, _item(payload))
            elif event in _SPOKEN and _SPOKEN[event] not in in_items:
                add_item(messages, {"role": _SPOKEN[event], "content": payload.get("message")})
            elif kind == "compacted":
                add_item(messages, {"type": "compaction"})
            elif event == "turn_aborted":
                messages += _aborted(messages)
            elif counts := as_object(as_object(payload.get("info")).get("last_token_usage")):
                reply["usage"] = responses_usage(counts)
            else:
                model = payload.get("model", model) if kind == "turn_context" else model
                left_out += 1
        if messages and messages[-1]["role"] == "assistant":
            reply = messages[-1]
            reply["model"] = model
    conversations = [listed(results_after_calls(messages), split=True)] if messages else []
    notes = [f"Left out: {plural(left_out, 'line')} about the session."] if left_out else []
    return Trace("a Codex log", conversations, notes)


def _unwrapped(line: Json) -> tuple[object, Json]:
    """A line's kind and its payload. The first versions wrote the items bare."""
    if "payload" in line:
        return line.get("type"), typed(line["payload"], dict[str, Any])
    return "response_item" if "type" in line or "role" in line else "session_meta", line


def _item(payload: Json) -> Json:
    if payload.get("type") == "agent_message":  # from another agent, so the model reads it
        return {"role": "user", "content": payload.get("content")}
    return payload


def _aborted(messages: list[Json]) -> list[Json]:
    """Results for calls that the user stopped. Codex adds them too, but does not always log it."""
    answered = set()
    for message in reversed(messages):
        answered |= {result["tool_use_id"] for result in results_in(message)}
        if message["role"] == "assistant" or message.get("aborted"):
            open_ids = [call["id"] for call in calls_in(message) if call["id"] not in answered]
            results = [tool_result(id, "aborted", failed=True) for id in open_ids]
            return [{"role": "user", "content": results, "aborted": True}]
    return []
