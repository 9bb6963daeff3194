"""Telling that a result is that of another call, when the tools are out of sight."""

import re

from autograder.loop_contract.call_rules import text_in
from autograder.loop_contract.contract import call_key
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.loop_contract.usual_results import (
    may_have_failed,
    usual_calls,
    usual_result,
    usual_results,
)
from autograder.loop_contract.violation import Rule
from autograder.messages import Json, calls_in

_MADE_UP = re.compile(r"sample-\d+")
_TELLING = 20  # characters; two calls may share a shorter result by chance


def misplaced_result_rule(run: ExpectedRun, turn: Turn, call: Json, text: str) -> Rule | None:
    if _is_a_kept_success(run, call, text):
        return Rule.REUSES_NO_OTHER_RESULT
    others = [each.call for each in turn.calls.outcomes]
    earliest = (each.call for first in run.turns[:2] for each in first.calls.outcomes)
    others += [each for each in earliest if each["name"] == call["name"]]
    if any(_belongs_to(run, it, call, text) for it in others):
        return Rule.SENDS_THE_OUTPUT
    if _is_a_later_calls_result(run, turn, call, text):
        return Rule.SENDS_THE_OUTPUT
    return Rule.REUSES_NO_OTHER_RESULT if _is_the_first_result_again(run, call, text) else None


def _belongs_to(run: ExpectedRun, other: Json, call: Json, text: str) -> bool:
    """Whether `text` is the other call's usual result, and by more than chance."""
    own = usual_result(run, call)
    if text == own or text != usual_result(run, other):
        return False
    if own is None:  # a result that was kept from an earlier call names that call's made-up text
        said, old, new = (set(_MADE_UP.findall(str(it))) for it in (text, other, call))
        return other["name"] == call["name"] and bool(said & old and new and not said & new)
    tells_apart = (
        str(value) in text and str(value) not in own for value in other["input"].values()
    )
    return other["name"] != call["name"] and len(text) >= _TELLING or any(tells_apart)


def _is_a_later_calls_result(run: ExpectedRun, turn: Turn, call: Json, text: str) -> bool:
    """Results that are collected by the tool's name keep only the last of a reply."""
    calls = calls_in(turn.reply)
    later = [it for it in calls[calls.index(call) + 1 :] if it["name"] == call["name"]]
    if not later or later[-1]["input"] == call["input"] or not run.setup.probes:
        return False
    results = results_by_id(run.exchanges[turn.number].messages)
    is_shared = later[-1]["id"] in results and text_in(results[later[-1]["id"]]) == text
    is_unusual = usual_result(run, call) not in (None, text)
    return is_shared and is_unusual and run.setup.probes.shares_a_result(call, later[-1], text)


def _is_the_first_result_again(run: ExpectedRun, call: Json, text: str) -> bool:
    """Two calls of a tool may rightly get one result, but not one that depends on their order."""
    first = calls_in(run.turns[0].reply)[:1]
    return any(
        other["name"] == call["name"]
        and other["input"] != call["input"]
        and text == usual_result(run, other) == usual_result(run, call)
        and call_key(other) == next(iter(usual_results(run)))
        and run.setup.probes
        and run.setup.probes.shares_a_result(other, call, text)
        for other in first
    )


def _is_a_kept_success(run: ExpectedRun, call: Json, text: str) -> bool:
    """A cache that keeps no failures: after one call has worked, a failing one gets its result."""
    same_tool = [it for it in usual_calls(run) if it["name"] == call["name"]]
    failed = [it for it in same_tool if may_have_failed(usual_results(run)[call_key(it)])]
    worked = [it for it in same_tool if it not in failed and it["input"] != call["input"]]
    if not (failed and worked and run.setup.probes) or len(text) < _TELLING:
        return False
    return text == usual_result(run, worked[0]) and all(
        run.setup.probes.inherits_a_result(worked[0], it, text) for it in (failed[0], call)
    )
