"""Carrying out a plan: running what is new, and saving it with one writer for the gradebook.

A result is remembered by a key: a digest of the work, of the class's exercise, and of the grader's
code, material and libraries. Work whose key is unchanged is not run again.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec.structs import replace

from autograder.classroom.assignment import Assignment
from autograder.classroom.folder import ClassFolder
from autograder.classroom.gradebook.cells import follow_source
from autograder.classroom.grades import GRADED, Details, Grade, Outcome
from autograder.classroom.planning.plan import Plan
from autograder.classroom.planning.roster import moodle_id
from autograder.classroom.planning.selection import Choice
from autograder.classroom.running.assess import GRADER_ERROR, Assessment, assess
from autograder.classroom.running.autograded import autograded_notebook
from autograder.classroom.running.copies import keep_copies, pass_on_exchange_files
from autograder.classroom.running.pool import graded_in_parallel
from autograder.classroom.showing.publish import publish
from autograder.classroom.showing.similarity import fingerprints
from autograder.digests import digest, grader_digest
from autograder.files import write_whole
from autograder.runner.submission import Submission
from autograder.runner.worker import Worker

_SECONDS_BETWEEN_SAVES = 1.0


@dataclass
class Job:
    choice: Choice
    key: str
    before: Outcome | None
    is_on_file: bool  # the work is what was graded before
    is_known: bool  # the key is unchanged, so the stored result holds


@dataclass
class Saved:
    outcome: Outcome
    scores: dict[str, float] | None = None  # None leaves the automatic scores as they are
    problem: str = ""  # why the latest thing that was handed in has no score
    replaces: bool = False  # other work had a score before


@dataclass
class Batch:
    saved: list[Saved] = field(default_factory=list)
    remembered: int = 0
    changes_to_exercises: list[str] = field(default_factory=list)
    grades: list[Grade] = field(default_factory=list)  # of the whole class, afterwards

    @property
    def problems(self) -> list[Saved]:
        """Those that still need the instructor."""
        by_hand = {(grade.student.id, grade.lesson) for grade in self.grades if grade.is_by_hand}
        unscored = (each for each in self.saved if each.problem)
        return [e for e in unscored if (e.outcome.student.id, e.outcome.lesson) not in by_hand]


def carry_out(
    plan: Plan,
    confined: bool,
    most_jobs: int | None = None,
    progress: Callable[[Iterator[Saved], int], Iterator[Saved]] = lambda saved, _: saved,
    config: Any = None,
) -> Batch:
    """`config` is nbgrader's, where nbgrader is running this."""
    folder, batch = plan.folder, Batch()
    plan.add_those_scored_otherwise()
    folder.make_files()
    task = partial(_grade, folder, plan.assignments)
    to_run, at_once = [], []
    for job in (_job(plan, choice, confined) for choice in plan.choices):
        if remembered := _remembered(folder, plan.assignments, job):
            at_once.append(remembered)
            batch.remembered += 1
        elif job.choice.versions:
            to_run.append(job)
        else:
            at_once.append(_conclude(folder, plan.assignments, job, Assessment(job.choice.status)))
    with graded_in_parallel(task, to_run, confined, most_jobs) as results:
        folder.make_gradebook()  # while the workers warm up
        batch.changes_to_exercises = _prepare_gradebook(plan)
        _save(plan, at_once)
        batch.saved = at_once + list(_saved_in_groups(plan, progress(results, len(to_run))))
    batch.saved.sort(key=lambda each: (each.outcome.student.name, each.outcome.lesson))
    batch.grades = publish(folder, config)
    return batch


def _prepare_gradebook(plan: Plan) -> list[str]:
    changes = []
    with plan.folder.gradebook() as gradebook:
        known = set(gradebook.students())
        for student in plan.roster.students.values():
            if student not in known:
                gradebook.save_student(student)
        for student in plan.roster.refiled:
            gradebook.remove_unused(student)
        for student in {choice.student for choice in plan.choices}:
            gradebook.forget_unplaced(student)
        for number in sorted({choice.lesson for choice in plan.choices} & set(plan.assignments)):
            found = follow_source(gradebook, plan.assignments[number])
            changes += [f"exercise {number}: {change}" for change in found]
    return changes


def _job(plan: Plan, choice: Choice, confined: bool) -> Job:
    before, graded = plan.before.get((choice.student.id, choice.lesson)), plan.graded_before(choice)
    key = ""
    if choice.versions:
        work = [sorted(file.work for file in choice.versions), bool(choice.damaged)]
        # Other files matter only where they may hold what the notebook lacks.
        lacking = any(not (file.has_code and file.written) for file in choice.versions)
        edition = plan.assignments[choice.lesson].edition
        key = digest(work, lacking and bool(choice.others), edition, confined, grader_digest())
    is_on_file = bool(graded and plan.is_on_file(choice, graded))
    is_known = bool(
        before
        and key
        and before.outcome.details.key == key
        and not plan.is_scored_otherwise(before)
    )
    return Job(choice, key, before.outcome if before else None, is_on_file, is_known)


