"""The rules for how a process ends."""

from collections.abc import Iterator

from autograder.loop_contract.output_rules import (
    answer_rule,
    has_printed,
    new_words,
    prints_something_older,
    prints_the_key,
)
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import calls_in

# Exceptions that nobody raises on purpose to say that a run has failed.
_SLIPS = (
    *("IndexError", "KeyError", "AttributeError", "TypeError", "StopIteration", "NameError"),
    *("UnboundLocalError", "ReferenceError", "NullPointerException", "NoMethodError"),
)
_FEW_TURNS = 4
_SLOW_EXIT = 10  # seconds


def exit_violations(run: ExpectedRun) -> Iterator[Violation]:
    made, record, ending = len(run.exchanges), run.record, ending_of(run)
    if run.setup.waited_in_vain:
        yield Violation(Rule.STOPS_WAITING, made)
    elif record.stopped:
        # Waiting out an outage, or working through a long run, may rightly take any time.
        is_retrying = ending in ("broken_stream", "empty") and len(run.turns) > 1
        if record.stopped.why != "timeout" or not (
            is_retrying or ending in ("api_error", "max_turns")
        ):
            yield Violation(Rule.ENDS, made)
    elif not ending or (ending == "max_turns" and _stops_at_a_new_tool(run)):
        yield Violation(Rule.GOES_ON_UNTIL_DUE, made)
    elif (slipped(run) and ending != "broken_stream") or (ending == "max_turns" and unparsed(run)):
        yield Violation(Rule.DOES_NOT_CRASH, made)
    elif ending == "done":
        yield from _answer_violations(run)
    elif record.value == 0:
        told = new_words(run, "stderr") or new_words(run, "stdout")
        # An empty reply may pass for an empty answer, as it does in the exercises.
        is_blank = ending == "empty" and not prints_something_older(run)
        enough = is_blank or (told and ending not in run.contract.needs_exit_status)
        yield Violation(Rule.EXITS_WITH_A_FAILURE if enough else Rule.REPORTS_THE_ENDING, made)
    elif not (record.seen["stderr"].strip() or new_words(run, "stdout") or ending == "refused"):
        yield Violation(Rule.SAYS_WHY_IT_FAILED, made)
    if ending == "max_turns" and len(run.turns) <= _FEW_TURNS:
        yield Violation(Rule.ALLOWS_ENOUGH_TURNS, made)
    if prints_the_key(run):
        yield Violation(Rule.PRINTS_NO_KEY, made)
    is_first_try = all(each.ok for each in run.exchanges[-2:-1]) and not record.stopped
    if (
        ending == "api_error"
        and is_first_try
        and run.exchanges[-1].status in run.setup.passing_outages
    ):
        yield Violation(Rule.LEAVES_RETRIES_ON, made)


def _answer_violations(run: ExpectedRun) -> Iterator[Violation]:
    if run.record.value == 0:
        if rule := answer_rule(run):
            yield Violation(rule, len(run.exchanges))
        if run.setup.seconds_to_exit > _SLOW_EXIT:
            yield Violation(Rule.EXITS_SOON, len(run.exchanges))
    # After a reply that was cut off or refused, a failure is a fair thing to report.
    elif all(turn.step in ("run_calls", "done") for turn in run.turns):
        yield Violation(Rule.REPORTS_THE_ENDING, len(run.exchanges))


def _stops_at_a_new_tool(run: ExpectedRun) -> bool:
    """What looks like a cap is none, if the last reply ends a run as its first reply too."""
    *earlier, last = ({it["name"] for it in calls_in(turn.reply)} for turn in run.turns)
    if not (run.setup.probes and last.difference(*earlier)):
        return False
    return not run.setup.probes.goes_on_after(run.turns[-1].reply["content"])


def ending_of(run: ExpectedRun) -> str:
    """How the run was entitled to end where it did, or "" if it should have gone on."""
    cap, last = run.contract.lowest_cap, run.last
    at_a_cap = not run.due and cap is not None and len(run.turns) >= cap
    if (at_a_cap or run.due) and len(run.exchanges) in run.setup.side_requests and has_printed(run):
        return "done"  # it asked for an answer from what it had
    if run.due == ["done"] and last and not last.reply["content"]:
        return "empty"
    return "max_turns" if at_a_cap else next(iter(run.due), "")


def slipped(run: ExpectedRun) -> bool:
    return bool(run.record.raised and any(map(run.record.raised.is_a, _SLIPS)))


def unparsed(run: ExpectedRun) -> bool:
    """Whether it died of text that was not JSON."""
    raised = run.record.raised
    return bool(raised and (raised.is_a("JSONDecodeError") or raised.is_a("SyntaxError")))
