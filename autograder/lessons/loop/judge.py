"""Judging lesson 1: what the loop sent, which tools it ran, and how it ended."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from msgspec.structs import replace

from autograder.diagnosis.comparison import (
    brief,
    compare_conversations,
    compare_values,
    plural,
)
from autograder.diagnosis.endings import last_exchange, show_returned
from autograder.diagnosis.requests import request_fault
from autograder.diagnosis.tool_runs import carries, tool_run_fault
from autograder.lessons.loop.judge_crash import crash_in_loop, unmasked
from autograder.lessons.loop.judge_text import wrong_text
from autograder.lessons.loop.scenarios import Errand
from autograder.messages import Json, blocks_of, calls_in, role_of, text_of, texts_of, turns_of
from autograder.model.script import Prompt, Reply
from autograder.record import Exchange, Record
from autograder.result import Finding

DEFAULT_CAP = 10


def judge_shop_errand(case: Errand, records: list[Record]) -> Finding | None:
    """As `judge_errand`, where each tool's output depends on its input alone."""
    if finding := judge_errand(case, records):
        bare = unmasked(records[0])
        return finding if bare is records[0] else judge_errand(case, [bare]) or finding
    for run in records[0].tool_runs:
        if run.output != case.functions[run.name](**run.input):
            words = f"The {run.name} that ran is not the one in this run's `functions`."
            return Finding("state-shared-between-runs", words)
    return None


def judge_errand(case: Errand, records: list[Record]) -> Finding | None:
    (record,) = records
    if record.returned and record.returned.kind in ("coroutine", "generator"):
        return wrong_text([], record)
    if not record.exchanges:
        words = "Your code returned without sending the model anything through `client`."
        if record.returned and record.value is None:
            words += " It returned None, as a function does that has no lines indented under it."
        return crash_in_loop(record) or Finding("ignores-given-client", words)
    exchanges = _up_to_the_answer(record.exchanges)
    return (
        leftovers(case, exchanges[0])
        or _misread_stream(record)
        or _request_fault(exchanges, record)
        or incomplete_request(case, exchanges)
        or tool_run_fault(replace(record, exchanges=exchanges))
        or _called_after_the_answer(record, len(exchanges))
        or _ending(case, record)
    )


def _up_to_the_answer(exchanges: list[Exchange]) -> list[Exchange]:
    ends = (at for at, each in enumerate(exchanges, 1) if each.ok and not calls_in(each.response))
    return exchanges[: next(ends, None)]


def _misread_stream(record: Record) -> Finding | None:
    """A streamed call that the code's own copy of the reply gets wrong."""
    for exchange, following in zip_longest(record.exchanges, record.exchanges[1:]):
        calls = {call["id"]: call["input"] for call in calls_in(exchange.response)}
        if not (calls and exchange.request.get("stream")):
            continue
        echoes = (
            [c for message in following.messages for c in calls_in(message)] if following else []
        )
        garbled = any(c.get("input") != calls.get(str(c.get("id")), c.get("input")) for c in echoes)
        if not following and record.raised:
            ran_empty = any(run.raised and not run.input for run in record.tool_runs)
            garbled = ran_empty or record.raised.is_a("JSONDecodeError")
        if garbled:
            words = f"A streamed call had the arguments {brief(next(iter(calls.values())))}, and "
            ending = "sent back others." if following else f"raised {brief(record.raised)}"
            place = (following or record.raised or exchange).place
            return Finding("stream-fragments-mishandled", f"{words}your code {ending}", place=place)
    return None


def _request_fault(exchanges: list[Exchange], record: Record) -> Finding | None:
    """Words in place of a result are that result only if they hold what a tool returned."""
    finding = request_fault(exchanges)
    if not (finding and finding.bug == "result-as-plain-text"):
        return finding
    words = text_of(turns_of(exchanges[-1].messages)[-1].blocks)
    if words and not any(carries(words, run.output) for run in record.tool_runs):
        message = f"{finding.message} Nor do those words hold the tool's output."
        return replace(finding, bug="forgot-tool-result", message=message)
    return finding


def leftovers(case: Errand, first: Exchange) -> Finding | None:
    words = "\n".join(text_of(blocks_of(message)) for message in first.messages)
    asked = re.findall(r"\(Ticket \d+\)|Where (?:is|are) orders? 821\d", words)
    if any(ask not in case.task for ask in asked):
        return Finding(
            "state-shared-between-runs",
            "The first request of a new task already holds an earlier task.",
            compare_conversations(first.messages, [{"role": "user", "content": case.task}]),
            place=first.place,
        )
    return None


