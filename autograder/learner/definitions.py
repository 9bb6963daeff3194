"""Telling a learner that more than one cell defines a part."""

import ast
import re

from autograder.result import LessonResult
from autograder.runner.submission import Submission, as_python
from autograder.syntax import statements_in


def note_repeated_definitions(submission: Submission, result: LessonResult) -> LessonResult:
    for part in result.parts:
        if (count := _count_cells_that_define(part.name, submission)) > 1:
            part.notes.append(
                f"{count} cells define `{part.name}`. The one nearest to the end of the "
                "notebook was checked. Keep only the one that you want."
            )
    return result


def _count_cells_that_define(part: str, submission: Submission) -> int:
    cells = [cell for cell in submission.own_cells if re.search(rf"\b{part}\b", cell.code)]
    if len(cells) < 2:
        return len(cells)
    stub = next(cell.source for cell in submission.lesson.exercise if cell.grade_id == part)
    untouched = _definitions(part, stub)
    return sum(bool(_definitions(part, cell.code) - untouched) for cell in cells)


def _definitions(part: str, code: str) -> set[str]:
    try:
        statements = statements_in(as_python(code))
        return {ast.dump(each) for each in statements if part in _names_defined_by(each)}
    except RecursionError:  # too deeply nested to compare
        return set()


def _names_defined_by(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.Assign):
        return [target.id for target in statement.targets if isinstance(target, ast.Name)]
    return [statement.name] if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef) else []
