"""The situations that every loop meets. A recipe gives one or more runs, made in one process."""

from collections.abc import Callable, Sequence
from typing import Any

from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.generator import Generator, usage
from autograder.model.script import Call, Outage, Reply, Think

AnyGenerator = Generator[Any, Any]
Recipe = Callable[[AnyGenerator], LoopCase | Sequence[LoopCase]]

# The plain loop


def two_rounds(g: AnyGenerator) -> Any:
    return g.case(*g.rounds(2))


def batches(g: AnyGenerator) -> Any:
    calls = g.lookups(3)
    again = calls[:1] if g.situations.the_same_call_again else []
    return g.case(Reply(*calls), Reply(*again, *g.lookups(12), *again))


def odd_values(g: AnyGenerator) -> Any:
    """One call to a reply, so that a slip with batches does not cost this as well."""
    calls = g.tools.odd_calls(only_strings=g.situations.only_strings)
    return g.case(*map(Reply, calls), task=g.awkward_task())


def odd_blocks(g: AnyGenerator) -> Any:
    first, second, third, fourth = g.lookups(4)
    return g.case(
        Reply(Think(), first),
        Reply(second, "That should show its parcel."),
        Reply("Let me look.", third),
        Reply(Think("One more."), Think(redacted=True), Think(), "Now.", fourth, "Now."),
        g.awkward_answer(),
    )


def no_tool(g: AnyGenerator) -> Any:
    return g.case()


def no_words(g: AnyGenerator) -> Any:
    return g.case(*g.rounds(1, "One moment."), Reply())


def everything_at_once(g: AnyGenerator) -> Any:
    """What the recipes above try one by one, in few requests."""
    *odd, long = g.tools.odd_calls(only_strings=g.situations.only_strings)
    again = [g.tools.changing_call()] if g.situations.the_same_call_again else []
    first, second, third = g.lookups(3)
    thoughts = Think("Nearly."), Think(redacted=True), Think()
    return g.case(
        Reply(Think(), "Two to start with.", first, "And:", second, *again),
        Reply("More.", *odd, *again, "Those should tell me."),
        Reply(*thoughts, *g.lookups(10), long, third, *again),
        g.awkward_answer(),
        task=g.awkward_task(),
    )


def one_run_after_another(g: AnyGenerator) -> Any:
    """A short run, another task, and that task again with other tools under the same names."""
    short, call = g.case(), g.tools.lookup()
    calls = [call, call] if g.situations.the_same_call_again else [call]
    first = g.case(Reply(*calls), other_tasks=[short.task])
    second = g.with_other_tools().case(Reply(*calls), task=first.task, follows_a_twin=True)
    return [short, first, second]


def long_run(g: AnyGenerator) -> Any:
    """The same call again is still a call, and nothing old may be dropped."""
    same, changing = g.tools.lookup(), g.tools.changing_call()
    rounds = *[Reply(same)] * 3, *g.rounds(22), Reply(changing, changing)
    return g.case(
        *rounds,
        Reply(Think(), "Last.", *g.lookups(2)),
        g.awkward_answer(),
        max_turns=99,
        max_requests=40,
    )


# For a loop whose own checks are about something else.
PLAIN_LOOP: Sequence[Recipe] = two_rounds, everything_at_once, one_run_after_another

# The turn cap


def endless(**limits: Any) -> Recipe:
    """The first reply has several calls, and is still one turn."""
    return lambda g: g.case(Reply(*g.lookups(3)), endless=True, about="max_turns", **limits)


def answers_on_turn(turn: int) -> Recipe:
    """With a cap of exactly that."""
    return lambda g: g.case(*g.rounds(turn - 1), max_turns=turn, about="max_turns")


# The token budget


def spends(budget: int, *replies: tuple[int | None, ...]) -> Recipe:
    """Each reply is its four counts. Every number is scaled by one random factor."""

    def recipe(g: AnyGenerator) -> Any:
        unit = g.rng.randrange(500, 900)
        counts: list[Any] = [[n and n * unit for n in each] for each in replies]
        rounds = [Reply(g.tools.lookup(), usage=usage(*each)) for each in counts]
        return g.case(*rounds, token_budget=budget * unit, about="token_budget")

    return recipe


def one_token_short(g: AnyGenerator) -> Any:
    """Two replies leave one token of the budget, and the third uses it."""
    n = g.rng.randrange(500, 900)
    spent = usage(n, n, None, None), usage(n, n, n, n), usage(0, 1)
    rounds = [Reply(g.tools.lookup(), usage=each) for each in spent]
    return g.case(*rounds, token_budget=6 * n + 1, about="token_budget")


def answers_over_budget(g: AnyGenerator) -> Any:
    reply = Reply(g.sentence(), usage=usage(900, 900))
    return g.case(reply, token_budget=500, about="token_budget")


TOKEN_BUDGET: Sequence[Recipe] = (
    spends(1, (2, 2, 0, 0), (2, 2, 0, 0)),  # one reply is enough
    spends(7, *[(1, 1, 1, 1)] * 3),  # two are enough only if all four kinds are counted
    one_token_short,
    answers_over_budget,
)

# Replies that cannot be used, and an API that fails


def stops(reason: str, calls: Callable[[AnyGenerator], list[Call]] | None = None) -> Recipe:
    """A reply with this stop reason, and with `calls` that look whole."""
    return lambda g: g.case(
        Reply(g.sentence()[:18], *(calls(g) if calls else []), stop_reason=reason)
    )


def refuses_without_a_word(g: AnyGenerator) -> Any:
    return g.case(*g.rounds(1), Reply(stop_reason="refusal"))


def outage(status: int, after: int = 0, **fields: Any) -> Recipe:
    return lambda g: g.case(*g.rounds(after), Outage(status), **fields)


def offline(after: int = 0, **fields: Any) -> Recipe:
    return lambda g: g.case(*g.rounds(after), offline_after=after, **fields)


# 402 is rare, so a list of the usual errors leaves it out.
FAILING_API: Sequence[Recipe] = (
    outage(529, after=1),
    outage(400),
    outage(402),
    offline(after=1),
    offline(bare_error=True),
)
