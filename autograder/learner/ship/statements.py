"""A cell as top-level statements, each with its comments and the global names that it touches."""

import ast
import copy
import re
import symtable
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from autograder.record import Place, place_in
from autograder.syntax import statements_in

_MARKER = re.compile(r"(?m)^[ \t]*(?:### (?:BEGIN|END) SOLUTION|# YOUR CODE HERE)[ \t]*\n")
_CHANGES_ITS_OBJECT = re.compile(
    r"add|append|clear|discard|extend|insert|pop|register|remove|reverse|set|sort|update"
)
_GIVES_ITS_INSIDES = re.compile(r"get|items|values|add_|setdefault")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


@dataclass(eq=False)
class Statement:
    node: ast.stmt
    code: str
    above: str  # the comment lines before it
    beside: str  # the comment after it
    place: Place | None  # None in a given cell

    @property
    def text(self) -> str:
        return _MARKER.sub("", f"{self.above}{self.code}{self.beside}\n").rstrip()

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)

    @cached_property
    def modules(self) -> set[str]:
        """The top-level modules that it imports, at any depth."""
        names = []
        for node in ast.walk(self.node):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                names.append(node.module or "")
        return {name.partition(".")[0] for name in names}

    @cached_property
    def binds(self) -> set[str]:
        symbols = self._scopes[0].get_symbols()
        return {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}

    @property
    def always_binds(self) -> bool:
        """Whether what its names held before it is certainly gone after it."""
        if isinstance(self.node, ast.AnnAssign):
            return self.node.value is not None
        return self.is_import or self.is_definition or isinstance(self.node, ast.Assign)

    @cached_property
    def reads(self) -> set[str]:
        """The globals that it reads, now or when a function of its own is called."""
        symbols = (symbol for scope in self._scopes for symbol in scope.get_symbols())
        return {each.get_name() for each in symbols if each.is_global() and each.is_referenced()}

    @cached_property
    def reads_now(self) -> set[str]:
        return self.reads & {node.id for node in _run_now(self.node) if isinstance(node, ast.Name)}

    @cached_property
    def changes_now(self) -> set[str]:
        """The globals whose objects it changes, as `TOOLS.append(...)` does."""
        return self.reads & set(_changed(_run_now(self.node)))

    @cached_property
    def changes_when_called(self) -> set[str]:
        symbols = (symbol for scope in self._scopes[1:] for symbol in scope.get_symbols())
        rebound = {s.get_name() for s in symbols if s.is_declared_global() and s.is_assigned()}
        return rebound | (self.reads & set(_changed(ast.walk(self.node)))) - self.changes_now

    @cached_property
    def draws_on(self) -> set[str]:
        """The globals that its names may be parts of, as in `first = TOOLS[0]`."""
        sources = (
            node.iter if isinstance(node, ast.For) else node.value
            for node in _run_now(self.node)
            if isinstance(node, ast.For | ast.Assign | ast.AnnAssign)
        )
        return self.reads & {_owner(source) for source in sources if source}

    @cached_property
    def calls_now(self) -> list[ast.Call]:
        return [node for node in _run_now(self.node) if isinstance(node, ast.Call)]

    def changed_through(self, call: ast.Call) -> set[str]:
        """Of a call of the function that it defines, the arguments which that function changes."""
        if not isinstance(self.node, ast.FunctionDef):
            return set()
        names = [each.arg for each in self.node.args.posonlyargs + self.node.args.args]
        given = [*zip(names, call.args, strict=False), *((k.arg, k.value) for k in call.keywords)]
        changed = set(_changed(ast.walk(self.node)))
        return {_owner(value) for name, value in given if name in changed}

    @cached_property
    def _scopes(self) -> list[symtable.SymbolTable]:
        try:
            scopes = [symtable.symtable(ast.unparse(self.node), "<cell>", "exec")]
        except SyntaxError:  # such as `await`, which only a notebook takes at the top level
            scopes = [symtable.symtable("", "<cell>", "exec")]
        for scope in scopes:
            scopes += scope.get_children()
        return scopes


def _run_now(node: ast.AST) -> Iterator[ast.AST]:
    """Every node but those in the bodies of functions."""
    yield node
    body = node.body if isinstance(node, _FUNCTIONS) else []
    for child in ast.iter_child_nodes(node):
        if child not in (body if isinstance(body, list) else [body]):
            yield from _run_now(child)


def _changed(nodes: Iterator[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Subscript):
            by_method = isinstance(node, ast.Attribute) and _CHANGES_ITS_OBJECT.match(node.attr)
            if by_method or not isinstance(node.ctx, ast.Load):
                yield _owner(node)


def _owner(node: ast.AST) -> str:
    """The name whose object holds this expression's value, or "" if the value is a new one."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(value) | ast.Subscript(value):
            return _owner(value)
        case ast.Call(ast.Attribute(value, method)) if _GIVES_ITS_INSIDES.match(method):
            return _owner(value)
    return ""


def statements_of(code: str, cell: int | None) -> Iterator[Statement]:
    """An import of several names comes as one statement for each. Bad syntax comes as nothing."""
    lines, done = [line + b"\n" for line in code.encode().splitlines()], 0
    for node in statements_in(code):
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        last = node.end_lineno or node.lineno
        *whole, end = lines[first - 1 : last]
        source = b"".join([*whole, end[: node.end_col_offset]])[node.col_offset :].decode()
        above = b"".join(lines[done : first - 1]).decode().lstrip()
        beside = end[node.end_col_offset :].decode()
        beside, done = beside if beside.lstrip().startswith("#") else "\n", last
        while done < len(lines) and re.match(rb"[ \t]+#", lines[done]):  # the end of its body
            beside, done = beside + lines[done].decode(), done + 1
        place = None if cell is None else place_in(cell, code, first)
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                single = copy.copy(node)
                single.names = [alias]
                yield Statement(single, ast.unparse(single), above, beside.rstrip(), place)
                above = beside = ""
        else:
            yield Statement(node, source, above, beside.rstrip(), place)
