"""Judging the trace that a run of `main` leaves."""

import json

from autograder.diagnosis.comparison import brief, compare_values, plural, show_call
from autograder.diagnosis.tool_runs import carries
from autograder.lessons.ship_a_project.jobs import Run
from autograder.lessons.ship_a_project.judge_approval import calls_made, results_sent
from autograder.messages import Json, calls_in, results_in, text_of
from autograder.record import Record
from autograder.result import Finding


def trace_fault(run: Run, record: Record, earlier: str | None) -> Finding | None:
    """`earlier` is what the file held before this run."""
    text, earlier = record.seen["trace"] or "", earlier or ""
    if not text.startswith(earlier):
        return Finding("trace-overwritten", "The file held an earlier run, which is now gone.")
    events = []
    for line in filter(str.strip, text.removeprefix(earlier).splitlines()):
        try:
            events.append({"event": None, **json.loads(line)})
        except (ValueError, TypeError):
            return Finding("trace-not-json", f"This line is no JSON object: {brief(line)}")
    gap = _gap(record, events) or (None if run.killed_after else _wrong_end(record, events))
    if gap is None:
        return _wrong_request(record, events) or _wrong_tool(record, events)
    kinds = compare_values(_kinds(events), _kinds_due(run, record), "your trace's events")
    if [event["event"] for event in events] == ["end"]:
        return Finding("trace-overwritten", "The file holds only the run's last event.", kinds)
    if run.killed_after:
        return Finding("trace-lost-on-error", f"The run was killed, and {gap}.", kinds)
    if run.outage_after:
        return Finding("trace-lost-on-error", f"The API failed, and {gap}.", kinds)
    bug = "failure-traced-as-success" if "not done" in gap else "trace-misreports-run"
    return Finding(bug, f"The run ended, and {gap}.", kinds)


def _named(events: list[Json], kind: str) -> list[Json]:
    return [event for event in events if event["event"] == kind]


def _kinds(events: list[Json]) -> str:
    return "\n".join(str(event["event"]) for event in events) or "(none)"


def _kinds_due(run: Run, record: Record) -> str:
    rounds = [["request", "reply", *["tool"] * len(calls_in(each))] for each in record.replies]
    ending = [] if run.killed_after else ["request", "error"] * bool(run.outage_after) + ["end"]
    return "\n".join(kind for kinds in [*rounds, ending] for kind in kinds)


def _gap(record: Record, events: list[Json]) -> str | None:
    replies = _named(events, "reply")
    if not _named(events, "request"):
        return "the trace has no request event"
    if len(replies) != len(record.replies):
        had = plural(len(replies), "reply event")
        return f"the trace has {had} where the model gave {len(record.replies)}"
    for number, (event, reply) in enumerate(zip(replies, record.replies, strict=True), 1):
        usage = event.get("usage")
        counts = {key: n for key, n in reply["usage"].items() if n and key.endswith("_tokens")}
        if not isinstance(usage, dict) or not counts.items() <= usage.items():
            return (
                f"reply event {number} lacks the reply's usage, as a dict with all its token counts"
            )
        if event.get("stop_reason") != reply["stop_reason"]:
            return f"reply event {number} lacks the reply's stop_reason"
        if _essence(event) != _essence(reply):
            return f"reply event {number} lacks the reply's content, as a list of JSON blocks"
    if not record.exchanges[-1].ok and not any(e.get("message") for e in _named(events, "error")):
        return "the trace has no error event with a message"
    return None


def _essence(message: Json) -> tuple[object, ...]:
    calls = [(call.get("id"), call.get("name"), call.get("input")) for call in calls_in(message)]
    return text_of(message.get("content")), calls


def _wrong_end(record: Record, events: list[Json]) -> str | None:
    status = events[-1].get("status")
    if events[-1]["event"] != "end" or not status:
        return "the trace does not finish with an end event that has a status"
    if record.value == 0 and status != "done":
        return f"the end event says {brief(status)!r} of a run that is done"
    if record.value != 0 and status == "done":
        return "the end event says 'done' of a run that was not done"
    return None


def _wrong_request(record: Record, events: list[Json]) -> Finding | None:
    traced, sent = _named(events, "request")[0].get("messages"), record.exchanges[0].messages
    if not isinstance(traced, list) or len(traced) < len(sent):
        return Finding("trace-misreports-run", "The first request event lacks its `messages`.")
    if len(traced) > len(sent):
        words = f"Request 1 sent {plural(len(sent), 'message')}, and its event has {len(traced)}."
        return Finding("trace-aliases-live-history", words)
    return None


def _wrong_tool(record: Record, events: list[Json]) -> Finding | None:
    """Results are read from the tool events, or from the requests if there are none."""
    traced = {
        str(result.get("tool_use_id")): {**result, "output": text_of(result.get("content"))}
        for event in _named(events, "request")
        for message in event.get("messages") or []
        for result in results_in(message)
    }
    traced = {str(event.get("id")): event for event in _named(events, "tool")} or traced
    results = results_sent(record)
    for call in calls_made(record):
        if result := results.get(call["id"]):
            event, shown = traced.get(call["id"], {}), show_call(call["name"], call["input"])
            said = text_of(result.get("content"))
            output = event.get("output")
            output = text_of(output) if isinstance(output, list) else str(output or "")
            if not output or not (carries(output, said) or carries(said, output)):
                return Finding(
                    "trace-misreports-run", f"No event has the id and result of {shown}."
                )
            if "event" in event and any(event.get(key) != call[key] for key in ("name", "input")):
                return Finding("trace-misreports-run", f"A tool event does not say {shown}.")
            if result.get("is_error") and not event.get("is_error"):
                words = f"{shown} failed, and its event does not have is_error: true."
                return Finding("failure-traced-as-success", words)
            if event.get("is_error") and not result.get("is_error"):
                return Finding(
                    "trace-misreports-run", f"{shown} worked, but is traced as an error."
                )
    return None
