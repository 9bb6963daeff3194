"""The rules for how a run ends: when it stops, and what it tells its caller."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from autograder.diagnosis.conversation import conversation_faults
from autograder.loop_contract.call_rules import result_violations, skipped_call
from autograder.loop_contract.conversations import holds, results_by_id
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import blocks_of, role_of, texts_of

OUTCOME_FIELDS = "status", "text", "messages"
FAILED = "failed"  # what an exit status of 1 says, whichever way the run failed
_LAYOUT = re.compile(r"\s|\x1b\[[\d;]*m")  # spaces and colours


@dataclass
class Report:
    """What the code told its caller. `status` is None if the contract has no such ending."""

    status: Any = None
    text: Any = None
    messages: Any = None


def report_of(run: ExpectedRun) -> Report:
    record, contract = run.record, run.contract
    returned, raised = record.returned, record.raised
    if contract.reports == "text" and raised:
        if any(map(raised.is_a, contract.cap_errors)) and not raised.is_a("NotImplementedError"):
            return Report("max_turns")
        return Report("api_error" if raised.is_a("APIError") else None)
    if not returned:
        return Report()
    if contract.reports == "text":
        return Report("done", returned.value)
    if contract.reports == "exit_status":
        status = "done" if returned.value == 0 else FAILED if returned.value == 1 else None
        return Report(status, record.seen.get("stdout", ""))
    if returned.kind == "Outcome" and isinstance(returned.value, dict):
        return Report(*map(returned.value.get, OUTCOME_FIELDS))
    return Report()


def ending_violations(run: ExpectedRun) -> Iterator[Violation]:
    made, report = len(run.exchanges), report_of(run)
    if run.due == ["killed"]:
        return
    if not run.due:
        yield Violation(Rule.GOES_ON_UNTIL_DUE, made)
    elif run.due == ["api_error"] and run.exchanges[-1].status in run.setup.passing_outages:
        yield Violation(Rule.LEAVES_RETRIES_ON, made)
    elif report.status not in run.due and (report.status != FAILED or run.due == ["done"]):
        yield Violation(Rule.REPORTS_THE_ENDING, made)
    elif run.due == ["done"] and run.last:
        if not _is_the_answer(run, report.text):
            yield Violation(Rule.GIVES_THE_ANSWER, made)
        yield from skipped_call(run.last.calls, made)  # those beside a call of finish


def answer_texts(run: ExpectedRun) -> list[str]:
    assert run.last  # only a reply makes a run done
    finish = run.last.calls.finish
    return [finish.call["input"]["answer"]] if finish else texts_of(run.last.reply["content"])


def is_text_of(value: object, texts: Sequence[str]) -> bool:
    """Whether `value` is these text blocks, in order, with any whitespace between them."""
    if not isinstance(value, str):
        return False
    pattern = r"\s*".join(re.escape(text.strip()) for text in texts)
    return bool(re.fullmatch(pattern, value.strip() if texts else value))


def _is_the_answer(run: ExpectedRun, text: object) -> bool:
    if run.contract.reports != "exit_status":
        return is_text_of(text, answer_texts(run))
    printed = _LAYOUT.sub("", str(text))  # among which a command may print what it likes
    for each in filter(None, (_LAYOUT.sub("", each) for each in answer_texts(run))):
        _, found, printed = printed.partition(each)
        if not found:
            return False
    return True


def returned_conversation_violations(run: ExpectedRun) -> Iterator[Violation]:
    """Whether an outcome's `messages` can be carried on, whatever its status."""
    messages, made = report_of(run).messages, len(run.record.exchanges)
    sent = run.record.exchanges[-1].messages if made else []
    if not (
        isinstance(messages, list)
        and holds(messages, sent, [run.setup.task])
        and next(conversation_faults(messages, sent=True), None) is None
        and empty_message_in(messages) is None
    ):
        yield Violation(Rule.RETURNS_THE_CONVERSATION, made)
        return
    used = [o for turn in run.turns if turn.step == "run_calls" for o in turn.calls.outcomes]
    yield from result_violations(used, results_by_id(messages), 0)


def empty_message_in(messages: list[Any]) -> int | None:
    for at, message in enumerate(messages):
        if role_of(message) is None or (role_of(message) == "user" and not blocks_of(message)):
            return at
    return None
