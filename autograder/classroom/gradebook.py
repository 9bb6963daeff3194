"""Writing nbgrader's gradebook directly. A change is one transaction, so a kill tears nothing."""

import contextlib
import json
import sqlite3
import uuid
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.classroom.exercise_file import grading_of, saved_exercise
from autograder.classroom.outcome import UNKNOWN_LESSON, Marks, Outcome
from autograder.classroom.written import WRITTEN
from autograder.errors import UnusableInput
from autograder.material import Lesson, lesson_named, lessons

COURSE_ID = "loopcourse"

_SCHEMA = Path(__file__).with_suffix(".sql")
_WAIT_FOR_FORMGRADER = 60
# nbgrader's flag for review cannot tell these: it also stays up when a script enters a mark.
_OUTDATED_MARKS = """CREATE TABLE IF NOT EXISTS loopcourse_outdated_mark (
    grade_id TEXT NOT NULL PRIMARY KEY, score FLOAT NOT NULL)"""


@contextlib.contextmanager
def open_gradebook(path: Path) -> Iterator["Gradebook"]:
    try:
        connection = sqlite3.connect(path, timeout=_WAIT_FOR_FORMGRADER, isolation_level=None)
        with contextlib.closing(connection):
            connection.execute(_OUTDATED_MARKS)  # not in the schema, since 0.1.0's folders lack it
            yield Gradebook(connection)
    except sqlite3.Error as error:
        raise UnusableInput(f"{path}: {error}") from error


