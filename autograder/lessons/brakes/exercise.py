"""Exercise 3's parts and points."""

from collections.abc import Callable
from random import Random

from autograder.lessons.brakes import scenarios as s
from autograder.lessons.brakes import steps
from autograder.lessons.brakes.judge import judge_exit, judge_trip, judge_whole
from autograder.lessons.brakes.judge_steps import (
    judge_batch,
    judge_histories,
    judge_next_step,
    judge_tokens,
)
from autograder.lessons.spec import Check, Exercise, Part


def _histories(
    name: str, *cases: Callable[[Random], list[steps.History]]
) -> Check[list[steps.History]]:
    return Check(name, 1, cases, steps.read_histories, judge_histories)


def _batches(
    name: str, *cases: Callable[[Random], steps.Batch], basic: bool = False
) -> Check[steps.Batch]:
    return Check(name, 1, cases, steps.run_batch, judge_batch, basic)


def _trips(name: str, *cases: Callable[[Random], s.Trip], basic: bool = False) -> Check[s.Trip]:
    return Check(name, 1, cases, s.run_trip, judge_trip, basic)


TOKENS_USED = Part(
    "tokens_used",
    [Check("adds up every kind of token", 1, [steps.usages], steps.count_usages, judge_tokens)],
)
IS_STUCK = Part(
    "is_stuck",
    [
        _histories(
            "tells repeats from progress", steps.repeats_and_progress, steps.inputs_in_any_order
        ),
        _histories("keeps to repeats and window", steps.windows_and_counts),
    ],
)
NEXT_STEP = Part(
    "next_step",
    [
        Check(
            "sorts the replies that can be used",
            1,
            [steps.usual_replies],
            steps.sort_replies,
            judge_next_step,
        ),
        Check(
            "sorts those that cannot",
            1,
            [steps.unusable_replies],
            steps.sort_replies,
            judge_next_step,
        ),
    ],
)
RUN_CALLS = Part(
    "run_calls",
    [
        _batches("answers every call", steps.calls_that_work, steps.calls_that_raise, basic=True),
        _batches("asks before each one", steps.calls_behind_a_gate, steps.calls_all_denied),
        _batches("lets finish through", steps.finish_alone, steps.calls_around_finish),
    ],
)
RUN_GUARDED = Part(
    "run_guarded",
    [
        _trips("goes round until the answer", s.two_rounds, s.ends_without_a_word, basic=True),
        _trips(
            "stops at max_turns",
            s.endless_with_two_turns,
            s.answers_on_the_last_turn,
            s.endless_with_the_default_turns,
            s.endless_with_no_turns,
            s.long_with_every_limit_off,
        ),
        _trips(
            "stops at token_budget",
            s.one_reply_over_budget,
            s.every_kind_of_token,
            s.budget_met_exactly,
            s.budget_of_nothing,
            s.answers_over_budget,
        ),
        _trips(
            "stops at time_limit",
            s.one_slow_tool,
            s.time_met_exactly,
            s.slow_by_the_default_clock,
            s.time_for_nothing,
            s.answers_late,
        ),
        _trips(
            "stops when stuck, and only then",
            s.one_call_again_and_again,
            s.two_calls_taking_turns,
            s.an_honest_poll,
            s.three_in_a_window_of_ten,
            s.three_in_a_window_of_eleven,
        ),
        _trips(
            "trusts nothing that was cut off",
            s.cut_off_in_a_sentence,
            s.cut_off_in_a_call,
            s.window_full_in_a_sentence,
            s.window_full_in_a_call,
            s.cut_off_in_finish,
        ),
        _trips(
            "reports refusals and rarer stop reasons",
            s.refuses_without_a_word,
            s.refuses_after_calls,
            s.ends_on_a_stop_sequence,
            s.stops_for_a_new_reason,
            s.fails_its_schema,
        ),
        _trips("carries on after a pause", s.pauses_twice),
        _trips(
            "survives a failing tool and a failing API",
            s.a_tool_raises,
            s.overloaded_for_good,
            s.request_refused,
            s.connection_lost,
            s.briefly_overloaded,
        ),
        _trips("asks before each function runs", s.some_calls_denied, s.every_call_denied),
        _trips(
            "ends on finish",
            s.finishes,
            s.finishes_among_other_calls,
            s.finishes_with_nothing_to_say,
        ),
        Check(
            "leaves a conversation that can go on",
            1,
            [
                s.ends_without_a_word,
                s.a_turn_short,
                s.every_kind_of_token,
                s.time_met_exactly,
                s.keeps_failing,
                s.cut_off_in_a_sentence,
                s.cut_off_in_a_call,
                s.refuses_without_a_word,
                s.refuses_after_calls,
                s.fails_its_schema,
                s.overloaded_for_good,
                s.finishes,
                s.finishes_among_other_calls,
            ],
            s.run_trip,
            judge_exit,
        ),
        Check(
            "keeps every rule where two of them meet",
            1,
            [
                s.pauses_use_up_the_turns,
                s.a_pause_counts_towards_the_budget,
                s.a_pause_uses_up_the_budget,
                s.a_pause_uses_up_the_time,
                s.keeps_failing,
                s.keeps_failing_differently,
                s.keeps_being_denied,
                s.three_tools_denied_alike,
                s.repeats_across_a_pause,
                s.finishes_on_the_last_turn,
                s.finishes_over_budget,
                s.finishes_late,
                s.finishes_while_stuck,
                s.finishes_behind_a_shut_gate,
                s.finishes_beside_a_gated_failure,
            ],
            s.run_trip,
            judge_whole,
        ),
    ],
)

EXERCISE = Exercise([TOKENS_USED, IS_STUCK, NEXT_STEP, RUN_CALLS, RUN_GUARDED], seconds=1.0)
