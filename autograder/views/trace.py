"""A trace, turn by turn: what the terminal, the page and the widget all show of it."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from autograder.diagnosis.wording import brief, plural
from autograder.messages import blocks_of, of_type, results_in, role_of
from autograder.model.models import MODEL
from autograder.traces.overview import Overview
from autograder.traces.trace import Fault, Step, Trace, same_message
from autograder.views.conversation import BlockView, block_view


@dataclass(slots=True)
class Entry:
    label: str
    blocks: list[BlockView]


@dataclass(slots=True)
class TurnView:
    step: Step
    before: Step | None
    conversation: str  # a heading, on the first turn of each of several conversations

    @property
    def turn(self) -> int:
        return self.step.turn

    @property
    def title(self) -> str:
        return f"Turn {self.turn}" if self.step.reply else f"Turn {self.turn}, no reply"

    @property
    def facts(self) -> str:
        step, before = self.step, self.before
        facts = [f"context of {plural(step.context.length, 'message')}"]
        if before and step.recorded and step.kept < before.context.length:
            facts.append(f"conversation changed from message {step.kept}")
        if step.tokens:
            facts.append("{:,} tokens in, {:,} out".format(*step.tokens))
        if reason := (step.reply or {}).get("stop_reason"):
            facts.append(f"stop_reason {reason}")
        return "; ".join(facts)

    def context(self, whole: bool = False) -> Iterator[Entry]:
        """The whole context, or only what the turn before has not shown already."""
        step, before = self.step, None if whole else self.before
        if step.system and not (before and before.system == step.system):
            yield Entry("system", [BlockView("text", step.system)])
        messages = step.context.messages() if whole else step.context.added
        first = step.context.length - len(messages)
        grows = before is not None and step.kept >= before.context.length
        sent = [result for m in messages[max(step.kept - first, 0) :] for result in results_in(m)]
        as_returned = before and grows and set(_views(sent)) == set(_views(before.results))
        for index, message in enumerate(messages, first):
            if before and (index < step.kept or (grows and same_message(message, before.reply))):
                continue
            blocks = blocks_of(message)
            if not (as_returned and blocks and blocks == results_in(message)):
                yield Entry(f"{index} {role_of(message) or '(no role)'}", _views(blocks))

    def outcome(self) -> Iterator[Entry]:
        step = self.step
        if step.reply:
            yield Entry("reply", _views(blocks_of(step.reply)))
        if step.error:
            words = f"{step.status}: {step.error}" if step.status else step.error
            yield Entry("failed", [BlockView("error", words)])
        if step.results:
            yield Entry("tools", _views(of_type(step.results, "tool_result")))
        if step.ending:
            yield Entry("end", [BlockView("text", step.ending)])


def _views(blocks: list[Any]) -> list[BlockView]:
    return [block_view(block, sys.maxsize // 100) for block in blocks]


def turn_views(trace: Trace) -> Iterator[TurnView]:
    for number, conversation in enumerate(trace.conversations, 1):
        heading = f"Conversation {number}" if len(trace.conversations) > 1 else ""
        heading += f": {conversation.title}" if heading and conversation.title else ""
        before = None
        for step in conversation.steps:
            yield TurnView(step, before, "" if before else heading)
            before = step


def bugs_by_step(faults: list[Fault]) -> dict[Step, list[str]]:
    marks: dict[Step, list[str]] = {}
    for fault in faults:
        for step in fault.steps:
            marks.setdefault(step, []).append(fault.bug)
    return marks


def summary(trace: Trace) -> str:
    facts = [plural(trace.turns, "turn"), plural(trace.tool_calls, "tool call")]
    if failed := sum(bool(step.error) and not step.reply for step in trace.steps):
        facts.insert(1, f"{plural(failed, 'request')} with no reply")
    if len(trace.conversations) > 1:
        facts.insert(0, plural(len(trace.conversations), "conversation"))
    return f"{', '.join(facts)} (read as {trace.format})"


def tokens_words(overview: Overview) -> str:
    if overview.tokens is None:
        return "not recorded"
    missing = f" (not recorded for {plural(overview.uncounted, 'turn')})"
    return "{:,} in, {:,} out".format(*overview.tokens) + (missing if overview.uncounted else "")


def cost_words(overview: Overview) -> str:
    if overview.unpriced:
        return f"unknown, because no price is known for {brief(', '.join(overview.unpriced), 100)}"
    if overview.dollars is None:
        return "unknown, because no tokens are recorded"
    prices = f"if the model was {MODEL}" if overview.assumed else "at list prices"
    return f"about ${overview.dollars:,.{2 if overview.dollars >= 1 else 4}f}, {prices}"


NO_FAULT = "No rule found a fault. That does not make the answer right."
NO_FAILED_TOOL = "no result is marked as an error"
MAX_NAMED = 8  # tools in the overview, and links in one row
