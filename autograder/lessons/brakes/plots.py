"""What the cases for `run_guarded` are put together from."""

from collections.abc import Sequence
from itertools import count
from random import Random
from typing import Any

from autograder.lessons.brakes.gate import Approver, small_refunds_only
from autograder.lessons.brakes.trip import Trip
from autograder.lessons.brakes.world import RiskyWorld, server_call
from autograder.lessons.shop import ITEMS, TOWNS
from autograder.messages import Json
from autograder.model.script import Call, Outage, Prompt, Reply, Transcript, transcript


def trip(rng: Random, *replies: Reply | Outage, endless: bool = False, **limits: Any) -> Trip:
    """A model that gives `replies` in order, and then answers from its results or searches on."""
    first = order_number(rng)

    def play(prompt: Prompt) -> Transcript:
        heard = []
        for reply in replies:
            heard += (yield reply).results
        for order in count(first) if endless else ():
            yield Reply("Not that one. Trying the next.", Call("get_order", id=order))
        yield Reply("I found: " + "; ".join(result.text[:60] for result in heard[-2:]))

    called = [call.name for each in replies if isinstance(each, Reply) for call in each.calls]
    offered = RiskyWorld(rng).offer(*sorted({"get_order", *called} - {"finish"}))
    task = f"Sort out order {first}. (Ticket {rng.randrange(10_000, 100_000)})"
    case = Trip(task, transcript(play), *offered, limits=limits)
    if endless:
        case.max_requests = 15  # well past every cap that such a case sets
    return case


def order_number(rng: Random) -> int:
    return rng.randrange(1000, 9000)


def lookups(rng: Random, how_many: int) -> list[Call]:
    first = order_number(rng)
    return [Call("get_order", id=first + at) for at in range(how_many)]


def rounds(rng: Random, how_many: int, usage: Json | None = None) -> list[Reply]:
    return [Reply("Let me look.", call, usage=usage) for call in lookups(rng, how_many)]


def answer(rng: Random) -> str:
    return f"Your {rng.choice(ITEMS)} is at {rng.choice(TOWNS)}, in bay {order_number(rng)}."


def costing(input: int, output: int, written: int | None = 0, read: int | None = 0) -> Json:
    return {
        "input_tokens": input,
        "output_tokens": output,
        "cache_creation_input_tokens": written,
        "cache_read_input_tokens": read,
    }


def timed(case: Trip, *, model: float = 0, tool: float = 0, start: float | None = 1e9) -> Trip:
    case.model_seconds, case.tool_seconds, case.clock_starts_at = model, tool, start
    return case


def gated(case: Trip, approver: Approver = small_refunds_only) -> Trip:
    case.approver = approver
    return case


def pauses(rng: Random, how_many: int, usage: Json | None = None) -> Sequence[Reply]:
    return [
        Reply(
            f"Search {at + 1}.",
            server_call(f"recall {order_number(rng)}"),
            stop_reason="pause_turn",
            usage=usage,
        )
        for at in range(how_many)
    ]
