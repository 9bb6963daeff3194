"""Faults in what was sent: calls and results that do not pair up, and what the API refuses."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec import EncodeError
from msgspec.structs import replace

from autograder.diagnosis.conversation import conversation_faults
from autograder.diagnosis.requests import REFUSALS, fault_in_request
from autograder.diagnosis.wording import brief, show_call
from autograder.messages import blocks_of, calls_in, results_in, role_of, text_of
from autograder.model.failures import Rejection
from autograder.model.rules.request import check_recorded
from autograder.pairing import pairings
from autograder.record import Exchange
from autograder.result import Finding
from autograder.traces.trace import Conversation, Fault, Step

_ALLOWED = "results-split-across-messages"  # the one fault of pairing that the API accepts
_LIKE_A_RESULT = re.compile(r"[\d{\[]|result|output|observation|returned", re.IGNORECASE)


class _Request(NamedTuple):
    step: Step
    messages: list[Any]


def message_faults(conversation: Conversation) -> Iterator[Fault]:
    if conversation.listed is None:
        return _request_faults(conversation)
    return _list_faults(conversation, _checkable(conversation.listed, conversation))


def _list_faults(conversation: Conversation, messages: list[Any]) -> Iterator[Fault]:
    steps, last = conversation.steps, conversation.steps[-1]
    found = list(
        conversation_faults(messages, sent=conversation.sent, may_split=conversation.split)
    )
    refusal = _by_the_rules(last)
    if last.body and not refusal:
        found = [finding for finding in found if finding.bug == _ALLOWED]
    found[:1] = [_as_a_trim(finding, messages, set()) for finding in found[:1]]
    for finding in (_as_unanswered(each, messages) for each in found):
        yield Fault.of(finding, _step_at(finding.index or 0, steps))
    if refusal and all(finding.bug == _ALLOWED for finding in found):
        yield Fault.of(refusal, last)
    for index, message in enumerate(messages):
        if role_of(message) == "system" and message.get("refused_with") in REFUSALS:
            words = f"The API refused a request: {brief(text_of(message['content']), 300)}"
            yield Fault("malformed-request", words, steps=[_step_at(index, steps)])


def _step_at(index: int, steps: list[Step]) -> Step:
    """The turn that a message belongs to. Results belong to the turn that asked for them."""
    at = min(bisect_left(steps, index, key=lambda step: step.context.length), len(steps) - 1)
    is_reply = steps[at].reply and steps[at].context.length <= index
    return steps[at - 1] if at and not is_reply and steps[at - 1].calls else steps[at]


def _by_the_rules(step: Step) -> Finding | None:
    """Why the API would refuse a request. One that it is known to have accepted is left alone."""
    if step.body is None or step.reply and step.recorded:
        return None
    try:
        check_recorded(step.body)
    except Rejection as rejection:
        words = f"The API refuses such a request: {brief(rejection, 300)}"
        return Finding(rejection.bug, words)
    except (EncodeError, UnicodeError):
        return Finding("malformed-request", "The request holds text that is not valid Unicode.")
    return None


def _as_a_trim(finding: Finding, messages: list[Any], sent_before: set[str]) -> Finding:
    """Name the cause, where a result lost its call because old messages were dropped."""
    if finding.bug != "forgot-tool-use":
        return finding
    orphans = [str(r.get("tool_use_id")) for each in pairings(messages) for r in each.orphans]
    held = _call_ids(messages)
    lost = next((id for id in orphans if id not in held), None)
    spoken = [message for message in messages if role_of(message) != "system"]
    opens_with_it = spoken and results_in(spoken[0]) and "assistant" in map(role_of, spoken)
    if lost is None or not (lost in sent_before or opens_with_it):
        return finding
    words = (
        f"The result of {brief(lost)} is still in the conversation, but the call that it answers "
        "is gone. The conversation was cut between the two."
    )
    return replace(finding, bug="trim-orphans-result", message=words, comparison=None)


def _as_unanswered(finding: Finding, messages: list[Any]) -> Finding:
    """A grader knows what its tools return. In a file, words after a call may be the user's own."""
    if finding.bug != "result-as-plain-text" or not finding.index:
        return finding
    calls, words = (
        calls_in(messages[finding.index - 1]),
        text_of(blocks_of(messages[finding.index])),
    )
    names = [str(call.get(key)) for call in calls[:10] for key in ("id", "name")]
    if not calls or _LIKE_A_RESULT.search(words) or any(name in words for name in names):
        return finding
    call = show_call(calls[0].get("name"), calls[0].get("input"))
    said = f"Message {finding.index - 1} asks for {call}, and no result follows it."
    return replace(finding, bug="forgot-tool-result", message=said)


