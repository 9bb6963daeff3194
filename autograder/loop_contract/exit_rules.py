"""The rules for how a process ends: its exit status, and what it printed."""

import re
from collections.abc import Iterator

from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import text_of

# Exceptions that nobody raises on purpose to say that a run has failed.
_SLIPS = (
    *("IndexError", "KeyError", "AttributeError", "TypeError", "StopIteration", "NameError"),
    *("UnboundLocalError", "ReferenceError", "NullPointerException", "NoMethodError"),
)
_SAY_NOTHING = {"none", "null", "undefined", "nil"}


def exit_violations(run: ExpectedRun) -> Iterator[Violation]:
    made, record, ending = len(run.exchanges), run.record, ending_of(run)
    if record.stopped:
        # Waiting out an outage, or working through a long run, may rightly take any time.
        is_retrying = ending in ("broken_stream", "empty") and len(run.turns) > 1
        if record.stopped.why != "timeout" or not (
            is_retrying or ending in ("api_error", "max_turns")
        ):
            yield Violation(Rule.ENDS, made)
    elif not ending:
        yield Violation(Rule.GOES_ON_UNTIL_DUE, made)
    elif (slipped(run) and ending != "broken_stream") or (ending == "max_turns" and unparsed(run)):
        yield Violation(Rule.DOES_NOT_CRASH, made)
    elif ending == "done":
        yield from _answer_violations(run)
    elif record.value == 0:
        told = new_words(run, "stderr") or new_words(run, "stdout")
        # An empty reply may pass for an empty answer, as it does in the exercises.
        enough = ending == "empty" or (told and ending not in run.contract.needs_exit_status)
        yield Violation(Rule.EXITS_WITH_A_FAILURE if enough else Rule.REPORTS_THE_ENDING, made)
    failures = [exchange.status for exchange in run.exchanges if not exchange.ok]
    if ending == "api_error" and len(failures) == 1 and failures[0] in run.setup.passing_outages:
        yield Violation(Rule.LEAVES_RETRIES_ON, made)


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


def has_printed(run: ExpectedRun) -> bool:
    return _letters(run.setup.answer) in _letters(_output(run))


def new_words(run: ExpectedRun, stream: str) -> set[str]:
    """What it printed that is neither the conversation's nor printed in a usual run."""
    usual = run.setup.usual.output if run.setup.usual else ""
    # On standard error, a refusal's own words are a warning. Elsewhere they pass for an answer.
    turns = [turn for turn in run.turns if turn.step != "refused" or stream == "stdout"]
    replies = [turn.reply["content"] for turn in turns]
    known = _words(f"{usual} {replies} {run.exchanges[-1].messages}") | _SAY_NOTHING
    latest = _words(text_of(replies[-1])) if replies else set()  # a stream may end within a word
    new = _words(run.record.seen[stream]) - known
    return {word for word in new if not any(whole.startswith(word) for whole in latest)}


def _answer_violations(run: ExpectedRun) -> Iterator[Violation]:
    made, usual = len(run.exchanges), run.setup.usual
    if run.record.value != 0:
        # After a reply that was cut off or refused, a failure is a fair thing to report.
        if all(turn.step in ("run_calls", "done") for turn in run.turns):
            yield Violation(Rule.REPORTS_THE_ENDING, made)
    elif not has_printed(run):
        earlier = {_letters(text_of(turn.reply["content"])) for turn in run.turns[:-1]} - {""}
        usually_does = usual and _letters(run.setup.answer) in _letters(usual.output)
        wrong = usually_does or _letters(run.record.seen["stdout"]) in earlier
        yield Violation(Rule.GIVES_THE_ANSWER if wrong else Rule.PRINTS_THE_ANSWER, made)


def _output(run: ExpectedRun) -> str:
    return f"{run.record.seen['stdout']}\n{run.record.seen['stderr']}"


def _letters(text: str) -> str:
    """An answer may be wrapped, boxed or quoted on its way to the screen."""
    return re.sub(r"[^a-z]", "", text.lower())


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{3,}", text.replace("\\n", " ").lower()))
