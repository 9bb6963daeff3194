"""Naming the bug of a process, in words that suit any language."""

from autograder.diagnosis.endings import last_exchange
from autograder.diagnosis.wording import brief, plural, quoted
from autograder.loop_contract.contract import NO_RESPONSE
from autograder.loop_contract.exit_rules import ending_of, unparsed
from autograder.loop_contract.naming.process_requests import wrong_request
from autograder.loop_contract.naming.process_results import wrong_result
from autograder.loop_contract.naming.process_stops import unawaited_failure, why_it_stopped
from autograder.loop_contract.prompt_rules import (
    repeated_prompt,
    retry_repeats_the_task,
    unnamed_tools,
)
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.task_rules import given_task, placeholder_in
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import THINKING, of_type
from autograder.result import Finding

# For each ending: the bug of a process that mishandles it, and what had happened.
_ENDINGS = {
    "done": ("wrong-exit-status", "The model gave its answer"),
    "empty": ("empty-reply-mishandled", "The reply was empty"),
    "truncated": ("truncation-taken-as-answer", "The reply was cut off"),
    "refused": ("refusal-mishandled", "The model refused"),
    "broken_stream": ("broken-stream-taken-as-whole", "The stream ended in the middle of a reply"),
    "max_turns": ("cap-looks-like-success", "The model never stopped asking for tools"),
    "api_error": ("failure-exits-zero", "The API answered with an error"),
}
_WRONG_OUTPUT = {
    Rule.PRINTS_ALL_THE_TEXT: (
        "wrong-answer-returned",
        "The answer came in two text blocks, and the agent printed only one of them.",
    ),
    Rule.PRINTS_WHAT_WAS_CONTINUED: (
        "wrong-answer-returned",
        "The agent asked for the rest of a cut-off answer, and printed only that rest.",
    ),
    Rule.SETS_THE_ANSWER_APART: (
        "wrong-answer-returned",
        "The agent printed what the model said beside its calls as the start of the answer.",
    ),
    Rule.PRINTS_NO_BLOCKS: (
        "blocks-printed-as-answer",
        "The agent printed an object that holds the answer, and not its text.",
    ),
    Rule.KEEPS_THINKING_APART: (
        "thinking-printed-as-answer",
        "The agent printed the last reply's thinking as if it were part of the answer.",
    ),
    Rule.KEEPS_THE_SPACES: (
        "answer-loses-spaces",
        "The agent printed the answer with words run together.",
    ),
    Rule.PRINTS_NO_BROKEN_STREAM: (
        "broken-stream-not-discarded",
        "A stream broke and was asked for again. Its text was printed as the start of the answer.",
    ),
    Rule.DECODES_UTF_8: (
        "reply-decoded-wrongly",
        "A reply had an accented letter, and the agent sent other letters back in its place.",
    ),
    Rule.JOINS_ONLY_TEXT: (
        "missing-text-joined",
        "The agent joined a word such as `undefined` or `None` to the model's text.",
    ),
    Rule.KEEPS_REPLIES_APART: (
        "text-carried-over",
        "The agent sent a reply back with the text of earlier replies in front of its own.",
    ),
    Rule.PRINTS_EACH_PIECE_ONCE: (
        "text-printed-again",
        "For each piece of the answer, the agent printed all of the text so far.",
    ),
    Rule.PRINTS_THE_ANSWER_ONCE: ("text-printed-again", "The agent printed the answer twice."),
    Rule.ANSWERS_ON_STDOUT: (
        "answer-not-printed",
        "The agent printed the answer on standard error alone, so a pipe or a file gets nothing.",
    ),
    Rule.PRINTS_NO_KEY: ("key-printed", "The agent printed its API key."),
}


def name_bug(violation: Violation, run: ExpectedRun) -> Finding | None:
    """None for a rule about requests that is named as it is in an exercise."""
    if violation.call and violation.result:
        return wrong_result(violation, run)
    for namer in (_wrong_retry, _wrong_prompt, wrong_request):
        if named := namer(violation, run):
            return named
    if named_ending := _WRONG_OUTPUT.get(violation.rule) or _wrong_ending(violation.rule, run):
        return Finding(*named_ending, last_exchange(run.record))
    return None


def how_it_ended(run: ExpectedRun) -> str:
    """To follow "the agent"."""
    record = run.record
    if record.raised:
        return f"ended with {brief(record.raised, 200).rstrip('.')}"
    said = (record.seen["stderr" if record.value else "stdout"] or record.seen["stdout"]).strip()
    printed = f"{quoted(said.splitlines()[-1], 100)} last" if said else "nothing"
    return f"exited with status {record.value}, and printed {printed}"


