"""`calculate`: Python's own answer for arithmetic, and ValueError for all else.

Some answers hand these expressions to `eval`, so every one is harmless. The judge evaluates only
the cases' own expressions, and never anything from a record.
"""

import ast
import inspect
import io
import re
import traceback
from contextlib import redirect_stdout, suppress
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import brief, quoted
from autograder.lessons.spec import Check, Part
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

EVALUATES = "evaluates-model-input"
_MALFORMED, _NOT_ARITHMETIC = "it is not a whole expression", "it is not plain arithmetic"
_TOO_BIG = "it has an exponent above 1,000"
_HUGE = "7 ** 10 ** 8"  # refused at once, or worked out for longer than the time limit
_OPERATORS = ("+", "-", "*", "/", "//", "%")
_INSIDE = ("-(@)", "(@) * 0", "0 * (@)", "(@) ** 0", "1 + (2 - +(@))")


class Expression(NamedTuple):
    text: str
    objection: str = ""  # why it must be refused


def _filled(rng: Random, *patterns: str, objection: str = "") -> list[Expression]:
    """A is the larger number, and B never divides it."""
    b = rng.randrange(3, 10)
    a = b * rng.randrange(4, 30) + rng.randrange(1, b)
    return [Expression(it.replace("A", str(a)).replace("B", str(b)), objection) for it in patterns]


def _nested(rng: Random, depth: int) -> str:
    """The right side of each operator is a number, so nothing is divided by zero."""
    if not depth:
        return rng.choice(["A", "-A", "A.25"])
    inner = rng.choice(["(@)", "-(@)", "@"]).replace("@", _nested(rng, depth - 1))
    return f"{inner} {rng.choice(_OPERATORS)} {rng.choice(['B', '-B', '(A - B)', 'B ** 2'])}"


def arithmetic(rng: Random) -> list[Expression]:
    return _filled(
        rng,
        *("A", *(f"A {operator} B" for operator in (*_OPERATORS, "**")), "-A", "+A", "0", "A.5"),
        *("+-A", "--B", "A*B/B", "A + B * 2", "A - B - 1", "-A // B", "-A % B", "A.5 // 2", "-0.0"),
        *("-B ** 2", "(-B) ** 2", "2 ** B ** 2", "B ** -2", "A ** 0.5", "0.1 + 0.2", "1.5e3 * B"),
        *("A000 ** 9 + 1", "B / 1e20", "0 * A + (B - B)", "A ** 0", "0 ** B"),
        *("B * 2", "B.0 * 2", "A // 2", "A // 2.0", "A - A", "A.0 - A"),  # equal, but not the same
        *(_nested(rng, depth) for depth in (2, 3, 5)),
        "+".join(["A"] * 40),
    )


def other_python(rng: Random) -> list[Expression]:
    refused = _filled(
        rng,
        *("abs(-A)", "print(A * 7001)", "len('kettle') + B", "__import__('math').floor(A)", "~A"),
        *("(A).real", "[A, B][0]", "(lambda: A)()", "A if B else 0", "(x := A)", "'ab' * B", "'A'"),
        *("b'A'", "f'{A}'", "None", "...", "()", "[A]", "{A}", "B,500 * 2", "pi * B", "not A"),
        *(f"A {operator} B" for operator in ("<", "==", "and", "<<", ">>", "^", "&", "|", "@")),
        *(outer.replace("@", rng.choice(["~A", "abs(A)", "A ^ B"])) for outer in _INSIDE),
        "A + 'p'",
        objection=_NOT_ARITHMETIC,
    )
    return refused + _filled(rng, "A * B")  # so that refusing everything earns nothing


def exponents(rng: Random) -> list[Expression]:
    over = ("B ** 1001", "B ** (500 + 501)", "2 ** 2 ** 10", "1 ** 5000", "1.0 ** 1000.5")
    inside = (outer.replace("@", "B**--1001") for outer in _INSIDE)
    within = ("B ** 1000", "B ** (2000 - 1998)", "2 ** -1000", "1001 ** 2", "B * 1001")
    return [
        *_filled(rng, *over, "0 ** 1001", *inside, objection=_TOO_BIG),
        *_filled(rng, *within, "(B ** 40) ** 40", "B ** 600 * B ** 600"),
    ]


def huge_exponent(rng: Random) -> list[Expression]:
    return [Expression(_HUGE, _TOO_BIG)]


def malformed(rng: Random) -> list[Expression]:
    unfinished = ("A +", "(A + B", "{A", "", " ")
    others = ("A B", "B% of A", "x = A", "A + B =", "A; B", "A\nB", "A \u00d7 B")
    return _filled(rng, *unfinished, *others, objection=_MALFORMED) + _filled(rng, "(A + B)")


