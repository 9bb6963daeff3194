"""The learner's code as one module, and the proof that it passes with nothing around it."""

import ast
import re
import sys
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby

from msgspec.structs import replace

from autograder.diagnosis.wording import brief
from autograder.errors import UnusableInput
from autograder.learner.ship.selection import needed
from autograder.learner.ship.statements import Statement, statements_of
from autograder.lessons.spec import exercise_of
from autograder.material import Lesson
from autograder.notebook import Cell
from autograder.record import Place
from autograder.result import PartResult
from autograder.runner.grading import grade
from autograder.runner.protocol import Program
from autograder.runner.session import Session
from autograder.runner.submission import Submission
from autograder.runner.worker import shared_worker

_NOTEBOOK_NAMES = {"display", "get_ipython"}
_KEY = re.compile(r"sk-ant-[\w-]{8,}")


class Unshippable(Exception):
    """Code that passes in the exercise, and would not be sound as a project."""

    def __init__(self, part: str, reason: str) -> None:
        super().__init__(reason)
        self.part = part


@dataclass
class Module:
    text: str
    parts: list[str]
    imports: set[str]  # top-level modules outside the standard library
    left_out: list[Place]  # the learner's statements that no part needs


def module_of(submission: Submission, parts: list[str]) -> Module:
    """The code that `parts` need from one exercise, checked once more on its own."""
    program, lesson = submission.program(), submission.lesson
    skeletons = (each for stub in program.stubs for each in statements_of(stub, None))
    # A skeleton's helpers are real code, so only the parts' own untouched definitions are left out.
    stubs = {ast.dump(each.node) for each in skeletons if each.binds.intersection(lesson.parts)}
    statements = [each for code in program.given for each in statements_of(code, None)]
    for cell in program.cells:
        own = statements_of(cell.code, cell.cell)
        statements += [each for each in own if ast.dump(each.node) not in stubs]
    needs = {part: needed(statements, [part]) for part in parts}
    for part in parts:
        _require_independence(part, needs[part])
    kept = needed(statements, parts)
    text = module_text(kept, f"This project's author wrote this in exercise {lesson.number}.")
    _require_a_pass(text, lesson, needs)
    imports = {name for each in kept for name in each.modules} - sys.stdlib_module_names
    dropped = (each for each in statements if each not in kept and not each.is_import)
    return Module(text, parts, imports, [each.place for each in dropped if each.place])


def is_usable(result: PartResult) -> bool:
    """Whether a part passes. Nothing else in a project relies on the stretch steps of `main`."""
    if result.error:
        raise UnusableInput(f"{result.name} could not be checked. {result.error}")
    core = [check.passed for check in result.checks if not check.stretch]
    return result.status == "passed" or (result.name == "main" and bool(core) and all(core))


def _require_independence(part: str, kept: list[Statement]) -> None:
    defined = {name for each in kept for name in each.binds}
    for statement in kept:
        where = f"Your code at {statement.place}" if statement.place else "Your code"
        if "autograder" in statement.modules:
            name = f"`{min(statement.binds)}`" if statement.is_import else "an import"
            raise Unshippable(
                part, f"{where} needs {name} from the course, which a project cannot have."
            )
        if (statement.reads & _NOTEBOOK_NAMES) - defined:
            raise Unshippable(
                part, f"{where} uses `display`, `%` or `!`, which only a notebook has."
            )
        if _KEY.search(statement.text):
            raise Unshippable(
                part, f"{where} holds an API key. Keep it in ANTHROPIC_API_KEY instead."
            )


def module_text(kept: list[Statement], docstring: str) -> str:
    rebound = {name for each in kept if not each.is_import for name in each.binds}
    imports = [each for each in kept if each.is_import and not each.binds & rebound]
    body, previous = "", None
    for statement in (each for each in kept if each not in imports):
        if statement.is_definition or (previous and previous.is_definition):
            body += "\n\n"
        elif previous is None or statement.above or "\n" in previous.code + statement.code:
            body += "\n"
        body, previous = f"{body}{statement.text}\n", statement
    return "\n\n".join([f'"""{docstring}"""', *_import_groups(imports)]) + f"\n{body}"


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


def _require_a_pass(text: str, lesson: Lesson, needs: dict[str, list[Statement]]) -> None:
    """Run every check again, on exactly the text that will be written and with no given cell."""
    alone = _Alone(lesson, [Cell(0, "code", text)])
    with closing(Session(alone, exercise_of(lesson), shared_worker())) as session:
        loading = session.load([])
    if loading.failures or loading.abandoned:
        raised = loading.failures[0].raised if loading.failures else None
        how = f"raises {brief(raised, 120)}" if raised else "never finishes"
        line = f" `{raised.place.code}`" if raised and raised.place else ""
        last = list(needs)[-1]  # required parts come first, so they are given up last
        raise Unshippable(last, f"A statement that your parts need,{line} {how} on import.")
    for name, statements in needs.items():
        # In a check, ours stands in for an earlier part that fails. In the project it would not.
        read = {each for statement in statements for each in statement.reads}
        for helper in lesson.parts[: lesson.parts.index(name)]:
            if helper in read - needs.keys() and not is_usable(grade(alone, only=helper).parts[0]):
                raise Unshippable(name, f"It uses your {helper}, which does not pass yet.")
        if not is_usable(part := grade(alone, only=name).parts[0]):
            why = part.findings[0].message if part.findings else "It is not defined."
            raise Unshippable(
                name,
                f"{part.name} passes among your cells, but not without their scratch statements. "
                f"Put what it relies on in a function or an assignment. {why}",
            )