def incomplete_request(case: Errand, exchanges: list[Exchange]) -> Finding | None:
    for number, exchange in enumerate(exchanges, 1):
        if not any(case.task.strip() in words for words in _said(exchange)):
            bug = "task-not-sent" if number == 1 else "history-not-kept"
            comparison = compare_values(next(_said(exchange)), case.task, "you sent")
            words = f"Request {number} does not carry the task word for word."
            return Finding(bug, words, comparison, place=exchange.place)
        sent = [_essentials(tool) for tool in exchange.request.get("tools") or []]
        if absent := [tool["name"] for tool in case.tools if _essentials(tool) not in sent]:
            lack = f"lacks or changes {', '.join(absent)}" if sent else "has no `tools`"
            words = f"Request {number} {lack}, and the model can only call what a request offers."
            return Finding("tools-not-sent", words, place=exchange.place)
        if (exchange.request.get("tool_choice") or {}).get("type") == "none":
            words = f"Request {number} sets tool_choice to none, which takes every tool away."
            return Finding("tools-not-sent", words, place=exchange.place)
    return None


def _said(exchange: Exchange) -> Iterator[str]:
    yield from (text_of(blocks_of(m)) for m in exchange.messages if role_of(m) == "user")
    yield text_of(exchange.request.get("system"))


def _essentials(tool: Json) -> tuple[object, ...]:
    schema = tool.get("input_schema") or {}
    return tool.get("name"), tool.get("description"), schema.get("properties")


def _called_after_the_answer(record: Record, answered_at: int) -> Finding | None:
    if len(record.exchanges) == answered_at:
        return None
    return Finding(
        "continues-after-answer",
        f"Reply {answered_at} asks for no tool, so it is the answer. Your code called the model "
        "again.",
        last_exchange(replace(record, exchanges=record.exchanges[:answered_at])),
        place=record.exchanges[answered_at].place,
    )


def _ending(case: Errand, record: Record) -> Finding | None:
    cap, made, last = case.max_turns or DEFAULT_CAP, len(record.exchanges), record.exchanges[-1]
    setting = f"With max_turns={cap}{'' if case.max_turns else ' (the default)'}"
    did = f"your code made {plural(made, 'model call')}"
    # The script itself says what comes next, so a record of another conversation earns nothing.
    due = case.script(Prompt(last.request))
    if not isinstance(due, Reply) or bool(due.calls) != bool(calls_in(last.response)):
        return Finding("history-not-kept", f"Request {made} is not the conversation so far.")
    if record.stopped:
        words = f"{setting} and a model that never stops, {did} and was still going."
        return Finding("no-turn-cap", words, place=record.stopped.place)
    gave_up = bool(record.raised and record.raised.is_a("RuntimeError"))
    place = record.raised.place if record.raised else None
    if not due.calls:
        if gave_up and made == cap:
            words = f"{setting}, reply {made} was the answer, but your code raised {record.raised}"
            return Finding("cap-counts-wrong-thing", words, place=place)
        return crash_in_loop(record) or wrong_text(texts_of(last.response["content"]), record)
    if made < cap:
        return _stopped_early(case, record, f"{setting}, {did}")
    if record.returned:
        words = (
            f"{setting} and a model that never stops, your code returned "
            f"{brief(record.returned.shown)}. The caller cannot tell that from an answer."
        )
        if record.returned.kind == "RuntimeError":
            words += " An exception does nothing until `raise` stands before it."
        return Finding("cap-looks-like-success", words)
    if made > cap:
        words = f"{setting}, {did} before it gave up. It may make {cap}."
        return Finding("cap-counts-wrong-thing", words, place=place)
    if not gave_up:
        words = f"At the cap your code raised {brief(record.raised)}, which is no RuntimeError."
        return Finding("cap-raises-wrong-error", words, place=place)
    return None


def _stopped_early(case: Errand, record: Record, so_far: str) -> Finding | None:
    made, blocks = len(record.exchanges), blocks_of(record.replies[-1])
    shown = last_exchange(record)
    gave_up = record.raised and record.raised.is_a("RuntimeError")
    if record.raised and not gave_up:
        return crash_in_loop(record)
    place = record.raised.place if record.raised else None
    ended = f"raised {brief(record.raised)}" if gave_up else f"returned {show_returned(record)}"
    words = f"Reply {made} asks for a tool, but your code {ended} and did not go round again."
    bare = all(block["type"] == "tool_use" for block in blocks)
    if bare and made <= 2 and case.max_turns is None:
        return Finding("single-round-only", words, shown, place=place)
    same_before = any(_kinds(reply) == _kinds(record.replies[-1]) for reply in record.replies[:-1])
    if gave_up or bare or same_before or case.max_turns:
        words = f"{so_far} and then {ended}. It had turns left."
        return Finding("cap-counts-wrong-thing", words, place=place)
    bug = "wrong-answer-returned" if blocks[0]["type"] == "tool_use" else "first-block-assumed-text"
    return Finding(
        bug, f"{words} A reply with a call is never the answer, whatever else it has.", shown
    )


def _kinds(reply: Json) -> list[str]:
    return [block["type"] for block in blocks_of(reply)]
