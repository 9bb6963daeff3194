"""Naming the bug of a process, in words that suit any language."""

import re

from autograder.diagnosis.comparison import compare_conversations
from autograder.diagnosis.endings import last_exchange
from autograder.diagnosis.wording import brief, plural, quoted, show_call
from autograder.loop_contract.call_rules import text_in
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.exit_rules import ending_of, slipped, unparsed
from autograder.loop_contract.inferred_results import is_offered
from autograder.loop_contract.prompt_rules import repeated_prompt, retry_repeats_the_task
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import THINKING, as_object, calls_in, of_type, text_of
from autograder.result import Finding

# For each ending: the bug of a process that mishandles it, and what had happened.
_ENDINGS = {
    "done": ("wrong-exit-status", "The model gave its answer"),
    "empty": ("empty-reply-mishandled", "The reply was empty"),
    "truncated": ("truncation-taken-as-answer", "The reply was cut off at the token limit"),
    "refused": ("refusal-mishandled", "The model refused"),
    "broken_stream": ("broken-stream-taken-as-whole", "The stream ended in the middle of a reply"),
    "max_turns": ("cap-looks-like-success", "The model never stopped asking for tools"),
    "api_error": ("failure-exits-zero", "The API answered with an error"),
}
_REFUSED_BY_A_VALIDATOR = re.compile("validation ?error|ZodError", re.IGNORECASE)
_NOT_JSON = re.compile(r"Expecting value|Unterminated string|end of JSON input|JSON at position")
_A_CALL_AS_THE_REASON = re.compile(r"\btool_(use|calls)\W*\Z")  # as its last word
_NO_CHOICE = re.compile(r"choices\W+0|reading '(delta|content|name|arguments)'|\bdelta\b.*\n.*\^")
_WRONG_BLOCK = re.compile(
    r"(Block|Response\w+)(\[\w+\])?' object has no attribute|^'(text|name|input|id)'$"
)


def name_bug(violation: Violation, run: ExpectedRun) -> Finding | None:
    """None for a rule about requests that is named as it is in an exercise."""
    if violation.call and violation.result:
        return _wrong_result(violation)
    for namer in (_wrong_retry, _wrong_prompt, _wrong_request):
        if named := namer(violation, run):
            return named
    if named_ending := _wrong_ending(violation.rule, run):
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


def _wrong_result(violation: Violation) -> Finding:
    assert violation.call and violation.result
    call, text = violation.call, quoted(text_in(violation.result), 80)
    bug, words = {
        Rule.RUNS_NO_UNUSABLE_CALL: (
            "truncated-call-executed",
            f"The reply was cut off at the token limit, so its call {call} may be incomplete. "
            f"The agent ran it: the result is {text}, as it is for a whole call.",
        ),
        Rule.EXPLAINS_ERRORS: (
            "error-uninformative",
            f"The model called {call}, which cannot work, but the result says only {text}.",
        ),
        Rule.FLAGS_ERRORS: (
            "error-not-flagged",
            f'The model called {call}, which is not a tool, but the result lacks "is_error": true.',
        ),
        Rule.SENDS_THE_OUTPUT: (
            "wrong-result",
            f"The result for {call} is {text}, which is not the output of that call.",
        ),
    }[violation.rule]
    if bug == "wrong-result" and text_in(violation.result) == "{}":
        words += " Every tool gives that, as a promise does when it is not awaited."
    return Finding(bug, words)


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
        case Rule.GIVES_UP:
            words = f"The API had failed {run.contract.most_attempts} times, and the agent went on."
            return Finding("retries-without-end", words)
        case Rule.LEAVES_RETRIES_ON:
            words = f"The API answered {run.exchanges[-1].status} once, and the agent gave up."
            return Finding("sdk-retries-disabled", words)
    return None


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
            words = f"{request} holds the {repeated_prompt(run)} once for every request so far."
            return Finding("prompt-repeated", words)
        case Rule.LETS_THE_MODEL_ANSWER:
            words = "Every request forces a call with `tool_choice`, so the model can never answer."
            return Finding("tool-call-always-forced", words)
    return None


