"""Exercise 1's parts and points."""

from collections.abc import Callable
from random import Random

from autograder.lessons.loop import scenarios as s
from autograder.lessons.loop.judge import judge_shop_errand
from autograder.lessons.loop.judge_text import judge_final_text
from autograder.lessons.spec import Check, Exercise, Part


def _errands(
    name: str, points: int, *cases: Callable[[Random], s.Errand], basic: bool = False
) -> Check[s.Errand]:
    return Check(name, points, cases, s.run_errand, judge_shop_errand, basic)


FINAL_TEXT = Part(
    "final_text",
    [Check("reads any reply", 1, [s.replies_to_read], s.read_replies, judge_final_text)],
)
FIXED_AGENT = Part(
    "fixed_agent",
    [
        _errands("sends a call back with its result", 2, s.two_rounds, basic=True),
        _errands("keeps each reply whole", 1, s.thinks_before_calls, s.talks_around_calls),
    ],
)
RUN_AGENT = Part(
    "run_agent",
    [
        _errands("goes round until the answer", 1, s.three_rounds, basic=True),
        _errands("answers every call of a reply", 1, s.batches),
        _errands("carries any arguments and any result", 1, s.results_of_every_type),
        _errands(
            "copes with any blocks in a reply",
            1,
            s.thinks_before_calls,
            s.talks_around_calls,
            s.needs_no_tool,
            s.ends_without_a_word,
        ),
        _errands(
            "stops at exactly max_turns",
            1,
            s.endless_with_a_cap_of_three,
            s.endless_with_a_cap_of_one,
            s.endless_with_the_default_cap,
            s.answers_on_the_last_turn,
            s.answers_on_its_only_turn,
        ),
        _errands("does all of that in one long run", 1, s.long_and_mixed),
    ],
)

EXERCISE = Exercise([FINAL_TEXT, FIXED_AGENT, RUN_AGENT], seconds=1.0)
