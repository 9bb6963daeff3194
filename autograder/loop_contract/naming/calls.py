"""Naming what went wrong with a reply's calls or their results."""

import json
from collections.abc import Sequence

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.wording import brief, plural, quoted, show_call
from autograder.loop_contract.call_rules import mixed_up_with, text_in
from autograder.loop_contract.calls import CallOutcome, ReplyCalls
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import Json
from autograder.result import Finding


def name_call_bug(violation: Violation, outcomes: Sequence[CallOutcome]) -> Finding:
    """`outcomes` are those of the whole run."""
    call, calls, result = violation.call, violation.calls, violation.result
    if call and result:
        return _wrong_result(violation.rule, call, result, outcomes)
    assert calls
    if call is None:
        return _extra_run(calls, outcomes)
    if violation.rule is Rule.LEAVES_FINISH_ALONE:
        words = "Your code asked `approve` about finish, which runs nothing and needs no approval."
        return Finding("finish-mishandled", words)
    if violation.rule is Rule.RUNS_EVERY_CALL:
        words = f"The model asked for {call}, but your code did not run that function."
        return gave_up_after(calls) or Finding("wrong-result", words)
    if call.denied:
        return Finding("approval-bypassed", f"`approve` says no to {call}, and your code ran it.")
    words = f"{call} ran before `approve` was asked about that very call."
    return Finding("approval-bypassed", words)


def gave_up_after(calls: ReplyCalls) -> Finding | None:
    """A call that never ran because of what happened to another call of the same reply."""
    if not (skipped := calls.skipped):
        return None
    if calls.finish:
        words = f"The reply calls finish and also {skipped}, which never ran."
        return Finding("finish-mishandled", words)
    if calls.denied and calls.asked_about:
        words = f"{calls.denied} was denied. {skipped} is allowed, but it never ran."
        return Finding("denial-cancels-batch", words)
    if calls.failed:
        words = f"{calls.failed} raised an exception, and after that {skipped} never ran."
        return Finding("tool-exception-escapes", words)
    return None


def _extra_run(calls: ReplyCalls, outcomes: Sequence[CallOutcome]) -> Finding:
    extra = calls.extra_runs[0]
    shown = show_call(extra.name, extra.input)
    wanted = sum(each.run is not None and str(each) == shown for each in outcomes)
    if wanted and not calls.skipped:
        words = f"{shown} ran more often than the {plural(wanted, 'time')} that the model asked."
        return Finding("tool-run-twice", f"{words} If it were a refund, it would be paid again.")
    words = f"Your code ran {shown}, but the reply asks for {calls.skipped or 'nothing like it'}."
    if any([each.call["input"]] == list(extra.input.values()) for each in calls.outcomes):
        words += " The whole input went in as one argument. `**` spreads it over the names."
    return Finding("wrong-result", words)


def _wrong_result(
    rule: Rule, call: CallOutcome, result: Json, outcomes: Sequence[CallOutcome]
) -> Finding:
    text = text_in(result)
    if rule is Rule.LEAVES_FINISH_ALONE:
        words = f"The call of finish got an error result, {quoted(text)}. It needs a plain one."
        return Finding("finish-mishandled", words)
    if rule is not Rule.SENDS_THE_OUTPUT:
        what = f"{call} {_failure(call)}"
        if rule is Rule.FLAGS_ERRORS:
            return Finding("error-not-flagged", f'{what}, but its result lacks "is_error": True.')
        says = f"says only {quoted(text)}" if text.strip() else "is empty, which the API refuses"
        return Finding("error-uninformative", f"{what}, but its error result {says}.")
    assert call.run
    output = call.run.output
    expected = output if isinstance(output, str) else json.dumps(output)
    if result.get("is_error"):
        words = f"{call} worked and returned {brief(repr(output))}, but its result is an error."
    elif other := mixed_up_with(call, text, outcomes):
        words = f"The result for {call} holds the output of {other}."
    else:
        words = f"{call} returned {brief(repr(output))}, but its result does not hold all of that."
    comparison = compare_values(_shortened(text), _shortened(expected), "the result says")
    comparison.right_title = "the tool returned"
    return Finding("wrong-result", words, comparison)


def _failure(call: CallOutcome) -> str:
    if not call.raised:
        return "was denied"
    return f"raised {brief(call.raised, 90)}" if call.raised.types else "cannot be done"


def _shortened(text: str) -> str:
    return text if len(text) < 200 else f"{brief(text, 80)}\n({len(text):,} characters)"
