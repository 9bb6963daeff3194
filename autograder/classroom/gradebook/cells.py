"""Keeping the gradebook's cells and points the same as the source notebook's."""

import json
from typing import Any

from autograder.classroom.assignment import Assignment
from autograder.classroom.gradebook.database import OUTDATE_MARKS, Database

# The kinds of row that nbgrader keeps for each kind of cell.
_CELL_TYPES = {
    "test": ["GradeCell"],
    "manual": ["GradeCell", "SolutionCell"],
    "task": ["TaskCell"],
    "answer": ["SolutionCell"],
    "other": [],
}
_CELL_TABLES = {"GradeCell": "grade_cells", "TaskCell": "task_cells"}
# What an instructor typed for a cell that was then deleted. `cell` is its notebook's id and name.
_REMOVED_MARKS = """CREATE TABLE IF NOT EXISTS loopcourse_removed_mark (
    cell TEXT NOT NULL, submission TEXT NOT NULL, field TEXT NOT NULL, value NOT NULL,
    PRIMARY KEY (cell, submission, field))"""
_TYPED_BY_HAND = {"manual_score": "grade", "extra_credit": "grade", "manual_comment": "comment"}


def follow_source(database: Database, assignment: Assignment) -> list[str]:
    """Give the lesson the cells and points of its source, and say what that changed.

    nbgrader itself refuses to add or remove a cell once there are submissions.
    """
    notebook = database.notebook_id(assignment.lesson)
    kernel = json.dumps(assignment.saved.get("metadata", {}).get("kernelspec", {}))
    database.run("UPDATE notebook SET kernelspec = ? WHERE id = ?", [kernel, notebook])
    rows = database.run("SELECT id FROM submitted_notebook WHERE notebook_id = ?", [notebook])
    submissions = [id for (id,) in rows]
    old_cells, changes = database.cell_ids(notebook), []
    database.delete("source_cell", notebook_id=notebook)
    database.run(_REMOVED_MARKS)
    for cell in assignment.cells:
        named = {"name": cell.name, "notebook_id": notebook}
        about = {"cell_type": cell.saved["cell_type"]}
        if cell.kind != "other" or cell.saved["metadata"].get("nbgrader", {}).get("locked"):
            is_locked = cell.kind not in ("manual", "answer")
            database.row_id(
                "source_cell", about | {"locked": is_locked, "source": cell.text}, **named
            )
        for kind in _CELL_TYPES[cell.kind]:
            id = database.row_id("base_cell", type=kind, **named)
            if kind == "SolutionCell":
                database.row_id("solution_cells", id=id)
            elif change := _set_points(database, _CELL_TABLES[kind], id, cell.points, about):
                changes.append(f"{cell.name} {change}")
            if not old_cells.pop((cell.name, kind), None):
                for submission in submissions:
                    database.add_empty_marks(submission, id, kind)
                _bring_marks_back(database, id, f"{notebook} {cell.name}")
    for (name, kind), id in old_cells.items():  # those that the source no longer has
        _put_marks_aside(database, id, f"{notebook} {name}")
        database.delete("grade", cell_id=id)
        database.delete("comment", cell_id=id)
        database.delete(_CELL_TABLES.get(kind, "solution_cells"), id=id)
        database.delete("base_cell", id=id)
        changes += [f"{name} no longer counts"] if kind in _CELL_TABLES else []
    return changes if submissions else []


def _put_marks_aside(database: Database, id: str, name: str) -> None:
    for field, table in _TYPED_BY_HAND.items():
        database.run(
            f"""INSERT OR REPLACE INTO loopcourse_removed_mark
                SELECT ?, notebook_id, ?, {field} FROM {table}
                WHERE cell_id = ? AND {field} IS NOT NULL""",
            [name, field, id],
        )


def _bring_marks_back(database: Database, id: str, name: str) -> None:
    """They wait for review, since the work or the points may have changed in the meantime."""
    for field, table in _TYPED_BY_HAND.items():
        restored = database.run(
            f"""UPDATE {table} SET {field} = (SELECT value FROM loopcourse_removed_mark
                    WHERE cell = ? AND field = ? AND submission = notebook_id)
                WHERE cell_id = ?""",
            [name, field, id],
        )
        if restored.rowcount:
            database.delete("loopcourse_removed_mark", cell=name, field=field)
    database.run(f"{OUTDATE_MARKS} cell_id = ?", [id])


def _set_points(
    database: Database, table: str, cell: str, points: float, about: dict[str, Any]
) -> str:
    """Scale the automatic scores to the new points, and say what changed, if anything."""
    row = database.run(f"SELECT max_score FROM {table} WHERE id = ?", [cell]).fetchone()
    if not row:
        database.row_id(table, about | {"max_score": points}, id=cell)
        return f"now counts, for {points:g}"
    if row[0] == points:
        return ""
    database.run(f"UPDATE {table} SET max_score = ? WHERE id = ?", [points, cell])
    database.run(f"{OUTDATE_MARKS} cell_id = ?", [cell])
    database.run(
        """UPDATE grade SET auto_score = round(auto_score * ? / ?, 2),
               needs_manual_grade = needs_manual_grade OR manual_score IS NOT NULL
           WHERE cell_id = ?""",
        [float(points), row[0], cell],
    )
    return f"is now out of {points:g}, not {row[0]:g}"
