"""What became of one reply's calls: which were asked about, and which ran."""

from collections.abc import Sequence
from dataclasses import dataclass

from autograder.diagnosis.wording import show_call
from autograder.loop_contract.contract import APPROVE, Approver
from autograder.messages import Json
from autograder.record import Raised, ToolRun


@dataclass
class CallOutcome:
    call: Json
    is_finish: bool
    denied: bool
    run: ToolRun | None = None
    asked_first: bool = False

    @property
    def raised(self) -> Raised | None:
        return self.run.raised if self.run else None

    @property
    def skipped(self) -> bool:
        """Whether it should have run, and did not."""
        return not (self.run or self.denied or self.is_finish)

    def __str__(self) -> str:
        return show_call(self.call["name"], self.call["input"])


class ReplyCalls:
    """A reply's calls, matched with the tool runs and the questions to the gate that followed."""

    def __init__(
        self,
        calls: Sequence[Json],
        events: Sequence[ToolRun],
        approver: Approver | None,
        finish_tool: str | None,
    ) -> None:
        self.gated = approver is not None
        self.outcomes: list[CallOutcome] = []
        for call in calls:
            is_finish = call["name"] == finish_tool
            denied = bool(approver and not is_finish and not approver(call["name"], call["input"]))
            self.outcomes.append(CallOutcome(call, is_finish, denied))
        self.runs = [event for event in events if event.name != APPROVE]
        self.asked_about = [event.input.get("name") for event in events if event.name == APPROVE]
        self.extra_runs: list[ToolRun] = []
        questions: list[Json] = []  # those that no run has used yet
        for event in events:
            if event.name == APPROVE:
                questions.append(event.input)
                continue
            ran = {"name": event.name, "input": event.input}
            waiting = (o for o in self.outcomes if not o.run and ran.items() <= o.call.items())
            if outcome := next(waiting, None):
                outcome.run, outcome.asked_first = event, ran in questions
            else:
                self.extra_runs.append(event)
            if ran in questions:
                questions.remove(ran)

    @property
    def finish(self) -> CallOutcome | None:
        return next((outcome for outcome in self.outcomes if outcome.is_finish), None)

    @property
    def denied(self) -> CallOutcome | None:
        return next((outcome for outcome in self.outcomes if outcome.denied), None)

    @property
    def failed(self) -> CallOutcome | None:
        return next((outcome for outcome in self.outcomes if outcome.raised), None)

    @property
    def skipped(self) -> CallOutcome | None:
        return next((outcome for outcome in self.outcomes if outcome.skipped), None)
