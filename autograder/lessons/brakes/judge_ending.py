"""Judging how a run of `run_guarded` ended, against how it was due to end."""

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief, compare_values, plural, show_call
from autograder.diagnosis.endings import crash, last_exchange, show_returned
from autograder.lessons.brakes.contract import (
    DEFAULT_LIMITS,
    MISSTEPS,
    Reckoning,
    repeated,
    total_tokens,
)
from autograder.lessons.brakes.judge_steps import crash_in_calls, raised_about
from autograder.lessons.brakes.trip import OUTCOME_FIELDS, Trip
from autograder.lessons.loop.judge_text import wrong_text
from autograder.messages import Json, results_in, text_of, texts_of
from autograder.record import Record, Returned
from autograder.result import Finding

_LIMITS = tuple(DEFAULT_LIMITS)
_BRAKES = (*_LIMITS, "stuck")
_UNITS = {"max_turns": "model call", "token_budget": "token", "time_limit": "second"}
_NONE_AS_A_NUMBER = "not supported between instances", "cannot be interpreted as an integer"


def outcome_of(record: Record) -> Json | None:
    returned = record.returned
    is_outcome = returned and returned.kind == "Outcome" and isinstance(returned.value, dict)
    return record.value if is_outcome and set(OUTCOME_FIELDS) <= set(record.value) else None


def ending_fault(case: Trip, record: Record, run: Reckoning) -> Finding | None:
    if run.due and (record.stopped or _extra_calls(record, run)):
        return _went_on(record, run)
    if record.raised:
        return _raised(case, record, run)
    outcome = outcome_of(record)
    if not outcome:
        if run.due in _BRAKES:
            words = f"{_situation(run, record)}, and your code returned {show_returned(record)}"
            return Finding("wrong-status", f"{words} in place of an Outcome.")
        return Finding(
            "unexpected-shape", f"Your code returned {show_returned(record)}, not an Outcome."
        )
    if not run.due:
        return _stopped_early(record, run, outcome)
    if outcome["status"] != run.due:
        return _misreported(record, run, outcome["status"])
    return _answer_fault(run, outcome) if run.due == "done" else None


def _extra_calls(record: Record, run: Reckoning) -> int:
    if run.due == "api_error":
        return 0
    return len(record.exchanges) - (run.last.requests if run.last else 0)


def _meter(run: Reckoning, name: str) -> str:
    used = plural(run.used[name], _UNITS[name])
    if name == "max_turns" and any(turn.step == "call_again" for turn in run.turns):
        used += ", paused ones included"
    if name == "token_budget" and len(run.turns) > 1:
        used += f" ({brief(' + '.join(str(total_tokens(t.reply['usage'])) for t in run.turns))})"
    if name == "time_limit":
        used += " by `clock`"
    others = [
        f"{other}={limit}"
        for other, limit in run.limits.items()
        if other != name and limit != DEFAULT_LIMITS[other]
    ]
    beside = f" (and {', '.join(others)})" if others else ""
    return f"With {name}={run.limits[name]}{beside}, the run had used {used}"


def _situation(run: Reckoning, record: Record) -> str:
    """Why the run was due to end."""
    reply = f"reply {len(run.turns)}"
    if run.due in DEFAULT_LIMITS:
        return _meter(run, run.due)
    if run.due == "stuck":
        call = show_call(*repeated(run.calls)[:2])
        return f"After {reply}, {call} had had the same result 3 times in the last 10 calls"
    if run.due == "api_error" or not run.last:
        last = record.exchanges[-1]
        return "The connection failed" if last.ok else f"The API kept answering {last.status}"
    if run.due == "done" and run.last.handling.finish:
        return f"{reply.capitalize()} calls finish"
    return f'{reply.capitalize()} stopped with "{run.last.reply["stop_reason"]}"'


def _missed(run: Reckoning, record: Record) -> str:
    """The bug of code that does not notice the end that is due."""
    last = run.last
    match run.due:
        case "max_turns":
            stops = (outcome_of(record) or {}).get("status") == "max_turns" or record.raised
            miscounts = last and (stops or last.step == "call_again")
            return "cap-counts-wrong-thing" if miscounts else "no-turn-cap"
        case "token_budget":
            return "budget-undercounts" if _only_the_sum_shows(run) else "no-token-budget"
        case "time_limit":
            return "no-time-limit"
        case "stuck":
            return "repeat-detector-blind"
        case "api_error":
            return "api-error-escapes"
        case "done":
            finished = last and last.handling.finish
            return "finish-mishandled" if finished else "continues-after-answer"
    return MISSTEPS[str(run.due)]


def _only_the_sum_shows(run: Reckoning) -> bool:
    """Whether a budget that is checked rightly, against too small a total, would have missed it."""
    budget = run.limits["token_budget"]
    if not run.last or run.used["token_budget"] == budget:
        return False
    return bool(total_tokens(run.last.reply["usage"]) < budget)


def _went_on(record: Record, run: Reckoning) -> Finding:
    extra = _extra_calls(record, run)
    did = "kept calling the model" if record.stopped else f"made {plural(extra, 'more model call')}"
    words = f"{_situation(run, record)}, so the status should be {run.due!r}. Your code {did}."
    if run.due == "stuck" and _reworded(record, run):
        words += " Your code words that result differently each time, so it never looks repeated."
    place = record.exchanges[-extra or -1].place
    return Finding(_missed(run, record), words, place=place)


