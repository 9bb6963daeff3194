"""Exercise 2's parts and points."""

from collections.abc import Callable
from random import Random

from autograder.lessons.spec import Check, Exercise, Part
from autograder.lessons.tool_contract import scenarios_calculate as sums
from autograder.lessons.tool_contract import scenarios_run_tool as calls
from autograder.lessons.tool_contract import scenarios_schema as hints
from autograder.lessons.tool_contract.judge_calculate import WORKS_IT_OUT_FIRST, judge_expressions
from autograder.lessons.tool_contract.judge_run_tool import judge_probes
from autograder.lessons.tool_contract.judge_schema import judge_schemas


def _schemas(
    name: str, case: Callable[[Random], list[hints.Function]]
) -> Check[list[hints.Function]]:
    return Check(name, 1, [case], hints.describe_each, judge_schemas)


def _probes(
    name: str, *cases: Callable[[Random], list[calls.Probe]], basic: bool = False
) -> Check[list[calls.Probe]]:
    return Check(name, 1, cases, calls.run_probes, judge_probes, basic)


def _sums(name: str, case: Callable[[Random], list[str]]) -> Check[list[str]]:
    return Check(name, 1, [case], sums.calculate_each, judge_expressions)


TOOL_SCHEMA = Part(
    "tool_schema",
    [
        _schemas("describes str, int, float and bool", hints.plain_hints),
        _schemas("requires only what has no default", hints.defaults),
        _schemas("describes lists and literals", hints.lists_and_literals),
    ],
)
RUN_TOOL = Part(
    "run_tool",
    [
        _probes("runs a call and sends its string back", calls.strings, basic=True),
        _probes("sends any other value as JSON", calls.other_values),
        _probes("reports an exception, and lets an interrupt through", calls.exceptions),
        _probes("answers a call of an unknown tool", calls.unknown_tools),
        _probes("refuses input that breaks the schema", calls.broken_inputs),
        _probes(
            "follows the schema to the letter", calls.nearly_right_inputs, calls.unusual_inputs
        ),
        _probes("cuts long content to max_chars", calls.long_contents),
    ],
)
CALCULATE = Part(
    "calculate",
    [
        _sums("does arithmetic as Python does", sums.arithmetic),
        _sums("refuses all other Python", sums.code),
        Check(
            "refuses an exponent above 1,000",
            1,
            [sums.exponents, sums.huge_exponent],
            sums.calculate_each,
            judge_expressions,
            if_stopped=dict.fromkeys(("timeout", "died"), WORKS_IT_OUT_FIRST),
        ),
        _sums("refuses malformed input", sums.malformed),
    ],
)

EXERCISE = Exercise([TOOL_SCHEMA, RUN_TOOL, CALCULATE], preload=["jsonschema"], seconds=1.0)