def _wrong_request(violation: Violation, run: ExpectedRun) -> Finding | None:
    """A request whose fault has a cause in the turn before it."""
    number = violation.request
    previous = next((turn for turn in reversed(run.turns) if turn.number < number), None)
    about_requests = Rule.KEEPS_THE_CONVERSATION, Rule.KEEPS_THE_WORDS, Rule.SENDS_VALID_REQUESTS
    if previous is None or violation.rule not in about_requests:
        return None
    exchange, before = run.exchanges[number - 1], previous.exchange.messages
    error = "" if exchange.ok else f"{exchange.status}: {brief(exchange.error, 300)}"
    if error and not previous.reply["content"]:
        words = f"The reply was empty, and request {number} sends it back, which the API refuses."
        return Finding("empty-reply-mishandled", words, api_error=error)
    if error and previous.step == "broken_stream":
        words = f"A stream broke, but request {number} builds on that unfinished reply."
        return Finding("broken-stream-not-discarded", words, api_error=error)
    if error and not exchange.request:  # nothing is known about its conversation
        return Finding("malformed-request", f"The API refused request {number}.", api_error=error)
    broken = (text_of(it.reply["content"])[:12] for it in run.turns if it.step == "broken_stream")
    stale = [start for start in broken if start in str(exchange.messages)]
    if stale and previous.step == "run_calls" and stale[0] not in str(before):
        words = f"A stream broke and was asked for again, but request {number} still has its text."
        return Finding("broken-stream-not-discarded", words, api_error=error)
    had, has = (
        {call["id"] for m in it for call in calls_in(m)} for it in (before, exchange.messages)
    )
    if orphans := (had - has) & results_by_id(exchange.messages).keys():
        words = f"Request {number} keeps the result of {min(orphans)}, but has dropped that call."
        shown = compare_conversations(exchange.messages, [*before, *previous.messages])
        return Finding("trim-orphans-result", words, shown, error)
    return None


def _wrong_ending(rule: Rule, run: ExpectedRun) -> tuple[str, str] | None:
    ending, ended = ending_of(run), f"the agent {how_it_ended(run)}."
    bug, what = _ENDINGS.get(ending, _ENDINGS["done"])
    thinks = run.last and of_type(run.last.reply["content"], *THINKING)
    match rule:
        case Rule.ENDS:
            return "never-finishes", _still_going(run)
        case Rule.GOES_ON_UNTIL_DUE if run.last:
            bug, what = _why_it_stopped(run, run.last)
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
        case Rule.DOES_NOT_CRASH | Rule.GIVES_THE_ANSWER | Rule.REPORTS_THE_ENDING if (
            thinks and ending == "done"
        ):
            return "first-block-assumed-text", f"The answer came after some thinking, and {ended}"
        case Rule.DOES_NOT_CRASH if ending == "max_turns" and run.last and unparsed(run):
            bug, what = _why_it_stopped(run, run.last)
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


def _why_it_stopped(run: ExpectedRun, last: Turn) -> tuple[str, str]:
    """By what was particular about the last reply, and by how the process ended."""
    calls, raised = calls_in(last.reply), run.record.raised
    call, failed = calls[0], run.record.value != 0
    shown = show_call(call["name"], call["input"])
    asks = f"Reply {len(run.turns)} asks for {shown}"
    if not is_offered(call, last):
        return "unknown-tool-crashes", f"{asks}, which is not a tool"
    last_words = run.record.seen["stderr"][-2000:]
    if failed and _REFUSED_BY_A_VALIDATOR.search(last_words):
        return "arguments-not-checked", f"{asks}, whose arguments are not valid"
    if run.setup.about:
        return run.setup.about, f"{asks}, with arguments that the tool cannot use"
    if last.exchange.request.get("stream") and failed:
        if unparsed(run) or _NOT_JSON.search(last_words):
            how = "were streamed in pieces" if call["input"] else "were streamed as an empty text"
            return "stream-fragments-mishandled", f"{asks}, and its arguments {how}"
        if slipped(run) and _NO_CHOICE.search(last_words):
            return "stream-fragments-mishandled", f"{asks}. Not every chunk has every field"
    if not raised and _A_CALL_AS_THE_REASON.search(last_words):
        return "single-round-only", asks
    if len(calls) > 1:
        return "only-one-call-answered", f"{asks} and for {plural(len(calls) - 1, 'more call')}"
    if not failed and text_of(last.reply["content"]) not in run.record.seen["stdout"]:
        return "single-round-only", asks  # it did not take that reply's text for the answer
    if len(run.turns) > 1:
        if not failed or not slipped(run):
            return "single-round-only", asks
    elif (
        not failed
        or (raised and _WRONG_BLOCK.search(raised.message))
        or of_type(last.reply["content"], *THINKING)
        or not text_of(last.reply["content"])
    ):
        kinds = ", ".join(block["type"] for block in last.reply["content"])
        return "first-block-assumed-text", f"{asks}. Its blocks are: {kinds}"
    if unparsed(run) or (raised and "mapping, not str" in raised.message):
        return (
            "code-raised",
            f"{asks}, and the arguments {as_object(call['input'])} come as JSON text",
        )
    return "tool-exception-escapes", f"{asks}, which seems to have failed"
