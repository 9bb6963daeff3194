"""Exercise 3's parts and points."""

from collections.abc import Callable
from random import Random

from autograder.lessons.brakes import cases_brakes as brakes
from autograder.lessons.brakes import cases_replies as replies
from autograder.lessons.brakes import cases_together as together
from autograder.lessons.brakes import steps
from autograder.lessons.brakes.judge import judge_exit, judge_trip, judge_whole
from autograder.lessons.brakes.judge_steps import (
    judge_batch,
    judge_histories,
    judge_next_step,
    judge_tokens,
)
from autograder.lessons.brakes.trip import Trip, run_trip
from autograder.lessons.spec import Check, Exercise, Part


def _histories(
    name: str, *cases: Callable[[Random], list[steps.History]]
) -> Check[list[steps.History]]:
    return Check(name, 1, cases, steps.read_histories, judge_histories)


def _batches(
    name: str, *cases: Callable[[Random], steps.Batch], basic: bool = False
) -> Check[steps.Batch]:
    return Check(name, 1, cases, steps.run_batch, judge_batch, basic)


def _trips(name: str, *cases: Callable[[Random], Trip], basic: bool = False) -> Check[Trip]:
    return Check(name, 1, cases, run_trip, judge_trip, basic)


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
        _trips(
            "goes round until the answer",
            replies.two_rounds,
            replies.ends_without_a_word,
            basic=True,
        ),
        _trips(
            "stops at max_turns",
            brakes.endless_with_two_turns,
            brakes.answers_on_the_last_turn,
            brakes.endless_with_the_default_turns,
            brakes.endless_with_no_turns,
            brakes.long_with_every_limit_off,
        ),
        _trips(
            "stops at token_budget",
            brakes.one_reply_over_budget,
            brakes.every_kind_of_token,
            brakes.budget_met_exactly,
            brakes.budget_of_nothing,
            together.answers_over_budget,
        ),
        _trips(
            "stops at time_limit",
            brakes.one_slow_tool,
            brakes.time_met_exactly,
            brakes.slow_by_the_default_clock,
            brakes.time_for_nothing,
            together.answers_late,
        ),
        _trips(
            "stops when stuck, and only then",
            brakes.one_call_again_and_again,
            brakes.two_calls_taking_turns,
            brakes.an_honest_poll,
            brakes.three_in_a_window_of_ten,
            brakes.three_in_a_window_of_eleven,
        ),
        _trips(
            "trusts nothing that was cut off",
            replies.cut_off_in_a_sentence,
            replies.cut_off_in_a_call,
            replies.window_full_in_a_sentence,
            replies.window_full_in_a_call,
            replies.cut_off_in_finish,
        ),
        _trips(
            "reports refusals and rarer stop reasons",
            replies.refuses_without_a_word,
            replies.refuses_after_calls,
            replies.ends_on_a_stop_sequence,
            replies.stops_for_a_new_reason,
            replies.fails_its_schema,
        ),
        _trips("carries on after a pause", replies.pauses_twice),
        _trips(
            "survives a failing tool and a failing API",
            replies.a_tool_raises,
            replies.overloaded_for_good,
            replies.request_refused,
            replies.out_of_credit,
            replies.connection_lost,
            replies.briefly_overloaded,
        ),
        _trips(
            "asks before each function runs", replies.some_calls_denied, replies.every_call_denied
        ),
        _trips(
            "ends on finish",
            replies.finishes,
            replies.finishes_among_other_calls,
            replies.finishes_with_nothing_to_say,
        ),
        Check(
            "leaves a conversation that can go on",
            1,
            [
                replies.ends_without_a_word,
                brakes.a_turn_short,
                brakes.every_kind_of_token,
                brakes.time_met_exactly,
                together.keeps_failing,
                replies.cut_off_in_a_sentence,
                replies.cut_off_in_a_call,
                replies.refuses_without_a_word,
                replies.refuses_after_calls,
                replies.fails_its_schema,
                replies.overloaded_for_good,
                replies.finishes,
                replies.finishes_among_other_calls,
            ],
            run_trip,
            judge_exit,
        ),
        Check(
            "keeps every rule where two of them meet",
            1,
            [
                together.out_of_turns_with_all_else_to_spare,
                together.pauses_use_up_the_turns,
                together.a_pause_counts_towards_the_budget,
                together.a_pause_uses_up_the_budget,
                together.a_pause_uses_up_the_time,
                together.keeps_failing,
                together.keeps_failing_differently,
                together.keeps_being_denied,
                together.three_tools_denied_alike,
                together.repeats_across_a_pause,
                together.finishes_on_the_last_turn,
                together.finishes_over_budget,
                together.finishes_late,
                together.finishes_while_stuck,
                together.finishes_behind_a_shut_gate,
                together.finishes_beside_a_gated_failure,
            ],
            run_trip,
            judge_whole,
        ),
    ],
)

EXERCISE = Exercise([TOKENS_USED, IS_STUCK, NEXT_STEP, RUN_CALLS, RUN_GUARDED], seconds=1.0)
