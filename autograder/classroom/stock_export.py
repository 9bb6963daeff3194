"""`nbgrader export` in a class folder."""

from pathlib import Path
from typing import Any

from nbgrader.plugins import ExportPlugin

from autograder.classroom.folder import ClassFolder
from autograder.classroom.standings import figure, standings
from autograder.classroom.tables import as_text, to_csv
from autograder.files import write_whole
from autograder.material import lessons


class QuotedExport(ExportPlugin):  # type: ignore[misc]
    """nbgrader's columns, but quoted, with a status, and with no 0 for what was not graded."""

    def export(self, gradebook: Any) -> None:
        folder = ClassFolder(Path(self.parent.coursedir.root))
        with folder.gradebook() as ours:
            known = {(row.student.id, row.lesson): row for row in standings(ours)}
        numbers = {lesson.stem: lesson.number for lesson in lessons()}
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
                standing = known.get((student.id, numbers.get(assignment.name, -1)))
                raw = submission.score if submission else 0.0
                penalty = submission.late_submission_penalty if submission else 0.0
                scores = [str(float(n)) for n in (raw, penalty, max(0, raw - penalty))]
                status = "graded" if submission else "not submitted"
                if standing and not standing.is_graded:
                    status = standing.status
                    scores = ["", "", ""] if standing.total is None else scores
                elif standing and standing.total is None:
                    status = f"written answer not marked; code {figure(standing.auto_score)}"
                about = [assignment.name, assignment.duedate, submission and submission.timestamp]
                about += [student.id, student.last_name, student.first_name, student.email]
                texts = [as_text(str(value or "")) for value in about]
                rows.append([*texts, *scores, str(assignment.max_score), status])
        path = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", path)
        write_whole(path, to_csv(rows))


def _is_chosen(name: str, chosen: list[Any]) -> bool:
    return not chosen or name in map(str, chosen)