def _reworded(record: Record, run: Reckoning) -> bool:
    """Whether the repeating call's results went back in different words: with its id, say."""
    culprit = repeated(run.calls)
    fates = [fate for turn in run.turns for fate in turn.handling.fates]
    ids = [fate.call["id"] for fate, call in zip(fates, run.calls, strict=True) if call == culprit]
    sent = [result for message in record.exchanges[-1].messages for result in results_in(message)]
    return (
        len({text_of(each.get("content")) for each in sent if each.get("tool_use_id") in ids}) > 1
    )


def _raised(case: Trip, record: Record, run: Reckoning) -> Finding | None:
    finding = crash_in_calls(record, run.last.handling) if run.last else crash(record)
    if not (finding and record.raised) or finding.bug != "code-raised":
        return finding
    # A failed call leaves `reply` unset. Any other unknown name is a slip of the pen.
    no_reply = run.due == "api_error" and record.raised.is_a("UnboundLocalError")
    if record.raised.is_a("NameError") and not no_reply:
        return finding
    if raised_about(record, "NoneType") and raised_about(record, *_NONE_AS_A_NUMBER):
        off = ", ".join(f"{name}=None" for name, limit in run.limits.items() if limit is None)
        words = f"None turns a limit off. With {off}, your code raised {brief(record.raised, 120)}"
        return Finding("limit-cannot-be-off", words, place=finding.place)
    if raised_about(record, "NoneType") and run.last and None in run.last.reply["usage"].values():
        words = f"The reply's cache counts are None. {finding.message}"
        return Finding("budget-undercounts", words, place=finding.place)
    if run.due == "api_error" and not _met_the_error(record):
        return finding
    if run.due in (None, "done"):
        paused = run.last and run.last.step == "call_again"
        return replace(finding, bug=MISSTEPS["call_again"]) if paused else finding
    words = (
        f"{_situation(run, record)}, so your code should return the status {run.due!r}. "
        f"It raised {brief(record.raised, 160)}"
    )
    bug = "wrong-status" if run.due in _BRAKES else _missed(run, record)
    return Finding(bug, words, place=finding.place)


def _met_the_error(record: Record) -> bool:
    return not record.exchanges[-1].ok or bool(record.raised and record.raised.is_a("APIError"))


def _stopped_early(record: Record, run: Reckoning, outcome: Json) -> Finding:
    status, last = outcome["status"], run.last
    ended = f"your code ended the run as {brief(repr(status))}"
    if last and last.step == "call_again":
        words = f'Reply {len(run.turns)} stopped with "pause_turn", so the model had more to do'
        return Finding(MISSTEPS[last.step], f"{words}, but {ended}.", last_exchange(record))
    if status in _LIMITS:
        bug = "cap-counts-wrong-thing" if status == "max_turns" else "brake-fires-early"
        return Finding(bug, f"{_meter(run, status)}, but {ended}.")
    if status == "stuck":
        words = "No call had had the same input and result 3 times in the last 10"
        if any(repeated(run.calls[:end]) for end in range(len(run.calls))):
            words += " once all of the reply's calls were counted"
        skipped = last and last.handling.skipped
        unrun = f" It stopped before {skipped} ran." if skipped else ""
        return Finding("repeat-detector-overeager", f"{words}, but {ended}.{unrun}")
    if not last:
        words = f"Nothing was sent through `client`, and {ended} with the text "
        return Finding("ignores-given-client", f"{words}{brief(repr(outcome['text']), 160)}.")
    bug, why = "wrong-status", f"Reply {len(run.turns)} asks for a tool"
    if denied := last.handling.denied:
        bug, why = "denial-cancels-batch", f"{denied} was denied, which the model should be told"
    elif failed := next((f for f in last.handling.fates if f.run and f.run.raised), None):
        bug, why = "tool-exception-escapes", f"{failed} raised, which the model should be told"
    elif status == "done":
        bug = "single-round-only"
    return Finding(bug, f"{why}, but {ended}.", last_exchange(record))


def _misreported(record: Record, run: Reckoning, status: object) -> Finding:
    if run.due in _BRAKES:
        bug = "cap-looks-like-success" if status == "done" else "wrong-status"
    elif run.due == "done" and status in ("token_budget", "time_limit"):
        bug = "answer-lost-to-brake"
    elif run.due != "done" or (run.last and run.last.handling.finish):
        bug = _missed(run, record)
    elif status == "max_turns":
        bug = "cap-counts-wrong-thing"
    else:
        bug = "answer-lost-to-brake" if status == "stuck" else "wrong-status"
    words = (
        f"{_situation(run, record)}. Got the status {brief(repr(status))}, expected {run.due!r}."
    )
    return Finding(bug, words, None if run.due in _BRAKES else last_exchange(record))


def _answer_fault(run: Reckoning, outcome: Json) -> Finding | None:
    assert run.last  # only a reply makes a run done
    text, handling = outcome["text"], run.last.handling
    if not handling.finish:
        returned = Returned(text, type(text).__name__, repr(text))
        return wrong_text(texts_of(run.last.reply["content"]), Record(returned=returned))
    answer = handling.finish.call["input"]["answer"]
    if not isinstance(text, str) or text.strip() != answer:
        words = "The model called finish, so the outcome's text is that call's `answer`."
        return Finding("finish-mishandled", words, compare_values(repr(text), repr(answer)))
    return handling.run_fault(complete=True)