def _request_faults(conversation: Conversation) -> Iterator[Fault]:
    steps, may_split = conversation.steps, conversation.split
    # A resumed run may ask again for a reply that it lost. A loop that keeps nothing never grows.
    grown = max((step.number for step in steps if step.context.length > step.kept), default=0)
    first_refused = next((step for step in steps if step.status in REFUSALS), None)
    explained: set[str] = set()  # what earlier requests' faults look like from a later one
    sent_before: set[str] = set()
    previous: _Request | None = None
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if not step.recorded and following and not following.recorded and step is not first_refused:
            continue  # the next context holds all of this one
        request = _Request(step, _checkable(step.context.messages(), conversation))
        before = previous if previous and step.recorded and _follows(request, previous) else None
        if before and before.messages == request.messages:
            moves_on = step.number < grown or not step.calls
            before = None if moves_on or before.step.settings != step.settings else before
        fault = fault_in_request(
            step.number,
            _exchange(request),
            _exchange(before) if before else None,
            whole_history=bool(conversation.exact and before and step.kept >= len(before.messages)),
            may_split=may_split,
        )
        if fault is None or fault.index is None and fault.bug == "malformed-request":
            fault = _with_the_rules(fault, step)
        if fault:
            pairing = list(conversation_faults(request.messages, sent=True, may_split=may_split))
            if fault.index is None or fault.bug not in explained:
                returned = previous and previous.step.results  # a tool event shows that it ran
                cause = _as_a_trim(fault, request.messages, sent_before)
                yield Fault.of(cause if returned else _as_unanswered(cause, request.messages), step)
            for later in pairing[1:] if fault.index is not None else ():
                if later.bug not in explained:
                    words = f"In request {step.number}, m{later.message[1:]}"
                    yield Fault.of(replace(later, message=words), step)
            explained |= {each.bug for each in pairing}
        sent_before |= _call_ids(request.messages)
        if step.reply:
            previous = None if step.ending else request


def _with_the_rules(refused: Finding | None, step: Step) -> Finding | None:
    """The rules give a recorded refusal its name, and judge a request that got no answer."""
    ruled = _by_the_rules(step)
    return replace(refused, bug=ruled.bug) if refused and ruled else refused or ruled


def _checkable(messages: list[Any], conversation: Conversation) -> list[Any]:
    """Where the server holds part of the conversation, a result's call need not be in the file."""
    if not conversation.headless:
        return messages
    held, unseen = _call_ids(messages), "(results of calls that the file does not hold)"

    def checkable(message: Any) -> Any:
        blocks = blocks_of(message)
        kept = [b for b in blocks if "tool_use_id" not in b or str(b["tool_use_id"]) in held]
        return {"role": "user", "content": kept or unseen} if results_in(message) else message

    return list(map(checkable, messages))


def _follows(request: _Request, previous: _Request) -> bool:
    """Whether a request is meant as the next after a reply's calls, and their ids can show it."""
    ids = {str(call.get("id")) for call in previous.step.calls}
    if ids & _ids_in(previous.messages):
        return False  # a provider that reuses ids
    return request.messages == previous.messages or bool(ids & _ids_in(request.messages))


def _call_ids(messages: list[Any]) -> set[str]:
    return {str(call.get("id")) for message in messages for call in calls_in(message)}


def _ids_in(messages: list[Any]) -> set[str]:
    answered = {str(r.get("tool_use_id")) for message in messages for r in results_in(message)}
    return _call_ids(messages) | answered


def _exchange(request: _Request) -> Exchange:
    """An outage says nothing about the request that met it, so only a refusal counts."""
    step = request.step
    body = step.settings | {"messages": request.messages}
    if step.status in REFUSALS:
        return Exchange(body, step.status, {"error": {"message": step.error}})
    reply = step.reply or {}
    asks = reply.get("stop_reason") in (None, "tool_calls", "tool_call", "tool-calls")
    return Exchange(body, 200, reply | {"stop_reason": "tool_use"} if asks else reply)
