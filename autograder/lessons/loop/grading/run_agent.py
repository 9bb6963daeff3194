"""`run_agent`: the whole plain loop."""

from autograder.lessons.loops import recipes as r
from autograder.lessons.loops.checks import LoopChecks
from autograder.lessons.loops.judging import judge_by
from autograder.lessons.spec import Part
from autograder.loop_contract.contract import Contract

check = LoopChecks(judge_by(Contract()))

PART = Part(
    "run_agent",
    [
        check("repeats until the model answers", 1, r.two_rounds, basic=True),
        check("answers every call of a reply", 1, r.batches),
        check("sends any output as text", 1, r.odd_values),
        check("handles any blocks in a reply", 1, r.odd_blocks, r.no_tool, r.no_words),
        check(
            "stops at exactly max_turns",
            1,
            r.endless(max_turns=3),
            r.endless(max_turns=1),
            r.endless(),
            r.answers_on_turn(3),
            r.answers_on_turn(1),
        ),
        check("does all of that in one long run", 1, r.long_run, r.one_run_after_another),
    ],
)
