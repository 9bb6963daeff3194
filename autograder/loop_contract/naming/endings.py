"""Naming a run that ended at the wrong time, or said the wrong thing about its ending."""

from msgspec.structs import replace

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import last_exchange
from autograder.diagnosis.outputs import carries
from autograder.diagnosis.wording import brief, plural
from autograder.loop_contract.contract import LIMITS, total_tokens
from autograder.loop_contract.ending_rules import FAILED, answer_texts, report_of
from autograder.loop_contract.naming.crashes import crash_in_run
from autograder.loop_contract.naming.situations import expectation, meter, reworded, situation
from autograder.loop_contract.naming.texts import how_it_ended, wrong_text
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.loop_contract.violation import Violation
from autograder.messages import blocks_of
from autograder.pairing import REPEATS, WINDOW, repeated
from autograder.result import Comparison, Finding

_BRAKES = (*LIMITS, "stuck")
# The bug of code that does anything else where a reply calls for this step.
MISSTEPS = {
    "done": "wrong-status",
    "run_calls": "wrong-status",
    "call_again": "pause-turn-taken-as-done",
    "truncated": "truncation-taken-as-answer",
    "refused": "refusal-mishandled",
    "unexpected": "unknown-stop-mishandled",
}


def unusable_call_ran(violation: Violation, run: ExpectedRun) -> Finding:
    assert run.last
    step, reason = run.last.step, run.last.reply["stop_reason"]
    words = (
        f'The reply stopped with "{reason}", so none of its calls can be trusted. '
        f"Your code ran {violation.call}."
    )
    bug = "truncated-call-executed" if step == "truncated" else MISSTEPS[step]
    return Finding(bug, words, _last_turn(run))


def went_on(violation: Violation, run: ExpectedRun) -> Finding:
    more = plural(run.extra_requests, "more request")
    did = "kept calling the model" if run.record.stopped else f"made {more}"
    words = f"{situation(run)}, so the run should end there. Your code {did}."
    if "stuck" in run.due and reworded(run):
        words += " Your code words that result differently each time, so it never looks repeated."
    shown = None if run.due[0] in _BRAKES else _last_turn(run)
    place = run.record.exchanges[violation.request - 1].place
    return Finding(_ending_missed(run), words, shown, place=place)


def _ending_missed(run: ExpectedRun) -> str:
    """The bug of code that does not notice the ending that is due."""
    last = run.last
    match run.due[0]:
        case "max_turns":
            stops_later = report_of(run).status in ("max_turns", FAILED) or run.record.raised
            miscounts = last and (stops_later or last.step == "call_again")
            return "cap-counts-wrong-thing" if miscounts else "no-turn-cap"
        case "token_budget":
            return "budget-undercounts" if _only_the_sum_shows(run) else "no-token-budget"
        case "time_limit":
            return "no-time-limit"
        case "stuck":
            return "repeat-detector-blind"
        case "api_error":
            passes_it_on = run.contract.reports == "text"
            return "traced-error-swallowed" if passes_it_on else "api-error-escapes"
        case "done":
            return "finish-mishandled" if last and last.calls.finish else "continues-after-answer"
    return MISSTEPS[run.due[0]]


def _only_the_sum_shows(run: ExpectedRun) -> bool:
    """Whether a budget that is tested rightly, against too small a total, would miss this end."""
    budget = run.limits["token_budget"]
    if not run.last or run.used["token_budget"] == budget:
        return False
    return bool(total_tokens(run.last.reply["usage"]) < budget)


def stopped_early(violation: Violation, run: ExpectedRun) -> Finding:
    status, last, ended = report_of(run).status, run.last, f"your code {how_it_ended(run)}"
    if not last:  # its only requests were for summaries
        return Finding("tools-not-sent", "No request let the model call a tool.")
    place = run.record.raised.place if run.record.raised else None
    if status is None and (finding := crash_in_run(run)):
        paused = last.step == "call_again" and finding.bug == "code-raised"
        return replace(finding, bug=MISSTEPS[last.step]) if paused else finding
    if status is None and run.contract.reports == "outcome":
        return Finding("unexpected-shape", f"{ended.capitalize()}, which is not an Outcome.")
    if status == FAILED:
        status = run.setup.about or status
    if last.step == "call_again":
        words = f'Reply {len(run.turns)} stopped with "pause_turn", so the model had more to do'
        return Finding(MISSTEPS[last.step], f"{words}, but {ended}.", _last_turn(run))
    if status in ("token_budget", "time_limit"):
        return Finding("brake-fires-early", f"{meter(run, status)}, but {ended}.")
    if status == "stuck":
        return Finding("repeat-detector-overeager", _not_stuck(run, last, ended))
    bug, why = _why_it_stopped(run, last, status)
    shown = None if bug == "cap-counts-wrong-thing" else _last_turn(run)
    return Finding(bug, f"{why}, but {ended}.", shown, place=place)


def _not_stuck(run: ExpectedRun, last: Turn, ended: str) -> str:
    words = f"No call had had the same input and result {REPEATS} times in the last {WINDOW}"
    if any(repeated(run.call_log[:end]) for end in range(len(run.call_log))):
        words += " once all of the reply's calls were counted"
    unrun = f" It stopped before {last.calls.skipped} ran." if last.calls.skipped else ""
    return f"{words}, but {ended}.{unrun}"


