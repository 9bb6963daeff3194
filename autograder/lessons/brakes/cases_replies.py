"""Cases for what `run_guarded` does with each kind of reply, and with none."""

from random import Random

from autograder.lessons.brakes.gate import nothing_at_all, refunds_to_approve
from autograder.lessons.brakes.plots import (
    answer,
    gated,
    lookups,
    order_number,
    pauses,
    rounds,
    trip,
)
from autograder.lessons.brakes.trip import Trip
from autograder.model.script import Call, Outage, Reply, Think

# Runs that end by themselves


def two_rounds(rng: Random) -> Trip:
    order = order_number(rng)
    return trip(
        rng,
        Reply(Call("get_order", id=order)),
        Reply(Think(), "Two more.", Call("get_invoice", id=order), Call("refund", id=order)),
        Reply(Think(), answer(rng), "Is there anything else?"),
    )


def ends_on_a_stop_sequence(rng: Random) -> Trip:
    return trip(rng, Reply(answer(rng), stop_reason="stop_sequence"))


def ends_without_a_word(rng: Random) -> Trip:
    return trip(rng, *rounds(rng, 1), Reply())


def a_tool_raises(rng: Random) -> Trip:
    failing = (Call(name, id=order_number(rng)) for name in ("ask_courier", "translate_note"))
    return trip(rng, Reply(*failing, *lookups(rng, 1)))


# Stop reasons


def _cut_off(rng: Random, reason: str) -> Reply:
    """One call is whole. The other has lost its amount, and still fits its schema."""
    return Reply(
        "Refunding.", *lookups(rng, 1), Call("refund", id=order_number(rng)), stop_reason=reason
    )


def cut_off_in_a_sentence(rng: Random) -> Trip:
    return trip(rng, *rounds(rng, 1), Reply(answer(rng)[:18], stop_reason="max_tokens"))


def cut_off_in_a_call(rng: Random) -> Trip:
    return trip(rng, _cut_off(rng, "max_tokens"))


def window_full_in_a_sentence(rng: Random) -> Trip:
    return trip(rng, Reply(answer(rng)[:18], stop_reason="model_context_window_exceeded"))


def window_full_in_a_call(rng: Random) -> Trip:
    return trip(rng, _cut_off(rng, "model_context_window_exceeded"))


def cut_off_in_finish(rng: Random) -> Trip:
    return trip(rng, Reply(Call("finish", answer=answer(rng)[:18]), stop_reason="max_tokens"))


def refuses_without_a_word(rng: Random) -> Trip:
    return trip(rng, *rounds(rng, 1), Reply(stop_reason="refusal"))


def refuses_after_calls(rng: Random) -> Trip:
    blocks = *_cut_off(rng, "refusal").blocks, Call("finish", answer=answer(rng))
    return trip(rng, Reply(*blocks, stop_reason="refusal"))


def stops_for_a_new_reason(rng: Random) -> Trip:
    return trip(rng, Reply(answer(rng), stop_reason=f"new_reason_{order_number(rng)}"))


def fails_its_schema(rng: Random) -> Trip:
    return trip(rng, _cut_off(rng, "schema_enforcement_failed"))


def pauses_twice(rng: Random) -> Trip:
    return trip(rng, *pauses(rng, 2), *rounds(rng, 1))


# The API


def briefly_overloaded(rng: Random) -> Trip:
    return trip(
        rng, Reply(Call("refund", id=order_number(rng)), fails_first=(529, 429)), max_turns=2
    )


def overloaded_for_good(rng: Random) -> Trip:
    return trip(rng, Reply(Call("refund", id=order_number(rng))), Outage(529))


def request_refused(rng: Random) -> Trip:
    return trip(rng, Outage(400))


def out_of_credit(rng: Random) -> Trip:
    """A rare error, which a list of the usual ones leaves out."""
    return trip(rng, Outage(402))


def connection_lost(rng: Random) -> Trip:
    case = trip(rng, *rounds(rng, 1))
    case.offline_after = 1
    return case


# The gate


def some_calls_denied(rng: Random) -> Trip:
    calls = refunds_to_approve(order_number(rng))
    return gated(trip(rng, Reply(*calls), Reply(calls[0], calls[1])))


def every_call_denied(rng: Random) -> Trip:
    return gated(trip(rng, Reply(*lookups(rng, 1), Call("read_policy"))), nothing_at_all)


# Finish


def finishes(rng: Random) -> Trip:
    lookalike = Reply(Call("finish_return", id=order_number(rng)))
    return trip(rng, lookalike, Reply("That is all.", Call("finish", answer=answer(rng))))


def finishes_among_other_calls(rng: Random) -> Trip:
    finish = Call("finish", answer=answer(rng))
    return trip(
        rng, Reply(*lookups(rng, 1), finish, Call("refund", id=order_number(rng), amount=5))
    )


def finishes_with_nothing_to_say(rng: Random) -> Trip:
    return trip(rng, Reply("Closing the ticket.", Call("finish", answer="")))
