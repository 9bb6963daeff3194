"""Giving `encoding="utf-8"` to the calls that lack it, so that a project works on Windows too."""

import ast
from dataclasses import replace

from autograder.runner.submission import Submission
from autograder.syntax import statements_in

# Each call that opens a text file, and how many arguments may come before its encoding.
_METHODS = {"read_text": 0, "write_text": 1, "open": 2}
_FUNCTIONS = {"open": 3}


def with_utf8(submission: Submission) -> Submission:
    own = {cell.cell for cell in submission.own_cells}
    cells = [
        replace(cell, source=_mended(cell.source)) if cell.number in own else cell
        for cell in submission.notebook
    ]
    return Submission(submission.lesson, cells)


def _mended(code: str) -> str:
    calls = [n for each in statements_in(code) for n in ast.walk(each) if _lacks_an_encoding(n)]
    source = code.encode()  # the tree counts bytes
    lines = source.splitlines(keepends=True)
    ends = [
        sum(map(len, lines[: call.end_lineno - 1])) + call.end_col_offset - 1
        for call in calls
        if isinstance(call, ast.Call) and call.end_lineno and call.end_col_offset
    ]
    for bracket in sorted(ends, reverse=True):
        comma = b"" if source[:bracket].rstrip().endswith((b"(", b",")) else b", "
        source = source[:bracket] + comma + b'encoding="utf-8"' + source[bracket:]
    return source.decode()


def _lacks_an_encoding(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name(name)):
            most = _FUNCTIONS.get(name, -1)
        case ast.Call(ast.Attribute(owner, name)) if ast.unparse(owner) != "os":
            most = _METHODS.get(name, -1)
        case _:
            return False
    given = [*node.args, *(each.value for each in node.keywords)]
    modes = (each.value for each in given if isinstance(each, ast.Constant) and name == "open")
    is_binary = any(mode in ("rb", "wb", "ab", "xb", "r+b", "rb+", "w+b", "wb+") for mode in modes)
    has_one = any(each.arg in ("encoding", None) for each in node.keywords)
    return len(node.args) <= most and not (is_binary or has_one)
