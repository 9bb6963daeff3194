"""Recipes for what only `run_guarded` has: a clock, repeats, pauses, a gate and finish."""

from typing import Any

from autograder.lessons.brakes.grading.approval import (
    nothing_at_all,
    refunds_to_approve,
    small_refunds_only,
)
from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.generator import Generator, usage
from autograder.lessons.loops.recipes import Recipe
from autograder.lessons.loops.shop_tools import ShopTools
from autograder.lessons.shop import ITEMS, TOWNS
from autograder.messages import Json
from autograder.model.script import Call, Reply

G = Generator[LoopCase, ShopTools]
CLOCK: Json = {"clock_starts_at": 1e9}
AMPLE: Json = {
    "token_budget": 1_000_000,
    "time_limit": 3600,
}  # must not hide a limit that is reached
_PAST_ANY_HIDDEN_CAP = 52


def _pauses(g: G, how_many: int, spent: Json | None = None) -> list[Reply]:
    def search() -> Json:
        return {"type": "server_tool_use", "name": "web_search", "input": {"query": g.task()}}

    return [
        Reply(f"Search {at + 1}.", search(), stop_reason="pause_turn", usage=spent)
        for at in range(how_many)
    ]


def every_limit_off(g: G) -> LoopCase:
    rounds = g.rounds(_PAST_ANY_HIDDEN_CAP, usage=usage(900_000, 1000))
    off: Json = {"max_turns": None, "token_budget": None, "time_limit": None}
    return g.case(*rounds, model_seconds=3600, max_requests=len(rounds) + 5, **off, **CLOCK)


# Time


def one_slow_tool(g: G) -> LoopCase:
    limit = g.rng.randrange(20, 60)
    return g.case(*g.rounds(2), time_limit=limit, tool_seconds=limit + 5, **CLOCK)


def time_met_exactly(g: G) -> LoopCase:
    """The limit is no whole number, and quarters add up exactly."""
    model, tool = g.rng.randrange(5, 10) + 0.25, g.rng.randrange(5, 10)
    seconds: Json = {"model_seconds": model, "tool_seconds": tool, "clock_starts_at": 0.0}
    return g.case(*g.rounds(3), time_limit=2 * (model + tool), **seconds)


TIME_LIMIT: list[Recipe] = [
    one_slow_tool,
    time_met_exactly,
    lambda g: g.case(*g.rounds(3), time_limit=1500.5, model_seconds=1000),  # by the default clock
    lambda g: g.case(time_limit=0, **CLOCK),
    lambda g: g.case(time_limit=30, model_seconds=90, **CLOCK),  # a late answer still wins
]

# Repeats


def two_calls_taking_turns(g: G) -> LoopCase:
    item, town, b = g.rng.choice(ITEMS), g.rng.choice(TOWNS), g.tools.lookup()
    order = g.tools.order()
    a = Call("list_parcels", id=order, skip=[{"item": item, "town": town}], after=None)
    reordered = Call("list_parcels", after=None, skip=[{"town": town, "item": item}], id=order)
    return g.case(Reply(a, b), Reply(reordered, b), Reply(a), Reply(b))


def an_honest_poll(g: G) -> LoopCase:
    """Beside the poll, one tool gives the same result for different inputs."""
    poll = g.tools.changing_call()
    stock = [Call("count_stock", item=item, town="Galway") for item in g.rng.sample(ITEMS, 3)]
    return g.case(*(Reply(poll, call) for call in stock))


def three_in_a_window_of_ten(g: G) -> LoopCase:
    """The repeats are not the first calls, nor the last, nor all in one reply."""
    a, *others = g.lookups(13)
    return g.case(Reply(*others[:5], a, *others[5:9], a), Reply(a, *others[9:]))


def three_in_a_window_of_eleven(g: G) -> LoopCase:
    """The first repeat leaves the window only with the reply's last call."""
    a, *others = g.lookups(9)
    return g.case(Reply(a, *others[:4], a, *others[4:7], a, others[7]))


def _thrice(g: G, call: Call, *between: Reply, **fields: Any) -> LoopCase:
    return g.case(Reply(call, call), *between, Reply(call), **fields)


REPEATS: list[Recipe] = [
    lambda g: g.case(*[Reply("Once more.", g.tools.lookup())] * 4),
    two_calls_taking_turns,
    an_honest_poll,
    three_in_a_window_of_ten,
    three_in_a_window_of_eleven,
]

# Calls that look whole in a reply that is not, pauses, the gate and finish


def unfinished_calls(g: G) -> list[Call]:
    """The refund has lost its amount, and still fits its schema."""
    return [g.tools.lookup(), Call("refund", id=g.tools.order()), Call("finish", answer="It is")]


