"""Grading many students into a class folder, with one writer for the gradebook."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from autograder.classroom.assess import Assessment, assess, grader_error
from autograder.classroom.editions import Rewording, rewording_since
from autograder.classroom.filing import handed_in, is_on_file, keep_copies, write_results
from autograder.classroom.folder import ClassFolder
from autograder.classroom.gradebook import Gradebook
from autograder.classroom.outcome import UNKNOWN_LESSON, Marks, Outcome
from autograder.classroom.papers import Paper, read_papers, without_misfiled
from autograder.classroom.patience import OutOfPatience, patience
from autograder.classroom.pool import graders
from autograder.classroom.roster import Roster
from autograder.classroom.scope import Contents, Scope, asked_for, require_one_reading
from autograder.classroom.standings import standings
from autograder.classroom.summary import write_summaries
from autograder.classroom.uploads import Upload
from autograder.errors import UnusableInput
from autograder.material import Lesson, lesson_named
from autograder.runner.worker import Worker

_SECONDS_BETWEEN_SAVES = 1.0


@dataclass(frozen=True)
class Settings:
    folder: ClassFolder
    in_place: bool  # the submissions are the class folder's own, so none is copied
    confined: bool = True
    only: Lesson | None = None
    jobs: int | None = None


@dataclass(frozen=True)
class _Job:
    upload: Upload
    settings: Settings
    rewording: Rewording
    scope: Scope = Scope()
    marks: dict[int, Marks] = field(default_factory=dict)

    def papers(self) -> list[Paper]:
        papers = read_papers(self.upload, self.rewording)
        return without_misfiled(papers) if self.settings.in_place else papers


def grade_class(
    uploads: list[Upload], settings: Settings, on_student: Callable[[], object] = lambda: None
) -> list[Outcome]:
    """Grade every upload into the class folder, and write its summaries afresh."""
    folder, only = settings.folder, settings.only
    folder.set_up()
    with folder.gradebook() as gradebook:
        marks, before = gradebook.marks(), standings(gradebook)
    roster, rewording = Roster(before), rewording_since(folder)
    if settings.in_place:  # an empty folder there is no new submission
        uploads = [each for each in uploads if each.entries or each.student.id not in marks]
    scores = {(row.student.id, row.lesson): row.auto_score for row in before}
    done = []
    with graders(len(uploads), settings.confined, settings.jobs) as run:
        unread = [] if only else [_Job(each, settings, rewording) for each in uploads]
        contents = list(run(_survey, unread))
        asked = {only.number} if only else asked_for(contents)
        _require_current(folder, asked.union(*(each.held for each in contents)))
        jobs, doubtful = [], []
        for upload in roster.identify(uploads, asked):
            theirs = marks.get(upload.student.id, {})
            earlier = set() if settings.in_place else set(theirs)
            scored = {n for n in earlier if scores.get((upload.student.id, n)) is not None}
            # An LMS's download is for one assignment, so it is no way to resubmit another.
            graded = roster.lessons_of(upload.student) if upload.is_from_lms else set()
            scope = Scope(asked, bool(only), earlier, scored, graded - asked, graded & asked)
            jobs.append(_Job(upload, settings, rewording, scope, theirs))
            if len(asked) > 1 and scope.reopened:
                doubtful.append(jobs[-1])
        require_one_reading(asked, set().union(*run(_would_replace, doubtful)))
        for outcomes in _saved(run(_grade_student, jobs), folder):
            done += outcomes
            on_student()
    write_summaries(folder)
    for outcome in done:
        outcome.score_before = scores.get((outcome.student.id, outcome.lesson))
    return sorted(done, key=lambda outcome: (outcome.student.name, outcome.lesson))


def _require_current(folder: ClassFolder, numbers: set[int]) -> None:
    with folder.gradebook() as gradebook:
        for number in sorted(numbers):
            if not gradebook.is_current(lesson_named(number)):
                raise UnusableInput(
                    f"exercise {number} has other parts or points in {folder.root} than in this "
                    "version of the course; grade it into a new class folder"
                )


def _survey(job: _Job, _: Worker) -> Contents:
    try:
        with patience():
            return Contents.of(job.papers())
    except (Exception, OutOfPatience):  # grading meets the same fault, and reports it
        return Contents.of([])


def _would_replace(job: _Job, _: Worker) -> set[int]:
    """The exercises whose earlier grades would give way to other files."""

    def is_news(paper: Paper, lesson: Lesson) -> bool:
        if not paper.data:  # such as one too large to read, which would take away a score
            return paper.damaged and lesson.number in job.scope.scored
        return not is_on_file(job.settings.folder, job.upload.student.id, lesson, paper.data)

    try:
        with patience():
            return {
                lesson.number
                for paper in job.papers()
                if (lesson := paper.lesson) and lesson.number in job.scope.reopened
                if is_news(paper, lesson)
            }
    except (Exception, OutOfPatience):  # as in _survey
        return set()


def _grade_student(job: _Job, worker: Worker) -> list[Outcome]:
    student = job.upload.student
    try:
        with patience():
            assessments = assess(student, job.papers(), worker, job.scope)
            for each in assessments:
                each.outcome.late = job.upload.late
                _file(each, job)
    except OSError:  # such as a full disk, which is no student's doing
        raise
    except (Exception, OutOfPatience) as error:  # whatever one sets off, the others are graded
        return [Outcome(student, UNKNOWN_LESSON, grader_error(error))]
    return [each.outcome for each in assessments]


def _file(assessment: Assessment, job: _Job) -> None:
    if assessment.outcome.lesson != UNKNOWN_LESSON:
        folder, lesson = job.settings.folder, lesson_named(assessment.outcome.lesson)
        if not job.settings.in_place:
            keep_copies(folder, lesson, assessment)
        write_results(folder, lesson, assessment, job.marks.get(lesson.number, Marks()))


def _saved(students: Iterator[list[Outcome]], folder: ClassFolder) -> Iterator[list[Outcome]]:
    """Save in batches, so that neither the disk nor Formgrader is kept waiting."""
    waiting: list[list[Outcome]] = []
    saved_at = time.monotonic()
    with folder.gradebook() as gradebook:
        try:
            for outcomes in students:
                waiting.append(outcomes)
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    _save(waiting, gradebook, folder)
                    waiting, saved_at = [], time.monotonic()
                yield outcomes
        finally:
            _save(waiting, gradebook, folder)


def _save(students: list[list[Outcome]], gradebook: Gradebook, folder: ClassFolder) -> None:
    with gradebook.transaction():
        for outcomes in students:
            gradebook.forget_unplaced(outcomes[0].student.id)
            for outcome in outcomes:
                gradebook.save(outcome, handed_in(folder, outcome))
