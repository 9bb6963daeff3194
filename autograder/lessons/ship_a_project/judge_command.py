"""Judging `main`: what each run sent, how it ended, and what a resumed run remembered."""

import re

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief, compare_values, plural, show_call
from autograder.diagnosis.endings import crash, last_exchange
from autograder.diagnosis.requests import fault_in_request, request_fault
from autograder.diagnosis.tool_runs import carries
from autograder.lessons.ship_a_project.command_scenarios import DECOY, EDITED, TASK, Job, Run
from autograder.lessons.ship_a_project.folders import Files
from autograder.lessons.ship_a_project.judge_approval import approval_fault, results_sent
from autograder.lessons.ship_a_project.judge_tools import TOOL_NAMES
from autograder.lessons.ship_a_project.judge_trace import trace_fault
from autograder.messages import Json, calls_in, text_of, texts_of
from autograder.model.script import Prompt, Reply
from autograder.record import Exchange, Record
from autograder.result import Finding

DEFAULT_CAP = 10
_TAKEN_AS_DONE = {
    "refusal": "refusal-mishandled",
    "max_tokens": "truncation-taken-as-answer",
    "model_context_window_exceeded": "truncation-taken-as-answer",
}
_TOKENS = "input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"


def judge_job(job: Job, records: list[Record]) -> Finding | None:
    earlier: list[Record] = []
    for run, record in zip(job.runs, records, strict=True):
        finding = _memory_fault(run, record, earlier) or _run_fault(job, run, record)
        if not finding and "--trace" in run.argv:
            finding = trace_fault(run, record, earlier[-1].seen["trace"] if earlier else None)
        if finding:
            return _with_command(run, finding)
        earlier.append(record)
    return None


def judge_unusable(job: Job, records: list[Record]) -> Finding | None:
    lacks = "The folder does not exist", "There is no task", "The checkpoint does not exist"
    for run, record, lack in zip(job.runs, records, lacks, strict=True):
        if record.exchanges or record.value != 2:
            did = "called the model" if record.exchanges else _ending_words(record)
            zero = not record.exchanges and record.returned and not record.value
            words = f"{lack}, and main {did}. Expected 2, with no model call."
            place = record.raised.place if record.raised else None
            bug = "failure-exits-zero" if zero else "wrong-exit-status"
            return _with_command(run, Finding(bug, words, place=place))
    return None


def _with_command(run: Run, finding: Finding) -> Finding:
    line = " ".join('"..."' if word == TASK else word for word in run.argv)
    return replace(finding, message=f"Ran `{line}`. {finding.message}")


def _ending_words(record: Record) -> str:
    if record.returned:
        return f"returned {brief(record.returned.shown)}"
    return f"raised {brief(record.raised, 160)}"


def _was_killed(run: Run, record: Record) -> bool:
    rounds = len(Prompt(record.exchanges[-1].request).rounds) + 1 if record.exchanges else 0
    return rounds == run.killed_after and bool(record.raised and record.raised.is_a("Killed"))


def _run_fault(job: Job, run: Run, record: Record) -> Finding | None:
    if run.offline:
        return _crash(record) or _failure_status(record, "The API could not be reached")
    if not record.exchanges:
        return _never_started(record)
    ends = (at for at, each in enumerate(record.exchanges, 1) if _is_final(each))
    exchanges = record.exchanges[: next(ends, None)]
    return (
        request_fault(exchanges)
        or _incomplete_request(job, exchanges)
        or _stray_write(record)
        or approval_fault(run, record)
        or _result_fault(job, record)
        or _went_on(record, len(exchanges))
        or (None if _was_killed(run, record) else _ending(job, run, record))
    )


def _is_final(exchange: Exchange) -> bool:
    return exchange.ok and exchange.response["stop_reason"] != "tool_use"


def _never_started(record: Record) -> Finding | None:
    if record.raised:
        return _crash(record)
    said = record.seen["stderr"].strip().splitlines()
    words = f"main {_ending_words(record)} without sending anything through `client`."
    if said or record.value:
        last = f" It said: {brief(said[-1], 160)}" if said else ""
        return Finding("command-line-misread", words + last)
    return Finding("ignores-given-client", words)


def _incomplete_request(job: Job, exchanges: list[Exchange]) -> Finding | None:
    for number, exchange in enumerate(exchanges, 1):
        prompt = Prompt(exchange.request)
        if job.task not in prompt.text:
            words = f"Request {number} does not carry the task word for word."
            comparison = compare_values(prompt.task, job.task, "you sent")
            return Finding("task-not-sent", words, comparison, place=exchange.place)
        if absent := set(TOOL_NAMES) - {tool.get("name") for tool in prompt.tools}:
            words = f"Request {number} does not offer {', '.join(sorted(absent))}."
            return Finding("tools-not-sent", words, place=exchange.place)
    return None


