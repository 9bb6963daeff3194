"""Small mechanical changes to a piece of code.

The mutation libraries rewrite files and run a test command; none deletes or swaps statements
in a string, which is most of what is needed here.
"""

import ast
import copy
from collections import Counter
from collections.abc import Iterator

_SWAPS: dict[type, list[type]] = {
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
}

Change = tuple[str, str, object]  # what is done, to which field of the node, with which value


def mutants(code: str) -> dict[str, str]:
    """Each mutant's code, under a name that stays the same while the mutated line does."""
    tree = ast.parse(code)
    found, names = {}, Counter[str]()
    seen = {ast.unparse(tree)}
    hints = {inner for hint in _type_hints(tree) for inner in ast.walk(hint)}
    for node in [node for node in ast.walk(tree) if node not in hints]:
        for name, field, value in list(_changes(node)):
            original = getattr(node, field)
            setattr(node, field, value)
            mutant = ast.unparse(tree)
            setattr(node, field, original)
            if mutant not in seen:
                seen.add(mutant)
                names[name] += 1
                found[name if names[name] == 1 else f"{name} #{names[name]}"] = mutant
    return found


def _type_hints(tree: ast.AST) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        yield from filter(None, (getattr(node, "annotation", None), getattr(node, "returns", None)))


def _shown(node: ast.AST) -> str:
    return ast.unparse(node).splitlines()[0][:60]


def _changes(node: ast.AST) -> Iterator[Change]:
    yield from _statement_changes(node)
    yield from _condition_changes(node)
    yield from _number_changes(node)
    if isinstance(node, ast.Call):
        for field in ("args", "keywords"):
            items = getattr(node, field)
            for at, item in enumerate(items):
                name = f"drop `{_shown(item)}` from {_shown(node.func)}"
                yield name, field, items[:at] + items[at + 1 :]


def _statement_changes(node: ast.AST) -> Iterator[Change]:
    for field in ("body", "orelse", "finalbody"):
        body = getattr(node, field, None)
        for at, statement in enumerate(body if isinstance(body, list) else []):
            assert isinstance(body, list)
            if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
                continue  # a docstring
            before, after = body[:at], body[at + 1 :]
            yield f"delete `{_shown(statement)}`", field, [*before, ast.Pass(), *after]
            if after and not isinstance(node, ast.Module):
                name = f"swap `{_shown(statement)}` with the next"
                yield name, field, [*before, after[0], statement, *after[1:]]


def _condition_changes(node: ast.AST) -> Iterator[Change]:
    if isinstance(node, ast.If | ast.IfExp | ast.While):
        for value in (True, False):
            yield f"make `{_shown(node.test)}` {value}", "test", ast.Constant(value)
    if isinstance(node, ast.comprehension) and node.ifs:
        yield f"drop the filter `{_shown(node.ifs[0])}`", "ifs", node.ifs[1:]
    if isinstance(node, ast.Compare):
        for at, operator in enumerate(node.ops):
            for kind in _SWAPS.get(type(operator), []):
                operators = [*node.ops[:at], kind(), *node.ops[at + 1 :]]
                yield f"use {kind.__name__} in `{_shown(node)}`", "ops", operators
    if isinstance(node, ast.BoolOp | ast.BinOp | ast.AugAssign):
        for kind in _SWAPS.get(type(node.op), []):
            yield f"use {kind.__name__} in `{_shown(node)}`", "op", kind()
    if isinstance(node, ast.BoolOp):
        for at, operand in enumerate(node.values):
            name = f"drop `{_shown(operand)}` from `{_shown(node)}`"
            yield name, "values", node.values[:at] + node.values[at + 1 :]


def _number_changes(node: ast.AST) -> Iterator[Change]:
    if isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield f"turn {node.value} into {not node.value}", "value", not node.value
    elif isinstance(node, ast.Constant) and isinstance(node.value, int):
        for value in (node.value - 1, node.value + 1):
            yield f"turn {node.value} into {value}", "value", value
    elif isinstance(node, ast.Call) and _shown(node.func) == "range" and node.args:
        for step in (-1, 1):
            bound = ast.BinOp(copy.copy(node.args[-1]), ast.Add(), ast.Constant(step))
            yield f"move the bound of `{_shown(node)}` by {step}", "args", [*node.args[:-1], bound]