class Gradebook:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.run = connection.execute
        self._connection = connection

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def set_up(self) -> None:
        """Make whatever is missing of the tables and the lessons."""
        with self.transaction():
            if not self.run("SELECT 1 FROM sqlite_master WHERE name = 'course'").fetchone():
                for statement in _SCHEMA.read_text(encoding="utf-8").split(";\n"):
                    self.run(statement)
            self.run("INSERT OR IGNORE INTO course VALUES (?)", [COURSE_ID])
            for lesson in lessons():
                if not self._notebook(lesson):
                    self._add_lesson(lesson)

    def is_current(self, lesson: Lesson) -> bool:
        """Whether the lesson has the same parts and points here as in the installed course."""
        cells = self._grade_cells(lesson)
        saved = {name: points for name, _, points in cells if name != WRITTEN}
        return saved == {f"check-{part}": points for part, points in lesson.points.items()}

    def marks(self) -> dict[str, dict[int, Marks]]:
        """By student and lesson, for every submission that has been graded."""
        found: dict[str, dict[int, Marks]] = {}
        by_id: dict[str, Marks] = {}
        for student, lesson, submission, penalty in self.run(
            """SELECT student_id, lesson, id, late_submission_penalty
               FROM loopcourse_outcome JOIN submitted_notebook ON id = submission_id"""
        ):
            marks = by_id[submission] = Marks(late_penalty=penalty or 0)
            found.setdefault(student, {})[lesson] = marks
        for submission, name, score, extra in self.run(
            """SELECT grade.notebook_id, name, manual_score, extra_credit
               FROM grade JOIN base_cell ON base_cell.id = cell_id
               WHERE manual_score IS NOT NULL OR extra_credit"""
        ):
            marks = by_id.get(submission, Marks())
            marks.extra_credit += extra or 0
            if score is not None:
                marks.scores[name] = score
        for submission, name, comment in self.run(
            """SELECT comment.notebook_id, name, manual_comment
               FROM comment JOIN base_cell ON base_cell.id = cell_id WHERE manual_comment != ''"""
        ):
            by_id.get(submission, Marks()).comments[name] = comment
        return found

    def save(self, outcome: Outcome, handed_in: datetime | None) -> None:
        """Replace the automatic scores. Manual marks and comments are never written to."""
        student = outcome.student
        self.run(
            "INSERT OR IGNORE INTO student (id, lms_user_id) VALUES (?, ?)",
            [student.id, student.lms_id or None],
        )
        self.run(
            f"INSERT OR {'REPLACE' if student.lms else 'IGNORE'} INTO loopcourse_student "
            "VALUES (?, ?, ?, ?)",
            [student.id, student.name, student.lms, student.lms_id],
        )
        written_before, late_before = self.run(
            "SELECT written, late FROM loopcourse_outcome WHERE student_id = ? AND lesson = ?",
            [student.id, outcome.lesson],
        ).fetchone() or (None, None)
        submission = None
        if outcome.lesson != UNKNOWN_LESSON:
            lesson = lesson_named(outcome.lesson)
            submission = self._submission(student.id, lesson, handed_in)
            self._save_scores(submission, lesson, outcome, outcome.written != written_before)
        parts = outcome.result.parts if outcome.result else []
        self.run(
            "INSERT OR REPLACE INTO loopcourse_outcome VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                *(student.id, outcome.lesson, submission, outcome.status, outcome.attempted),
                " ".join(dict.fromkeys(found.bug for part in parts for found in part.findings)),
                *(outcome.file, "; ".join(outcome.notes)),
                outcome.written if outcome.result else written_before,
                late_before if outcome.late is None else outcome.late,
            ],
        )

    def forget_unplaced(self, student_id: str) -> None:
        """A problem that belongs to no lesson lasts until the student is next graded."""
        self.run(
            "DELETE FROM loopcourse_outcome WHERE student_id = ? AND lesson = ?",
            [student_id, UNKNOWN_LESSON],
        )

    def _save_scores(
        self, submission: str, lesson: Lesson, outcome: Outcome, reworded: bool
    ) -> None:
        parts = outcome.result.parts if outcome.result else []
        scores = {f"check-{part.name}": part.score for part in parts}
        unanswered = bool(parts) and not outcome.written
        if unanswered:
            scores[WRITTEN] = 0
        for name, cell, _ in self._grade_cells(lesson):
            values = {
                "id": _new_id(),
                "submission": submission,
                "cell": cell,
                "score": scores.get(name),
                "reworded": name == WRITTEN and reworded and bool(parts),
            }
            # A manual mark is put up for review when the work under it has changed.
            outdated = self.run(
                """INSERT OR REPLACE INTO loopcourse_outdated_mark
                   SELECT id, manual_score FROM grade
                   WHERE notebook_id = :submission AND cell_id = :cell AND manual_score IS NOT NULL
                       AND (:reworded OR auto_score IS NOT :score)""",
                values,
            ).rowcount
            self.run(
                """INSERT INTO grade (id, notebook_id, cell_id, auto_score, needs_manual_grade)
                   VALUES (:id, :submission, :cell, :score, :score IS NULL)
                   ON CONFLICT (cell_id, notebook_id) DO UPDATE SET
                       auto_score = :score,
                       needs_manual_grade = CASE WHEN manual_score IS NULL THEN :score IS NULL
                           ELSE needs_manual_grade OR :outdated END""",
                values | {"outdated": outdated},
            )
        for name, cell in self.run(
            "SELECT name, id FROM base_cell WHERE notebook_id = ? AND type = 'SolutionCell'",
            [self._notebook(lesson)],
        ).fetchall():
            comment = "No response." if name == WRITTEN and unanswered else None
            self.run(
                """INSERT INTO comment (id, notebook_id, cell_id, auto_comment) VALUES (?, ?, ?, ?)
                   ON CONFLICT (cell_id, notebook_id)
                   DO UPDATE SET auto_comment = excluded.auto_comment""",
                [_new_id(), submission, cell, comment],
            )

    def _submission(self, student_id: str, lesson: Lesson, handed_in: datetime | None) -> str:
        assignment = self._assignment(lesson)
        handin = self._id("submitted_assignment", assignment_id=assignment, student_id=student_id)
        self.run(
            "UPDATE submitted_assignment SET timestamp = ? WHERE id = ?",
            [handed_in and handed_in.isoformat(" ", "microseconds"), handin],
        )
        key = {"assignment_id": handin, "notebook_id": self._notebook(lesson)}
        return self._find("submitted_notebook", **key) or self._add(
            "submitted_notebook", flagged=False, **key
        )

    def _add_lesson(self, lesson: Lesson) -> None:
        saved = saved_exercise(lesson)
        notebook = self._add(
            "notebook",
            name=lesson.stem,
            assignment_id=self._assignment(lesson),
            kernelspec=json.dumps(saved["metadata"]["kernelspec"]),
        )
        for cell in saved["cells"]:
            if not (grading := grading_of(cell)):
                continue
            named = {"name": grading["grade_id"], "notebook_id": notebook}
            kind = cell["cell_type"]
            if grading["grade"]:
                base = self._add("base_cell", type="GradeCell", **named)
                self._add("grade_cells", id=base, max_score=grading["points"], cell_type=kind)
            if grading["solution"]:
                self._add("solution_cells", id=self._add("base_cell", type="SolutionCell", **named))
            self._add(
                "source_cell",
                cell_type=kind,
                locked=grading["locked"],
                source="".join(cell["source"]),
                checksum=grading["checksum"],
                **named,
            )

    def _assignment(self, lesson: Lesson) -> str:
        return self._find("assignment", name=lesson.stem) or self._add(
            "assignment", name=lesson.stem, course_id=COURSE_ID
        )

    def _notebook(self, lesson: Lesson) -> str | None:
        return self._find("notebook", name=lesson.stem, assignment_id=self._assignment(lesson))

    def _grade_cells(self, lesson: Lesson) -> list[tuple[str, str, float]]:
        return self.run(
            "SELECT name, id, max_score FROM base_cell JOIN grade_cells USING (id) "
            "WHERE notebook_id = ?",
            [self._notebook(lesson)],
        ).fetchall()

    def _id(self, table: str, **values: Any) -> str:
        return self._find(table, **values) or self._add(table, **values)

    def _find(self, table: str, **values: Any) -> str | None:
        matches = " AND ".join(f"{column} = :{column}" for column in values)
        row = self.run(f"SELECT id FROM {table} WHERE {matches}", values).fetchone()
        return str(row[0]) if row else None

    def _add(self, table: str, **values: Any) -> str:
        values.setdefault("id", _new_id())
        columns = ", ".join(values)
        slots = ", ".join(f":{column}" for column in values)
        self.run(f"INSERT INTO {table} ({columns}) VALUES ({slots})", values)
        return str(values["id"])


def _new_id() -> str:
    return uuid.uuid4().hex
