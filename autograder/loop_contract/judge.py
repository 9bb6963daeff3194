"""Judging one run: the first rule that it breaks, in the order in which things happened."""

from collections.abc import Iterator

from autograder.loop_contract.call_rules import result_violations, run_violations, skipped_call
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.ending_rules import ending_violations
from autograder.loop_contract.exit_rules import exit_violations
from autograder.loop_contract.inferred_results import inferred_result_violations
from autograder.loop_contract.naming.bugs import name_bug
from autograder.loop_contract.prompt_rules import prompt_rule
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.loop_contract.request_rules import conversation_rule, request_rule
from autograder.loop_contract.retry_rules import restart_rule, retry_rule
from autograder.loop_contract.task_rules import task_rule
from autograder.loop_contract.violation import Rule, Violation
from autograder.record import Exchange
from autograder.result import Finding


def judge_run(run: ExpectedRun) -> Finding | None:
    violation = next((it for it in violations(run) if it.rule not in run.contract.waived), None)
    return name_bug(violation, run) if violation else None


def violations(run: ExpectedRun) -> Iterator[Violation]:
    """Only the first is sure to be a cause. The others may be its symptoms."""
    yield from turn_violations(run)
    is_process = run.contract.reports == "process"
    yield from exit_violations(run) if is_process else ending_violations(run)


def turn_violations(run: ExpectedRun) -> Iterator[Violation]:
    """All but the ending. Unless the contract sees tool runs, this reads only the requests."""
    if not (run.record.exchanges or run.due):
        yield Violation(Rule.USES_THE_CLIENT)
    turns, previous = {turn.number: turn for turn in run.turns}, None
    for number, exchange in enumerate(run.exchanges, 1):
        if number in run.setup.side_requests:
            continue
        if rule := restart_rule(run, number) or conversation_rule(run, exchange, previous):
            yield Violation(rule, number)
        if previous and run.contract.sees_tool_runs:
            yield from skipped_call(previous.calls, number)
            yield from _wrong_results(run, number, exchange, previous)
        elif previous and run.setup.usual:
            yield from inferred_result_violations(run, number, previous)
        if rule := request_rule(run, exchange):
            yield Violation(rule, number)
        for rule_for in (task_rule, prompt_rule, retry_rule):
            if rule := rule_for(run, number):
                yield Violation(rule, number)
        if turn := turns.get(number):
            if run.contract.sees_tool_runs:
                yield from run_violations(turn.calls, number, usable=turn.step == "run_calls")
            previous = turn
    if run.extra_requests:
        yield Violation(Rule.STOPS_WHEN_DUE, len(run.exchanges) + 1)


def _wrong_results(
    run: ExpectedRun, number: int, exchange: Exchange, previous: Turn
) -> Iterator[Violation]:
    before, sent, outcomes = previous.exchange.messages, exchange.messages, previous.calls.outcomes
    if sent[: len(before)] == before:
        sent = sent[len(before) :]
    elif not run.contract.may_shorten_conversation:  # an earlier result may have been changed
        outcomes = run.outcomes
    return result_violations(outcomes, results_by_id(sent), number, run.outcomes)
