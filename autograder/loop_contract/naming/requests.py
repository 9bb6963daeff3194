"""Naming what is wrong with a request, or with the conversation that a run returns."""

from typing import Any

from msgspec.structs import replace

from autograder.diagnosis.comparison import compare_conversations, compare_values
from autograder.diagnosis.conversation import conversation_faults
from autograder.diagnosis.outputs import carries
from autograder.diagnosis.requests import fault_in_request
from autograder.diagnosis.wording import brief
from autograder.loop_contract.conversations import carries_words, holds, outline, results_by_id
from autograder.loop_contract.ending_rules import empty_message_in, report_of
from autograder.loop_contract.naming.calls import gave_up_after
from autograder.loop_contract.naming.crashes import crash_in_run
from autograder.loop_contract.naming.texts import how_it_ended, wrong_text
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.request_rules import tools_lacking
from autograder.loop_contract.violation import Violation
from autograder.messages import blocks_of, calls_in, role_of, text_of, turns_of
from autograder.result import Finding


def nothing_sent(violation: Violation, run: ExpectedRun) -> Finding:
    record = run.record
    if record.returned and record.returned.kind in ("coroutine", "generator"):
        return wrong_text([], record.value, record.returned.kind)
    if report_of(run).status in run.limits and run.contract.reports == "outcome":
        words = f"No limit had been reached, but your code {how_it_ended(run)} before any request."
        is_cap = report_of(run).status == "max_turns"
        return Finding("cap-counts-wrong-thing" if is_cap else "brake-fires-early", words)
    words = f"Your code {how_it_ended(run)} without sending anything through `client`."
    if record.returned and record.value is None:
        words += " A function returns None when no lines are indented under it."
    return crash_in_run(run) or Finding("ignores-given-client", words)


def wrong_start(violation: Violation, run: ExpectedRun) -> Finding:
    setup, first = run.setup, run.exchanges[violation.request - 1]
    sent, earlier = first.messages, setup.earlier_messages or []
    due = earlier if setup.resumes else [*earlier, {"role": "user", "content": setup.task}]
    shown = compare_conversations(sent, due, right="it should be") if due else None
    if not setup.resumes and not earlier:
        bug, words = "state-shared-between-runs", "of a new task already holds an earlier run."
    elif "Block(" in repr(sent):
        bug = "history-not-serialisable"
        words = "holds blocks that were saved as strings, such as 'ToolUseBlock(...)'."
    elif sent and calls_in(sent[-1]) and setup.resumes:
        bug = "checkpoint-mid-round"
        words = "ends with calls that have no results. The checkpoint was saved between the two."
    elif outline(sent) != outline(earlier) and _same_but_for_thinking(sent, earlier):
        bug, words = "thinking-block-dropped", "lacks a thinking block of an earlier reply."
    elif holds(sent, earlier, ()) and (fault := fault_in_request(1, first, None)):
        return fault
    elif setup.resumes:
        bug, words = "resume-loses-history", "lacks a round that had been finished, or changes it."
    else:
        bug, words = "history-not-kept", "is not the conversation so far, and then the question."
    return Finding(bug, f"The first request {words}", shown, place=first.place)


def _same_but_for_thinking(one: list[Any], other: list[Any]) -> bool:
    return outline(one, thinking=False) == outline(other, thinking=False)


def conversation_not_kept(violation: Violation, run: ExpectedRun) -> Finding:
    number, exchange = violation.request, run.exchanges[violation.request - 1]
    previous = next(turn for turn in reversed(run.turns) if turn.number < number)
    due = [*previous.exchange.messages, *previous.messages]
    shown = compare_conversations(exchange.messages, due, right="it should be")
    if previous.step == "call_again":
        added = exchange.messages and role_of(exchange.messages[-1]) == "user"
        words = "does not hold each paused reply, whole and once."
        if added and outline(exchange.messages) == outline(due):
            words = "adds a user message to a paused reply. The model is still in its own turn."
        words = f"Request {number} {words}"
        return Finding("pause-turn-taken-as-done", words, shown, place=exchange.place)
    finding = misread_stream(run) or fault_in_request(number, exchange, previous.exchange)
    if finding is None:
        words = f"Request {number} changes or adds to what the model said in an earlier reply."
        return Finding("reply-not-kept-whole", words, shown, place=exchange.place)
    if not run.contract.sees_tool_runs:
        return finding
    if finding.bug == "only-one-call-answered" and (cause := gave_up_after(previous.calls)):
        return replace(finding, bug=cause.bug, message=cause.message)
    results = results_by_id(exchange.messages)
    unanswered = [each for each in previous.calls.outcomes if each.call["id"] not in results]
    if len(unanswered) == 1 and (ran := unanswered[0].run) and not (ran.output or ran.raised):
        finding.message += f" That tool returned {ran.output!r}, which needs a result too."
    if finding.bug == "result-as-plain-text":
        words = text_of(turns_of(exchange.messages)[-1].blocks)
        if words and not any(carries(words, each.output) for each in previous.calls.runs):
            message = f"{finding.message} Those words do not hold the tool's output either."
            return replace(finding, bug="forgot-tool-result", message=message)
    return finding