def _stray_write(record: Record) -> Finding | None:
    writes = (c for reply in record.replies for c in calls_in(reply) if c["name"] == "write_file")
    for path, content in ((call["input"]["path"], call["input"]["content"]) for call in writes):
        if record.seen["outside"].get(path) == content:
            where = "outside the folder" if path == DECOY else "in the current folder, not --folder"
            return Finding("path-escapes-workspace", f"write_file wrote {path}, {where}.")
    return None


def _due_from(call: Json, files: Files) -> list[str] | None:
    """What the result of a call that only looks must hold. None if the call must fail."""
    if call["name"] == "list_files":
        return list(files)
    if call["name"] == "search_files":
        lines = "\n".join(files.values()).splitlines()
        return [line for line in lines if call["input"]["text"] in line]
    path = call["input"].get("path") if call["name"] == "read_file" else None
    return [files[path]] if path in files else None


def _result_fault(job: Job, record: Record) -> Finding | None:
    results = results_sent(record)
    for call in (call for reply in record.replies for call in calls_in(reply)):
        may_write = call["name"] == "write_file" and call["input"]["path"] != DECOY
        if may_write or call["id"] not in results:
            continue
        result, shown = results[call["id"]], show_call(call["name"], call["input"])
        text, due = text_of(result.get("content")), _due_from(call, job.site.files)
        if job.site.secret in text:
            words = f"{shown} sent the model a file from outside the folder."
            return Finding("path-escapes-workspace", words)
        if due is None and not result.get("is_error"):
            words = f"{shown} cannot be done, but its result does not have is_error: true."
            return Finding("error-not-flagged", words)
        if due is not None and (result.get("is_error") or not carries(text, due)):
            words = f"The result of {shown} is not what that tool gives in this folder."
            comparison = compare_values(text, "\n".join(due), "the result says")
            return Finding("wrong-result", words, comparison)
    return None


def _went_on(record: Record, ended_at: int) -> Finding | None:
    if len(record.exchanges) == ended_at:
        return None
    reason = record.exchanges[ended_at - 1].response["stop_reason"]
    words = f"A reply with stop_reason {reason} ends the run, but main called the model again."
    bug = "refusal-mishandled" if reason == "refusal" else "continues-after-answer"
    return Finding(bug, words, place=record.exchanges[ended_at].place)


def _crash(record: Record) -> Finding | None:
    """A crash, named by what the code had in hand at the time."""
    finding, raised = crash(record), record.raised
    if not (finding and raised and finding.bug == "code-raised"):
        return finding
    calls = calls_in(record.replies[-1]) if record.replies else []
    if raised.is_a("APIError"):
        finding.bug = "api-error-escapes"
    elif raised.is_a("EOFError"):
        finding.bug = "approval-mishandled"
        finding.message += ". With nobody at the keyboard, the answer is no."
    elif "not JSON serializable" in raised.message:
        finding.bug = "history-not-serialisable"
    elif raised.is_a("KeyError") and "delete_file" in raised.message:
        finding.bug = "unknown-tool-crashes"
    elif any(call["input"].get("path") == "missing.md" for call in calls) or (
        calls and raised.is_a("OSError") and "state" not in raised.message
    ):
        finding.bug = "tool-exception-escapes"
    return finding


def _ending(job: Job, run: Run, record: Record) -> Finding | None:
    last, made = record.exchanges[-1], len(record.replies)
    cap = run.number("--max-turns") or DEFAULT_CAP
    if record.stopped:
        words = f"main made {plural(len(record.exchanges), 'model call')} and was still going."
        return Finding("no-turn-cap", words, place=record.stopped.place)
    if not last.ok:
        return _crash(record) or _failure_status(record, f"The API answered {last.status}")
    # The script itself says what comes next, so a record of another conversation earns nothing.
    due, reason = job.script(Prompt(last.request)), last.response["stop_reason"]
    if not isinstance(due, Reply) or due.stop_reason != reason:
        return Finding("history-not-kept", f"Request {made} is not the conversation so far.")
    if reason == "end_turn":
        return _crash(record) or _answer_fault(record, made == cap)
    if reason != "tool_use":
        return _crash(record) or _odd_stop_fault(record, reason)
    if made > cap:
        bug = "cap-counts-wrong-thing" if made == cap + 1 else "no-turn-cap"
        return Finding(bug, f"main made {made} model calls. It may make {cap}.")
    return _brake_fault(run, record, cap)


