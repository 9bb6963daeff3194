"""A record read against a contract: its turns, and how and when the run was due to end."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from autograder.diagnosis.requests import REFUSALS
from autograder.loop_contract.calls import CallOutcome, ReplyCalls
from autograder.loop_contract.contract import KILLED, LIMITS, Contract, Setup, total_tokens
from autograder.messages import Json, blocks_of, calls_in, role_of, text_of
from autograder.pairing import repeated
from autograder.record import Exchange, Record, ToolRun


@dataclass
class Turn:
    """A request that got a reply."""

    number: int  # among all requests, failed ones too
    exchange: Exchange
    step: str
    calls: ReplyCalls

    @property
    def reply(self) -> Json:
        return self.exchange.response

    @property
    def messages(self) -> list[Json]:
        """What this turn adds to the conversation. The results have only their ids."""
        results = [
            {"type": "tool_result", "tool_use_id": outcome.call["id"]}
            for outcome in self.calls.outcomes
        ]
        said = {"role": "assistant", "content": self.reply["content"]}
        return [said, {"role": "user", "content": results}] if results else [said]


class ExpectedRun:
    """A run as far as it should have gone.

    `due` lists the statuses that it may end with: two brakes can be reached together. It is empty
    if the record ends while the loop should still go on.
    """

    def __init__(self, contract: Contract, setup: Setup, record: Record) -> None:
        self.contract, self.setup, self.record = contract, setup, record
        self.limits = {**contract.limits, **setup.limits}
        self.used: dict[str, float] = dict.fromkeys(LIMITS, 0)
        self.turns: list[Turn] = []
        self.call_log: list[tuple[Any, ...]] = []  # the name, input and result of each call
        self.due = self._limits_reached()
        self.exchanges: list[Exchange] = []  # those before the end that is due
        events: dict[int, list[ToolRun]] = defaultdict(list)
        for event in record.tool_runs:
            events[event.after].append(event)
        for number, exchange in enumerate(record.exchanges, 1):
            if self.due and not (contract.further_tries and number in setup.side_requests):
                if not self._may_try_again(exchange):
                    break
                self.due = []
            self.exchanges.append(exchange)
            if exchange.ok and number not in setup.side_requests:
                self._add(number, exchange, events[number])
        if self.exchanges and not self.exchanges[-1].ok:
            self.due = ["killed" if self.exchanges[-1].status == KILLED else "api_error"]

    @property
    def last(self) -> Turn | None:
        return self.turns[-1] if self.turns else None

    @property
    def extra_requests(self) -> int:
        return len(self.record.exchanges) - len(self.exchanges)

    @property
    def outcomes(self) -> list[CallOutcome]:
        return [outcome for turn in self.turns for outcome in turn.calls.outcomes]

    def is_refused(self, exchange: Exchange) -> bool:
        """Whether it failed by its own fault, and not by the script's."""
        return exchange.status in REFUSALS and exchange.status not in self.setup.outages

    def _add(self, number: int, exchange: Exchange, events: list[ToolRun]) -> None:
        contract, setup, reply = self.contract, self.setup, exchange.response
        calls = ReplyCalls(calls_in(reply), events, setup.approver, contract.finish_tool)
        step = contract.step_after(reply["stop_reason"])
        self.turns.append(Turn(number, exchange, step, calls))
        self.used["max_turns"] += 1
        self.used["token_budget"] += total_tokens(reply["usage"])
        self.used["time_limit"] += setup.model_seconds + setup.tool_seconds * len(calls.runs)
        self.call_log += map(_log_entry, calls.outcomes)
        if step not in ("run_calls", "call_again"):
            self.due = [step]
        elif calls.finish:
            self.due = ["done"]
        else:
            stuck = contract.stops_when_stuck and repeated(self.call_log) is not None
            self.due = ["stuck"] * stuck + self._limits_reached()

    def _may_try_again(self, exchange: Exchange) -> bool:
        step, last = self.due[0], self.last
        tries = sum(turn.step == step for turn in self.turns)
        if not last or tries > self.contract.further_tries.get(step, -1):
            return False
        if step != "done" or not text_of(last.reply["content"]):
            return True
        # After an answer there must be something new to ask, such as to check that answer.
        newest = exchange.messages[-1] if exchange.messages else None
        is_new = exchange.messages != last.exchange.messages
        return is_new and role_of(newest) == "user" and bool(blocks_of(newest))

    def _limits_reached(self) -> list[str]:
        limits = self.limits.items()
        return [name for name, limit in limits if limit is not None and self.used[name] >= limit]


def _log_entry(outcome: CallOutcome) -> tuple[Any, ...]:
    if outcome.run:
        result = str(outcome.raised) if outcome.raised else outcome.run.output
    else:
        result = "denied" if outcome.denied else object()  # unknown, so equal to no other
    return outcome.call["name"], outcome.call["input"], result
