"""Which statements of a notebook its parts need. The rest is scratch work."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Sequence

from autograder.learner.ship.statements import Statement


def needed(statements: Sequence[Statement], parts: Iterable[str]) -> list[Statement]:
    return _Selection(statements, set(parts)).kept()


class _Selection:
    def __init__(self, statements: Sequence[Statement], parts: set[str]) -> None:
        self._statements, self._parts = statements, parts
        self._binders: dict[str, list[Statement]] = defaultdict(list)
        for statement in statements:
            for name in statement.binds:
                self._binders[name].append(statement)
        self._touching: dict[str, list[int]] = defaultdict(list)
        for at, statement in enumerate(statements):
            for name in statement.binds | self._changed_by(statement):
                self._touching[name].append(at)

    def kept(self) -> list[Statement]:
        """Follow each name back from when it is read to the statements that gave it its value."""
        end = len(self._statements)
        kept = {at for at, statement in enumerate(self._statements) if _is_unnamed(statement)}
        waiting, seen = {(part, end) for part in self._parts}, set()
        while waiting:
            seen.add(read := waiting.pop())
            name, when = read
            for at in self._sources(name, when):
                statement = self._statements[at]
                kept.add(at)
                later = statement.reads - statement.reads_now
                if statement.is_definition:  # it may be called now, and may be at any time after
                    later = statement.reads
                reads = {(each, at) for each in statement.reads_now}
                waiting |= (reads | {(each, t) for each in later for t in (when, end)}) - seen
        return [self._statements[at] for at in sorted(kept)]

    def _sources(self, name: str, when: int) -> list[int]:
        found, bound = [], False
        for at in reversed([at for at in self._touching[name] if at < when]):
            statement = self._statements[at]
            if not bound or _imports_a_submodule(statement):
                found.append(at)
            bound = bound or (statement.always_binds and name in statement.binds)
        return found

    def _changed_by(self, statement: Statement) -> set[str]:
        """The learner's objects that it changes, by itself or through functions that it calls."""
        reached = set(statement.reads_now)
        waiting, changed = list(reached), set(statement.changes_now)
        while waiting:
            for binder in self._binders[waiting.pop()]:
                changed |= binder.changes_when_called
                waiting += binder.reads - reached
                reached |= binder.reads
        if reached & self._parts:
            return set()  # a trial run, whatever it leaves behind
        for call in statement.calls_now:
            for binder in self._binders[ast.unparse(call.func)]:
                changed |= binder.changed_through(call)
                changed |= binder.changes_now  # a method under a short name: `add = NAMES.append`
        waiting = list(changed)
        while waiting:  # to change a part of something is to change it
            wholes = {name for binder in self._binders[waiting.pop()] for name in binder.draws_on}
            waiting += wholes - changed
            changed |= wholes
        # A module's settings, such as a key put in os.environ, belong to the notebook.
        return {name for name in changed if not any(b.is_import for b in self._binders[name])}


def _imports_a_submodule(statement: Statement) -> bool:
    node = statement.node
    return isinstance(node, ast.Import) and "." in node.names[0].name and not node.names[0].asname


def _is_unnamed(statement: Statement) -> bool:
    """Whether it is an import that takes effect without any name of it being read."""
    node = statement.node
    if not isinstance(node, ast.ImportFrom) or "autograder" in statement.modules:
        return False
    return node.module == "__future__" or node.names[0].name == "*"
