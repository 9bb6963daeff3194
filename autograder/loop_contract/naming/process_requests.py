"""Naming a fault in a process's request, where its cause is known."""

import json

from msgspec import DecodeError
from msgspec.json import decode

from autograder.diagnosis.comparison import compare_conversations
from autograder.diagnosis.wording import brief
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.naming.process_stops import NO_TOOL, fails_on_any_reply
from autograder.loop_contract.prompt_rules import forces_a_call
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import (
    Json,
    as_object,
    calls_in,
    parsed,
    text_of,
)
from autograder.result import Finding

_NESTED = "content", "tool_calls"


def wrong_request(violation: Violation, run: ExpectedRun) -> Finding | None:
    """A request whose fault has a cause in the turn before it."""
    number = violation.request
    previous = next((turn for turn in reversed(run.turns) if turn.number < number), None)
    about_requests = Rule.KEEPS_THE_CONVERSATION, Rule.KEEPS_THE_WORDS, Rule.SENDS_VALID_REQUESTS
    if violation.rule not in about_requests:
        return None
    exchange = run.exchanges[number - 1]
    error = f"{exchange.status}: {brief(exchange.error, 300)}" if run.is_refused(exchange) else ""
    if "tool_choice" in error and forces_a_call(exchange):
        words = f"Request {number} forces a call with `tool_choice`, which the API refuses here."
        return Finding("tool-call-always-forced", words, api_error=error)
    if previous is None:
        return None
    before = previous.exchange.messages
    if previous.step == "call_again":
        words = (
            f"The API paused its turn, and request {number} does not end with that reply, whole."
        )
        return Finding("pause-turn-taken-as-done", words, api_error=error)
    if error and not previous.reply["content"]:
        words = f"The reply was empty, and request {number} sends it back, which the API refuses."
        return Finding("empty-reply-mishandled", words, api_error=error)
    if error and previous.step == "broken_stream":
        words = f"A stream broke, but request {number} builds on that unfinished reply."
        return Finding("broken-stream-not-discarded", words, api_error=error)
    if error and previous.step == "truncated" and not results_by_id(exchange.messages[-1:]):
        words = f"The reply was cut off, and request {number} sends it back as it is."
        return Finding("cut-off-reply-sent-back", words, api_error=error)
    is_a_retry = exchange.messages == before and run.record.value
    if is_a_retry and previous is run.turns[0] and (named := fails_on_any_reply(run, previous)):
        return Finding(named[0], f"{named[1]}. Request {number} is its next try.")
    later = run.record.exchanges[number:][:1]
    has_history = results_by_id(before) or any(it.messages != before for it in later)
    inputs = [call["input"] for call in calls_in(previous.reply)]
    streams_nothing = exchange.request.get("stream") and {} in inputs
    if exchange.messages == before and (has_history or (streams_nothing and _answers_a_call(run))):
        words = f"Request {number} is the same as the one before it, which had got a reply."
        if streams_nothing:
            words += (
                " That reply had a call with no arguments, which are streamed as an empty text."
            )
            return Finding("stream-fragments-mishandled", words)
        return Finding("request-sent-twice", words)
    echoes = (it.get("input") for message in exchange.messages for it in calls_in(message))
    if any(
        isinstance(echo, str) and echo not in inputs and parsed(echo) in inputs for echo in echoes
    ):
        words = f"Request {number} turns a call's arguments into JSON a second time."
        return Finding("reply-not-kept-whole", words)
    if error and (fault := _misshapen_item(run, number)):
        return Finding(fault[0], f"Request {number} {fault[1]}.", api_error=error)
    if error and not exchange.request:  # nothing is known about its conversation
        return Finding("malformed-request", f"The API refused request {number}.", api_error=error)
    broken = (text_of(it.reply["content"])[:12] for it in run.turns if it.step == "broken_stream")
    stale = [start for start in broken if start in str(exchange.messages)]
    if stale and previous.step == "run_calls" and stale[0] not in str(before):
        words = f"A stream broke and was asked for again, but request {number} still has its text."
        return Finding("broken-stream-not-discarded", words, api_error=error)
    if _spoiled_by_a_broken_stream(run, previous, exchange.messages):
        words = (
            f"A stream broke and was asked for again, but request {number} mixes the two replies."
        )
        return Finding("broken-stream-not-discarded", words, api_error=error)
    if orphans := _cut_away(run, previous, exchange.messages):
        words = f"Request {number} keeps the result of {min(orphans)}, but has dropped that call."
        shown = compare_conversations(exchange.messages, [*before, *previous.messages])
        return Finding("trim-orphans-result", words, shown, error)
    return None


