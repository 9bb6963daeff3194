"""Parsing a learner's code, which may not be Python at all."""

import ast
import warnings


def syntax_tree(code: str) -> ast.Module | None:
    """None for code that Python cannot read. A check reports that, so other callers need not."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def statements_in(code: str) -> list[ast.stmt]:
    tree = syntax_tree(code)
    return tree.body if tree else []
