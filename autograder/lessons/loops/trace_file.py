"""Judging the trace that a run leaves: is it readable, free of secrets, and true to the run?"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.outputs import carries
from autograder.diagnosis.wording import brief, plural, show_call
from autograder.loop_contract.contract import KILLED, TOKEN_FIELDS
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.replay import ExpectedRun
from autograder.messages import Json, as_object, parsed, text_of
from autograder.result import Finding
from autograder.traces.event_lines import BadLine, parse_events
from autograder.traces.trace import same_message

MASK = "[redacted]"
_TAIL = 12  # a secret ends in this many characters that no escaping changes
_PROBLEMS = {
    "not-json": "is not one JSON object",
    "several-objects": "holds several objects, with no newline between them",
    "spans-lines": "opens a value that goes on over more lines, but each event takes exactly one",
    "no-event": 'is a JSON object, but has no "event" key to say what happened',
    "printed-blocks": "holds blocks as Python prints them, not as dicts",
}


@dataclass
class TraceCheck:
    run: ExpectedRun
    earlier: str = ""  # what the file held before the run
    secrets: Sequence[str] = ()
    error_message: str = ""
    # Exercise 6 may leave out the tool events or the later requests, and has its own end words.
    may_be_short: bool = False

    def fault(self, text: str) -> Finding | None:
        if not text.startswith(self.earlier):
            return Finding("trace-overwritten", "The file held an earlier run, which is now gone.")
        events = parse_events(text.removeprefix(self.earlier))
        if isinstance(events, BadLine):
            return _bad_line(events)
        return self.leak(text) or self._difference([event.raw for event in events])

    def leak(self, text: str) -> Finding | None:
        for number, line in enumerate(text.removeprefix(self.earlier).split("\n"), 1):
            if leaked := [secret for secret in self.secrets if secret[-_TAIL:] in line]:
                kind = brief(as_object(parsed(line)).get("event", "unfinished"))
                words = (
                    f"The {kind} event on line {number} of the file still holds all or part of "
                    f"the secret {leaked[0]!r}."
                )
                return Finding("secret-in-trace", words)
        return None

    def events_due(self) -> list[Json]:
        return [_masked(event, self.secrets) for event in self._as_it_happened()]

    def _as_it_happened(self) -> Iterator[Json]:
        run = self.run
        results = results_by_id(run.exchanges[-1].messages)
        for turn in run.turns:
            yield {"event": "request", "messages": turn.exchange.messages}
            yield {"event": "reply"} | {
                k: turn.reply[k] for k in ("content", "stop_reason", "usage")
            }
            for each in turn.calls.outcomes:
                if each.run or each.denied:
                    output = each.raised.message if each.raised else each.run and each.run.output
                    sent = text_of(results.get(each.call["id"], {}).get("content"))
                    yield (
                        {"event": "tool"}
                        | {k: each.call[k] for k in ("id", "name", "input")}
                        | {
                            "is_error": bool(each.raised or each.denied),
                            "output": {"returned": "" if each.denied else output, "sent": sent},
                        }
                    )
        if not (last := run.exchanges[-1]).ok:
            yield {"event": "request", "messages": last.messages}
            if last.status == KILLED:
                return
            yield {"event": "error", "message": self.error_message}
        yield {"event": "end", "status": run.due[0]}

    def _choices(self, due: list[Json]) -> Iterator[list[Json]]:
        """Each list of events that the exercise allows, the fullest first."""
        yield due
        if not self.may_be_short:
            if self.run.due == ["api_error"]:
                yield due[:-1]
            return
        last_reply = max((at for at, e in enumerate(due) if e["event"] == "reply"), default=0)
        unrun = [e for at, e in enumerate(due) if at < last_reply or e["event"] != "tool"]
        for each in (due, unrun) if self.run.exchanges[-1].ok else (due,):
            yield each
            yield [event for event in each if event["event"] != "tool"]
            yield [e for at, e in enumerate(each) if at == 0 or e["event"] != "request"]

    def _difference(self, events: list[Json]) -> Finding | None:
        all_due, kinds = self.events_due(), _kinds(events)
        if (
            kinds[-1:] == ["end"]
            and events[-1].get("status") == "done"
            and self.run.due != ["done"]
        ):
            words = f'The run ended as "{self.run.due[0]}", but its trace ends with "done".'
            return Finding("failure-traced-as-success", words)
        due = next((each for each in self._choices(all_due) if _kinds(each) == kinds), None)
        if due is None:
            return self._wrong_events(kinds, _kinds(all_due))
        turn = 0
        for at, wanted in enumerate(due):
            turn += wanted["event"] == "reply"
            # One reply's tools may be traced in any order.
            same_call = (e for e in events if e["event"] == "tool" and e.get("id") == wanted["id"])
            event = next(same_call, events[at]) if wanted["event"] == "tool" else events[at]
            for key in wanted:
                if not self._agrees(key, event.get(key), wanted[key]):
                    return _wrong_field(turn + (key == "messages"), key, event, wanted)
        return None

    def _wrong_events(self, kinds: list[str], needed: list[str]) -> Finding:
        shown = compare_values("\n".join(kinds), "\n".join(needed), "your trace")
        if kinds == needed[-1:] and kinds != ["request"]:
            words = f"The file holds only the last event, {kinds[0]}."
            return Finding("trace-overwritten", words, shown)
        lost = ", ".join(Counter(needed) - Counter(kinds))
        failures = sum(bool(each.raised or each.denied) for each in self.run.outcomes)
        if self.run.due != ["done"] and len(kinds) < len(needed):
            words = f'The run ended as "{self.run.due[0]}", and its trace lacks events: {lost}.'
            return Finding("trace-lost-on-error", words, shown)
        if 0 < needed.count("tool") - kinds.count("tool") <= failures:
            return Finding("trace-lost-on-error", "A call that failed has no tool event.", shown)
        words = (
            f"The trace has {plural(len(kinds), 'event')}, not those of this run in their order."
        )
        return Finding(
            "trace-misreports-run", f"{words} Missing: {lost}." if lost else words, shown
        )

    def _agrees(self, key: str, got: Any, wanted: Any) -> bool:
        match key:
            case "messages":
                fits = isinstance(got, list) and len(got) == len(wanted)
                return fits and all(map(same_message, got, wanted))
            case "content":
                return same_message(*({"role": "assistant", key: each} for each in (got, wanted)))
            case "usage":
                return all(as_object(got).get(n) == wanted[n] for n in TOKEN_FIELDS if wanted[n])
            case "output":  # the function's own value will do too
                if as_object(got).get("type") == "tool_result":
                    return False
                text = text_of(got) or ("" if got in (None, "") else json.dumps(got))
                says_enough = bool(text) or not wanted["sent"]
                return got == wanted["returned"] != "" or (
                    says_enough and got is not None and carries(text, wanted["returned"])
                )
            case "message":
                return bool(got) and carries(text_of(got), wanted)
            case "is_error":
                return bool(got) is wanted
            case "status" if wanted == "api_error" or (self.may_be_short and wanted != "done"):
                return bool(got)
        return bool(got == wanted)


def _kinds(events: list[Json]) -> list[str]:
    return [event["event"] for event in events]


def _bad_line(bad: BadLine) -> Finding:
    if bad.problem == "wrong-field":
        words = f"The {bad.kind} event on line {bad.line} cannot be read: {bad.detail}."
        return Finding("trace-misreports-run", words)
    return Finding("trace-not-json", f"Line {bad.line} {_PROBLEMS[bad.problem]}: {brief(bad.text)}")


def _wrong_field(turn: int, key: str, event: Json, wanted: Json) -> Finding:
    got, expected = event.get(key), wanted[key]["sent"] if key == "output" else wanted[key]
    where = f"The {wanted['event']} event of turn {turn}"
    if key == "is_error" and expected:
        words = f"{show_call(wanted['name'], wanted['input'])} failed, but its event has is_error"
        return Finding("failure-traced-as-success", f"{words} {got}.")
    if key == "is_error":
        words = f"{show_call(wanted['name'], wanted['input'])} worked, but is traced as an error."
        return Finding("trace-misreports-run", words)
    if key == "messages" and isinstance(got, list):
        if len(got) > len(expected):
            words = f"{where} holds {len(got)} messages, but only {len(expected)} had been sent."
            return Finding("trace-aliases-live-history", words)
        pairs = zip(got, expected, strict=False)
        got, expected = next((each for each in pairs if not same_message(*each)), (got, expected))
    texts = json.dumps(got), json.dumps(expected)
    same = next((at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    shown = [brief(text[max(same - 20, 0) :], 60) for text in texts]
    words = f'{where} {"has the wrong" if key in event else "has no"} "{key}".'
    return Finding("trace-misreports-run", words, compare_values(shown[0], shown[1], "your trace"))


def _masked(value: Any, secrets: Sequence[str]) -> Any:
    if not secrets:
        return value
    if isinstance(value, dict):
        return {_masked(key, secrets): _masked(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, secrets) for item in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, MASK)
    return value
