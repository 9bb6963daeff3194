"""The learner's code as one module, and the proof that it passes with nothing around it."""

import ast
import re
import sys
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief
from autograder.learner.ship.selection import needed
from autograder.learner.ship.statements import Statement, statements_of
from autograder.lessons.spec import exercise_of
from autograder.material import Lesson
from autograder.notebook import Cell
from autograder.record import Place
from autograder.runner.grading import grade
from autograder.runner.protocol import Program
from autograder.runner.session import Session
from autograder.runner.submission import Submission
from autograder.runner.worker import shared_worker

_DOCSTRING = '"""An agent that answers questions about a folder, and edits it on request."""'
_NOTEBOOK_NAMES = {"display", "get_ipython"}
_KEY = re.compile(r"sk-ant-[\w-]{8,}")


class Unshippable(Exception):
    """Code that passes in the exercise, and would not be sound as a project."""


@dataclass
class Module:
    text: str
    imports: set[str]  # top-level modules outside the standard library
    left_out: list[Place]  # the learner's statements that no part needs


def module_of(submission: Submission) -> Module:
    program = submission.program()
    stubs = {ast.dump(each.node) for stub in program.stubs for each in statements_of(stub, None)}
    statements = [each for code in program.given for each in statements_of(code, None)]
    for cell in program.cells:
        own = statements_of(cell.code, cell.cell)
        statements += [each for each in own if ast.dump(each.node) not in stubs]
    kept = needed(statements, program.parts)
    _require_independence(kept)
    text = _text(kept)
    _require_a_pass(text, submission.lesson)
    imports = {name for each in kept for name in each.modules} - sys.stdlib_module_names
    dropped = (each for each in statements if each not in kept and not each.is_import)
    return Module(text, imports, [each.place for each in dropped if each.place])


def _require_independence(kept: list[Statement]) -> None:
    defined = {name for each in kept for name in each.binds}
    for statement in kept:
        where = f"Your code at {statement.place}" if statement.place else "Your code"
        if "autograder" in statement.modules:
            name = f"`{min(statement.binds)}`" if statement.is_import else "an import"
            raise Unshippable(f"{where} needs {name} from the course, which a project cannot have.")
        if (statement.reads & _NOTEBOOK_NAMES) - defined:
            raise Unshippable(f"{where} uses `display`, `%` or `!`, which only a notebook has.")
        if _KEY.search(statement.text):
            raise Unshippable(f"{where} holds an API key. Keep it in ANTHROPIC_API_KEY instead.")


def _text(kept: list[Statement]) -> str:
    rebound = {name for each in kept if not each.is_import for name in each.binds}
    imports = [each for each in kept if each.is_import and not each.binds & rebound]
    body, previous = "", None
    for statement in (each for each in kept if each not in imports):
        if statement.is_definition or (previous and previous.is_definition):
            body += "\n\n"
        elif previous is None or statement.above or "\n" in previous.code + statement.code:
            body += "\n"
        body, previous = f"{body}{statement.text}\n", statement
    return "\n\n".join([_DOCSTRING, *_import_groups(imports)]) + f"\n{body}"


def _import_groups(imports: list[Statement]) -> list[str]:
    def group(statement: Statement) -> tuple[bool, bool]:
        return "__future__" not in statement.modules, bool(statement.modules - standard)

    standard, groups = sys.stdlib_module_names, []
    ordered = sorted(imports, key=lambda it: (group(it), it.code.startswith("from"), it.code))
    for _, members in groupby(ordered, group):
        lines = []
        for _, alike in groupby(members, _source):
            same = list(alike)
            names = dict.fromkeys(each.code.partition("import ")[2] for each in same)
            above, beside = "".join(s.above for s in same), "".join(s.beside for s in same)
            lines.append(f"{above}{same[0].code.partition('import ')[0]}import {', '.join(names)}")
            lines[-1] += beside
        groups.append("\n".join(lines))
    return groups


def _source(statement: Statement) -> str:
    """What two imports have in common if they can share a line."""
    shares = statement.code.startswith("from") and not statement.code.endswith("*")
    return statement.code.partition(" import ")[0] if shares else statement.code


class _Alone(Submission):
    def program(self) -> Program:
        return replace(super().program(), given=[])


def _require_a_pass(text: str, lesson: Lesson) -> None:
    """Run every check again, on exactly the text that will be written and with no given cell."""
    alone = _Alone(lesson, [Cell(0, "code", text)])
    with closing(Session(alone, exercise_of(lesson), shared_worker())) as session:
        loading = session.load([])
    if loading.failures or loading.abandoned:
        raised = loading.failures[0].raised if loading.failures else None
        how = f"raises {brief(raised, 120)}" if raised else "never finishes"
        line = f" `{raised.place.code}`" if raised and raised.place else ""
        raise Unshippable(f"A statement that your parts need,{line} {how} on import.")
    for part in grade(alone).parts:
        if part.status != "passed":
            why = part.findings[0].message if part.findings else "It is not defined."
            raise Unshippable(
                f"{part.name} passes among your cells, but not without their scratch statements. "
                f"Put what it relies on in a function or an assignment. {why}"
            )
