"""Who has the same work as the solution, or as someone else. It is a pointer, and costs nothing.

Each submission gets a digest of its whole code without names and comments, and one of its written
answer. Equal digests are then found in one pass, however large the class is.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any

from autograder.classroom.assignment import WRITTEN, Assignment
from autograder.classroom.grades import Grade
from autograder.classroom.students import words
from autograder.digests import digest
from autograder.runner.submission import Submission, as_python
from autograder.syntax import statements_in

SOLUTION = "solution"
_SHARE_OF_THE_SOLUTION = 2 / 3  # less code than this is a few short parts, which are all alike
_WORDS_IN_AN_ANSWER = 12
_NAMES_SHOWN = 10
_NOT_COMPARED = {"ctx", "annotation", "returns", "type_comment", "kind"}
_NAMING: dict[type[ast.AST], str] = {ast.arg: "arg", ast.alias: "asname"}
_NAMING |= dict.fromkeys(
    (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.ExceptHandler), "name"
)


def fingerprints(submission: Submission, written: str, assignment: Assignment) -> dict[str, str]:
    """A digest for the code and one for the answer, or else SOLUTION. Short work gets none."""
    our_code, our_answers = _solutions(assignment)
    # An earlier edition's given cells pass for the student's own, but are the same for everyone.
    given = {cell.number for cell in submission.notebook if cell.grade_id.startswith("given")}
    cells = (as_python(each.code) for each in submission.own_cells if each.cell not in given)
    code, answer = _shape(cells, submission.lesson.parts), words(written)
    found = {}
    if len(code) >= _SHARE_OF_THE_SOLUTION * min(map(len, our_code)):
        found["code"] = SOLUTION if code in our_code else digest(b" ".join(code))
    if len(answer) >= _WORDS_IN_AN_ANSWER:
        text = " ".join(answer)
        is_ours = any(
            ours in text or (text in ours and 2 * len(text) > len(ours)) for ours in our_answers
        )
        found["written answer"] = SOLUTION if is_ours else digest(text)
    return found


def similar_groups(grades: list[Grade]) -> list[tuple[int, str, bool, list[Grade]]]:
    """Each as its lesson, what is alike, whether that is the solution's, and whose it is."""
    groups = defaultdict(list)
    owners = defaultdict(set)
    for grade in grades:
        details = grade.outcome.details
        for what, fingerprint in details.fingerprints.items():
            groups[grade.lesson, what, fingerprint].append(grade)
        if details.workspace:
            groups[grade.lesson, "workspace", details.workspace].append(grade)
            owners[details.workspace].add(grade.student.id)
    # An id that most of a class has came with a notebook that the instructor handed out.
    most = max(_NAMES_SHOWN, len({grade.student.id for grade in grades}) // 2)
    return [
        (lesson, what, fingerprint == SOLUTION, members)
        for (lesson, what, fingerprint), members in sorted(groups.items(), key=lambda it: it[0][:2])
        if len(members) > 1 or (fingerprint == SOLUTION and what != "workspace")
        if what != "workspace" or len(owners[fingerprint]) <= most
    ]


def similar_to(grades: list[Grade]) -> dict[tuple[str, int], str]:
    """For grades.csv, by the student's id and the lesson."""
    names: dict[tuple[str, int], list[str]] = defaultdict(list)
    for lesson, what, is_solution, members in similar_groups(grades):
        shown = [each.student.name for each in members[: _NAMES_SHOWN + 1]]
        for each in members:
            others = [name for name in shown if name != each.student.name][:_NAMES_SHOWN]
            if more := len(members) - 1 - len(others):
                others.append(f"and {more} more")
            is_ours = is_solution and what != "workspace"
            names[each.student.id, lesson] += [SOLUTION] if is_ours else others
    return {key: "; ".join(dict.fromkeys(each)) for key, each in names.items()}


@cache
def _solutions(assignment: Assignment) -> tuple[list[list[bytes]], list[str]]:
    """The installed course's and the class's own, which may be of an earlier edition."""
    lesson = assignment.lesson
    editions = [
        {cell.grade_id: cell.source for cell in lesson.solution},
        {cell.name: cell.text for cell in assignment.cells},
    ]
    code = [
        _shape((each.get(part, "") for part in lesson.parts), lesson.parts) for each in editions
    ]
    answers = (words(each.get(WRITTEN, "").partition("**Rubric")[0]) for each in editions)
    return code, [" ".join(each) for each in answers if len(each) >= _WORDS_IN_AN_ANSWER]


def _shape(cells: Iterable[str], parts: list[str]) -> list[bytes]:
    """The parts and all that they use, with each name replaced by the order of its first use."""
    defined: dict[str, ast.stmt] = {}
    for code in cells:
        for node in statements_in(code):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                defined[node.name] = node
            elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                defined[node.targets[0].id] = node
    shape: list[bytes] = []
    wanted = [part for part in parts if part in defined]
    for name in wanted:  # which grows as helpers are met
        tokens: list[Any] = []
        bound: set[str] = set()
        with suppress(RecursionError):
            _flatten(defined[name], tokens.append, bound)
        if "NotImplementedError" in tokens:  # a stub, such as of a part that was added later
            continue
        names = dict.fromkeys(token for token in tokens if type(token) is str)
        helpers = [n for n in names if n in defined and n not in bound and n not in parts]
        wanted += [each for each in helpers if each not in wanted]
        chosen = (bound | set(helpers)) - set(parts)  # the names that a copier is free to change
        new = {n: b"%d" % at if n in chosen else n.encode() for at, n in enumerate(names)}
        shape += [new.get(token, token) for token in tokens]
    return shape


def _flatten(node: Any, add: Callable[[str | bytes], None], bound: set[str]) -> None:
    """Add a tree's names as strings and all else as bytes, and collect the names that it binds."""
    kind: Any = type(node)
    if kind is ast.Name:
        add(node.id)
        if type(node.ctx) is not ast.Load:
            bound.add(node.id)
    elif kind is list:
        for each in node:
            _flatten(each, add, bound)
        add(b"]")
    elif not isinstance(node, ast.AST):
        add(ascii(node).encode())
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):  # a docstring
        label, naming, others = _fields(kind)
        add(label)
        if naming and (name := getattr(node, naming)):
            add(name)
            bound.add(name)
        for field in others:
            if (value := getattr(node, field)) is not None:
                _flatten(value, add, bound)


@cache
def _fields(kind: type[ast.AST]) -> tuple[bytes, str | None, list[str]]:
    """A node's label, the field in which it binds a name, and its other fields that count."""
    naming = _NAMING.get(kind)
    others = [field for field in kind._fields if field != naming and field not in _NOT_COMPARED]
    return kind.__name__.encode(), naming, others