def _remembered(folder: ClassFolder, assignments: dict[int, Assignment], job: Job) -> Saved | None:
    """The stored result, if it still holds and its files are still there."""
    choice, before = job.choice, job.before
    if not (before and job.is_known):
        return None
    lesson = assignments[choice.lesson].lesson
    there = [folder.notebook("autograded", choice.student.id, lesson)]
    there += [folder.place("submitted", choice.student.id, lesson)]
    if not all(path.exists() for path in there):
        return None
    if choice.is_in_place:
        pass_on_exchange_files(folder, choice.student.id, lesson)
    return Saved(
        _dated(before, job), problem=choice.unused if before.status == GRADED else before.status
    )


def _grade(
    folder: ClassFolder, assignments: dict[int, Assignment], job: Job, worker: Worker
) -> Saved:
    result = assess(job.choice, assignments[job.choice.lesson], worker)
    return _conclude(folder, assignments, job, result)


def _conclude(
    folder: ClassFolder, assignments: dict[int, Assignment], job: Job, result: Assessment
) -> Saved:
    """Write the submission's files, and give what the gradebook is to hold."""
    choice, before, file = job.choice, job.before, result.file
    had_a_score = bool(before and before.status == GRADED)
    problem = "" if file else result.status
    if before and had_a_score and not file:  # an unusable upload never erases a grade
        unused = f"the earlier grade stands, since the latest upload has none ({problem})"
        details = replace(before.details, unused=unused)
        if choice.is_in_place:  # so that the student can fetch the page that says so
            pass_on_exchange_files(folder, choice.student.id, assignments[choice.lesson].lesson)
        return Saved(replace(before, student=choice.student, details=details), problem=problem)
    outcome = Outcome(choice.student, choice.lesson, result.status, result.attempted, result.bugs)
    outcome.details = Details(key="" if problem.startswith(GRADER_ERROR) else job.key)
    outcome.notes = "; ".join(choice.notes)
    if assignment := assignments.get(choice.lesson):
        lesson, outcome.details.scoring = assignment.lesson, assignment.scoring
        if file:
            outcome.file, outcome.written = file.name, file.written
            outcome.details.work, outcome.details.workspace = file.work, file.workspace
            submission = Submission(lesson, file.notebook)
            outcome.details.fingerprints = fingerprints(submission, file.written, assignment)
        if before and job.is_on_file and choice.is_in_place:
            outcome.file, outcome.notes = before.file, before.notes
        if not choice.is_in_place:
            keep_copies(folder, lesson, choice, result)
        notebook = autograded_notebook(assignment, result)
        write_whole(folder.notebook("autograded", choice.student.id, lesson), notebook)
        pass_on_exchange_files(folder, choice.student.id, lesson)
    return Saved(
        _dated(outcome, job),
        result.scores,
        problem or choice.unused,
        had_a_score and not job.is_on_file,
    )


def _dated(outcome: Outcome, job: Job) -> Outcome:
    """Add the attempt's time and lateness: from the download, or else as they were before."""
    choice, before = job.choice, job.before or outcome
    said = next(iter(choice.files), None)
    is_news = said and not 0 < choice.attempt < before.details.attempt
    late, time = (said.late, said.time) if said and is_news else (None, None)
    details = replace(
        outcome.details,
        attempt=max(choice.attempt, before.details.attempt),
        moodle_id=choice.moodle_id or (moodle_id(before) if job.before else ""),
        unused=before.details.unused if job.is_on_file and choice.is_in_place else choice.unused,
    )
    return replace(
        outcome,
        student=choice.student,
        late=before.late if late is None else late,
        handed_in=time or before.handed_in,
        details=details,
    )


def _saved_in_groups(plan: Plan, results: Iterator[Saved]) -> Iterator[Saved]:
    """Save a second's worth at a time, so that neither the disk nor Formgrader is kept waiting."""
    waiting: list[Saved] = []
    saved_at = time.monotonic()
    try:
        for result in results:
            waiting.append(result)
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                _save(plan, waiting)
                waiting, saved_at = [], time.monotonic()
            yield result
    finally:
        _save(plan, waiting)


def _save(plan: Plan, results: list[Saved]) -> None:
    with plan.folder.gradebook() as gradebook:
        for each in results:
            before = plan.before.get((each.outcome.student.id, each.outcome.lesson))
            if each.scores is not None or not before or before.outcome != each.outcome:
                gradebook.save(each.outcome, each.scores)
