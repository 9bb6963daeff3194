"""Judging part 1: first the loop, by lesson 1's rules, then its trace against the record."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief, compare_values, plural, quoted, show_call
from autograder.diagnosis.endings import crash
from autograder.diagnosis.requests import request_fault
from autograder.diagnosis.tool_runs import carries
from autograder.lessons.loop.judge import judge_errand
from autograder.lessons.traces.runs import API_KEY, Run
from autograder.messages import Json, calls_in, results_in, text_of
from autograder.record import Exchange, Record, ToolRun
from autograder.result import Finding
from autograder.traces.dialects import as_object, parsed, why_unreadable
from autograder.traces.trace import same_message

MASK = "[redacted]"
_KINDS = ("request", "reply", "tool", "error", "end")
_REFUSED = 403
_TOKEN = 12  # a secret ends in this many characters that no encoding changes


def judge_run(case: Run, records: list[Record]) -> Finding | None:
    (record,) = records
    # A request that got no response is judged like one that was refused.
    unheard = [Exchange(request, _REFUSED, {}) for request in record.seen.get("unheard", [])]
    record = replace(record, exchanges=[*record.exchanges, *unheard])
    text = str(record.seen.get("trace", ""))
    if fault := _loop_fault(case, record) or _file_fault(case, text):
        return fault
    events = _events(text.removeprefix(case.earlier))
    due = [_masked(event, case.secrets) for event in _due(case, record)]
    return _first_difference(events, due, record) or _written_late(record, due)


def _loop_fault(case: Run, record: Record) -> Finding | None:
    raised, crashed = record.raised, crash(record)
    if raised and crashed and "not JSON serializable" in raised.message:
        return replace(crashed, bug="trace-not-json")
    if raised and crashed and raised.is_a("CourierDown"):
        return replace(crashed, bug="tool-exception-escapes")
    live = [each.request for each in record.exchanges], [run.input for run in record.tool_runs]
    if MASK in str(live) or MASK in str(record.value):
        words = f"{MASK} reached the model, a tool or the caller. Only the file may be changed."
        return Finding("redaction-changes-run", words)
    refused = [at for at, each in enumerate(record.exchanges) if each.status == _REFUSED]
    if not (case.refusal and refused):
        return judge_errand(case.errand, records=[record]) or _unflagged(record)
    if fault := request_fault(record.exchanges[: refused[0] + 1]):
        return fault
    if raised and raised.is_a("APIError") and len(refused) == 1:
        return None
    what = "The connection was lost" if case.drops else "The API refused a request"
    if raised and raised.types[:1] in (["RuntimeError"], ["Exception"]):
        words = f"{what}, and in place of that error the caller got {brief(raised, 80)}"
        return Finding("traced-error-swallowed", words, place=raised.place)
    if raised and not raised.is_a("APIError"):
        return crash(record, f"{what}, and your code")
    words = f"{what}, and your code carried on. Record the error, then raise it."
    return Finding("traced-error-swallowed", words)


def _unflagged(record: Record) -> Finding | None:
    sent = {r.get("tool_use_id"): r for m in record.exchanges[-1].messages for r in results_in(m)}
    for call, run in _runs(record):
        if run.raised and call["id"] in sent and not sent[call["id"]].get("is_error"):
            words = f"{show_call(run.name, run.input)} raised, and its result lacks is_error."
            return Finding("error-not-flagged", words)
    return None


def _runs(record: Record) -> Iterator[tuple[Json, ToolRun]]:
    for number, exchange in enumerate(record.exchanges, 1):
        for call in calls_in(exchange.response):
            for run in record.tool_runs:
                if (run.after, run.name, run.input) == (number, call["name"], call["input"]):
                    yield call, run


def _file_fault(case: Run, text: str) -> Finding | None:
    if not text.startswith(case.earlier):
        return Finding("trace-overwritten", "The file held an earlier run, which is now gone.")
    for number, line in enumerate(text.split("\n"), 1):
        event = as_object(parsed(line))
        if line.strip() and "event" not in event:
            words = f'Line {number} is not one JSON object with an "event": {brief(line)}'
            return Finding("trace-not-json", words)
        if why_unreadable({"role": "assistant", "content": event.get("content")}):
            words = f"Line {number} holds blocks as Python prints them: {brief(event['content'])}"
            return Finding("trace-not-json", words)
        for secret in [*case.secrets, API_KEY]:
            if (at := line.find(secret[-_TOKEN:])) >= 0:
                around = line[max(at - 40, 0) : at + _TOKEN + 5]
                what = "the client's API key" if secret == API_KEY else "a secret"
                words = f"The {brief(event['event'])} event on line {number} holds {what}: {around}"
                return Finding("secret-in-trace", words)
    kinds = [event["event"] for event in _events(text)]
    if len(kinds) == 1 and kinds != ["request"] and not case.earlier:
        return Finding("trace-overwritten", f"The file holds only the last event, {kinds[0]}.")
    return None


def _events(text: str) -> list[Json]:
    found = (as_object(parsed(line)) for line in text.split("\n"))
    return [event for event in found if event.get("event") in _KINDS]


def _due(case: Run, record: Record) -> Iterator[Json]:
    """The events that the record calls for."""
    runs = list(_runs(record))
    for number, exchange in enumerate(record.exchanges, 1):
        yield {"event": "request", "messages": exchange.messages}
        if not exchange.ok:
            yield {"event": "error", "message": case.refusal}
            return
        said = {key: exchange.response[key] for key in ("content", "stop_reason", "usage")}
        yield {"event": "reply", **said}
        for call, run in runs:
            if run.after == number:
                output = run.raised.message if run.raised else run.output
                named = {key: call[key] for key in ("id", "name", "input")}
                yield {"event": "tool", **named, "is_error": bool(run.raised), "output": output}
    yield {"event": "end", "status": "done" if record.returned else "max_turns"}


def _masked(event: Json, secrets: list[str]) -> Json:
    line = json.dumps(event)
    for secret in secrets:
        line = line.replace(json.dumps(secret)[1:-1], MASK)
    return as_object(parsed(line))


def _first_difference(events: list[Json], due: list[Json], record: Record) -> Finding | None:
    if events and events[-1]["event"] == "end":
        if record.raised and events[-1].get("status") == "done":
            words = f'The run ended in {brief(record.raised, 80)}, but its trace ends with "done".'
            return Finding("failure-traced-as-success", words)
        events = events[:-1] if due[-1]["event"] == "error" else events
    kinds, needed = [event["event"] for event in events], [event["event"] for event in due]
    if kinds != needed:
        return _wrong_events(kinds, needed, record)
    turn = 0
    for at, wanted in enumerate(due):
        turn += wanted["event"] == "request"
        # One reply's tools may be traced in any order.
        same_call = (e for e in events if e["event"] == "tool" and e.get("id") == wanted["id"])
        event = next(same_call, events[at]) if wanted["event"] == "tool" else events[at]
        for key in wanted:
            if not _agrees(key, event.get(key), wanted[key]):
                return _wrong_field(turn, key, event, wanted)
    return None


def _wrong_events(kinds: list[str], needed: list[str], record: Record) -> Finding:
    comparison = compare_values("\n".join(kinds), "\n".join(needed), "your trace")
    failures = sum(bool(run.raised) for run in record.tool_runs)
    if record.raised and len(kinds) < len(needed):
        lost = ", ".join(Counter(needed) - Counter(kinds))
        words = f"Events are missing ({lost}) from a run that ended in {brief(record.raised, 80)}"
        return Finding("trace-lost-on-error", words, comparison)
    if failures and kinds.count("tool") == needed.count("tool") - failures:
        return Finding("trace-lost-on-error", "The tool that raised has no event.", comparison)
    words = f"The trace has {plural(len(kinds), 'event')}, not those of this run in their order."
    return Finding("trace-misreports-run", words, comparison)


def _agrees(key: str, got: Any, wanted: Any) -> bool:
    match key:
        case "messages":
            fits = isinstance(got, list) and len(got) == len(wanted)
            return fits and all(map(same_message, got, wanted))
        case "content":
            return same_message(*({"role": "assistant", key: each} for each in (got, wanted)))
        case "usage":
            return all(
                as_object(got).get(n) == wanted[n] for n in ("input_tokens", "output_tokens")
            )
        case "output" | "message":
            return got == wanted or carries(text_of(got), wanted)
        case "is_error":
            return bool(got) is wanted
    return bool(got == wanted)


def _wrong_field(turn: int, key: str, event: Json, wanted: Json) -> Finding:
    got, where = event.get(key), f"The {wanted['event']} event of turn {turn}"
    if key == "is_error" and wanted[key]:
        words = f"{show_call(wanted['name'], wanted['input'])} raised {quoted(wanted['output'])}"
        return Finding("failure-traced-as-success", f"{words}, but its event has is_error {got}.")
    if key == "messages" and isinstance(got, list):
        if len(got) > len(wanted[key]):
            words = f"{where} holds {len(got)} messages, but only {len(wanted[key])} had been sent."
            return Finding("trace-aliases-live-history", words)
        for one, other in zip(got, wanted[key], strict=False):
            if not same_message(one, other):
                got, wanted = one, {key: other}
                break
    texts = json.dumps(got, default=str), json.dumps(wanted[key])
    same = next((at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    shown = [brief(text[max(same - 20, 0) :], 60) for text in texts]
    words = f'{where} {"has the wrong" if key in event else "has no"} "{key}".'
    return Finding("trace-misreports-run", words, compare_values(shown[0], shown[1], "your trace"))


def _written_late(record: Record, due: list[Json]) -> Finding | None:
    """Was each event in the file before the next model call or tool run began?"""
    starts = [at for at, event in enumerate(due) if event["event"] == "request"]
    turn = 0
    for what, text in record.seen.get("glimpses", []):
        turn += what == "model"
        needed, held = starts[turn - 1] + (1 if what == "model" else 2), len(_events(text))
        if held < needed:
            moment = f"model call {turn}" if what == "model" else f"a tool of turn {turn}"
            return Finding(
                "trace-lost-on-error",
                f"Had the process been killed during {moment}, the file would have held {held} "
                f"of the {plural(needed, 'event')} so far.",
            )
    return None
