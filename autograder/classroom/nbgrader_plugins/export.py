"""`nbgrader export`."""

from pathlib import Path
from typing import Any

from nbgrader.plugins import ExportPlugin

from autograder.classroom.folder import ClassFolder
from autograder.classroom.grades import Grade, figure
from autograder.classroom.sheets import as_text, to_csv
from autograder.classroom.showing.publish import publish
from autograder.files import write_whole
from autograder.material import lessons

_DEFAULT_EXPORT = "nbgrader_grades.csv"


class QuotedExport(ExportPlugin):  # type: ignore[misc]
    """nbgrader's columns, but quoted, with a status, and with no score that is not final."""

    def export(self, gradebook: Any) -> None:
        folder, path = ClassFolder(Path(self.parent.coursedir.root)), Path(self.to or "grades.csv")
        if not self.to or path.resolve() == folder.grades.resolve():
            path = path.with_name(_DEFAULT_EXPORT)
        stems = {lesson.number: lesson.stem for lesson in lessons()}
        ours = {(g.student.id, stems.get(g.lesson)): g for g in publish(folder, self.config)}
        rows = [
            ["assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"]
            + ["raw_score", "late_submission_penalty", "score", "max_score", "status"]
        ]
        students = [each for each in gradebook.students if _is_chosen(each.id, self.student)]
        for assignment in gradebook.assignments:
            if not _is_chosen(assignment.name, self.assignment):
                continue
            submissions = {each.student_id: each for each in assignment.submissions}
            for student in students:
                submission = submissions.get(student.id)
                *scores, status = _scores(ours.get((student.id, assignment.name)), submission)
                about = [assignment.name, assignment.duedate, submission and submission.timestamp]
                about += [student.id, student.last_name, student.first_name, student.email]
                texts = [as_text(str(value or "")) for value in about]
                rows.append([*texts, *scores, str(assignment.max_score), status])
        self.log.info("Exporting grades to %s", path)
        write_whole(path, to_csv(rows))


def _scores(grade: Grade | None, submission: Any) -> list[str]:
    if grade and grade.total is None:
        waiting = f"not marked yet; code {figure(grade.code_score) or 'to review'}"
        return ["", "", "", waiting if grade.is_graded else grade.status]
    if grade:
        raw, penalty = (grade.code_score or 0) + (grade.written_score or 0), grade.late_penalty
        return [*(str(float(n or 0)) for n in (raw, penalty, grade.total)), grade.status]
    raw, penalty = (submission.score, submission.late_submission_penalty) if submission else (0, 0)
    scores = (str(float(number)) for number in (raw, penalty, max(0, raw - penalty)))
    return [*scores, "graded" if submission else "not submitted"]


def _is_chosen(name: str, chosen: list[Any]) -> bool:
    return not chosen or name in map(str, chosen)
