"""The rules of `run_guarded`, applied to a record: after which reply was it due to end, and how?"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from autograder.lessons.brakes.judge_calls import Fate, Handling
from autograder.lessons.brakes.trip import Trip
from autograder.messages import Json, calls_in
from autograder.record import Record

DEFAULT_LIMITS = {"max_turns": 10, "token_budget": None, "time_limit": None}
TOKEN_FIELDS = (
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
)
_STEPS = {
    "end_turn": "done",
    "stop_sequence": "done",
    "tool_use": "run_calls",
    "pause_turn": "call_again",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}
# The bug of code that does anything else where a reply calls for this step.
MISSTEPS = {
    "done": "wrong-status",
    "run_calls": "wrong-status",
    "call_again": "pause-turn-taken-as-done",
    "truncated": "truncation-taken-as-answer",
    "refused": "refusal-mishandled",
    "unexpected": "unknown-stop-mishandled",
}


def step_after(stop_reason: str) -> str:
    return _STEPS.get(stop_reason, "unexpected")


def total_tokens(usage: Json) -> int:
    return sum(usage.get(name) or 0 for name in TOKEN_FIELDS)


def repeated(calls: Sequence[Any], repeats: int = 3, window: int = 10) -> Any:
    """The call that makes a history stuck, or None."""
    recent = calls[-window:]
    return next((call for call in recent if recent.count(call) >= repeats), None)


@dataclass
class Turn:
    reply: Json
    handling: Handling
    requests: int  # how many had been sent by its arrival, failed ones included

    @property
    def step(self) -> str:
        return step_after(self.reply["stop_reason"])


@dataclass
class Reckoning:
    """A run as far as it should have gone. `due` is None if the record ends before that."""

    limits: Json
    used: dict[str, float] = field(default_factory=lambda: dict.fromkeys(DEFAULT_LIMITS, 0))
    turns: list[Turn] = field(default_factory=list)
    calls: list[tuple[Any, ...]] = field(default_factory=list)
    due: str | None = None

    @property
    def last(self) -> Turn | None:
        return self.turns[-1] if self.turns else None

    def limit_reached(self) -> str | None:
        set_limits = ((name, limit) for name, limit in self.limits.items() if limit is not None)
        return next((name for name, limit in set_limits if self.used[name] >= limit), None)

    def add(self, turn: Turn, seconds: float) -> None:
        self.turns.append(turn)
        self.used["max_turns"] += 1
        self.used["token_budget"] += total_tokens(turn.reply["usage"])
        self.used["time_limit"] += seconds
        self.calls += map(_entry, turn.handling.fates)
        if turn.step not in ("run_calls", "call_again"):
            self.due = turn.step
        elif turn.handling.finish:
            self.due = "done"
        else:
            self.due = "stuck" if repeated(self.calls) else self.limit_reached()


def _entry(fate: Fate) -> tuple[Any, ...]:
    if fate.run:
        result = str(fate.run.raised) if fate.run.raised else fate.run.output
    else:
        result = "denied" if fate.denied else object()  # unknown, so like no other
    return fate.call["name"], fate.call["input"], result


def reckon(case: Trip, record: Record) -> Reckoning:
    run = Reckoning(DEFAULT_LIMITS | case.limits)
    run.due = run.limit_reached()
    for number, exchange in enumerate(record.exchanges, 1):
        if exchange.ok and not run.due:
            events = [event for event in record.tool_runs if event.after == number]
            handling = Handling(calls_in(exchange.response), events, case.approver)
            seconds = case.model_seconds + case.tool_seconds * len(handling.runs)
            run.add(Turn(exchange.response, handling, number), seconds)
    failed = bool(record.exchanges) and not record.exchanges[-1].ok
    if not run.due and (failed or len(run.turns) == case.offline_after):
        run.due = "api_error"
    return run
