"""Judging what became of one reply's calls: which were asked about, which ran, what went back."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from autograder.diagnosis.comparison import brief, compare_values, quoted, show_call
from autograder.diagnosis.tool_runs import carries
from autograder.lessons.brakes.gate import Approver
from autograder.messages import Json, results_in, texts_of
from autograder.record import ToolRun
from autograder.result import Finding


@dataclass
class Fate:
    """One call, and what the code did about it."""

    call: Json
    denied: bool
    run: ToolRun | None = None
    asked_first: bool = False

    @property
    def is_finish(self) -> bool:
        return bool(self.call["name"] == "finish")

    @property
    def skipped(self) -> bool:
        """Whether it had a function and leave to run, and did not."""
        return not (self.run or self.denied or self.is_finish)

    def __str__(self) -> str:
        return show_call(self.call["name"], self.call["input"])


class Handling:
    """A reply's calls, matched with the tool runs and the questions to `approve` that followed."""

    def __init__(
        self, calls: Sequence[Json], events: Sequence[ToolRun], approver: Approver | None
    ) -> None:
        self.gated = approver is not None
        self.fates = [Fate(call, _is_denied(call, approver)) for call in calls]
        self.runs = [event for event in events if event.name != "approve"]
        self.questions = [event.input for event in events if event.name == "approve"]
        self.strays: list[ToolRun] = []
        unused: list[Json] = []
        for event in events:
            if event.name == "approve":
                unused.append(event.input)
                continue
            ran = {"name": event.name, "input": event.input}
            waiting = (f for f in self.fates if not f.run and ran.items() <= f.call.items())
            if fate := next(waiting, None):
                fate.run, fate.asked_first = event, ran in unused
            else:
                self.strays.append(event)
            if ran in unused:
                unused.remove(ran)

    @property
    def finish(self) -> Fate | None:
        return next((fate for fate in self.fates if fate.is_finish), None)

    @property
    def denied(self) -> Fate | None:
        return next((fate for fate in self.fates if fate.denied), None)

    @property
    def skipped(self) -> Fate | None:
        return next((fate for fate in self.fates if fate.skipped), None)

    def gate_fault(self) -> Finding | None:
        for fate in self.fates:
            if fate.run and fate.denied:
                words = f"`approve` says no to {fate}, and your code ran it."
                return Finding("approval-bypassed", words)
            if fate.run and self.gated and not fate.asked_first:
                words = f"{fate} ran before `approve` was asked about that very call."
                return Finding("approval-bypassed", words)
        if any(question.get("name") == "finish" for question in self.questions):
            words = "Your code asked `approve` about finish, which runs nothing and needs no leave."
            return Finding("finish-mishandled", words)
        if self.denied and self.skipped and self.questions and not self.finish:
            words = f"{self.denied} was denied, and {self.skipped}, which is allowed, never ran."
            return Finding("denial-cancels-batch", words)
        return None

    def run_fault(self, *, complete: bool) -> Finding | None:
        """Did each call run once? Unless `complete`, the run may have ended before some did."""
        for stray in self.strays:
            shown = show_call(stray.name, stray.input)
            if any(str(fate) == shown for fate in self.fates):
                words = f"{shown} ran more often than the model asked for it."
                return Finding("tool-run-twice", words)
            return Finding(
                "wrong-result", f"Your code ran {shown}, which this reply does not call."
            )
        if not (complete and self.skipped):
            return None
        if self.finish:
            words = f"The reply calls finish and also {self.skipped}, which never ran."
            return Finding("finish-mishandled", words)
        if failed := next((fate for fate in self.fates if fate.run and fate.run.raised), None):
            words = f"{failed} raised, and {self.skipped}, in the same reply, never ran."
            return Finding("tool-exception-escapes", words)
        words = f"The model asks for {self.skipped}, and that function from `functions` never ran."
        return Finding("wrong-result", words)

    def result_faults(self, messages: Sequence[Any]) -> Iterator[Finding]:
        """What is wrong with those results in `messages` that answer these calls."""
        results = {each.get("tool_use_id"): each for m in messages for each in results_in(m)}
        for fate in self.fates:
            if (result := results.get(fate.call["id"])) and (fault := _result_fault(fate, result)):
                yield fault


def _is_denied(call: Json, approver: Approver | None) -> bool:
    return bool(approver and call["name"] != "finish" and not approver(call["name"], call["input"]))


def _result_fault(fate: Fate, result: Json) -> Finding | None:
    text, flagged = "".join(texts_of(result.get("content"))), result.get("is_error")
    raised = fate.run.raised if fate.run else None
    if flagged and not text.strip():
        words = f"The error result for {fate} is empty, and the API refuses an empty error."
        return Finding("error-uninformative", words)
    if (raised or fate.denied) and not flagged:
        what = f"raised {brief(raised)}" if raised else "was denied"
        words = f'{fate} {what}, but its result lacks "is_error": True.'
        return Finding("error-not-flagged", words)
    if raised and not carries(text, raised.message):
        words = f"{fate} raised {brief(raised, 90)}, but its result says only {quoted(text)}."
        return Finding("error-uninformative", words)
    if raised or not fate.run:
        return None
    if flagged:
        return Finding("wrong-result", f"{fate} worked, but its result is marked as an error.")
    if not carries(text, output := fate.run.output):
        expected = output if isinstance(output, str) else json.dumps(output)
        words = f"The result for {fate} does not carry what the function returned."
        return Finding("wrong-result", words, compare_values(text, expected, "the result says"))
    return None