def _why_it_stopped(run: ExpectedRun, last: Turn, status: object) -> tuple[str, str]:
    """By what the last reply had that the ones before it did not."""
    at_a_cap, kinds = status == "max_turns", _kinds(last)
    if last.calls.denied and not at_a_cap:
        return "denial-cancels-batch", f"{last.calls.denied} was denied. The run should go on"
    if last.calls.failed and not at_a_cap:
        return "tool-exception-escapes", f"{last.calls.failed} failed. The run should go on"
    asks = f"Reply {len(run.turns)} asks for a tool"
    if len(run.turns) <= 2 and kinds == ["tool_use"] and not run.setup.limits:
        return "single-round-only", f"{asks}, so the loop should go round again"
    is_new = all(_kinds(turn) != kinds for turn in run.turns[:-1]) and set(kinds) != {"tool_use"}
    if is_new and status == "done" and not run.setup.limits:
        bug = "wrong-answer-returned" if kinds[0] == "tool_use" else "first-block-assumed-text"
        return bug, f"{asks}, so it is not the answer, whatever other blocks it has"
    return "cap-counts-wrong-thing", f"{meter(run, 'max_turns')}. {asks}"


def _kinds(turn: Turn) -> list[str]:
    return [block["type"] for block in blocks_of(turn.reply)]


def retries_off(violation: Violation, run: ExpectedRun) -> Finding:
    words = (
        f"The API answered {run.exchanges[-1].status} for a moment. The SDK tries three times by "
        "itself, which would have been enough, but your code gave up sooner."
    )
    return Finding("sdk-retries-disabled", words, place=run.exchanges[-1].place)


def misreported(violation: Violation, run: ExpectedRun) -> Finding:
    due, raised, status = run.due[0], run.record.raised, report_of(run).status
    crashed = crash_in_run(run) if status is None else None
    if crashed and raised and not _is_about_the_ending(run, crashed):
        return crashed
    words = f"{situation(run)}, so your code should {expectation(run)}. It {how_it_ended(run)}."
    if run.record.returned and run.record.returned.kind.endswith("Error"):
        words += " An exception does nothing until `raise` stands before it."
    if run.contract.reports == "outcome" and isinstance(run.record.value, str):
        words += f' That is a plain string. Write `Outcome("{due}", text, messages)`.'
    shown = None if due in _BRAKES else _last_turn(run)
    return Finding(_wrong_report(run, status), words, shown, place=raised.place if raised else None)


def _is_about_the_ending(run: ExpectedRun, crashed: Finding) -> bool:
    """Whether an exception is the code's way of ending, and not a slip on the way there."""
    raised = run.record.raised
    assert raised
    if run.due == ["api_error"]:  # a failed call leaves `reply` without a value
        return not raised.is_a("NameError") or raised.is_a("UnboundLocalError")
    if run.due == ["done"] or raised.is_a("NameError"):
        return False
    no_text = crashed.bug == "first-block-assumed-text" and run.due[0] not in _BRAKES
    return no_text or crashed.bug == "code-raised"


def _wrong_report(run: ExpectedRun, status: object) -> str:
    due, reports, record = run.due[0], run.contract.reports, run.record
    wrong_word = "wrong-exit-status" if reports == "exit_status" else "wrong-status"
    exits_zero = reports == "exit_status" and record.returned and not record.value
    if due in _BRAKES:
        if status == "done" or exits_zero:
            return "cap-looks-like-success"
        return "cap-raises-wrong-error" if reports == "text" else wrong_word
    if reports == "outcome" and record.returned and status is None:
        return "unexpected-shape"
    if due == "done":
        at_the_cap = run.used["max_turns"] == run.limits.get("max_turns")
        if status == FAILED and run.setup.limits:
            status = run.setup.about
        if run.last and run.last.calls.finish and status not in ("token_budget", "time_limit"):
            return "finish-mishandled"
        if status == "max_turns":
            return "cap-counts-wrong-thing" if at_the_cap else "continues-after-answer"
        return "answer-lost-to-brake" if status in _BRAKES else wrong_word
    if reports == "exit_status" and record.returned:
        if not exits_zero:
            return wrong_word
        if due in ("api_error", "unexpected"):
            return "failure-exits-zero"
    return _ending_missed(run)


def wrong_answer(violation: Violation, run: ExpectedRun) -> Finding:
    text, texts = report_of(run).text, answer_texts(run)
    if run.contract.reports == "exit_status":
        shown = compare_values(text, "\n".join(texts), "standard output")
        there = [each.strip() in text for each in texts]  # if all are, one is not there twice
        if all(there) or (any(there) and not carries(text, texts)):
            words = f"The answer has {plural(len(texts), 'text block')}, and not all were printed "
            words += "in order."
            return Finding("wrong-answer-returned", words, shown)
        return Finding(
            "answer-not-printed", "The answer's own text is not on standard output.", shown
        )
    if run.last and run.last.calls.finish:
        words = f"The model called finish with the answer {brief(repr(texts[0]))}."
        shown = compare_values(repr(text), repr(texts[0]))
        return Finding("finish-mishandled", f"{words} That is the outcome's text.", shown)
    returned = run.record.returned
    kind = returned.kind if returned and run.contract.reports == "text" else type(text).__name__
    return wrong_text(texts, text, kind)


def _last_turn(run: ExpectedRun) -> Comparison | None:
    return last_exchange(replace(run.record, exchanges=run.exchanges))