def _wrong_retry(violation: Violation, run: ExpectedRun) -> Finding | None:
    number = violation.request
    match violation.rule:
        case Rule.WAITS_AS_TOLD:
            told = f"The API answered 429 with `retry-after: {run.setup.retry_after:g}`"
            words = (
                f"{told}, but the agent tried again after {run.setup.waits[number]:.1f} seconds."
            )
            return Finding("retry-after-ignored", words)
        case Rule.BACKS_OFF:
            words = "The API was overloaded, and the agent tried again twice without waiting."
            return Finding("retries-without-waiting", words)
        case Rule.RETRIES_NO_BAD_REQUEST:
            words = "The API answered 400, and the agent sent the very same request again."
            return Finding("bad-request-retried", words)
        case Rule.CHANGES_A_CUT_OFF_REQUEST:
            words = "Two replies were cut off at the token limit, and the agent sent the very same"
            return Finding("identical-requests", f"{words} request a third time.")
        case Rule.KEEPS_FINISHED_WORK:
            words = f"Request {number} starts the task again from nothing."
            return Finding("run-restarted", f"{words} The calls that had run are forgotten.")
        case Rule.GIVES_UP:
            words = f"The API had failed {run.contract.most_attempts} times, and the agent went on."
            return Finding("retries-without-end", words)
        case Rule.LEAVES_RETRIES_ON:
            return _not_retried(run)
        case Rule.ALLOWS_SLOW_REPLIES:
            words = f"The client gives up on a request after {run.setup.request_timeout:g} seconds."
            return Finding("timeout-too-short", words)
        case Rule.STOPS_WAITING:
            words = f"After {run.setup.waited_in_vain:g} seconds the agent was still waiting."
            got = "the start of a stream, and no more" if run.exchanges[-1].ok else "no reply"
            return Finding("timeout-too-long", f"Request {number} got {got}. {words}")
        case Rule.HAS_A_TIMEOUT:
            words = "The client has no timeout. To test one that is set elsewhere, give --max-wait."
            return Finding("timeout-too-long", words)
        case Rule.ALLOWS_ANY_REPLY:
            return Finding("timeout-too-short", "The client gives a request less than a second.")
    return None


def _not_retried(run: ExpectedRun) -> Finding:
    *earlier, status = (each.status for each in run.exchanges if not each.ok)
    what = "The connection was lost" if status == NO_RESPONSE else f"The API answered {status}"
    words = f"{what} once, and the agent gave up."
    if status in earlier:
        words += f" It had retried {plural(len(earlier), 'error')} in earlier turns."
        return Finding("retry-count-not-reset", words)
    other = 429 if status == 500 else 500
    if earlier or (run.setup.probes and run.setup.probes.retries(other)):
        return Finding("passing-error-not-retried", f"{words} It does retry a {other}.")
    return Finding("sdk-retries-disabled", words)


def _wrong_prompt(violation: Violation, run: ExpectedRun) -> Finding | None:
    request = f"Request {violation.request}"
    match violation.rule:
        case Rule.SENDS_THE_INSTRUCTIONS:
            words = f"{request} has no system prompt, although the first request had one."
            return Finding("system-prompt-dropped", words)
        case Rule.REPEATS_NO_PROMPT if retry_repeats_the_task(run, violation.request):
            words = f"{request} tries again after a failure, and holds the task once more."
            return Finding("prompt-repeated", words)
        case Rule.REPEATS_NO_PROMPT:
            words = f"{request} holds the {repeated_prompt(run)} more than once."
            return Finding("prompt-repeated", words)
        case Rule.SENDS_THE_GIVEN_TASK | Rule.USES_ITS_ARGUMENT:
            given, sent = quoted(given_task(run), 80), quoted(run.setup.task, 80)
            return Finding("task-not-sent", f"The command ends with {given}, but sends {sent}.")
        case Rule.FILLS_ITS_TEMPLATES:
            words = f"The prompt holds {placeholder_in(run)}, with no value in its place."
            return Finding("template-not-filled", words)
        case Rule.KEEPS_WHAT_IT_CACHES:
            words = "The requests ask for caching, but their tools or system prompt change on every"
            return Finding("cache-never-matches", f"{words} turn, before the first cache marker.")
        case Rule.SHOWS_WHAT_TO_CONTINUE:
            words = f"{request} asks for the rest of a cut-off answer, but leaves its start out."
            return Finding("history-not-kept", words)
        case Rule.SENDS_NO_EMPTY_MESSAGE:
            words = f"{request} sends an empty reply back, which the API has been known to refuse."
            return Finding("empty-reply-mishandled", words)
        case Rule.LETS_THE_MODEL_ANSWER:
            words = "Every request forces a call with `tool_choice`, so the model can never answer."
            return Finding("tool-call-always-forced", words)
        case Rule.SHOWS_HOW_IT_ENDS:
            others = brief(" or ".join(unnamed_tools(run)), 100)
            words = "Every request forces a call with `tool_choice`, so the model can never answer"
            unless = f"unless {others} ends the run. If so, name it with --finish"
            return Finding("tool-call-always-forced", f"{words}, {unless}.")
    return None


