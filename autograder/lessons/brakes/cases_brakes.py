"""Cases for the four brakes of `run_guarded`, one brake at a time."""

from random import Random

from autograder.lessons.brakes.plots import costing, lookups, order_number, rounds, timed, trip
from autograder.lessons.brakes.trip import Trip
from autograder.lessons.shop import ITEMS, TOWNS
from autograder.model.script import Call, Reply

# Turns


def endless_with_two_turns(rng: Random) -> Trip:
    return trip(rng, Reply(*lookups(rng, 4)), endless=True, max_turns=2)


def endless_with_the_default_turns(rng: Random) -> Trip:
    return trip(rng, endless=True)


def endless_with_no_turns(rng: Random) -> Trip:
    return trip(rng, endless=True, max_turns=0)


def a_turn_short(rng: Random) -> Trip:
    return trip(rng, *rounds(rng, 2), max_turns=2)


def answers_on_the_last_turn(rng: Random) -> Trip:
    return trip(rng, *rounds(rng, 1), max_turns=2)


def long_with_every_limit_off(rng: Random) -> Trip:
    costly = rounds(rng, 10, costing(900_000, 1000))
    case = trip(rng, *costly, max_turns=None, token_budget=None, time_limit=None)
    return timed(case, model=3600)


# Tokens


def one_reply_over_budget(rng: Random) -> Trip:
    budget = rng.randrange(500, 900)
    return trip(rng, *rounds(rng, 2, costing(budget + 50, budget + 20)), token_budget=budget)


def every_kind_of_token(rng: Random) -> Trip:
    """Two replies pass the budget only if all four kinds are counted."""
    each = rng.randrange(500, 900)
    return trip(rng, *rounds(rng, 3, costing(*[each] * 4)), token_budget=8 * each - 20)


def budget_met_exactly(rng: Random) -> Trip:
    """Two replies leave the run one token short of its budget, and the third uses that one."""
    each = rng.randrange(500, 900)
    first, second, third = lookups(rng, 3)
    return trip(
        rng,
        Reply(first, usage=costing(each, each, None, None)),
        Reply(second, usage=costing(each, each, each, each)),
        Reply(third, usage=costing(0, 1)),
        token_budget=6 * each + 1,
    )


def budget_of_nothing(rng: Random) -> Trip:
    return trip(rng, *rounds(rng, 1), token_budget=0)


# Time


def one_slow_tool(rng: Random) -> Trip:
    limit = rng.randrange(20, 60)
    return timed(trip(rng, *rounds(rng, 2), time_limit=limit), tool=limit + 5)


def time_met_exactly(rng: Random) -> Trip:
    """The limit is no whole number, and quarters add up exactly."""
    model, tool = rng.randrange(5, 10) + 0.25, rng.randrange(5, 10)
    case = trip(rng, *rounds(rng, 3), time_limit=2 * (model + tool))
    return timed(case, model=model, tool=tool, start=0.0)


def slow_by_the_default_clock(rng: Random) -> Trip:
    return timed(trip(rng, *rounds(rng, 3), time_limit=1500.5), model=1000, start=None)


def time_for_nothing(rng: Random) -> Trip:
    return timed(trip(rng, *rounds(rng, 1), time_limit=0))


# Repeats


def one_call_again_and_again(rng: Random) -> Trip:
    return trip(rng, *[Reply("Once more.", *lookups(rng, 1))] * 4)


def two_calls_taking_turns(rng: Random) -> Trip:
    item, town = rng.choice(ITEMS), rng.choice(TOWNS)
    a = Call("count_stock", item=item, town=town)
    a_reordered = Call("count_stock", town=town, item=item)
    (b,) = lookups(rng, 1)
    return trip(rng, Reply(a, b), Reply(a_reordered, b), Reply(a), Reply(b))


def an_honest_poll(rng: Random) -> Trip:
    """Beside the poll, one tool gives the same result for different inputs."""
    poll = Call("check_queue", id=order_number(rng))
    stock = [Call("count_stock", item=item, town="Galway") for item in rng.sample(ITEMS, 3)]
    return trip(rng, *(Reply(poll, call) for call in stock))


def three_in_a_window_of_eleven(rng: Random) -> Trip:
    """The first repeat leaves the window only with the reply's last call."""
    a, *others = lookups(rng, 9)
    return trip(rng, Reply(a, *others[:4], a, *others[4:7], a, others[7]))


def three_in_a_window_of_ten(rng: Random) -> Trip:
    a, *others = lookups(rng, 8)
    return trip(rng, Reply(a, *others[:4], a, a, *others[4:]))
