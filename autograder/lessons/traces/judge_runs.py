"""Judging part 1: first the loop, by lesson 1's rules, and then the trace that it left."""

import dataclasses

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief, show_call
from autograder.diagnosis.endings import crash
from autograder.diagnosis.requests import request_fault
from autograder.lessons.loop.judge import judge_errand
from autograder.lessons.traces.events import MASK, calls_and_runs, events_in
from autograder.lessons.traces.judge_file import trace_fault
from autograder.lessons.traces.runs import REFUSED, Run
from autograder.messages import results_in
from autograder.record import Exchange, Record
from autograder.result import Finding


def judge_run(case: Run, records: list[Record]) -> Finding | None:
    finding = _judge_one(case, records[0])
    if finding or not case.then:
        return finding
    first, second = records
    finding = _judge_one(dataclasses.replace(case.then, earlier=_trace(first)), second)
    if finding:
        finding.message = f"A second run was given the same path. {finding.message}"
    return finding


def _trace(record: Record) -> str:
    return str(record.seen.get("trace", ""))


def _judge_one(case: Run, record: Record) -> Finding | None:
    # A request that got no response is judged like one that was refused.
    unheard = [Exchange(request, REFUSED, {}) for request in record.seen.get("unheard", [])]
    record = replace(record, exchanges=[*record.exchanges, *unheard])
    return _loop_fault(case, record) or trace_fault(case, record, _trace(record))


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
    refused = [at for at, each in enumerate(record.exchanges) if each.status == REFUSED]
    if not (case.refusal and refused):
        return judge_errand(case.errand, records=[record]) or _unflagged(record)
    if fault := request_fault(record.exchanges[: refused[0] + 1]):
        return fault
    passed_on = raised and raised.is_a("APIError") and len(refused) == 1
    return None if passed_on else _not_passed_on(case, record)


def _not_passed_on(case: Run, record: Record) -> Finding:
    """What became of an error from the API that did not go straight to the caller."""
    raised = record.raised
    what = "The connection was lost" if case.drops else "The API refused a request"
    if raised and raised.types[:1] in (["RuntimeError"], ["Exception"]):
        words = f"{what}, and in place of that error the caller got {brief(raised, 80)}"
        return Finding("traced-error-swallowed", words, place=raised.place)
    crashed = crash(record, f"{what}, and your code")
    if raised and crashed and not raised.is_a("APIError"):
        traced = any(event["event"] == "error" for event in events_in(_trace(record)))
        if traced or raised.is_a("NameError"):
            return crashed
        words = f"{crashed.message}. So the trace has no error event."
        return replace(crashed, bug="trace-lost-on-error", message=words)
    words = f"{what}, and your code carried on. Record the error, then raise it."
    return Finding("traced-error-swallowed", words)


def _unflagged(record: Record) -> Finding | None:
    sent = {r.get("tool_use_id"): r for m in record.exchanges[-1].messages for r in results_in(m)}
    for call, run in calls_and_runs(record):
        if run.raised and call["id"] in sent and not sent[call["id"]].get("is_error"):
            words = f"{show_call(run.name, run.input)} raised, and its result lacks is_error."
            return Finding("error-not-flagged", words)
    return None
