"""Naming what is wrong with a result that a process sent."""

from autograder.diagnosis.wording import quoted
from autograder.loop_contract.call_rules import text_in
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule, Violation
from autograder.result import Finding


def wrong_result(violation: Violation, run: ExpectedRun) -> Finding:
    assert violation.call and violation.result
    call, text = violation.call, quoted(text_in(violation.result), 80)
    if any(turn.calls is violation.calls and turn.step == "broken_stream" for turn in run.turns):
        words = f"The stream ended in the middle of a reply, but the agent ran its call {call}."
        return Finding("broken-stream-taken-as-whole", words)
    bug, words = {
        Rule.RUNS_NO_UNUSABLE_CALL: (
            "truncated-call-executed",
            f"The reply was cut off at the token limit, so its call {call} may be incomplete. "
            f"The agent ran it: the result is {text}, as it is for a whole call.",
        ),
        Rule.EXPLAINS_ERRORS: (
            "error-uninformative",
            f"The model called {call}, which failed, but the result says only {text}.",
        ),
        Rule.FLAGS_ERRORS: (
            "error-not-flagged",
            f'The model called {call}, which is not a tool, but the result lacks "is_error": true.',
        ),
        Rule.RUNS_NO_OTHER_TOOL: (
            "unknown-tool-crashes",
            f"The model called {call}, which is not a tool, but got a real tool's result: {text}.",
        ),
        Rule.KNOWS_ITS_TOOLS: (
            "offered-tool-unknown",
            f"The agent offers {call.call['name']}, but answers a call of it just as it answers "
            f"one of a tool that does not exist: {text}.",
        ),
        Rule.PASSES_THE_ARGUMENTS: (
            "arguments-not-passed",
            f"{call} fits the tool's schema, but its result is {text}.",
        ),
        Rule.FLAGS_NO_SUCCESS: (
            "error-flag-wrong",
            f"The result for {call} is {text}, and its `is_error` is "
            + (
                "true. In another run the same result was no error."
                if violation.result.get("is_error")
                else "false. Yet a call of a real tool was marked as an error."
            ),
        ),
        Rule.SAYS_WHAT_IT_CUT: (
            "result-cut-silently",
            f"The result for {call} is JSON that stops in the middle, and does not say so: {text}.",
        ),
        Rule.SAYS_SOMETHING: (
            "result-empty",
            f"The result for {call} is {text}, so the model cannot tell what happened.",
        ),
        Rule.EXPLAINS_BAD_JSON: (
            "error-uninformative",
            f"The arguments of {call.call['name']} were not JSON, but its result is {text}.",
        ),
        Rule.CHECKS_THE_ARGUMENTS: (
            "arguments-not-checked",
            f"{call} breaks the tool's schema, but its result is like a valid call's: {text}.",
        ),
        Rule.AWAITS_THE_TOOL: (
            "tool-not-awaited",
            f"The result for {call} is {text}, which is how unfinished work looks as text.",
        ),
        Rule.REUSES_NO_OTHER_RESULT: (
            "result-reused",
            f"The result for {call} is {text}, which is that of an earlier call with other "
            "arguments. When it is the first call, its result is different.",
        ),
        Rule.SENDS_THE_OUTPUT: (
            "wrong-result",
            f"The result for {call} is {text}, which is not the output of that call.",
        ),
    }[violation.rule]
    return Finding(bug, words)
