"""Judging `run_guarded`: what it sent, which tools it ran, and the conversation that it left."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief, compare_conversations, plural
from autograder.diagnosis.conversation import conversation_faults
from autograder.diagnosis.endings import crash, last_exchange
from autograder.diagnosis.requests import request_fault
from autograder.lessons.brakes.contract import MISSTEPS, Reckoning, Turn, reckon
from autograder.lessons.brakes.judge_ending import ending_fault, outcome_of
from autograder.lessons.brakes.trip import Trip
from autograder.lessons.loop.judge import incomplete_request, leftovers
from autograder.messages import Json, blocks_of, of_type, role_of, text_of
from autograder.model.failures import Rejection
from autograder.model.script import Outage, Prompt
from autograder.record import Exchange, Record
from autograder.result import Finding

_UNANSWERED = "exit-leaves-call-unanswered"


def judge_trip(case: Trip, records: list[Record]) -> Finding | None:
    """Everything but `messages`, so that a slip there costs no brake its points."""
    (record,) = records
    run = reckon(case, record)
    return next(filter(None, _faults(case, record, run)), None)


def _faults(case: Trip, record: Record, run: Reckoning) -> Iterator[Finding | None]:
    # Requests past the due end are a symptom, and the ending names their cause.
    in_time = run.due in (None, "api_error")
    sent = record.exchanges[: None if in_time else run.last.requests if run.last else 0]
    if sent:
        yield leftovers(case, sent[0])
    for turn in run.turns:
        yield _unusable_reply_ran(turn, record)
        yield turn.handling.gate_fault() if turn.step == "run_calls" else None
    yield _pause_fault(sent)
    yield request_fault([_without_outage(exchange) for exchange in sent])
    yield incomplete_request(case, sent)
    for turn in run.turns:
        yield turn.handling.run_fault(complete=turn.requests < len(sent))
        yield from turn.handling.result_faults(sent[-1].messages)
    yield _not_the_script(case, sent)
    yield ending_fault(case, record, run)


def _without_outage(exchange: Exchange) -> Exchange:
    """A 400 that the script chose is no fault of the request's."""
    scripted = exchange.error == str(Rejection(status=400))
    return replace(exchange, status=500) if scripted else exchange


def _unusable_reply_ran(turn: Turn, record: Record) -> Finding | None:
    ran = next((fate for fate in turn.handling.fates if fate.run), None)
    if not ran or turn.step == "run_calls":
        return None
    return Finding(
        "truncated-call-executed" if turn.step == "truncated" else MISSTEPS[turn.step],
        f'The reply stopped with "{turn.reply["stop_reason"]}", so none of its calls can be '
        f"trusted. Your code ran {ran}.",
        last_exchange(replace(record, exchanges=record.exchanges[: turn.requests])),
    )


def _pause_fault(sent: list[Exchange]) -> Finding | None:
    for number, (paused, resumed) in enumerate(zip(sent, sent[1:], strict=False), 2):
        if paused.response.get("stop_reason") != "pause_turn":
            continue
        needed = [*paused.messages, {"role": "assistant", "content": paused.response["content"]}]
        if _landmarks(resumed.messages) != _landmarks(needed):
            words = "does not hold each paused reply, whole and once."
        elif role_of(resumed.messages[-1]) == "user":
            words = "adds a user message to a paused reply. The model is still in its own turn."
        else:
            continue
        return Finding(
            "pause-turn-taken-as-done",
            f"Request {number} {words}",
            compare_conversations(resumed.messages, needed),
            place=resumed.place,
        )
    return None


def _landmarks(messages: list[Any]) -> list[object]:
    """The ids of a conversation's calls and results, in order."""
    blocks = [block for message in messages for block in blocks_of(message)]
    marked = of_type(blocks, "tool_use", "server_tool_use", "tool_result")
    return [block.get("id") or block.get("tool_use_id") for block in marked]


