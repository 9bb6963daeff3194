"""The rules for trying a request again, for a loop whose retries are its own business."""

from math import inf

from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule
from autograder.messages import calls_in, results_in

NO_WAIT = 0.04  # seconds; sending a request again takes less than this
_SLOW_REPLY = 10  # seconds; replies often take longer
_EARLY = 0.9  # timers are not exact


def retry_rule(run: ExpectedRun, number: int) -> Rule | None:
    """The rule that a request breaks by following one that failed."""
    most, waits = run.contract.most_attempts, run.setup.waits
    if most is None:
        return None
    if number == 1:
        return _timeout_rule(run.setup.request_timeout)
    if (failed := run.exchanges[number - 2]).ok:
        return Rule.CHANGES_A_CUT_OFF_REQUEST if _third_try(run, number) else None
    if failed.status == 400 and failed.request == run.exchanges[number - 1].request:
        return Rule.RETRIES_NO_BAD_REQUEST
    if failed.status == 429 and waits.get(number, 0) < _EARLY * run.setup.retry_after:
        return Rule.WAITS_AS_TOLD
    failures = [each for each in run.exchanges[: number - 1] if not each.ok]
    if len(failures) >= most:
        return Rule.GIVES_UP
    # One quick retry does no harm. Two chances to see two, since a busy machine can hide one.
    twice = len(failures) in (2, 3) and not run.exchanges[number - 3].ok and failed.status >= 500
    hasty = all(waits.get(each, NO_WAIT) < NO_WAIT for each in (number - 1, number))
    return Rule.BACKS_OFF if twice and hasty else None


def _timeout_rule(seconds: float | None) -> Rule | None:
    if seconds == inf:
        return Rule.HAS_A_TIMEOUT
    if seconds is None or seconds >= _SLOW_REPLY:
        return None
    return Rule.ALLOWS_SLOW_REPLIES if seconds >= 1 else Rule.ALLOWS_ANY_REPLY


def restart_rule(run: ExpectedRun, number: int) -> Rule | None:
    """Whether a request goes back to the start, after a finished round and then some trouble."""
    if run.contract.most_attempts is None or number < 3 or not run.turns:
        return None
    first, (before, sent) = run.turns[0], run.exchanges[number - 2 : number]
    if sent.messages != first.exchange.messages or not any(map(results_in, before.messages)):
        return None
    in_trouble = not before.ok or not calls_in(before.response)
    is_turn = number - 1 not in run.setup.side_requests
    return Rule.KEEPS_FINISHED_WORK if in_trouble and is_turn else None


def _third_try(run: ExpectedRun, number: int) -> bool:
    """Whether this very request has been cut off twice. A second try may get a shorter reply."""
    cut_off = [turn for turn in run.turns if turn.step == "truncated" and turn.number < number]
    return [turn.exchange.request for turn in cut_off] == [run.exchanges[number - 1].request] * 2
