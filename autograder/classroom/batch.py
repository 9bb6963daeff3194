"""Grading many students: a process and a warm worker for each core, and one gradebook writer."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

from autograder.classroom.assess import Assessment, assess, grader_error
from autograder.classroom.filing import TIMESTAMP, keep_copies, write_results
from autograder.classroom.folder import ClassFolder
from autograder.classroom.gradebook import Gradebook
from autograder.classroom.outcome import UNKNOWN_LESSON, Marks, Outcome
from autograder.classroom.patience import OutOfPatience, patience
from autograder.classroom.summary import write_summaries
from autograder.classroom.uploads import Upload
from autograder.errors import UnusableInput
from autograder.material import Lesson, lesson_named, lessons
from autograder.runner import confine
from autograder.runner.worker import Worker, WorkerFailed

_STUDENTS_WORTH_A_PROCESS = 4
_SECONDS_BETWEEN_SAVES = 1.0

_worker: Worker | None = None  # in a process of the pool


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
    marks: dict[int, Marks] = field(default_factory=dict)
    likely: Lesson | None = None


def require_confinement(way_out: str) -> None:
    if reason := confine.why_not():
        raise UnusableInput(
            f"cannot confine students' code: {reason}. To run it with all your rights, {way_out}"
        )


def grade_class(
    uploads: list[Upload], settings: Settings, on_student: Callable[[], object] = lambda: None
) -> list[Outcome]:
    """Grade every upload into the class folder, and write its summaries afresh."""
    settings.folder.set_up()
    with settings.folder.gradebook() as gradebook:
        _require_current(gradebook, settings)
        marks = gradebook.marks()
    jobs = {u.student.id: _Job(u, settings, marks.get(u.student.id, {})) for u in uploads}
    done: dict[str, list[Outcome]] = {}
    with _graders(settings, len(jobs)) as run:
        for outcomes in _saved(run(jobs.values()), settings.folder):
            done[outcomes[0].student.id] = outcomes
            on_student()
        # Where the whole class answered one exercise, a file that names none was meant for it.
        numbers = {outcome.lesson for outcomes in done.values() for outcome in outcomes}
        if UNKNOWN_LESSON in numbers and len(numbers) == 2:
            again = [
                replace(jobs[student_id], likely=lesson_named(max(numbers)))
                for student_id, outcomes in done.items()
                if any(outcome.lesson == UNKNOWN_LESSON for outcome in outcomes)
            ]
            done |= {each[0].student.id: each for each in _saved(run(again), settings.folder)}
    write_summaries(settings.folder)
    return [outcome for student_id in sorted(done) for outcome in done[student_id]]


def _require_current(gradebook: Gradebook, settings: Settings) -> None:
    for lesson in [settings.only] if settings.only else lessons():
        if not gradebook.is_current(lesson):
            raise UnusableInput(
                f"exercise {lesson.number} has other parts or points in {settings.folder.root} "
                "than in this version of the course; grade into a new class folder"
            )


_Run = Callable[[Iterable[_Job]], Iterator[list[Outcome]]]


@contextmanager
def _graders(settings: Settings, students: int) -> Iterator[_Run]:
    count = settings.jobs or min(_cores(), -(-students // _STUDENTS_WORTH_A_PROCESS))
    try:
        if count <= 1:
            with Worker(settings.confined) as worker:
                yield lambda jobs: (_grade_student(job, worker) for job in jobs)
            return
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        pool = ProcessPoolExecutor(count, context, _start_grader, (settings.confined,))

        def run(jobs: Iterable[_Job]) -> Iterator[list[Outcome]]:
            futures = as_completed([pool.submit(_grade_in_pool, job) for job in jobs])
            return (future.result() for future in futures)

        try:
            yield run
        finally:
            pool.shutdown(cancel_futures=True)
    except (WorkerFailed, BrokenProcessPool) as error:
        words = "a grading process stopped; what was graded is saved, so run this again"
        raise UnusableInput(words) from error


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _start_grader(confined: bool) -> None:
    global _worker
    if sys.platform == "linux":
        with suppress(OSError):  # so that each thing a child says does not cut its turn short
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    _worker = Worker(confined)
    signal.signal(signal.SIGINT, lambda *_: os._exit(1))
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    """A pool's processes would wait for ever for a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _grade_in_pool(job: _Job) -> list[Outcome]:
    assert _worker
    return _grade_student(job, _worker)


def _grade_student(job: _Job, worker: Worker) -> list[Outcome]:
    settings = job.settings
    earlier = () if settings.in_place else job.marks.keys()
    try:
        with patience():
            assessments = assess(job.upload, worker, earlier, settings.only, job.likely)
            for each in assessments:
                _file(each, job)
    except (WorkerFailed, OSError):  # such as a full disk, which is no student's doing
        raise
    except (Exception, OutOfPatience) as error:  # whatever one sets off, the others are graded
        return [Outcome(job.upload.student, UNKNOWN_LESSON, grader_error(error))]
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
                gradebook.save(outcome, _handed_in(outcome, folder))


def _handed_in(outcome: Outcome, folder: ClassFolder) -> datetime | None:
    """When nbgrader's exchange took the submission, read as Formgrader reads it."""
    if outcome.lesson == UNKNOWN_LESSON:
        return None
    path = folder.place("autograded", outcome.student.id, lesson_named(outcome.lesson)) / TIMESTAMP
    if not path.exists():
        return None
    from nbgrader.utils import parse_utc

    try:
        when: datetime = parse_utc(path.read_text(encoding="utf-8").strip())
    except (ValueError, OverflowError):
        return None
    return when
