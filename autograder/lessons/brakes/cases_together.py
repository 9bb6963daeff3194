"""Cases for `run_guarded` in which two of its rules meet."""

from random import Random
from typing import Any

from autograder.lessons.brakes.gate import nothing_at_all
from autograder.lessons.brakes.plots import (
    answer,
    costing,
    gated,
    lookups,
    order_number,
    pauses,
    rounds,
    timed,
    trip,
)
from autograder.lessons.brakes.trip import Trip
from autograder.messages import Json
from autograder.model.script import Call, Reply

# A limit that is far off, or None, must not hide the one that is reached.
AMPLE_TOKENS, AMPLE_SECONDS = 1_000_000, 3600


def out_of_turns_with_all_else_to_spare(rng: Random) -> Trip:
    case = trip(
        rng, *rounds(rng, 1), max_turns=1, token_budget=AMPLE_TOKENS, time_limit=AMPLE_SECONDS
    )
    return timed(case)


def pauses_use_up_the_turns(rng: Random) -> Trip:
    return trip(rng, *pauses(rng, 3), max_turns=2)


def a_pause_counts_towards_the_budget(rng: Random) -> Trip:
    usage = costing(300, 200)
    replies = *pauses(rng, 1, usage), *rounds(rng, 1, usage)
    return trip(rng, *replies, token_budget=rng.randrange(600, 900))


def a_pause_uses_up_the_budget(rng: Random) -> Trip:
    budget, replies = rng.randrange(500, 900), pauses(rng, 1, costing(900, 900))
    return timed(trip(rng, *replies, token_budget=budget, max_turns=None, time_limit=AMPLE_SECONDS))


def a_pause_uses_up_the_time(rng: Random) -> Trip:
    limit = rng.randrange(20, 60)
    case = trip(rng, *pauses(rng, 1), time_limit=limit, max_turns=None, token_budget=AMPLE_TOKENS)
    return timed(case, model=90)


def keeps_failing(rng: Random) -> Trip:
    call = Call("ask_courier", id=order_number(rng))
    return trip(rng, Reply(call, call), Reply(call))


def keeps_failing_differently(rng: Random) -> Trip:
    return trip(rng, Reply(*[Call("ring_depot", id=order_number(rng))] * 3))


def keeps_being_denied(rng: Random) -> Trip:
    call = Call("refund", id=order_number(rng), amount=rng.randrange(100, 500))
    return gated(trip(rng, Reply(call, call), Reply(call)))


def three_tools_denied_alike(rng: Random) -> Trip:
    """The input and the result are the same each time, so only the name tells them apart."""
    order = order_number(rng)
    calls = (Call(name, id=order) for name in ("get_order", "get_invoice", "refund"))
    return gated(trip(rng, Reply(*calls)), nothing_at_all)


def repeats_across_a_pause(rng: Random) -> Trip:
    (call,) = lookups(rng, 1)
    return trip(rng, Reply(call, call), *pauses(rng, 1), Reply(call))


def answers_over_budget(rng: Random) -> Trip:
    return trip(rng, Reply(answer(rng), usage=costing(900, 900)), token_budget=500)


def answers_late(rng: Random) -> Trip:
    return timed(trip(rng, Reply(answer(rng)), time_limit=30), model=90)


def _finishing(rng: Random, *others: Call, usage: Json | None = None, **limits: Any) -> Trip:
    return trip(rng, Reply(Call("finish", answer=answer(rng)), *others, usage=usage), **limits)


def finishes_on_the_last_turn(rng: Random) -> Trip:
    return _finishing(rng, max_turns=1)


def finishes_over_budget(rng: Random) -> Trip:
    return _finishing(rng, usage=costing(900, 900), token_budget=500)


def finishes_late(rng: Random) -> Trip:
    return timed(_finishing(rng, *lookups(rng, 2), time_limit=30), tool=90)


def finishes_while_stuck(rng: Random) -> Trip:
    return _finishing(rng, *lookups(rng, 1) * 3)


def finishes_behind_a_shut_gate(rng: Random) -> Trip:
    return gated(_finishing(rng, Call("refund", id=order_number(rng))), nothing_at_all)


def finishes_beside_a_gated_failure(rng: Random) -> Trip:
    return gated(_finishing(rng, Call("ask_courier", id=order_number(rng))))