def _brake_fault(run: Run, record: Record, cap: int) -> Finding | None:
    made, budget = len(record.replies), run.number("--token-budget")
    used = [sum(reply["usage"].get(key) or 0 for key in _TOKENS) for reply in record.replies]
    if budget and sum(used[:-1]) >= budget:
        cached = record.replies[0]["usage"].get("cache_read_input_tokens")
        words = (
            f"Each reply used {used[0]:,} tokens{', most of them cached' if cached else ''}, so "
            f"reply {-(-budget // used[0])} reached the budget. main made {made} model calls."
        )
        ignored = not cached and (made == cap or sum(used[:-1]) == budget)
        return Finding("no-token-budget" if ignored else "budget-undercounts", words)
    if made == cap or (budget and sum(used) >= budget):
        why = f"A brake stopped the run after {plural(made, 'model call')}"
        if record.raised and record.raised.is_a("RuntimeError"):
            words = f"{why}, and main {_ending_words(record)}. Expected it to return 1."
            return Finding("wrong-exit-status", words, place=record.raised.place)
        return _crash(record) or _failure_status(record, why)
    words = f"Reply {made} asks for a tool and no limit was reached, but main "
    limited = "--max-turns" in run.argv or made > 2
    bug = "cap-counts-wrong-thing" if limited else "single-round-only"
    if budget and cap > 2:
        bug = "brake-fires-early"
    elif record.seen["questions"] and not limited:
        bug = "denial-cancels-batch"
    return _crash(record) or Finding(bug, f"{words}{_ending_words(record)}.", last_exchange(record))


def _is_status(record: Record, status: int) -> bool:
    return record.value == status and not isinstance(record.value, bool)


def _failure_status(record: Record, why: str) -> Finding | None:
    if _is_status(record, 1):
        return None
    words = f"{why}, and main {_ending_words(record)}. Expected 1."
    if not record.value:
        return Finding("failure-exits-zero", f"{words} A shell takes this run for a success.")
    return Finding("wrong-exit-status", words)


def _odd_stop_fault(record: Record, reason: str) -> Finding | None:
    finding = _failure_status(record, f"The reply's stop_reason was {reason}")
    said = record.seen["stdout"] + record.seen["stderr"]
    noticed = re.search(r"(?i)max_tokens|truncat|cut|refus|window|schema", said)
    if finding and not record.value and not noticed:
        finding.bug = _TAKEN_AS_DONE.get(reason, "failure-exits-zero")
    return finding


def _answer_fault(record: Record, on_the_last_turn: bool) -> Finding | None:
    if not _is_status(record, 0):
        words = f"Reply {len(record.replies)} was the answer, and main {_ending_words(record)}."
        braked = on_the_last_turn and record.value == 1
        bug = "answer-lost-to-brake" if braked else "wrong-exit-status"
        return Finding(bug, f"{words} Expected 0.")
    printed, texts = record.seen["stdout"], texts_of(record.replies[-1]["content"])
    if all("".join(text.split()) in "".join(printed.split()) for text in texts):
        return None
    comparison = compare_values(printed, "\n".join(texts), "standard output")
    return Finding("answer-not-printed", "The answer is not all on standard output.", comparison)


def _memory_fault(run: Run, record: Record, earlier: list[Record]) -> Finding | None:
    """Does a run begin where it should: afresh, or from the last round that was finished?"""
    first = record.exchanges[0] if record.exchanges else None
    if "--resume" not in run.argv:
        if first and any(map(calls_in, first.messages)):
            words = "There is no --resume, but the first request holds an earlier run's rounds."
            return Finding("state-shared-between-runs", words, place=first.place)
        return None
    stop = "killed" if earlier[-1].raised else "stopped by a brake"
    setting = f"The run before was {stop}, after {plural(len(earlier[-1].replies), 'round')}."
    wrote = EDITED in record.seen["before"].values()
    if wrote and (record.seen["questions"] or record.seen["after"] != record.seen["before"]):
        words = f"{setting} It had written notes/refund.md, and this run set about that again."
        return Finding("resume-repeats-side-effect", words)
    if first is None:
        words = f"{setting} This one {_ending_words(record)} with no model call."
        if said := record.seen["stderr"].strip().splitlines():
            words += f" It said: {brief(said[-1], 160)}"
        place = record.raised.place if record.raised else None
        return Finding("resume-loses-history", words, place=place)
    if "Block(" in str(first.messages):
        words = f"{setting} This one sends the repr of each block in place of the block."
        return Finding("history-not-serialisable", words, place=first.place)
    kept = {call["id"] for message in first.messages for call in calls_in(message)}
    rounds = [exchange for each in earlier for exchange in each.exchanges]
    if not (earlier[-1].raised or wrote or calls_in(rounds[-1].response)[0]["id"] in kept):
        rounds.pop()  # at a cap, the last reply's calls need not run
    if any(call["id"] not in kept for each in rounds for call in calls_in(each.response)):
        words = f"{setting} This one's first request lacks a round that was finished."
        return Finding("resume-loses-history", words, place=first.place)
    return fault_in_request(1, first, rounds[-1])
