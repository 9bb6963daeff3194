"""Students, outcomes and marks in the gradebook. Manual marks and comments are only read."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta

import msgspec

from autograder.classroom.assignment import WRITTEN
from autograder.classroom.gradebook.database import OUTDATE_MARKS, Database
from autograder.classroom.grades import GRADED, UNKNOWN_LESSON, Details, Grade, Mark, Outcome
from autograder.classroom.students import Student
from autograder.material import Lesson, lesson_named, lessons

_NO_EXTENSION = datetime(1970, 1, 1)  # nbgrader stores an extension as a time after this
# Without the index, Formgrader's pages slow down with the square of the class's size.
# Outdated marks need a table, since nbgrader's needs_manual_grade stays set on a script's marks.
_OUR_TABLES = """
CREATE INDEX IF NOT EXISTS loopcourse_grades_of_a_notebook ON grade (notebook_id);
CREATE TABLE IF NOT EXISTS loopcourse_outdated_mark (
    grade_id TEXT NOT NULL PRIMARY KEY, score FLOAT NOT NULL);
CREATE TABLE IF NOT EXISTS loopcourse_student (
    id TEXT NOT NULL PRIMARY KEY, name TEXT NOT NULL, lms TEXT NOT NULL, lms_id TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS loopcourse_outcome (
    student_id TEXT NOT NULL, lesson INTEGER NOT NULL, submission_id TEXT, status TEXT NOT NULL,
    attempted BOOLEAN NOT NULL, bugs TEXT NOT NULL, file TEXT NOT NULL, notes TEXT NOT NULL,
    written TEXT, late BOOLEAN, PRIMARY KEY (student_id, lesson));
ALTER TABLE loopcourse_student ADD COLUMN details TEXT NOT NULL DEFAULT '{}';
ALTER TABLE loopcourse_outcome ADD COLUMN details TEXT NOT NULL DEFAULT '{}'
"""
_POINTS = "(SELECT id, max_score FROM grade_cells UNION ALL SELECT id, max_score FROM task_cells)"


class Gradebook(Database):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        columns = self.run("SELECT name FROM pragma_table_info('loopcourse_outcome')").fetchall()
        self.was_upgraded = ("details",) not in columns
        if self.was_upgraded:
            for statement in _OUR_TABLES.split(";"):
                self.run(statement)
            for student in self.students():
                self.save_student(student)

    def students(self) -> list[Student]:
        """A student who was added in nbgrader, and not by us, counts as on the roster."""
        found = []
        for id, name, lms, lms_id, details, first, last, email in self.run(
            """SELECT id, name, lms, lms_id, details, first_name, last_name, email
               FROM student LEFT JOIN loopcourse_student USING (id) ORDER BY coalesce(name, id)"""
        ):
            full_name, aliases = f"{first or ''} {last or ''}".strip(), [email] if email else []
            entered = {"full_name": full_name, "aliases": aliases, "enrolled": True}
            about = {"name": name or id, "lms": lms or "", "lms_id": lms_id or "", "filed_as": id}
            more = msgspec.json.decode(details) if name else entered
            found.append(msgspec.convert(more | about, Student))
        return found

    def due_dates(self) -> dict[int, datetime]:
        dates = dict(self.run("SELECT name, duedate FROM assignment WHERE duedate IS NOT NULL"))
        stems = {lesson.stem: lesson.number for lesson in lessons() if lesson.stem in dates}
        return {number: datetime.fromisoformat(dates[stem]) for stem, number in stems.items()}

    def grades(self) -> list[Grade]:
        """In the order of the students' names."""
        students, due = {each.id: each for each in self.students()}, self.due_dates()
        marks, comments = self._marks(), self._comments()
        found = []
        for id, lesson, submission, penalty, time, extension, details, *about in self.run(
            """SELECT o.student_id, lesson, submission_id, late_submission_penalty, timestamp,
                      extension, details, status, attempted, bugs, file, notes, written, late
               FROM loopcourse_outcome o JOIN student ON student.id = o.student_id
               LEFT JOIN submitted_notebook n ON n.id = submission_id
               LEFT JOIN submitted_assignment a ON a.id = n.assignment_id
               WHERE submission_id IS n.id"""
        ):
            status, attempted, bugs, file, notes, written, late = about
            outcome = Outcome(students[id], lesson, status, bool(attempted), bugs.split(), file)
            outcome.notes, outcome.written, outcome.late = notes, written or "", late
            outcome.details = msgspec.json.decode(details, type=Details)
            outcome.handed_in = time and datetime.fromisoformat(time)
            seconds = None
            if outcome.handed_in and lesson in due:
                more = datetime.fromisoformat(extension) - _NO_EXTENSION if extension else None
                over = outcome.handed_in - due[lesson] - (more or timedelta())
                seconds = max(0, over.total_seconds())
            grade = Grade(outcome, marks[submission], comments[submission], penalty or 0, seconds)
            found.append(grade)
        return sorted(found, key=lambda grade: (grade.student.name, grade.lesson))

    def _marks(self) -> dict[str, list[Mark]]:
        found = defaultdict(list)
        # A cell is marked by hand if it is also an answer cell, or is a task.
        solutions = "SELECT notebook_id, name FROM base_cell WHERE type != 'GradeCell'"
        by_hand = set(self.run(solutions))
        cells = {
            id: (name, (notebook, name) not in by_hand, points)
            for id, notebook, name, points in self.run(
                f"SELECT id, notebook_id, name, max_score FROM base_cell JOIN {_POINTS} USING (id)"
            )
        }
        for submission, cell, auto, manual, extra, is_outdated in self.run(
            """SELECT notebook_id, cell_id, auto_score, manual_score, extra_credit,
                      needs_manual_grade AND manual_score = outdated.score
               FROM grade LEFT JOIN loopcourse_outdated_mark outdated ON grade_id = id
               ORDER BY grade.rowid"""
        ):
            if cell in cells:
                found[submission].append(Mark(*cells[cell], auto, manual, extra, bool(is_outdated)))
        return found

    def _comments(self) -> dict[str, dict[str, str]]:
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for submission, name, comment in self.run(
            """SELECT comment.notebook_id, name, manual_comment FROM comment
               JOIN base_cell ON base_cell.id = cell_id WHERE manual_comment != ''
               ORDER BY base_cell.rowid"""
        ):
            found[submission][name] = comment
        return found

    def save_student(self, student: Student) -> None:
        """A name that the instructor has typed in Formgrader stays."""
        email = next((alias for alias in student.aliases if "@" in alias), None)
        self.run(
            """INSERT INTO student (id, last_name, first_name, email, lms_user_id)
               VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                   last_name = coalesce(last_name, excluded.last_name),
                   first_name = coalesce(first_name, excluded.first_name),
                   email = coalesce(email, excluded.email)""",
            [student.id, *student.last_and_first, email, student.lms_id or None],
        )
        details = {name: getattr(student, name) for name in ("full_name", "aliases", "enrolled")}
        self.run(
            "INSERT OR REPLACE INTO loopcourse_student VALUES (?, ?, ?, ?, ?)",
            [student.id, student.name, student.lms, student.lms_id, json.dumps(details)],
        )

    def remove_unused(self, student: Student) -> None:
        """Remove the student, unless they have a submission."""
        if not self.run(
            "SELECT 1 FROM submitted_assignment WHERE student_id = ?", [student.id]
        ).fetchone():
            self.delete("student", id=student.id)

    def save(self, outcome: Outcome, scores: Mapping[str, float] | None) -> None:
        """`scores` replace the automatic scores, by cell name. None leaves those as they are."""
        key = [outcome.student.id, outcome.lesson]
        submission = None
        if outcome.lesson != UNKNOWN_LESSON:
            lesson = lesson_named(outcome.lesson)
            submission = self._submission(outcome.student.id, lesson, outcome.handed_in)
            if scores is not None:
                before = self.run(
                    "SELECT written FROM loopcourse_outcome WHERE student_id = ? AND lesson = ?",
                    key,
                ).fetchone()
                is_reworded = outcome.status == GRADED and before != (outcome.written,)
                self._save_scores(submission, lesson, scores, is_reworded)
        self.run(
            "INSERT OR REPLACE INTO loopcourse_outcome VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                *(*key, submission, outcome.status, outcome.attempted, " ".join(outcome.bugs)),
                *(outcome.file, outcome.notes, outcome.written, outcome.late),
                msgspec.json.encode(outcome.details).decode(),
            ],
        )

    def forget_unplaced(self, student: Student) -> None:
        """A problem that belongs to no lesson lasts until the student is next graded."""
        self.delete("loopcourse_outcome", student_id=student.id, lesson=UNKNOWN_LESSON)

    def save_penalty(self, grade: Grade) -> None:
        self.run(
            """UPDATE submitted_notebook SET late_submission_penalty = ?
               WHERE id = (SELECT submission_id FROM loopcourse_outcome
                           WHERE student_id = ? AND lesson = ?)""",
            [grade.late_penalty, grade.student.id, grade.lesson],
        )

    def _save_scores(
        self, submission: str, lesson: Lesson, scores: Mapping[str, float], is_reworded: bool
    ) -> None:
        for (name, kind), cell in self.cell_ids(self.notebook_id(lesson)).items():
            self.add_empty_marks(submission, cell, kind)
            values = {"submission": submission, "cell": cell, "score": scores.get(name)}
            row = "notebook_id = :submission AND cell_id = :cell"
            if kind == "SolutionCell":
                comment = "No response." if name == WRITTEN and name in scores else None
                change = f"UPDATE comment SET auto_comment = :comment WHERE {row}"
                self.run(change, values | {"comment": comment})
                continue
            # A manual mark is put up for review when the work under it has changed.
            changed = "1" if name == WRITTEN and is_reworded else "auto_score IS NOT :score"
            outdated = self.run(f"{OUTDATE_MARKS} {row} AND {changed}", values).rowcount
            self.run(
                f"""UPDATE grade SET auto_score = :score, needs_manual_grade = CASE
                        WHEN manual_score IS NULL THEN :score IS NULL
                        ELSE needs_manual_grade OR :outdated END
                    WHERE {row}""",
                values | {"outdated": outdated},
            )

    def _submission(self, student_id: str, lesson: Lesson, handed_in: datetime | None) -> str:
        assignment = self.assignment_id(lesson)
        handin = self.row_id(
            "submitted_assignment", assignment_id=assignment, student_id=student_id
        )
        self.run(
            "UPDATE submitted_assignment SET timestamp = ? WHERE id = ?",
            [handed_in and handed_in.isoformat(" ", "microseconds"), handin],
        )
        key = {"assignment_id": handin, "notebook_id": self.notebook_id(lesson)}
        return self.row_id("submitted_notebook", {"flagged": False}, **key)