def _not_the_script(case: Trip, sent: list[Exchange]) -> Finding | None:
    """The script itself says what comes next, so a record of another conversation earns nothing."""
    if not sent:
        return None
    last = sent[-1]
    due = case.script(Prompt(last.request))
    if isinstance(due, Outage):
        genuine = last.status == due.status
    elif due and last.status in due.fails_first:
        words = (
            f"The API answered {last.status} for a moment. The SDK tries three times by itself, "
            f"which would have been enough, but your code sent {plural(len(sent), 'request')}."
        )
        return Finding("sdk-retries-disabled", words, place=last.place)
    else:
        genuine = due is not None and due.stop_reason == last.response.get("stop_reason")
    words = f"Request {len(sent)} is not the conversation so far."
    return None if genuine else Finding("history-not-kept", words, place=last.place)


def judge_exit(case: Trip, records: list[Record]) -> Finding | None:
    """Only `messages`, whatever the status, so that a missing brake costs nothing here."""
    (record,) = records
    outcome = outcome_of(record)
    if not (outcome and record.exchanges):
        return judge_trip(case, records) or crash(record)
    ended = f"The run ended as {brief(repr(outcome['status']))}"
    if not isinstance(messages := outcome["messages"], list):
        return Finding("unexpected-shape", f"{ended}, and its `messages` is not a list.")
    sent = record.exchanges[-1].messages
    left_open = _left_open(ended, messages, record)
    # Dropping a round's results also loses history, but the open call is the closer name.
    unanswered = left_open if left_open and left_open.bug == _UNANSWERED else None
    return (
        _not_the_script(case, record.exchanges[:1] if record.exchanges[0].ok else [])
        or unanswered
        or _rounds_lost(ended, case, messages, sent)
        or left_open
        or _wrong_results(reckon(case, record), messages)
    )


def judge_whole(case: Trip, records: list[Record]) -> Finding | None:
    return judge_trip(case, records) or judge_exit(case, records)


def _rounds_lost(ended: str, case: Trip, messages: list[Any], sent: list[Any]) -> Finding | None:
    had = _landmarks(sent)
    said = [text_of(blocks_of(message)) for message in messages if role_of(message) == "user"]
    if _landmarks(messages)[: len(had)] == had and any(case.task in words for words in said):
        return None
    return Finding(
        "history-not-kept",
        f"{ended}, and its `messages` lacks part of the conversation that had been sent.",
        compare_conversations(messages, sent, "you returned", "the last request"),
    )


def _left_open(ended: str, messages: list[Any], record: Record) -> Finding | None:
    fault = next(conversation_faults(messages, sent=True), None)
    if not fault:
        return None
    unanswered = fault.bug in ("forgot-tool-result", "only-one-call-answered")
    bug = _UNANSWERED if unanswered else fault.bug
    words = f"{ended}, with `messages` that cannot be carried on. {fault.message}"
    return Finding(bug, words, compare_conversations(messages, _mended(record), "you returned"))


def _mended(record: Record) -> list[Json]:
    last = record.exchanges[-1]
    calls = of_type(blocks_of(last.response), "tool_use")
    results = [{"type": "tool_result", "tool_use_id": call["id"]} for call in calls]
    closing = [
        {"role": "assistant", "content": blocks_of(last.response)},
        {"role": "user", "content": results},
    ]
    return [*last.messages, *(closing if calls else [])]


def _wrong_results(run: Reckoning, messages: list[Any]) -> Finding | None:
    faults = (fault for turn in run.turns for fault in turn.handling.result_faults(messages))
    return next(faults, None) or _empty_message(messages)


def _empty_message(messages: list[Any]) -> Finding | None:
    for at, message in enumerate(messages):
        if role_of(message) is None or (role_of(message) == "user" and not blocks_of(message)):
            words = f"Message {at} of the `messages` that you returned is empty or has no role."
            return Finding("malformed-request", f"{words} The API would refuse it.")
    return None
