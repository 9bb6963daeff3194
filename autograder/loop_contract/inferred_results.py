"""The rules for results when the tools are out of sight: a usual run shows what they return."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from autograder.loop_contract.call_rules import text_in
from autograder.loop_contract.contract import call_key
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import Json, as_object

_NOT_AN_OUTPUT = re.compile(
    r"\[object (Object|Promise)\]|<(coroutine object|generator object|function) \S+ at 0x\w+>"
)
_DECLINES = re.compile(
    r"cut|truncat|incomplete|tokens|length|(not|n't) (been )?(run|execut)|skipped", re.IGNORECASE
)
_NO_SIGN_OF_FAILURE = {
    *("none", "null", "undefined", "ok", "okay", "done", "success", "true", "status", "result")
}
_NO_CAUSE = {
    *("error", "false", "object", "message", "tool", "call", "execution", "failed", "the", "an"),
    *("occurred", "something", "went", "wrong"),
}
_MADE_UP = re.compile(r"sample-\d+")
_COMPARED = 2000  # characters


def inferred_result_violations(run: ExpectedRun, number: int, turn: Turn) -> Iterator[Violation]:
    """What request `number` shows about the calls of `turn`."""
    results = results_by_id(run.exchanges[number - 1].messages[-len(turn.calls.outcomes) - 3 :])
    for outcome in turn.calls.outcomes:
        result = results.get(outcome.call["id"])
        if result and (rule := _result_rule(run, turn, outcome.call, result)):
            yield Violation(rule, number, turn.calls, outcome, result)


def was_run(run: ExpectedRun, call: Json, result: Json) -> bool | None:
    """Whether a result comes from the tool itself. None: that cannot be told."""
    usual, text = _usual_result(run, call), text_in(result)
    if text == usual:
        return True
    if len(_DECLINES.findall(text)) > len(_DECLINES.findall(usual or "")):
        return False
    if usual and SequenceMatcher(None, usual[:_COMPARED], text[:_COMPARED]).ratio() > 0.8:
        return True  # but for a time or a number
    return False if result.get("is_error") else None


def is_offered(call: Json, turn: Turn) -> bool:
    return any(tool.get("name") == call["name"] for tool in turn.exchange.request.get("tools", ()))


def _result_rule(run: ExpectedRun, turn: Turn, call: Json, result: Json) -> Rule | None:
    text = text_in(result)
    if turn.step != "run_calls":
        return Rule.RUNS_NO_UNUSABLE_CALL if was_run(run, call, result) else None
    if not is_offered(call, turn):
        if _words(text) <= _NO_SIGN_OF_FAILURE | _NO_CAUSE:
            return Rule.EXPLAINS_ERRORS
        return (
            Rule.FLAGS_ERRORS if run.setup.has_error_flag and not result.get("is_error") else None
        )
    if _says_nothing(text) and not result.get("is_error") and _cannot_work(run, call):
        return Rule.EXPLAINS_ERRORS
    others = [each.call for each in turn.calls.outcomes]
    earliest = (each.call for first in run.turns[:2] for each in first.calls.outcomes)
    others += [each for each in earliest if each["name"] == call["name"]]
    if _is_no_output(run, text) or any(_belongs_to(run, it, call, text) for it in others):
        return Rule.SENDS_THE_OUTPUT
    return None


def _is_no_output(run: ExpectedRun, text: str) -> bool:
    """In JavaScript a promise becomes `{}`. One tool may return that too, but hardly all do."""
    if run.setup.is_javascript and run.setup.usual and len(set(run.setup.callable_tools)) > 1:
        usual = list(run.setup.usual.results.values())
        if [text, *usual] == ["{}"] * 3:
            return True
    return bool(_NOT_AN_OUTPUT.fullmatch(text.strip('"')))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _says_nothing(text: str) -> bool:
    return _words(text) <= _NO_SIGN_OF_FAILURE


def _cannot_work(run: ExpectedRun, call: Json) -> bool:
    """Whether it lacks a required argument, and tools do have something to say otherwise."""
    usual = run.setup.usual.results.values() if run.setup.usual else ()
    schemas = (it.get("input_schema") for it in run.setup.tools if it.get("name") == call["name"])
    required = as_object(next(schemas, None)).get("required") or ()
    lacks = any(key not in as_object(call["input"]) for key in required)
    return lacks and bool(usual) and not any(map(_says_nothing, usual))


def _belongs_to(run: ExpectedRun, other: Json, call: Json, text: str) -> bool:
    """Whether `text` is the other call's usual result, and by more than chance."""
    own = _usual_result(run, call)
    if text == own or text != _usual_result(run, other):
        return False
    if own is None:  # a result that was kept from an earlier call names that call's made-up text
        said, old, new = (set(_MADE_UP.findall(str(it))) for it in (text, other, call))
        return other["name"] == call["name"] and bool(said & old and new and not said & new)
    tells_apart = (
        str(value) in text and str(value) not in own for value in other["input"].values()
    )
    return other["name"] != call["name"] and len(text) >= 20 or any(tells_apart)


def _usual_result(run: ExpectedRun, call: Json) -> str | None:
    return run.setup.usual.results.get(call_key(call)) if run.setup.usual else None