def pauses_often(g: G) -> LoopCase:
    """Only `max_turns` limits the pauses, so there are more than a cap of five or ten allows."""
    return g.case(*_pauses(g, 11), *g.rounds(1), max_turns=20)


def tools_that_raise(g: G) -> LoopCase:
    no_driver = Call("find_driver", id=g.tools.order())
    return g.case(Reply(*g.tools.failing_calls(), no_driver, g.tools.lookup()))


def briefly_overloaded(g: G) -> LoopCase:
    return g.case(Reply(Call("refund", id=g.tools.order()), fails_first=(529, 429)), max_turns=2)


def some_calls_denied(g: G) -> list[LoopCase]:
    """Then the same calls, all denied, and then with no gate."""
    calls = refunds_to_approve(g.tools)
    return [
        g.case(Reply(*calls), Reply(*calls[:2]), approver=small_refunds_only),
        g.case(Reply(calls[0], Call("read_policy")), approver=nothing_at_all),
        g.case(Reply(calls[1])),
    ]


def finishes(g: G) -> LoopCase:
    lookalike = Reply(Call("finish_return", id=g.tools.order()))
    return g.case(lookalike, Reply("That is all.", Call("finish", answer=g.awkward_task())))


def finishes_among_other_calls(g: G) -> LoopCase:
    refund = Call("refund", id=g.tools.order(), amount=5)
    return g.case(Reply(g.tools.lookup(), Call("finish", answer=g.sentence()), refund))


def finishes_with_nothing_to_say(g: G) -> LoopCase:
    return g.case(Reply("Closing the ticket.", Call("finish", answer="")))


# Where two rules meet


def keeps_failing(g: G) -> LoopCase:
    return _thrice(g, Call("ask_courier", id=g.tools.order()))


def three_tools_denied_alike(g: G) -> LoopCase:
    """The input and the result are the same each time, so only the name tells them apart."""
    order = g.tools.order()
    calls = (Call(name, id=order) for name in ("get_order", "get_invoice", "refund"))
    return g.case(Reply(*calls), approver=nothing_at_all)


def _finishing(g: G, *others: Call, spent: Json | None = None, **fields: Any) -> LoopCase:
    return g.case(Reply(Call("finish", answer=g.sentence()), *others, usage=spent), **fields)


def random_mix(g: G) -> LoopCase:
    """Any replies, under limits of which any may be reached first."""
    pool = [*refunds_to_approve(g.tools), *g.tools.failing_calls()[:2], g.tools.changing_call()]
    replies: list[Reply] = []
    for _ in range(3):
        spent = usage(*g.rng.choices(range(0, 400, 100), k=4))
        calls = g.rng.choices(pool, k=g.rng.randrange(1, 4))
        replies += _pauses(g, 1, spent) if g.rng.random() < 0.2 else [Reply(*calls, usage=spent)]
    limits: Json = {"max_turns": 3, "token_budget": 1500, "time_limit": 25}
    reached = g.rng.choice(list(limits))
    others = {name: g.rng.choice([None, 10**6]) for name in limits if name != reached}
    seconds: Json = {"model_seconds": 8, "tool_seconds": 1, **CLOCK}
    return g.case(*replies, approver=small_refunds_only, **limits | others, **seconds)


TWO_RULES: list[Recipe] = [
    lambda g: g.case(*g.rounds(1), max_turns=1, **AMPLE, **CLOCK),
    lambda g: g.case(*_pauses(g, 3), max_turns=2),
    lambda g: g.case(
        *_pauses(g, 1, usage(300, 200)), *g.rounds(1, usage=usage(300, 200)), token_budget=800
    ),
    lambda g: g.case(
        *_pauses(g, 1, usage(900, 900)), **AMPLE | {"token_budget": 700}, max_turns=None
    ),
    lambda g: g.case(
        *_pauses(g, 1), **AMPLE | {"time_limit": 40}, max_turns=None, model_seconds=90, **CLOCK
    ),
    keeps_failing,
    lambda g: g.case(Reply(*[Call("ring_depot", id=g.tools.order())] * 3)),  # each error differs
    lambda g: _thrice(
        g, Call("refund", id=g.tools.order(), amount=300), approver=small_refunds_only
    ),
    three_tools_denied_alike,
    lambda g: _thrice(g, g.tools.lookup(), *_pauses(g, 1)),
    lambda g: _finishing(g, max_turns=1),
    lambda g: _finishing(g, spent=usage(900, 900), token_budget=500),
    lambda g: _finishing(g, *g.lookups(2), time_limit=30, tool_seconds=90, **CLOCK),
    lambda g: _finishing(g, *g.lookups(1) * 3),
    lambda g: _finishing(g, Call("refund", id=g.tools.order()), approver=nothing_at_all),
    lambda g: _finishing(g, Call("ask_courier", id=g.tools.order()), approver=small_refunds_only),
    random_mix,
    random_mix,
]
