"""`fixed_agent`: the loop with one call to a reply, and no cap."""

from autograder.lessons.loops import recipes
from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.checks import LoopChecks
from autograder.lessons.loops.generator import Situations
from autograder.lessons.loops.judging import judge_by
from autograder.lessons.spec import Part
from autograder.loop_contract.contract import Contract
from autograder.model.script import Reply


def odd_values_in_a_long_run(g: recipes.AnyGenerator) -> LoopCase:
    """It has more than ten turns, which is the cap that a loop is most likely to have."""
    odd = [Reply(call) for call in g.tools.odd_calls(only_strings=True)]
    case: LoopCase = g.case(*g.rounds(10 - len(odd)), *odd, task=g.awkward_task())
    return case


check = LoopChecks(
    judge_by(Contract(limits={})), situations=Situations(several_calls=False, only_strings=True)
)

PART = Part(
    "fixed_agent",
    [
        check("sends a call back with its result", 2, recipes.two_rounds, basic=True),
        check(
            "keeps each reply whole",
            1,
            recipes.odd_blocks,
            odd_values_in_a_long_run,
            recipes.one_run_after_another,
        ),
    ],
)
