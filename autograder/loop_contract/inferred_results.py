"""The rules for results when the tools are out of sight: a usual run shows what they return."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from autograder.loop_contract.call_rules import text_in
from autograder.loop_contract.contract import call_key
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.misplaced_results import misplaced_result_rule
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.loop_contract.usual_results import (
    may_have_failed,
    usual_calls,
    usual_result,
    usual_results,
)
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import Json, as_object, parsed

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
_ARGUMENTS = re.compile(r"(?i)\b(arg(ument)?|param(eter)?|input)s?\b")
_NO_VALUE = "", "none", "null", "undefined"
_COMPARED, _SHORT = 2000, 200  # characters


def inferred_result_violations(run: ExpectedRun, number: int, turn: Turn) -> Iterator[Violation]:
    """What request `number` shows about the calls of `turn`."""
    results = results_by_id(run.exchanges[number - 1].messages[-len(turn.calls.outcomes) - 3 :])
    for outcome in turn.calls.outcomes:
        result = results.get(outcome.call["id"])
        if result and (rule := _result_rule(run, turn, outcome.call, result)):
            yield Violation(rule, number, turn.calls, outcome, result)


def was_run(run: ExpectedRun, call: Json, result: Json) -> bool | None:
    """Whether a result comes from the tool itself. None: that cannot be told."""
    usual, text = usual_result(run, call), text_in(result)
    if text == usual:
        return True
    if len(_DECLINES.findall(text)) > len(_DECLINES.findall(usual or "")):
        return False
    if usual and _likeness(usual, text) > 0.8:
        return True  # but for a time or a number
    return False if result.get("is_error") else None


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
    if usual_result(run, call) is not None and _BAD_HANDOVER.search(text):
        return Rule.PASSES_THE_ARGUMENTS
    if call["input"] == {} and not _required(run, call) and _NO_JSON_AT_ALL.search(text):
        return Rule.PASSES_THE_ARGUMENTS
    if rule := _rule_beside_an_unknown_tool(run, turn, call, text):
        return rule
    if not flagged and _is_a_promise(run, call, text):
        return Rule.AWAITS_THE_TOOL
    if flagged and text == "{}":  # as JavaScript turns an error into JSON
        return Rule.EXPLAINS_ERRORS
    if _NOT_AN_OUTPUT.fullmatch(text.strip('"')):
        return Rule.SENDS_THE_OUTPUT
    if rule := misplaced_result_rule(run, turn, call, text):
        return rule
    usual = usual_results(run).get(call_key(call))
    if flagged and usual and text_in(usual) == text and not usual.get("is_error"):
        return Rule.FLAGS_NO_SUCCESS
    if _is_cut_json(text):
        return Rule.SAYS_WHAT_IT_CUT
    if isinstance(call["input"], str) and not _ABOUT_JSON.search(text):
        return Rule.EXPLAINS_BAD_JSON
    if _passes_for_valid(run, call, result):
        return Rule.CHECKS_THE_ARGUMENTS
    return Rule.SAYS_SOMETHING if text.strip('"').lower() in _NO_VALUE else None


def _unknown_tool_rule(run: ExpectedRun, turn: Turn, result: Json) -> Rule | None:
    if _words(text_in(result)) <= _NO_SIGN_OF_FAILURE | _NO_CAUSE:
        return Rule.EXPLAINS_ERRORS
    usual = usual_results(run).values()
    # A failure shows nothing: the arguments may be checked before the name.
    if text_in(result) in (text_in(it) for it in usual if not may_have_failed(it)):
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
        return None if said in map(text_in, usual_results(run).values()) else Rule.SENDS_THE_OUTPUT
    return Rule.KNOWS_ITS_TOOLS if text == said.replace(unknown["name"], call["name"]) else None


def _passes_for_valid(run: ExpectedRun, call: Json, result: Json) -> bool:
    """Whether a call that breaks its schema is answered as the valid one is, with a success."""
    if may_have_failed(result) or not run.setup.probes:
        return False
    valid = run.setup.probes.result_if_unspoiled(call)
    return bool(valid and _likeness(valid, text_in(result)) > 0.6)


def _likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_COMPARED], other[:_COMPARED]).ratio()


def _is_about_arguments(text: str, call: Json) -> bool:
    values = set().union(*(_words(str(value)) for value in call["input"].values()))
    return bool(_ARGUMENTS.search(text) or values & _words(text))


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


def _is_a_promise(run: ExpectedRun, call: Json, text: str) -> bool:
    """In JavaScript a promise becomes `{}`. One tool may return that too, but hardly all do."""
    if len(text) >= _SHORT:  # it may be a document about promises
        return False
    if run.setup.is_javascript and _wraps_an_empty_object(parsed(text)):
        names = {it["name"] for it in (call, *usual_calls(run))}
        if len(names) > 1 and list(map(text_in, usual_results(run).values())) == [text] * 2:
            return True
    return bool(_NOT_AWAITED.search(text))


def _wraps_an_empty_object(value: object) -> bool:
    """As `{}` does, and `{"ok": true, "data": {}}`."""
    inner = [it for it in as_object(value).values() if it is not True]
    return value == {} or (bool(inner) and all(map(_wraps_an_empty_object, inner)))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _says_nothing(text: str) -> bool:
    return _words(text) <= _NO_SIGN_OF_FAILURE


def _cannot_work(run: ExpectedRun, call: Json) -> bool:
    """Whether it lacks a required argument, and tools do have something to say otherwise."""
    usual = list(map(text_in, usual_results(run).values()))
    lacks = any(key not in as_object(call["input"]) for key in _required(run, call))
    return lacks and bool(usual) and not any(map(_says_nothing, usual))


def _required(run: ExpectedRun, call: Json) -> list[str]:
    schemas = (it.get("input_schema") for it in run.setup.tools if it.get("name") == call["name"])
    return list(as_object(next(schemas, None)).get("required") or ())
