"""The rules for results when the tools are out of sight: a usual run shows what they return."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from autograder.loop_contract.call_rules import text_in
from autograder.loop_contract.contract import call_key
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import Json, as_object, calls_in

_NOT_AN_OUTPUT = re.compile(r"\[object Object\]|<(generator object|function) \S+ at 0x\w+>")
_NOT_AWAITED = re.compile(r"\[object Promise\]|<coroutine object \S+ at 0x\w+>")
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
# What Python and JavaScript say when the code that calls a tool hands over the wrong thing.
_BAD_HANDOVER = re.compile(
    r"\(\) (missing \d+ required|got an unexpected keyword|takes \d+ positional)"
    r"|must be a mapping, not|the JSON object must be str|object Object\]\\?\" is not valid JSON"
)
_NO_JSON_AT_ALL = re.compile(
    r"(?i)end of JSON input|Expecting value: line 1 column 1|(not valid|invalid|malformed) JSON"
    r"|\b(arguments?|input) (\w+ ){0,2}(not|must) (\w+ ){0,3}(JSON|parsed)"
    r"|(not|n't|failed to|unable to) (parse|decode) (\w+ ){0,3}(arguments|input)\b"
)
_ABOUT_JSON = re.compile(r"(?i)json|pars|syntax|malformed|invalid|not valid|decod|expect|read")
_OPENS_JSON = re.compile(r'\[?\{"|\["')
_SAYS_IT_IS_CUT = re.compile(r"(?i)truncat|omitted|\bcut\b|\bmore\b|\.\.\.|…")
_FAILED = re.compile(r"(?i)error|fail|invalid|unknown|not found|no such")
_NEGATIVE = re.compile(r"(?i)\b(no|not|cannot|must|should|expected|missing|bad|denied)\b|n't\b")
_ARGUMENTS = re.compile(r"(?i)\b(arg(ument)?|param(eter)?|input)s?\b")
_NO_VALUE = "", "none", "null", "undefined"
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


def looks_failed(result: Json) -> bool:
    return bool(result.get("is_error") or _FAILED.search(text_in(result)[:80]))


def is_offered(call: Json, turn: Turn) -> bool:
    return any(tool.get("name") == call["name"] for tool in turn.exchange.request.get("tools", ()))


def _result_rule(run: ExpectedRun, turn: Turn, call: Json, result: Json) -> Rule | None:
    if turn.step != "run_calls":
        return Rule.RUNS_NO_UNUSABLE_CALL if was_run(run, call, result) else None
    if not is_offered(call, turn):
        return _unknown_tool_rule(run, turn, result)
    text, flagged = text_in(result), result.get("is_error")
    if _says_nothing(text) and not flagged and _cannot_work(run, call):
        return Rule.EXPLAINS_ERRORS
    if _usual_result(run, call) is not None and _BAD_HANDOVER.search(text):
        return Rule.PASSES_THE_ARGUMENTS
    if call["input"] == {} and not _required(run, call) and _NO_JSON_AT_ALL.search(text):
        return Rule.PASSES_THE_ARGUMENTS
    if rule := _rule_beside_an_unknown_tool(run, turn, call, text):
        return rule
    others = [each.call for each in turn.calls.outcomes]
    earliest = (each.call for first in run.turns[:2] for each in first.calls.outcomes)
    others += [each for each in earliest if each["name"] == call["name"]]
    if not flagged and _is_a_promise(run, text):
        return Rule.AWAITS_THE_TOOL
    if flagged and text == "{}":  # as JavaScript turns an error into JSON
        return Rule.EXPLAINS_ERRORS
    is_no_output = _NOT_AN_OUTPUT.fullmatch(text.strip('"'))
    if is_no_output or any(_belongs_to(run, it, call, text) for it in others):
        return Rule.SENDS_THE_OUTPUT
    if _is_a_later_calls_result(run, turn, call, text):
        return Rule.SENDS_THE_OUTPUT
    if _is_the_first_result_again(run, call, text):
        return Rule.REUSES_NO_OTHER_RESULT
    usual = _usual_results(run).get(call_key(call))
    if flagged and usual and text_in(usual) == text and not usual.get("is_error"):
        return Rule.FLAGS_NO_SUCCESS
    if _is_cut_json(text):
        return Rule.SAYS_WHAT_IT_CUT
    if isinstance(call["input"], str) and not _ABOUT_JSON.search(text):
        return Rule.EXPLAINS_BAD_JSON
    return Rule.SAYS_SOMETHING if text.strip('"').lower() in _NO_VALUE else None


def _unknown_tool_rule(run: ExpectedRun, turn: Turn, result: Json) -> Rule | None:
    if _words(text_in(result)) <= _NO_SIGN_OF_FAILURE | _NO_CAUSE:
        return Rule.EXPLAINS_ERRORS
    usual = _usual_results(run).values()
    # A failure shows nothing: the arguments may be checked before the name.
    if text_in(result) in (text_in(it) for it in usual if not _may_have_failed(it)):
        return Rule.RUNS_NO_OTHER_TOOL if len(turn.calls.outcomes) == 1 else Rule.SENDS_THE_OUTPUT
    if not run.setup.has_error_flag or result.get("is_error"):
        return None
    is_inverted = result.get("is_error") is False and any(it.get("is_error") for it in usual)
    return Rule.FLAGS_NO_SUCCESS if is_inverted else Rule.FLAGS_ERRORS


def _rule_beside_an_unknown_tool(
    run: ExpectedRun, turn: Turn, call: Json, text: str
) -> Rule | None:
    """Compares a result with that of the turn before, if that called only an unknown tool."""
    before = run.turns[run.turns.index(turn) - 1].calls.outcomes if turn is not run.turns[0] else []
    if len(before) != 1 or is_offered(unknown := before[0].call, turn):
        return None
    result = results_by_id(turn.exchange.messages[-3:]).get(unknown["id"])
    said = text_in(result) if result else ""
    if not said or _is_about_arguments(said, unknown):
        return None
    if text == said:
        return None if said in map(text_in, _usual_results(run).values()) else Rule.SENDS_THE_OUTPUT
    return Rule.KNOWS_ITS_TOOLS if text == said.replace(unknown["name"], call["name"]) else None


def _is_about_arguments(text: str, call: Json) -> bool:
    values = set().union(*(_words(str(value)) for value in call["input"].values()))
    return bool(_ARGUMENTS.search(text) or values & _words(text))


def _may_have_failed(result: Json) -> bool:
    return looks_failed(result) or bool(_NEGATIVE.search(text_in(result)[:200]))


def _is_cut_json(text: str) -> bool:
    """Whether it starts as JSON and stops in the middle, with nothing to say so."""
    if not _OPENS_JSON.match(text) or _SAYS_IT_IS_CUT.search(text):
        return False
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return error.pos == len(text) or error.msg.startswith("Unterminated")
    except RecursionError:
        pass
    return False


def _is_a_promise(run: ExpectedRun, text: str) -> bool:
    """In JavaScript a promise becomes `{}`. One tool may return that too, but hardly all do."""
    if run.setup.is_javascript and run.setup.usual and len(set(run.setup.callable_tools)) > 1:
        usual = map(text_in, run.setup.usual.results.values())
        if [text, *usual] == ["{}"] * 3:
            return True
    return bool(_NOT_AWAITED.fullmatch(text.strip('"')))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _says_nothing(text: str) -> bool:
    return _words(text) <= _NO_SIGN_OF_FAILURE


def _cannot_work(run: ExpectedRun, call: Json) -> bool:
    """Whether it lacks a required argument, and tools do have something to say otherwise."""
    usual = list(map(text_in, _usual_results(run).values()))
    lacks = any(key not in as_object(call["input"]) for key in _required(run, call))
    return lacks and bool(usual) and not any(map(_says_nothing, usual))


def _required(run: ExpectedRun, call: Json) -> list[str]:
    schemas = (it.get("input_schema") for it in run.setup.tools if it.get("name") == call["name"])
    return list(as_object(next(schemas, None)).get("required") or ())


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


def _is_a_later_calls_result(run: ExpectedRun, turn: Turn, call: Json, text: str) -> bool:
    """Results that are collected by the tool's name keep only the last of a reply."""
    calls = calls_in(turn.reply)
    later = [it for it in calls[calls.index(call) + 1 :] if it["name"] == call["name"]]
    if not later or later[-1]["input"] == call["input"] or not run.setup.probes:
        return False
    results = results_by_id(run.exchanges[turn.number].messages)
    is_shared = later[-1]["id"] in results and text_in(results[later[-1]["id"]]) == text
    is_unusual = _usual_result(run, call) not in (None, text)
    return is_shared and is_unusual and run.setup.probes.shares_a_result(call, later[-1], text)


def _is_the_first_result_again(run: ExpectedRun, call: Json, text: str) -> bool:
    """Two calls of a tool may rightly get one result, but not one that depends on their order."""
    first = calls_in(run.turns[0].reply)[:1]
    return any(
        other["name"] == call["name"]
        and other["input"] != call["input"]
        and text == _usual_result(run, other) == _usual_result(run, call)
        and call_key(other) == next(iter(_usual_results(run)))
        and run.setup.probes
        and run.setup.probes.shares_a_result(other, call, text)
        for other in first
    )


def _usual_result(run: ExpectedRun, call: Json) -> str | None:
    result = _usual_results(run).get(call_key(call))
    return None if result is None else text_in(result)


def _usual_results(run: ExpectedRun) -> dict[str, Json]:
    return run.setup.usual.results if run.setup.usual else {}
