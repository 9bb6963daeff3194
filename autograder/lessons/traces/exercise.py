"""Exercise 5's parts and points."""

from collections.abc import Callable
from random import Random

from autograder.lessons.spec import Check, Exercise, Part
from autograder.lessons.traces import casebook as c
from autograder.lessons.traces import histories as h
from autograder.lessons.traces import runs as r
from autograder.lessons.traces import suspects as s
from autograder.lessons.traces.judge_cases import judge_verdict
from autograder.lessons.traces.judge_histories import judge_histories
from autograder.lessons.traces.judge_runs import judge_run
from autograder.lessons.traces.judge_suspects import judge_test


def _runs(name: str, *cases: Callable[[Random], r.Run], basic: bool = False) -> Check[r.Run]:
    return Check(name, 1, cases, r.run_and_read, judge_run, basic)


RUN_TRACED = Part(
    "run_traced",
    [
        _runs("records a run as it was", r.two_batches, r.thinks, basic=True),
        _runs("adds to an earlier trace", r.after_an_earlier_run),
        _runs("marks a failed tool", r.a_tool_fails),
        _runs("is whole up to a crash", r.the_api_refuses, r.the_line_drops, r.out_of_turns),
        _runs("keeps secrets out of the file", r.plain_secrets, r.awkward_secrets, r.cut_short),
    ],
)
CASE_FILES = Part(
    "case_files",
    [
        Check(f'solves "{case.__name__}"', 1, [case], c.ask_for_verdicts, judge_verdict)
        for case in (c.kettle, c.towels, c.mill, c.knife, c.pan, c.pot)
    ],
)
FIND_FAULT = Part(
    "find_fault",
    [
        Check(name, 1, [cases], h.read_histories, judge_histories)
        for name, cases in {
            "finds an unanswered call": h.unanswered_calls,
            "finds an orphan result": h.orphan_results,
            "finds split results": h.split_results,
            "finds a stuck repeat": h.repeats,
        }.items()
    ],
)
VERIFY_LOOP = Part(
    "verify_loop",
    [
        Check(name, 1, loops, s.try_on_loops, judge_test)
        for name, loops in {
            "catches a loop that cannot go round": [s.rounds],
            "catches a mishandled batch": [s.batches],
            "catches a wrong tool run or output": [s.tool_runs],
            "catches lost text": [s.texts],
            "catches a wrong cap": [s.caps, s.subtler_caps],
        }.items()
    ],
)

EXERCISE = Exercise([RUN_TRACED, CASE_FILES, FIND_FAULT, VERIFY_LOOP])