def _wrong_ending(rule: Rule, run: ExpectedRun) -> tuple[str, str] | None:
    ending, ended = ending_of(run), f"the agent {how_it_ended(run)}."
    bug, what = _ENDINGS.get(ending, _ENDINGS["done"])
    thinks = run.last and of_type(run.last.reply["content"], *THINKING)
    out_of_steps = "recursion limit" in run.record.seen["stderr"].lower()
    match rule:
        case Rule.GOES_ON_UNTIL_DUE | Rule.REPORTS_THE_ENDING if out_of_steps and run.record.value:
            return (
                "graph-steps-mistaken-for-turns",
                f"After {plural(len(run.turns), 'turn')} {ended}",
            )
        case Rule.ENDS:
            return "never-finishes", _still_going(run)
        case Rule.EXITS_SOON:
            late = f"{run.setup.seconds_to_exit:.0f} seconds later"
            return "slow-to-exit", f"{what}, and the agent exited only {late}."
        case Rule.GOES_ON_UNTIL_DUE if run.last:
            bug, what = why_it_stopped(run, run.last)
            return bug, f"{what}. The run should go on, but {ended}"
        case Rule.GOES_ON_UNTIL_DUE:
            return "tools-not-sent", "No request let the model call a tool."
        case Rule.STOPS_WHEN_DUE if run.due == ["max_turns"]:
            turns = plural(len(run.turns), "turn")
            return "no-turn-cap", f"{what}. After {turns} the agent was still going."
        case Rule.STOPS_WHEN_DUE if ending == "empty":
            return "no-turn-cap", "Every reply was empty, and the agent never stopped asking."
        case Rule.STOPS_WHEN_DUE if ending == "broken_stream":
            times = run.contract.most_attempts
            return "retries-without-end", f"The stream broke {times} times, and the agent went on."
        case Rule.STOPS_WHEN_DUE:
            bug = "continues-after-answer" if run.due == ["done"] else bug
            return bug, f"{what}, but the agent kept on asking."
        case Rule.DOES_NOT_CRASH | Rule.REPORTS_THE_ENDING if cause := unawaited_failure(run):
            return "tool-not-awaited", f"{cause}. Then {ended}"
        case Rule.DOES_NOT_CRASH | Rule.GIVES_THE_ANSWER | Rule.REPORTS_THE_ENDING if (
            thinks and ending == "done"
        ):
            return "first-block-assumed-text", f"The answer came after some thinking, and {ended}"
        case Rule.DOES_NOT_CRASH if ending == "max_turns" and run.last and unparsed(run):
            bug, what = why_it_stopped(run, run.last)
            return bug, f"{what}, and {ended}"
        case Rule.DOES_NOT_CRASH:
            other = {
                "api_error": "api-error-escapes",
                "done": "code-raised",
                "max_turns": "code-raised",
            }
            return other.get(ending, bug), f"{what}, and {ended}"
        case Rule.REPORTS_THE_ENDING if ending == "done":
            return bug, f"{what}, but {ended}"
        case Rule.REPORTS_THE_ENDING | Rule.EXITS_WITH_A_FAILURE:
            return bug, f"{what}, so there is no answer. But {ended}"
        case Rule.SAYS_WHY_IT_FAILED:
            status = f"exited with status {run.record.value}"
            return "failure-not-explained", f"{what}. The agent {status}, but did not say why."
        case Rule.ALLOWS_ENOUGH_TURNS:
            bug = "graph-steps-mistaken-for-turns" if out_of_steps else "cap-too-low"
            return bug, f"The agent gave up after only {plural(len(run.turns), 'turn')}."
        case Rule.GIVES_THE_ANSWER | Rule.PRINTS_THE_ANSWER:
            bug = "wrong-answer-returned" if rule is Rule.GIVES_THE_ANSWER else "answer-not-printed"
            return bug, f"The model answered {quoted(run.setup.answer, 80)}, but {ended}"
    return None


def _still_going(run: ExpectedRun) -> str:
    assert run.record.stopped
    did = {"flooded": "printed far too much", "runaway": "kept on asking"}
    what = did.get(run.record.stopped.why, "did not end in the time that it was given")
    return (
        f"After {plural(len(run.record.exchanges), 'request')} the agent {what}, and was stopped."
    )
