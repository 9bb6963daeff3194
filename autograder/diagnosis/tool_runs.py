"""Faults between a reply's calls, the functions that really ran, and the results sent back."""

import json
import re
from collections.abc import Iterator
from typing import Any

from autograder.diagnosis.comparison import brief, compare_values, plural, show_call
from autograder.messages import Json, calls_in, results_in, texts_of
from autograder.record import Exchange, Record, ToolRun
from autograder.result import Finding


def tool_run_fault(record: Record) -> Finding | None:
    """Did each answered call run once, and does each later request carry what it returned?

    Only for runs in which every call should run: no gate, no unknown tool, no cut-off reply.
    """
    known: dict[str, ToolRun] = {}
    verified: dict[str, Json] = {}
    read: list[Any] = []
    for number, exchange in enumerate(record.exchanges, 1):
        messages = exchange.messages
        unread, read = (
            messages[len(read) :] if messages[: len(read)] == read else messages,
            messages,
        )
        for message in unread:
            for result in results_in(message):
                id = str(result.get("tool_use_id"))
                if id in known and verified.get(id) != result:
                    if fault := _result_fault(number, exchange, result, known[id], known):
                        return fault
                    verified[id] = result
        runs = [run for run in record.tool_runs if run.after == number]
        answered = number < len(record.exchanges)
        if fault := _match_runs(number, exchange, runs, answered, known, record):
            return fault
    return None


def _match_runs(
    number: int,
    exchange: Exchange,
    runs: list[ToolRun],
    answered: bool,
    known: dict[str, ToolRun],
    record: Record,
) -> Finding | None:
    """Pair the reply's calls with the runs that followed it, and add the pairs to `known`."""
    unrun = []
    for call in calls_in(exchange.response):
        wanted = call["name"], call["input"]
        if run := next((run for run in runs if (run.name, run.input) == wanted), None):
            runs.remove(run)
            known[call["id"]] = run
        else:
            unrun.append(show_call(*wanted))
    if runs:
        extra = runs[0]
        shown = show_call(extra.name, extra.input)
        if any((run.name, run.input) == (extra.name, extra.input) for run in known.values()):
            times = sum((r.name, r.input) == (extra.name, extra.input) for r in record.tool_runs)
            words = f"{shown} ran {plural(times, 'time')}, which is more than the model asked for."
            return Finding("tool-run-twice", f"{words} Had it been a refund, it was paid again.")
        asked = unrun[0] if unrun else "nothing like it"
        words = f"Your code ran {shown}, but reply {number} asks for {asked}."
        if any(
            [call["input"]] == list(extra.input.values()) for call in calls_in(exchange.response)
        ):
            words += " The whole input went in as one argument: `**` spreads it over the names."
        return Finding("wrong-result", words)
    if unrun and answered:
        return Finding(
            "wrong-result",
            f"Reply {number} asks for {unrun[0]}. Your code sent a result without running that "
            "function from `functions`.",
            place=record.exchanges[number].place,
        )
    return None


def _result_fault(
    number: int, exchange: Exchange, result: Json, run: ToolRun, known: dict[str, ToolRun]
) -> Finding | None:
    if run.raised:
        return None
    text, shown = "".join(texts_of(result.get("content"))), show_call(run.name, run.input)
    others = [other for other in known.values() if _is_distinct(other.output, run.output)]
    stray = next((other for other in others if carries(text, other.output)), None)
    if result.get("is_error"):
        words = f"marks the result of {shown} as an error, but the tool worked."
    elif stray:
        words = f"answers {shown} with the output of {show_call(stray.name, stray.input)}."
    elif not carries(text, run.output):
        words = f"does not carry what {shown} returned."
    else:
        return None
    expected = run.output if isinstance(run.output, str) else json.dumps(run.output)
    comparison = compare_values(_ends(text), _ends(expected), "the result says")
    comparison.right_title = "the tool returned"
    return Finding("wrong-result", f"Request {number} {words}", comparison, place=exchange.place)


def _ends(text: str) -> str:
    return text if len(text) < 200 else f"{brief(text, 80)}\n({len(text):,} characters)"


def _is_distinct(other: Any, own: Any) -> bool:
    """Whether `other` is too particular to turn up in a right result for `own` by chance."""
    return len(str(other)) >= 12 and not carries(json.dumps(own), other)


def carries(text: str, value: Any) -> bool:
    """Whether `text` holds all of a value, however it was turned into text."""
    return all(_mentions(text, leaf) for leaf in _leaves(value))


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _mentions(text: str, leaf: Any) -> bool:
    if isinstance(leaf, str):
        leaf = leaf.strip()
        if leaf in text:
            return True
        escaped = json.dumps(leaf), json.dumps(leaf, ensure_ascii=False), repr(leaf), ascii(leaf)
        if any(form[1:-1] in text for form in escaped):
            return True
        lines = leaf.splitlines()  # which may be indented, or have a text block each
        return len(lines) > 1 and all(_mentions(text, line) for line in lines)
    if leaf is None or isinstance(leaf, bool):
        return str(leaf) in text or json.dumps(leaf) in text
    return any(float(found) == leaf for found in re.findall(r"-?\d+(?:\.\d+)?", text))
