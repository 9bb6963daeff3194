"""Extra runs that tell one cause from another. Each is made only when a verdict needs it."""

import os
from collections.abc import Sequence

from autograder.audit.running import Runner, ScenarioRun
from autograder.audit.steps import Answer, Opening, Scenario, Step
from autograder.loop_contract.call_rules import text_in
from autograder.loop_contract.conversations import results_by_id
from autograder.messages import Json
from autograder.model.script import Block, Outage, Reply, Think

_REPEATS = 5  # so that a tool which answers at random does not agree with itself by chance


class Probes:
    def __init__(self, runner: Runner, opening: Opening | None) -> None:
        self._runner, self._opening = runner, opening
        self._runs: dict[str, ScenarioRun] = {}

    def takes_an_answer(self) -> bool:
        return bool(self._run().record.value == 0)

    def goes_on_after(self, blocks: Sequence[Json]) -> bool:
        return len(self._run(_reply(blocks)).record.exchanges) > 1

    def leaves_a_promise(self, blocks: Sequence[Json]) -> bool:
        options = f"{os.environ.get('NODE_OPTIONS', '')} --unhandled-rejections=warn"
        record = self._run(_reply(blocks), NODE_OPTIONS=options).record
        return len(record.exchanges) > 1 and "UnhandledPromiseRejection" in record.seen["stderr"]

    def shares_a_result(self, first: Json, second: Json, text: str) -> bool:
        swapped = self._results(second, first)
        # A result that holds the time differs too, but does not come back.
        return len(swapped) == 1 and swapped != {text} and self._results(first, second) == {text}

    def inherits_a_result(self, first: Json, second: Json, text: str) -> bool:
        after_itself = self._results_after([second], [second])
        is_alone = len(after_itself) == 2 and text not in after_itself
        return is_alone and self._results_after([first], [second]) == [text, text]

    def answers(self, call: Json) -> bool:
        return bool(self._results_after([call]))

    def result_if_unspoiled(self, call: Json) -> str | None:
        valid = self._opening and self._opening.calls.unspoiled(call)
        return next(iter(self._results_after([valid])), None) if valid else None

    def retries(self, status: int) -> bool:
        return len(self._run(Outage(status)).model.played_at) > 1

    def _results(self, *calls: Json) -> set[str]:
        results = self._results_after(calls * _REPEATS)
        return set(results) if len(results) == len(calls) * _REPEATS else set()

    def _results_after(self, *replies: Sequence[Json]) -> list[str]:
        """The results in the request that follows these replies, each given as its calls."""
        sent = self._run(*map(_reply, replies)).record.exchanges[len(replies) :][:1]
        return [text_in(it) for each in sent for it in results_by_id(each.messages).values()]

    def _run(self, *steps: Step, **variables: str) -> ScenarioRun:
        if (key := repr((steps, variables))) not in self._runs:
            scenario = Scenario(
                "probe", "", lambda opening: [*steps, Answer()], environment=(*variables.items(),)
            )
            self._runs[key] = self._runner.run(scenario)
        return self._runs[key]


def _reply(blocks: Sequence[Json]) -> Reply:
    return Reply(*map(_scripted, blocks), stop_reason="tool_use")


def _scripted(block: Json) -> Block:
    """A block of a recorded reply, without the id or the signature that tied it to that run."""
    if block["type"] == "tool_use":
        return {key: block[key] for key in ("type", "name", "input")}
    return str(block["text"]) if block["type"] == "text" else Think(block.get("thinking", ""))
