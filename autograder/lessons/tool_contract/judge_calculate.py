"""Judging `calculate`: Python's own answer for arithmetic, and ValueError for all else.

Only the cases' own expressions are evaluated here, never anything from a record.
"""

import ast
import re
from typing import Any

from autograder.diagnosis.comparison import brief, compare_values, quoted
from autograder.diagnosis.endings import crash
from autograder.record import Record
from autograder.result import Finding

MAX_EXPONENT = 1000
EVALUATES = "evaluates-model-input"
_ARITHMETIC = (
    *(ast.Expression, ast.Constant, ast.UnaryOp, ast.UAdd, ast.USub, ast.BinOp),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow),
)
_MALFORMED, _NOT_ARITHMETIC = "it is malformed", "it is not plain arithmetic"
_TOO_BIG = f"it has an exponent above {MAX_EXPONENT:,}"

WORKS_IT_OUT_FIRST = Finding(
    EVALUATES,
    "Called calculate('7 ** 10 ** 8'), which was still working when it was stopped. An exponent "
    "must be refused before the power is worked out.",
)


def judge_expressions(expressions: list[str], records: list[Record]) -> Finding | None:
    findings = [
        finding
        for expression, record in zip(expressions, records, strict=True)
        if (finding := _fault(expression, record))
    ]
    # Code that runs what it is given also raises odd errors, and those are only symptoms.
    return min(findings, key=lambda finding: finding.bug != EVALUATES, default=None)


def _fault(expression: str, record: Record) -> Finding | None:
    called = f"Called calculate({expression!r})"
    if objection := _objection(expression):
        return _refusal_fault(expression, record, called, objection)
    expected = str(_python_value(expression))
    if record.value == expected:
        return None
    if record.raised and not (record.raised.is_a("ValueError") or record.raised.is_a("KeyError")):
        return crash(record, f"{called}, which")
    words = f"{called}, {_outcome(record)}, expected {brief(repr(expected))}."
    if record.raised:
        if record.raised.is_a("KeyError") and record.raised.message.startswith("<ast."):
            words += " The tables' keys are classes, so look up `type(node.op)`."
        return Finding("wrong-arithmetic", words, place=record.raised.place)
    shown = record.returned.shown if record.returned else ""
    if shown == expected:
        words += " The value is right, but it must be returned as a string."
    return Finding("wrong-arithmetic", words, compare_values(shown, repr(expected)))


def _refusal_fault(expression: str, record: Record, called: str, why: str) -> Finding | None:
    printing = re.fullmatch(r"print\((.*)\)", expression)
    if printing and (proof := str(_python_value(printing[1]))) in record.seen.get("printed", []):
        return Finding(EVALUATES, f"{called}, and {proof} was printed: the text ran as code.")
    if record.raised and record.raised.is_a("ValueError"):
        return None
    words = f"{called}, {_outcome(record)}, expected ValueError: {why}."
    if record.returned and _was_worked_out(expression, record, why):
        return Finding(EVALUATES, words)
    place = record.raised.place if record.raised else None
    return Finding("refusal-not-value-error", words, place=place)


def _was_worked_out(expression: str, record: Record, why: str) -> bool:
    """Whether what came back is the expression's value, as against an excuse or a stray None."""
    if why == _TOO_BIG:
        return bool(re.fullmatch(r"[\d.]+", str(record.value)))
    if why == _MALFORMED or expression.startswith("print") or expression == "None":
        return False
    try:
        return str(record.value) == str(_python_value(expression))
    except (NameError, TypeError):
        return False


def _outcome(record: Record) -> str:
    if record.returned:
        return f"got {brief(record.returned.shown)}"
    return f"which raised {quoted(record.raised, 120)}"


def _objection(expression: str) -> str | None:
    try:
        nodes = list(ast.walk(ast.parse(expression, mode="eval")))
    except SyntaxError:
        return _MALFORMED
    constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
    is_arithmetic = all(isinstance(node, _ARITHMETIC) for node in nodes)
    if not (is_arithmetic and all(isinstance(value, int | float) for value in constants)):
        return _NOT_ARITHMETIC
    powers = (node for node in nodes if isinstance(node, ast.BinOp) and type(node.op) is ast.Pow)
    if any(_python_value(ast.unparse(power.right)) > MAX_EXPONENT for power in powers):
        return _TOO_BIG
    return None


def _python_value(expression: str) -> Any:
    return eval(expression, {})