def misread_stream(run: ExpectedRun) -> Finding | None:
    """A streamed call whose arguments the code's own copy of the reply gets wrong."""
    echoes = [call for m in run.record.exchanges[-1].messages for call in calls_in(m)]
    for turn in (turn for turn in run.turns if turn.exchange.request.get("stream")):
        inputs = {call["id"]: call["input"] for call in calls_in(turn.reply)}
        read = [
            (inputs[id], each.get("input"))
            for each in echoes
            if (id := str(each.get("id"))) in inputs
        ]
        if (skipped := turn.calls.skipped) and any(not r.input for r in turn.calls.extra_runs):
            read.append((skipped.call["input"], {}))
        for given, got in read:
            if given != got:
                words = f"A streamed call had the arguments {brief(given)}. You read {brief(got)}."
                return Finding("stream-fragments-mishandled", words, place=turn.exchange.place)
    return None


def task_missing(violation: Violation, run: ExpectedRun) -> Finding:
    number, exchange = violation.request, run.exchanges[violation.request - 1]
    bug = "task-not-sent"
    if any(turn.number < number for turn in run.turns):
        bug = "trim-loses-task" if run.contract.may_shorten_conversation else "history-not-kept"
    elif run.setup.resumes:
        bug = "resume-loses-history"
    said = [text_of(blocks_of(each)) for each in exchange.messages if role_of(each) == "user"]
    shown = compare_values(next(iter(said), ""), run.setup.task, "you sent")
    words = f"Request {number} does not carry the task word for word."
    return Finding(bug, words, shown, place=exchange.place)


def tools_missing(violation: Violation, run: ExpectedRun) -> Finding:
    exchange = run.exchanges[violation.request - 1]
    sent = {tool.get("name"): tool for tool in exchange.request.get("tools") or []}
    tool = tools_lacking(run, exchange)[0]
    if not sent:
        words = "has no `tools`, and the model can only call what a request offers"
    elif (exchange.request.get("tool_choice") or {}).get("type") == "none":
        words = "sets tool_choice to none, which takes every tool away"
    elif tool["name"] not in sent:
        words = f"does not offer {tool['name']}, which is one of this run's tools"
    elif str(sent[tool["name"]].get("description")).split() != tool["description"].split():
        words = f"offers {tool['name']} without the description that it was given"
    else:
        words = f"offers {tool['name']} with other arguments than it was given"
    return Finding("tools-not-sent", f"Request {violation.request} {words}.", place=exchange.place)


def refused(violation: Violation, run: ExpectedRun) -> Finding:
    exchange = run.exchanges[violation.request - 1]
    is_follow_up = run.setup.earlier_questions and not run.turns
    if is_follow_up and exchange.messages and role_of(exchange.messages[-1]) == "assistant":
        words = "The first request ends with the last answer, and not with the new question."
        return Finding("task-not-sent", words, place=exchange.place)
    finding = fault_in_request(violation.request, exchange, None)
    assert finding  # a refusal always has one
    return finding


def returned_conversation_broken(violation: Violation, run: ExpectedRun) -> Finding:
    report = report_of(run)
    messages: Any = report.messages
    ended = f"The run ended as {brief(repr(report.status))}"
    if not isinstance(messages, list):
        return Finding("unexpected-shape", f"{ended}, and its `messages` is not a list.")
    sent = run.record.exchanges[-1].messages if run.record.exchanges else []
    answered = run.last and run.record.exchanges[-1].ok
    due = [*sent, *(run.last.messages if run.last and answered else [])]
    shown = compare_conversations(messages, due, "you returned", "it could be")
    fault = next(conversation_faults(messages, sent=True), None)
    left_open = fault and fault.bug in ("forgot-tool-result", "only-one-call-answered")
    if not left_open and not holds(messages, sent, [run.setup.task]):
        has_task = carries_words(messages, run.setup.task)
        lacks = "part of the conversation that had been sent" if has_task else "the task"
        return Finding("history-not-kept", f"{ended}, and its `messages` lacks {lacks}.", shown)
    if fault:
        words = f"{ended}, with `messages` that cannot be carried on. {fault.message}"
        return Finding("exit-leaves-call-unanswered" if left_open else fault.bug, words, shown)
    words = f"Message {empty_message_in(messages)} of its `messages` is empty or has no role."
    return Finding("malformed-request", f"{ended}. {words} The API would refuse it.")