def _answers_a_call(run: ExpectedRun) -> bool:
    return bool(run.setup.probes and run.setup.probes.answers(NO_TOOL))


def _usually_keeps_calls(run: ExpectedRun) -> bool:
    return bool(run.setup.usual and run.setup.usual.results)


def _spoiled_by_a_broken_stream(run: ExpectedRun, previous: Turn, sent: list[Json]) -> bool:
    """Whether the calls of the reply that followed a broken one come back changed."""
    before = run.turns[: run.turns.index(previous)][-1:]
    if not (before and before[0].step == "broken_stream" and _usually_keeps_calls(run)):
        return False
    due, has = (_calls(it) for it in ([*previous.exchange.messages, previous.reply], sent))
    return len(has) >= len(due) and has != due


def _cut_away(run: ExpectedRun, previous: Turn, sent: list[Json]) -> set[str]:
    """The ids of results whose calls were trimmed off. A cut may even fall in the newest round."""
    had, asked, has = (
        _calls(it).keys() for it in (previous.exchange.messages, [previous.reply], sent)
    )
    if sum(len(calls_in(message)) for message in sent) >= len(had | asked):
        return set()  # they were changed, and not dropped
    # A trim takes the oldest first. Without an earlier round, only a total loss shows it.
    keeps_the_end = not has or (bool(had) and list(has) == list(asked)[-len(has) :])
    cuts_the_newest = keeps_the_end and len(had | asked) > 1 and _usually_keeps_calls(run)
    return ((had | asked if cuts_the_newest else had) - has) & results_by_id(sent).keys()


def _calls(messages: list[Json]) -> dict[str, object]:
    return {call["id"]: call.get("input") for each in messages for call in calls_in(each)}


def _misshapen_item(run: ExpectedRun, number: int) -> tuple[str, str] | None:
    """Read from a refused request as it was sent, since its converted form may hide the fault."""
    try:
        body = decode(run.setup.refused_bodies.get(number, b""), type=Json)
    except DecodeError:
        return None
    if body.get("previous_response_id") and body.get("store") is False:
        return "history-not-kept", "builds on an earlier response, but `store` is false"
    older = [
        turn.reply["id"].replace("msg_", "resp_") for turn in run.turns if turn.number < number
    ]
    if body.get("previous_response_id") in older[:-1]:
        return "previous-response-stale", "builds on an older response, and not on the latest"
    listed = body.get("messages") or body.get("input")
    for item in listed if isinstance(listed, list) else []:
        nested = map(as_object(item).get, _NESTED)
        contents, calls = (it if isinstance(it, list) else [] for it in nested)
        for part in (item, *contents, *calls):
            if fault := _fault_in_part(part, run, stored=body.get("store") is not False):
                return fault
    return None


def _fault_in_part(part: object, run: ExpectedRun, *, stored: bool) -> tuple[str, str] | None:
    """`part` is a message, an item, a block or a call, of any of the three APIs."""
    if part == {} and run.setup.is_javascript:
        return (
            "tool-not-awaited",
            "has `{}` for a result, as a promise is sent when it is not awaited",
        )
    match part:
        case None:
            return "forgot-tool-result", "has `null` where a call's result should be"
        case (
            {"type": "tool_result", "tool_use_id": _, "content": output}
            | {"role": "tool", "tool_call_id": _, "content": output}
            | {"type": "function_call_output", "call_id": _, "output": output}
        ) if not isinstance(output, str) and not _is_parts(output):
            return "result-not-text", f"has {brief(json.dumps(output), 50)} for a result's text"
        case {"role": "tool", **rest} if "tool_call_id" not in rest and "content" in rest:
            return "wrong-tool-use-id", "has a result with no `tool_call_id`"
        case {"type": "function_call_output", **rest} if "call_id" not in rest:
            return "wrong-tool-use-id", "has a result with no `call_id`"
        case {"function": {"arguments": dict()}} | {"type": "function_call", "arguments": dict()}:
            return "reply-not-kept-whole", "sends a call's arguments back parsed, and not as text"
        case {"type": "reasoning", **rest} if not (stored or rest.get("encrypted_content")):
            lacks = "without its `encrypted_content`, which it needs when `store` is false"
            return "thinking-block-dropped", f"sends a reasoning item back {lacks}"
    return None


def _is_parts(output: object) -> bool:
    return isinstance(output, list) and all("type" in as_object(each) for each in output)
