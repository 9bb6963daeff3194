"""Judging `run_resumable`: whenever it is cut off, it finishes and pays each refund once."""

from collections import Counter

from msgspec.structs import replace

from autograder.diagnosis.comparison import compare_values, plural
from autograder.diagnosis.endings import crash
from autograder.diagnosis.requests import request_fault
from autograder.lessons.loop.judge import judge_errand
from autograder.lessons.loop.scenarios import Errand
from autograder.lessons.memory.restarts import RESTARTS
from autograder.lessons.memory.shown import words_in
from autograder.messages import text_of
from autograder.record import Exchange, Record, ToolRun
from autograder.result import Finding

_SIGNS_OF_BAD_SAVING = ("serializable", "JSONDecodeError", "pickle", "model_dump", "to_dict")


def judge_whole_run(case: Errand, records: list[Record]) -> Finding | None:
    return _not_new(records[0]) or _unsaveable(records[0]) or judge_errand(case, records[:1])


def judge_restarts(case: Errand, records: list[Record]) -> Finding | None:
    if fault := judge_whole_run(case, records):
        return fault
    whole = records[0]
    inherited: list[list[ToolRun]] = [[]]  # for each run, what had been done before it started
    for number, (run, replies) in enumerate(RESTARTS, 1):
        done = [each for each in records[run].tool_runs if each.after <= replies]
        inherited.append(inherited[run] + done)
        if fault := _restart_fault(case.task, whole, inherited[-1], records[number]):
            which = "A resumed run" if run else "The run"
            when = f"{which} was cut off after {plural(replies, 'round')} and started again."
            return replace(fault, message=f"{when} {fault.message}")
    return None


def _not_new(record: Record) -> Finding | None:
    if not (record.exchanges and "receipt R-" in words_in(record.exchanges[0].messages)):
        return None
    words = (
        "There was no file at `path`, yet the first request holds an earlier run's rounds. Only "
        "that file may carry a run over: a power cut empties every variable."
    )
    return Finding("state-shared-between-runs", words, place=record.exchanges[0].place)


def _unsaveable(record: Record) -> Finding | None:
    fault = crash(record)
    if fault and any(sign in str(record.raised) for sign in _SIGNS_OF_BAD_SAVING):
        return replace(fault, bug="history-not-serialisable")
    return None


def _refunds(runs: list[ToolRun]) -> Counter[object]:
    return Counter(run.input.get("id") for run in runs if run.name == "refund")


def _without_summaries(record: Record) -> list[Exchange]:
    """A reply that lists receipts, and that the loop did not act on, was taken as a summary."""
    acted_on = {run.after for run in record.tool_runs} | {len(record.exchanges)}
    return [
        exchange
        for number, exchange in enumerate(record.exchanges, 1)
        if number in acted_on or "receipt" not in text_of(exchange.response.get("content"))
    ]


def _restart_fault(
    task: str, whole: Record, before: list[ToolRun], record: Record
) -> Finding | None:
    paid = _refunds(before + record.tool_runs)
    if twice := [order for order, times in paid.items() if times > 1]:
        why = "What was on disk did not stop it, or was not read."
        why = why if record.seen.get("bytes_at_start") else "Nothing was on disk at that moment."
        return Finding("resume-repeats-side-effect", f"Order {twice[0]} was refunded twice. {why}")
    fault = request_fault(_without_summaries(record))
    if (failure := fault or crash(record)) and not record.seen.get("bytes_at_start"):
        words = (
            "The checkpoint was missing or still empty at that moment, so nothing on disk showed "
            f"the refund. {failure.message}"
        )
        return Finding("resume-repeats-side-effect", words, place=failure.place)
    if record.exchanges and "Block(" in repr(record.exchanges[0].messages):
        words = "Its blocks came back from the file as strings, such as 'ToolUseBlock(...)'."
        return Finding("history-not-serialisable", words, place=record.exchanges[0].place)
    if fault and fault.bug == "forgot-tool-result" and len(record.exchanges) == 1:
        words = "The saved history ends on a call, without the result of a tool that had run."
        return replace(fault, bug="checkpoint-mid-round", message=words)
    if fault := fault or _unsaveable(record) or crash(record):
        return fault
    turns = (each for each in record.exchanges if each.request.get("tools"))
    if any(task not in words_in(each.messages, each.request) for each in turns):
        return Finding("history-not-kept", "Its requests no longer carry the task.")
    answer = text_of(whole.replies[-1]["content"])
    if paid != _refunds(whole.tool_runs) or str(record.value).strip() != answer:
        words = f"It ended with {len(paid)} refunds paid, and not as the unbroken run did."
        return Finding("wrong-answer-returned", words, compare_values(str(record.value), answer))
    return None