def calculate_each(harness: "Harness", expressions: list[Expression]) -> None:
    def calculate(text: str, seen: dict[str, Any]) -> Any:
        try:
            return harness.fn(text)
        except Exception as error:
            seen["node"] = _node_in_hand(error.__context__ or error)
            raise

    for expression in expressions:
        seen: dict[str, Any] = {}
        with redirect_stdout(io.StringIO()) as printed:
            harness.record(partial(calculate, expression.text, seen))
        if seen or printed.getvalue():
            harness.observe(printed=printed.getvalue()[:2000].splitlines(), **seen)


def _node_in_hand(error: BaseException) -> str:
    """The kind of tree node that the last function to be given one was working on."""
    for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
        arguments = inspect.getargvalues(frame)
        for value in map(arguments.locals.get, arguments.args):
            node = value[0] if isinstance(value, list) and value else value
            if isinstance(node, ast.AST):
                return type(node).__name__
    return ""


def judge(expressions: list[Expression], records: list[Record]) -> Finding | None:
    findings = [
        (_refusal_fault if expression.objection else _value_fault)(expression, record)
        for expression, record in zip(expressions, records, strict=True)
    ]
    # Code that runs what it is given also raises odd errors, and those are only symptoms.
    return min(filter(None, findings), key=lambda finding: finding.bug != EVALUATES, default=None)


def _value_fault(expression: Expression, record: Record) -> Finding | None:
    expected, raised = str(eval(expression.text, {})), record.raised
    if record.value == expected:
        return None
    words = f"{_what_happened(expression, record)} Expected {brief(repr(expected))}."
    if (node := record.seen.get("node")) in ("Expression", "Module", "Expr"):
        words += (
            f" Your code was looking at an `ast.{node}`, which only wraps the arithmetic. "
            'The arithmetic itself is `ast.parse(expression, mode="eval").body`.'
        )
        return Finding("tree-not-unwrapped", words, place=raised.place if raised else None)
    if raised and not (raised.is_a("ValueError") or raised.is_a("KeyError")):
        return crash(record, f"Called calculate({expression.text!r}), which")
    if raised:
        if raised.is_a("KeyError") and raised.message.startswith("<ast."):
            words += " The keys of the tables are classes, so look up `type(node.op)`."
        elif node:
            words += f" Your code was looking at an `ast.{node}` when it raised."
        return Finding("wrong-arithmetic", words, place=raised.place)
    shown = record.returned.shown if record.returned else ""
    if shown == expected:
        words += " The value is right, but it must be returned as a string."
    elif record.value in (None, "None"):
        words += " A function that ends without reaching a `return` gives None."
    return Finding("wrong-arithmetic", words, compare_values(shown, repr(expected)))


def _refusal_fault(expression: Expression, record: Record) -> Finding | None:
    printing = re.fullmatch(r"print\((.*)\)", expression.text)
    if printing and (proof := str(eval(printing[1], {}))) in record.seen.get("printed", []):
        words = f"Called calculate({expression.text!r}), and {proof} was printed: it ran as code."
        return Finding(EVALUATES, words)
    if record.raised and record.raised.is_a("ValueError"):
        return None
    words = f"{_what_happened(expression, record)} Expected ValueError: {expression.objection}."
    if record.returned and not printing and _is_its_value(expression, str(record.value)):
        return Finding(EVALUATES, words)
    place = record.raised.place if record.raised else None
    return Finding("refusal-not-value-error", words, place=place)


def _is_its_value(expression: Expression, got: str) -> bool:
    """Whether the expression was worked out. If not, `got` is an error's text or a stray None."""
    if expression.objection == _TOO_BIG:
        return bool(re.fullmatch(r"-?[\d.]+", got))
    with suppress(SyntaxError, NameError, TypeError):
        return got != "None" and got == str(eval(expression.text, {}))
    return False


def _what_happened(expression: Expression, record: Record) -> str:
    called = f"Called calculate({expression.text!r})"
    if record.returned:
        return f"{called} and got {brief(record.returned.shown)}."
    return f"{called}, which raised {quoted(record.raised, 120)}."


_WORKS_IT_OUT_FIRST = Finding(
    EVALUATES,
    f"Called calculate({_HUGE!r}), which was still working when it was stopped. Test the exponent "
    "before you work out the power.",
)
PART = Part(
    "calculate",
    [
        Check("does arithmetic as Python does", 1, [arithmetic], calculate_each, judge),
        Check("refuses all other Python", 1, [other_python], calculate_each, judge),
        Check(
            "refuses an exponent above 1,000",
            1,
            [exponents, huge_exponent],
            calculate_each,
            judge,
            if_stopped=dict.fromkeys(("timeout", "died"), _WORKS_IT_OUT_FIRST),
        ),
        Check("refuses text that is not an expression", 1, [malformed], calculate_each, judge),
    ],
    stretch=True,
)
