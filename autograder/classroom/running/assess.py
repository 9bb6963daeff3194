"""Running a student's work, and concluding what it scores or why it has no score."""

from dataclasses import dataclass, field

from autograder.classroom.assignment import WRITTEN, Assignment
from autograder.classroom.cpu_limit import CpuLimitExceeded, cpu_limit
from autograder.classroom.grades import GRADED, figure
from autograder.classroom.planning.selection import Choice, listed, unreadable
from autograder.classroom.reading.submitted_files import SubmittedFile
from autograder.errors import UnusableInput
from autograder.result import LessonResult, PartResult
from autograder.runner.errors import GraderError
from autograder.runner.grading import grade
from autograder.runner.instructor_tests import CellResult, run_cells
from autograder.runner.submission import Submission
from autograder.runner.worker import Worker
from autograder.views.text import one_line

GRADER_ERROR = "grader error"


@dataclass
class TestResult:
    """One test cell: our check of a part, an instructor's own test, or both."""

    score: float
    points: float
    part: PartResult | None = None
    failure: str = ""  # of the instructor's test


@dataclass
class Assessment:
    status: str = GRADED
    file: SubmittedFile | None = None
    tests: dict[str, TestResult] = field(default_factory=dict)  # by the name of the cell
    attempted: bool = False
    is_unanswered: bool = False  # nothing that was handed in can hold a written answer

    @property
    def scores(self) -> dict[str, float]:
        scores = {name: test.score for name, test in self.tests.items()}
        return scores | ({WRITTEN: 0} if self.is_unanswered else {})

    @property
    def bugs(self) -> list[str]:
        parts = (test.part for test in self.tests.values() if test.part)
        return list(dict.fromkeys(finding.bug for part in parts for finding in part.findings))


def assess(choice: Choice, assignment: Assignment, worker: Worker) -> Assessment:
    """Work that may be in a file that we could not read is never given a 0."""
    if not choice.versions:
        return Assessment(choice.status)
    try:
        with cpu_limit():
            tried = [_run(file, assignment, worker) for file in choice.versions]
    except UnusableInput as error:
        return Assessment(f"unreadable: {choice.versions[0].name}: {error}")
    except GraderError as error:
        return Assessment(f"{GRADER_ERROR}: {one_line(str(error))[:300]}")
    except (Exception, CpuLimitExceeded) as error:  # the other students are still graded
        return Assessment(f"{GRADER_ERROR}: {one_line(repr(error))[:200]}")
    worked = [
        each for each in tried if each.attempted or (each.file and each.file.written)
    ] or tried
    answers = {each.file.written for each in worked if each.file} - {""}
    if len(answers) > 1 or any(each.scores != worked[0].scores for each in worked):
        copies = [
            f"{e.file.name} scores {figure(sum(e.scores.values()))}" for e in worked if e.file
        ]
        differ = "written answers" if len(answers) > 1 else "scores"
        return Assessment(f"ambiguous: copies with different {differ} ({listed(copies)})")
    chosen = max(worked, key=lambda each: bool(each.file and each.file.written))
    is_perfect = all(test.score == test.points for test in chosen.tests.values())
    if choice.damaged and not is_perfect:  # the damaged file may be the better one
        return Assessment(unreadable(choice.damaged))
    if choice.others and not chosen.attempted:
        return Assessment(f"{unreadable(choice.others)}, and the notebook beside it is blank")
    chosen.is_unanswered = not (answers or choice.others or choice.damaged)
    return chosen


def _run(file: SubmittedFile, assignment: Assignment, worker: Worker) -> Assessment:
    submission = Submission(assignment.lesson, file.notebook)
    result = grade(submission, worker)
    if result.error:
        raise GraderError(result.error)
    own = assignment.own_code
    ran = (
        dict(zip(own, run_cells(submission, list(own.values()), worker), strict=True))
        if own
        else {}
    )
    tests = {
        cell.name: _test_result(cell.points, cell.part, result, ran.get(at, CellResult()))
        for at, cell in enumerate(assignment.cells)
        if cell.kind == "test"
    }
    attempted = any(part.status != "not_attempted" for part in result.parts)
    return Assessment(GRADED, file, tests, attempted)


def _test_result(points: float, name: str, result: LessonResult, own: CellResult) -> TestResult:
    part = next((each for each in result.parts if each.name == name), None)
    score = points * part.score / part.max_score if part else points
    if own.number is not None:
        score = min(score, own.number)
    return TestResult(0 if own.failure else round(score, 2), points, part, own.failure)
