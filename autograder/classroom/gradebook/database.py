"""nbgrader's database: making one, and finding and adding its rows.

This goes through sqlite3, since importing nbgrader takes longer than regrading a class does.
"""

import contextlib
import sqlite3
import tempfile
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from autograder.environment import expose_scripts, speed_up_jsonschema
from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.material import Lesson

COURSE_ID = "loopcourse"
# Followed by a condition on the table `grade`, it puts those manual marks up for review.
OUTDATE_MARKS = """INSERT OR REPLACE INTO loopcourse_outdated_mark
    SELECT id, manual_score FROM grade WHERE manual_score IS NOT NULL AND """

_WAIT_FOR_FORMGRADER = 60  # seconds


def create_gradebook(path: Path) -> None:
    """nbgrader takes a second to make an empty one, so a copy is kept in the user's cache."""
    from importlib.metadata import version

    from platformdirs import user_cache_path

    empty = user_cache_path("loopcourse") / f"nbgrader-{version('nbgrader')}.db"
    try:
        data = empty.read_bytes()
    except OSError:
        with tempfile.TemporaryDirectory() as scratch:
            data = _made_by_nbgrader(Path(scratch, path.name))
        with contextlib.suppress(OSError):
            write_whole(empty, data)
    write_whole(path, data)


def _made_by_nbgrader(path: Path) -> bytes:
    speed_up_jsonschema()
    import nbgrader.api

    expose_scripts()
    nbgrader.api.Gradebook(f"sqlite:///{path}", COURSE_ID).close()
    return path.read_bytes()


@contextlib.contextmanager
def transaction(path: Path, keep: bool) -> Iterator[sqlite3.Connection]:
    """A change is saved whole or not at all. Without `keep`, it is never saved."""
    try:
        connection = sqlite3.connect(path, timeout=_WAIT_FOR_FORMGRADER, isolation_level=None)
        with contextlib.closing(connection):
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.execute("COMMIT" if keep else "ROLLBACK")
    except sqlite3.Error as error:
        raise UnusableInput(f"{path}: {error}") from error


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.run = connection.execute

    def add_empty_marks(self, submission: str, cell: str, kind: str) -> None:
        """Formgrader needs a row for every score and comment before it can be typed."""
        if kind != "SolutionCell":
            self.run(
                """INSERT OR IGNORE INTO grade (id, notebook_id, cell_id, needs_manual_grade)
                   VALUES (?, ?, ?, 1)""",
                [uuid.uuid4().hex, submission, cell],
            )
        if kind != "GradeCell":
            self.run(
                "INSERT OR IGNORE INTO comment (id, notebook_id, cell_id) VALUES (?, ?, ?)",
                [uuid.uuid4().hex, submission, cell],
            )

    def assignment_id(self, lesson: Lesson) -> str:
        return self.row_id("assignment", {"course_id": COURSE_ID}, name=lesson.stem)

    def notebook_id(self, lesson: Lesson) -> str:
        return self.row_id("notebook", name=lesson.stem, assignment_id=self.assignment_id(lesson))

    def cell_ids(self, notebook: str) -> dict[tuple[str, str], str]:
        query = "SELECT name, type, id FROM base_cell WHERE notebook_id = ? ORDER BY rowid"
        return {(name, kind): id for name, kind, id in self.run(query, [notebook])}

    def row_id(self, table: str, others: dict[str, Any] | None = None, /, **key: Any) -> str:
        """The id of the row with this key. If there is none it is added, with `others` too."""
        if row := self.run(f"SELECT id FROM {table} WHERE {_matching(key)}", key).fetchone():
            return str(row[0])
        values = {"id": uuid.uuid4().hex} | key | (others or {})
        slots = ", ".join(f":{column}" for column in values)
        self.run(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({slots})", values)
        return str(values["id"])

    def delete(self, table: str, **key: Any) -> None:
        self.run(f"DELETE FROM {table} WHERE {_matching(key)}", key)


def _matching(key: dict[str, Any]) -> str:
    return " AND ".join(f"{column} = :{column}" for column in key)
