"""Cases for `run_guarded`: what the model says, what things cost, and which limits are set."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import TYPE_CHECKING, Any

from autograder.lessons.brakes.steps import (
    Approver,
    nothing_at_all,
    recorded,
    refunds_to_approve,
    server_call,
    small_refunds_only,
)
from autograder.lessons.brakes.world import RiskyWorld
from autograder.lessons.loop.scenarios import Errand
from autograder.lessons.shop import ITEMS, TOWNS
from autograder.messages import Json
from autograder.model.script import Call, Outage, Prompt, Reply, Think, Transcript, transcript

if TYPE_CHECKING:
    from autograder.lessons.stage import Stage

OUTCOME_FIELDS = "status", "text", "messages"


@dataclass
class Trip(Errand):
    limits: Json = field(default_factory=dict)  # keyword arguments; the rest keep their defaults
    approver: Approver | None = None
    model_seconds: float = 0
    tool_seconds: float = 0
    clock_starts_at: float | None = None  # None: `clock` is left out, and time.monotonic moves
    offline_after: int | None = None  # the connection fails once this many rounds are answered


@dataclass
class Outcome:
    status: Any
    text: Any
    messages: Any


def run_trip(stage: "Stage", case: Trip) -> None:
    elapsed = 0.0

    def spend(seconds: float) -> None:
        nonlocal elapsed
        elapsed += seconds
        if case.clock_starts_at is None:
            stage.pass_time(seconds)

    def script(prompt: Prompt) -> Reply | Outage | None:
        if len(prompt.rounds) == case.offline_after:
            raise _connection_error()
        spend(case.model_seconds)
        return case.script(prompt)

    def timed(function: Any) -> Any:
        def tool(*args: Any, **kwargs: Any) -> Any:
            spend(case.tool_seconds)
            return function(*args, **kwargs)

        return tool

    functions, options = stage.functions(case.functions), dict(case.limits)
    if case.tool_seconds:
        functions = {name: timed(function) for name, function in functions.items()}
    if (start := case.clock_starts_at) is not None:
        options["clock"] = lambda: start + elapsed
    if case.approver:
        options["approve"] = recorded(stage, case.approver)
    arguments = stage.client(script), case.task, copy.deepcopy(case.tools), functions
    stage.record(lambda: _as_outcome(stage.fn(*arguments, **options)))


def _as_outcome(value: Any) -> Any:
    """Any object with the three attributes will do: a .py file may define its own `Outcome`."""
    if all(hasattr(value, name) for name in OUTCOME_FIELDS):
        return Outcome(*(getattr(value, name) for name in OUTCOME_FIELDS))
    return value


def _connection_error() -> Exception:
    import anthropic
    import httpx2

    return anthropic.APIConnectionError(request=httpx2.Request("POST", "http://scripted.invalid/"))


def _trip(rng: Random, *replies: Reply | Outage, endless: bool = False, **limits: Any) -> Trip:
    """A model that gives `replies` in order, and then answers from its results or searches on."""
    first = _order(rng)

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
    return Trip(task, transcript(play), *offered, limits=limits)


def _order(rng: Random) -> int:
    return rng.randrange(1000, 9000)


def _lookups(rng: Random, how_many: int) -> list[Call]:
    first = _order(rng)
    return [Call("get_order", id=first + at) for at in range(how_many)]


def _rounds(rng: Random, how_many: int, usage: Json | None = None) -> list[Reply]:
    return [Reply("Let me look.", call, usage=usage) for call in _lookups(rng, how_many)]


def _answer(rng: Random) -> str:
    return f"Your {rng.choice(ITEMS)} is at {rng.choice(TOWNS)}, in bay {_order(rng)}."


def _usage(input: int, output: int, written: int | None = 0, read: int | None = 0) -> Json:
    return {
        "input_tokens": input,
        "output_tokens": output,
        "cache_creation_input_tokens": written,
        "cache_read_input_tokens": read,
    }


def _timed(case: Trip, *, model: float = 0, tool: float = 0, start: float | None = 1e9) -> Trip:
    case.model_seconds, case.tool_seconds, case.clock_starts_at = model, tool, start
    return case


def _gated(case: Trip, approver: Approver = small_refunds_only) -> Trip:
    case.approver = approver
    return case


def _pauses(rng: Random, how_many: int, usage: Json | None = None) -> Sequence[Reply]:
    return [
        Reply(
            f"Search {at + 1}.",
            server_call(f"recall {_order(rng)}"),
            stop_reason="pause_turn",
            usage=usage,
        )
        for at in range(how_many)
    ]


# Runs that end by themselves


def two_rounds(rng: Random) -> Trip:
    order = _order(rng)
    return _trip(
        rng,
        Reply(Call("get_order", id=order)),
        Reply(Think(), "Two more.", Call("get_invoice", id=order), Call("refund", id=order)),
        Reply(Think(), _answer(rng), "Is there anything else?"),
    )


def ends_on_a_stop_sequence(rng: Random) -> Trip:
    return _trip(rng, Reply(_answer(rng), stop_reason="stop_sequence"))


def ends_without_a_word(rng: Random) -> Trip:
    return _trip(rng, *_rounds(rng, 1), Reply())


def a_tool_raises(rng: Random) -> Trip:
    return _trip(rng, Reply(Call("ask_courier", id=_order(rng)), *_lookups(rng, 1)))


# Turns


def endless_with_two_turns(rng: Random) -> Trip:
    return _trip(rng, Reply(*_lookups(rng, 4)), endless=True, max_turns=2)


def endless_with_the_default_turns(rng: Random) -> Trip:
    return _trip(rng, endless=True)


def endless_with_no_turns(rng: Random) -> Trip:
    return _trip(rng, endless=True, max_turns=0)


def a_turn_short(rng: Random) -> Trip:
    return _trip(rng, *_rounds(rng, 2), max_turns=2)


def answers_on_the_last_turn(rng: Random) -> Trip:
    return _trip(rng, *_rounds(rng, 1), max_turns=2)


def long_with_every_limit_off(rng: Random) -> Trip:
    rounds = _rounds(rng, 10, _usage(900_000, 1000))
    case = _trip(rng, *rounds, max_turns=None, token_budget=None, time_limit=None)
    return _timed(case, model=3600)


# Tokens


def one_reply_over_budget(rng: Random) -> Trip:
    budget = rng.randrange(500, 900)
    return _trip(rng, *_rounds(rng, 2, _usage(budget + 50, budget + 20)), token_budget=budget)


def every_kind_of_token(rng: Random) -> Trip:
    """Two replies pass the budget only if all four kinds are counted."""
    each = rng.randrange(500, 900)
    return _trip(rng, *_rounds(rng, 3, _usage(*[each] * 4)), token_budget=8 * each - 20)


def budget_met_exactly(rng: Random) -> Trip:
    """Two replies leave the run one token short of its budget, and the third uses that one."""
    each = rng.randrange(500, 900)
    first, second, third = _lookups(rng, 3)
    return _trip(
        rng,
        Reply(first, usage=_usage(each, each, None, None)),
        Reply(second, usage=_usage(each, each, each, each)),
        Reply(third, usage=_usage(0, 1)),
        token_budget=6 * each + 1,
    )


def budget_of_nothing(rng: Random) -> Trip:
    return _trip(rng, *_rounds(rng, 1), token_budget=0)


# Time


def one_slow_tool(rng: Random) -> Trip:
    limit = rng.randrange(20, 60)
    return _timed(_trip(rng, *_rounds(rng, 2), time_limit=limit), tool=limit + 5)


def time_met_exactly(rng: Random) -> Trip:
    """The limit is no whole number, and quarters add up exactly."""
    model, tool = rng.randrange(5, 10) + 0.25, rng.randrange(5, 10)
    case = _trip(rng, *_rounds(rng, 3), time_limit=2 * (model + tool))
    return _timed(case, model=model, tool=tool, start=0.0)


def slow_by_the_default_clock(rng: Random) -> Trip:
    return _timed(_trip(rng, *_rounds(rng, 3), time_limit=1500.5), model=1000, start=None)


def time_for_nothing(rng: Random) -> Trip:
    return _timed(_trip(rng, *_rounds(rng, 1), time_limit=0))


# Repeats


def one_call_again_and_again(rng: Random) -> Trip:
    return _trip(rng, *[Reply("Once more.", *_lookups(rng, 1))] * 4)


def two_calls_taking_turns(rng: Random) -> Trip:
    item, town = rng.choice(ITEMS), rng.choice(TOWNS)
    a = Reply(Call("count_stock", item=item, town=town))
    a_reordered = Reply(Call("count_stock", town=town, item=item))
    b = Reply(*_lookups(rng, 1))
    return _trip(rng, a, b, a_reordered, b, a, b)


def an_honest_poll(rng: Random) -> Trip:
    """Beside the poll, one tool gives the same result for different inputs."""
    poll = Call("check_queue", id=_order(rng))
    stock = [Call("count_stock", item=item, town="Galway") for item in rng.sample(ITEMS, 3)]
    return _trip(rng, *(Reply(poll, call) for call in stock))


def three_in_a_window_of_eleven(rng: Random) -> Trip:
    a, *others = _lookups(rng, 9)
    return _trip(rng, Reply(a, *others[:4], a, *others[4:], a))


def three_in_a_window_of_ten(rng: Random) -> Trip:
    a, *others = _lookups(rng, 8)
    return _trip(rng, Reply(a, *others[:4], a, a, *others[4:]))


# Stop reasons


def _cut_off(rng: Random, reason: str) -> Reply:
    """One call is whole. The other has lost its amount, and still fits its schema."""
    return Reply(
        "Refunding.", *_lookups(rng, 1), Call("refund", id=_order(rng)), stop_reason=reason
    )


def cut_off_in_a_sentence(rng: Random) -> Trip:
    return _trip(rng, *_rounds(rng, 1), Reply(_answer(rng)[:18], stop_reason="max_tokens"))


def cut_off_in_a_call(rng: Random) -> Trip:
    return _trip(rng, _cut_off(rng, "max_tokens"))


def window_full_in_a_sentence(rng: Random) -> Trip:
    return _trip(rng, Reply(_answer(rng)[:18], stop_reason="model_context_window_exceeded"))


def window_full_in_a_call(rng: Random) -> Trip:
    return _trip(rng, _cut_off(rng, "model_context_window_exceeded"))


def cut_off_in_finish(rng: Random) -> Trip:
    return _trip(rng, Reply(Call("finish", answer=_answer(rng)[:18]), stop_reason="max_tokens"))


def refuses_without_a_word(rng: Random) -> Trip:
    return _trip(rng, *_rounds(rng, 1), Reply(stop_reason="refusal"))


def refuses_after_calls(rng: Random) -> Trip:
    blocks = *_cut_off(rng, "refusal").blocks, Call("finish", answer=_answer(rng))
    return _trip(rng, Reply(*blocks, stop_reason="refusal"))


def stops_for_a_new_reason(rng: Random) -> Trip:
    return _trip(rng, Reply(_answer(rng), stop_reason=f"new_reason_{_order(rng)}"))


def fails_its_schema(rng: Random) -> Trip:
    return _trip(rng, _cut_off(rng, "schema_enforcement_failed"))


def pauses_twice(rng: Random) -> Trip:
    return _trip(rng, *_pauses(rng, 2), *_rounds(rng, 1))


# The API


def briefly_overloaded(rng: Random) -> Trip:
    return _trip(rng, Reply(Call("refund", id=_order(rng)), fails_first=(529, 429)), max_turns=2)


def overloaded_for_good(rng: Random) -> Trip:
    return _trip(rng, Reply(Call("refund", id=_order(rng))), Outage(529))


def request_refused(rng: Random) -> Trip:
    return _trip(rng, Outage(400))


def connection_lost(rng: Random) -> Trip:
    case = _trip(rng, *_rounds(rng, 1))
    case.offline_after = 1
    return case


# The gate


def some_calls_denied(rng: Random) -> Trip:
    calls = refunds_to_approve(_order(rng))
    return _gated(_trip(rng, Reply(*calls), Reply(calls[0], calls[1])))


def every_call_denied(rng: Random) -> Trip:
    return _gated(_trip(rng, *_rounds(rng, 1)), nothing_at_all)


# Finish


def finishes(rng: Random) -> Trip:
    return _trip(rng, *_rounds(rng, 1), Reply("That is all.", Call("finish", answer=_answer(rng))))


def finishes_among_other_calls(rng: Random) -> Trip:
    finish = Call("finish", answer=_answer(rng))
    return _trip(rng, Reply(*_lookups(rng, 1), finish, Call("refund", id=_order(rng), amount=5)))


def finishes_with_nothing_to_say(rng: Random) -> Trip:
    return _trip(rng, Reply("Closing the ticket.", Call("finish", answer="")))


# Where two rules meet


def pauses_use_up_the_turns(rng: Random) -> Trip:
    return _trip(rng, *_pauses(rng, 3), max_turns=2)


def a_pause_counts_towards_the_budget(rng: Random) -> Trip:
    usage = _usage(300, 200)
    replies = *_pauses(rng, 1, usage), *_rounds(rng, 1, usage)
    return _trip(rng, *replies, token_budget=rng.randrange(600, 900))


def a_pause_uses_up_the_budget(rng: Random) -> Trip:
    return _trip(rng, *_pauses(rng, 1, _usage(900, 900)), token_budget=rng.randrange(500, 900))


def a_pause_uses_up_the_time(rng: Random) -> Trip:
    return _timed(_trip(rng, *_pauses(rng, 1), time_limit=rng.randrange(20, 60)), model=90)


def keeps_failing(rng: Random) -> Trip:
    call = Call("ask_courier", id=_order(rng))
    return _trip(rng, Reply(call, call), Reply(call))


def keeps_failing_differently(rng: Random) -> Trip:
    return _trip(rng, Reply(*[Call("ring_depot", id=_order(rng))] * 3))


def keeps_being_denied(rng: Random) -> Trip:
    call = Call("refund", id=_order(rng), amount=rng.randrange(100, 500))
    return _gated(_trip(rng, Reply(call, call), Reply(call)))


def three_tools_denied_alike(rng: Random) -> Trip:
    """The input and the result are the same each time, so only the name tells them apart."""
    order = _order(rng)
    calls = (Call(name, id=order) for name in ("get_order", "get_invoice", "refund"))
    return _gated(_trip(rng, Reply(*calls)), nothing_at_all)


def repeats_across_a_pause(rng: Random) -> Trip:
    (call,) = _lookups(rng, 1)
    return _trip(rng, Reply(call, call), *_pauses(rng, 1), Reply(call))


def answers_over_budget(rng: Random) -> Trip:
    return _trip(rng, Reply(_answer(rng), usage=_usage(900, 900)), token_budget=500)


def answers_late(rng: Random) -> Trip:
    return _timed(_trip(rng, Reply(_answer(rng)), time_limit=30), model=90)


def _finishing(rng: Random, *others: Call, usage: Json | None = None, **limits: Any) -> Trip:
    return _trip(rng, Reply(Call("finish", answer=_answer(rng)), *others, usage=usage), **limits)


def finishes_on_the_last_turn(rng: Random) -> Trip:
    return _finishing(rng, max_turns=1)


def finishes_over_budget(rng: Random) -> Trip:
    return _finishing(rng, usage=_usage(900, 900), token_budget=500)


def finishes_late(rng: Random) -> Trip:
    return _timed(_finishing(rng, *_lookups(rng, 2), time_limit=30), tool=90)


def finishes_while_stuck(rng: Random) -> Trip:
    return _finishing(rng, *_lookups(rng, 1) * 3)


def finishes_behind_a_shut_gate(rng: Random) -> Trip:
    return _gated(_finishing(rng, Call("refund", id=_order(rng))), nothing_at_all)


def finishes_beside_a_gated_failure(rng: Random) -> Trip:
    return _gated(_finishing(rng, Call("ask_courier", id=_order(rng))))
