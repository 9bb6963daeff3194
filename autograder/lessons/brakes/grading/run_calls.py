"""`run_calls`: one reply's calls, judged by the loop contract's rules for calls."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from random import Random
from typing import TYPE_CHECKING

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.conversation import round_fault
from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.wording import brief, plural
from autograder.lessons.brakes.grading.approval import (
    nothing_at_all,
    refunds_to_approve,
    small_refunds_only,
)
from autograder.lessons.loops.judging import first_finding
from autograder.lessons.loops.shop_tools import ShopTools
from autograder.lessons.spec import Check, Part
from autograder.loop_contract.call_rules import result_violations, run_violations, skipped_call
from autograder.loop_contract.calls import ReplyCalls
from autograder.loop_contract.contract import APPROVE, Approver
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.naming.calls import gave_up_after, name_call_bug
from autograder.loop_contract.naming.crashes import crash_in_calls
from autograder.messages import Json
from autograder.model.script import Call
from autograder.pairing import pair
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

_NOT_JSON = "get_due_date"  # its result may be any text or an error, if the other calls go on


@dataclass
class Batch:
    tools: ShopTools
    calls: list[Call]
    approver: Approver | None = None

    @property
    def blocks(self) -> list[Json]:
        return [
            {"type": "tool_use", "id": f"toolu_{at:02}", **copy.deepcopy(vars(call))}
            for at, call in enumerate(self.calls, 1)
        ]


def calls_that_work(rng: Random) -> list[Batch]:
    tools = ShopTools(rng)
    twice, changing = tools.lookup(), tools.changing_call()
    odd = tools.odd_calls(only_strings=False)
    refund = Call("refund", id=tools.order(), amount=900)
    return [
        Batch(tools, [twice, tools.lookup(), twice, refund]),
        Batch(tools, [changing, *odd, changing, *(tools.lookup() for _ in range(4))]),
        Batch(tools, []),
        Batch(tools.renewed(), [twice]),
    ]


def calls_that_raise(rng: Random) -> list[Batch]:
    tools = ShopTools(rng)
    return [
        Batch(tools, [*chain(*((call, tools.lookup()) for call in tools.failing_calls()))]),
        Batch(tools, [Call("find_driver", id=tools.order()), tools.lookup()]),
        Batch(tools, [Call(_NOT_JSON, id=tools.order()), tools.lookup()]),
    ]


def calls_behind_a_gate(rng: Random) -> list[Batch]:
    tools = ShopTools(rng)
    calls = refunds_to_approve(tools)
    return [
        Batch(tools, [*calls, calls[0], tools.failing_calls()[0]], small_refunds_only),
        Batch(tools, [*calls, Call("read_policy")], nothing_at_all),
        Batch(tools, calls),
    ]


def calls_of_finish(rng: Random) -> list[Batch]:
    tools = ShopTools(rng)
    first, *rest = refunds_to_approve(tools)
    finish, lookalike = Call("finish", answer="Done."), Call("finish_return", id=tools.order())
    return [
        Batch(tools, [finish]),
        Batch(tools, [first, finish, *rest, lookalike], small_refunds_only),
        Batch(tools, [Call("finish", answer=""), first], nothing_at_all),
    ]


def run_each(harness: "Harness", batches: list[Batch]) -> None:
    from anthropic.types import ToolUseBlock

    for batch in batches:
        tools = batch.tools.definitions([call.name for call in batch.calls])
        gate = harness.functions({APPROVE: batch.approver} if batch.approver else {})
        calls = [ToolUseBlock(**block) for block in batch.blocks]
        harness.call(calls, harness.functions(batch.tools.functions(tools)), **gate)


def judge(batches: list[Batch], records: list[Record]) -> Finding | None:
    return first_finding(map(_judge_one, batches, records))


def _judge_one(batch: Batch, record: Record) -> Finding | None:
    calls = ReplyCalls(batch.blocks, record.tool_runs, batch.approver, "finish")
    if (finding := crash(record)) and record.raised:
        if record.tool_runs and record.tool_runs[0].name == _NOT_JSON:
            words = (
                f"{calls.outcomes[0]} returned a date, which JSON cannot hold. Your code raised "
                f"{brief(record.raised, 140)}, so no call got a result. Turn the output into text "
                "inside the `try`."
            )
            return Finding("tool-exception-escapes", words, place=finding.place)
        named = finding.bug != "code-raised"
        return finding if named else crash_in_calls(finding, record.raised, calls, [])
    if violation := next(run_violations(calls, 0), None):
        return name_call_bug(violation, calls.outcomes)
    results = record.value
    if not isinstance(results, list) or not all(
        isinstance(block, dict) and block.get("type") == "tool_result" for block in results
    ):
        words = (
            f"Given {plural(len(batch.calls), 'call')}, run_calls returned {show_returned(record)}"
        )
        return Finding("unexpected-shape", f"{words}, which is not a list of tool_result blocks.")
    if finding := gave_up_after(calls) or _pairing_fault(batch, calls, results):
        return finding
    by_id = results_by_id([{"content": results}])
    judged = [each for each in calls.outcomes if each.call["name"] != _NOT_JSON]
    faults = chain(skipped_call(calls, 0), result_violations(judged, by_id, 0, judged))
    return first_finding(name_call_bug(violation, calls.outcomes) for violation in faults)


def _pairing_fault(batch: Batch, calls: ReplyCalls, results: list[Json]) -> Finding | None:
    pairing = pair(batch.blocks, results)
    if calls.finish and pairing.unanswered == [calls.finish.call] and not pairing.orphans:
        return Finding("finish-mishandled", "The call of finish got no result. It needs one too.")
    if not (fault := round_fault(batch.blocks, results, "Your list")):
        return None
    if len(results) == 1 and calls.skipped and not pairing.orphans:
        fault.message += " No later call ran. Is your `return` indented inside the loop over calls?"
    answered = "\n".join(str(block.get("tool_use_id")) for block in results)
    asked = "\n".join(f"{each.call['id']}  {each}" for each in calls.outcomes)
    fault.comparison = compare_values(answered, asked, "you answered")
    return fault


def _check(
    name: str, *cases: Callable[[Random], list[Batch]], basic: bool = False
) -> Check[list[Batch]]:
    return Check(name, 1, cases, run_each, judge, basic)


PART = Part(
    "run_calls",
    [
        _check("answers every call", calls_that_work, calls_that_raise, basic=True),
        _check("asks approve before each call", calls_behind_a_gate),
        _check("answers the finish tool without asking", calls_of_finish),
    ],
)
