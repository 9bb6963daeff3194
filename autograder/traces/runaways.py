"""Faults of a run that goes on without getting anywhere, and of replies that were cut off."""

import re
from collections.abc import Iterator
from itertools import groupby

from autograder.diagnosis.repeats import stuck_calls, stuck_finding
from autograder.diagnosis.wording import show_call
from autograder.messages import blocks_of, of_type, text_of
from autograder.pairing import REPEATS, WINDOW, Answered, answered_calls
from autograder.traces.trace import Conversation, Fault, Step, Trace, failed

# OpenAI's format cannot mark a result as an error, so only its first words can say so.
_NOT_RUN = re.compile(r"error|not (been )?(run|executed)|truncat|cut[ -]off", re.IGNORECASE)


def runaways(conversation: Conversation) -> Iterator[Fault]:
    yield from _cut_calls_run(conversation.steps)
    yield from _cut_off_again_and_again(conversation.steps)
    yield from _stuck(conversation)


def _stuck(conversation: Conversation) -> Iterator[Fault]:
    first = conversation.steps[0]  # it may hold calls from before the recording began
    calls = [(first, each) for each in answered_calls(first.context.added)]
    calls += [(step, each) for step in conversation.steps for each in step.answered]
    if places := stuck_calls([each for _, each in calls]):
        finding = stuck_finding(calls[places[0]][1], places)
        yield Fault.of(finding, *(calls[at][0] for at in places))


def _cut_call(step: Step) -> Answered | None:
    """The call in which a reply was cut off."""
    ends_in_call = step.cut_off and of_type(blocks_of(step.reply)[-1:], "tool_use")
    return step.answered[-1] if ends_in_call else None


def _cut_calls_run(steps: list[Step]) -> Iterator[Fault]:
    for step in steps:
        call, result = _cut_call(step) or ({}, None)
        if not result or failed(result) or not isinstance(call.get("input"), dict):
            continue
        if not _NOT_RUN.search(text_of(result.get("content"))[:200]):
            words = (
                f"The reply was cut off inside {show_call(call.get('name'), call.get('input'))}, "
                "so its input may be only a beginning. The call still has an ordinary result."
            )
            yield Fault("truncated-call-executed", words, steps=[step])


def _cut_off_again_and_again(steps: list[Step]) -> list[Fault]:
    replies = [step for step in steps if step.reply]
    cut = [at for at, step in enumerate(replies) if step.cut_off]
    spans = zip(cut, cut[REPEATS - 1 :], strict=False)
    start = next((first for first, last in spans if last - first < WINDOW), None)
    if start is None:
        return []
    found = [replies[at] for at in cut if at >= start]
    advice = "Raise the limit on output tokens, or ask for the work in smaller pieces."
    calls = [(_cut_call(step) or Answered({}, None)).call for step in found[:REPEATS]]
    shown = {show_call(call.get("name"), call.get("input"), 80) for call in calls}
    if all(calls) and len(shown) == 1:
        words = f"The model asks for {shown.pop()} again and again, and is cut off each time."
        return [Fault("stuck-loop", f"{words} {advice}", steps=found)]
    words = f"{len(found):,} replies were cut off before they were finished."
    return [Fault("replies-cut-off", f"{words} {advice}", steps=found)]


def identical_requests(trace: Trace) -> Iterator[Fault]:
    """A request that got its reply, and was sent again unchanged. Retries do not count."""
    answered = sorted((s for s in trace.steps if s.reply), key=lambda step: step.number)

    def request(step: Step) -> object:
        whole = step.recorded and not step.ending  # after an `end` event comes another run
        return (step.settings, step.system, step.context.added) if whole else step

    for _, group in groupby(answered, request):
        if len(same := list(group)) >= REPEATS:
            words = f"The same request was sent {len(same):,} times in a row, and each got a reply."
            yield Fault("identical-requests", words, steps=same)
            return
