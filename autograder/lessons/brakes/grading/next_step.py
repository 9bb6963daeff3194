"""`next_step`: a word for each stop reason, whatever blocks the reply holds."""

from difflib import get_close_matches
from functools import partial
from random import Random
from typing import TYPE_CHECKING

from msgspec.structs import replace

from autograder.diagnosis.endings import crash, show_returned
from autograder.lessons.spec import Check, Part
from autograder.loop_contract.contract import Contract
from autograder.loop_contract.naming.endings import MISSTEPS
from autograder.model.script import Block, Call, Reply, Think
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

USABLE = "end_turn", "tool_use", "stop_sequence", "pause_turn"
UNUSABLE = "max_tokens", "model_context_window_exceeded", "refusal", "schema_enforcement_failed"
NO_REASON = "None"  # as a reply has while it is being streamed
INVENTED = "new_reason", "max_turns", "end_turn_early", "tool_use_denied"  # some look like old ones


def usable_replies(rng: Random) -> list[Reply]:
    text, call = f"Order {rng.randrange(1000, 9000)} has shipped.", Call("get_order", id=1)
    others = (Reply(text, stop_reason=reason) for reason in ("stop_sequence", "pause_turn"))
    return [Reply(text), Reply(Think(), text, call), Reply(), *others]


def any_blocks(reasons: tuple[str, ...], rng: Random) -> list[Reply]:
    order = rng.randrange(1000, 9000)
    contents: tuple[list[Block], ...] = [f"Order {order} is"], [Call("refund", id=order)], []
    return [Reply(*blocks, stop_reason=reason) for reason in reasons for blocks in contents]


def sort_each(harness: "Harness", cases: list[Reply]) -> None:
    for reply in cases:
        message = harness.reply(reply)
        message.stop_reason = None if reply.stop_reason == NO_REASON else message.stop_reason
        harness.call(message)


def judge(cases: list[Reply], records: list[Record]) -> Finding | None:
    for reply, record in zip(cases, records, strict=True):
        holding = " and a call" if reply.calls else " and only text" if reply.blocks else ""
        called = f"Called next_step on a reply with stop_reason {reply.stop_reason}{holding}"
        expected = Contract().step_after(reply.stop_reason)
        if finding := crash(record, f"{called}, your code"):
            no_default = expected == "unexpected" and finding.bug == "code-raised"
            return replace(finding, bug=MISSTEPS[expected]) if no_default else finding
        if record.value != expected:
            words = f"{called}, got {show_returned(record)}, expected {expected!r}."
            if get_close_matches(str(record.value)[:40].lower(), [expected], cutoff=0.8):
                return Finding("wrong-status", f"{words} The word must be spelt exactly so.")
            runs_it = (expected, record.value) == ("truncated", "run_calls")
            return Finding("truncated-call-executed" if runs_it else MISSTEPS[expected], words)
    return None


PART = Part(
    "next_step",
    [
        Check("gives the word for a reply that can be used", 1, [usable_replies], sort_each, judge),
        Check(
            "gives the word for a reply that cannot be used",
            1,
            [partial(any_blocks, (*UNUSABLE, *INVENTED, NO_REASON, *USABLE))],
            sort_each,
            judge,
        ),
    ],
)
