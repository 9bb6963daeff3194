"""What an instructor is told about a grading: every problem, and everything that has changed."""

from autograder.classroom.grades import Grade, figure
from autograder.classroom.planning.plan import Plan
from autograder.classroom.running.assess import GRADER_ERROR
from autograder.classroom.running.batch import Batch
from autograder.classroom.students import Student

Section = tuple[str, list[str]]  # a heading and its lines


def preview(plan: Plan) -> list[Section]:
    """For --dry-run."""
    found = [
        f"{_whose(choice.student, choice.lesson)}: "
        + (" and ".join(each.file.full_path for each in choice.versions) or choice.status)
        + "".join(f" ({note})" for note in filter(None, [choice.unused, *choice.notes]))
        for choice in plan.choices
    ]
    there = {choice.student.id for choice in plan.choices}
    absent = [s.name for s in plan.roster.students.values() if s.enrolled and s.id not in there]
    return _filled([("Found:", found), *_of_the_plan(plan), ("Nothing to grade for:", absent)])


def announcements(plan: Plan, batch: Batch) -> list[Section]:
    after = {(grade.student.id, grade.lesson): grade for grade in batch.grades}
    pairs = [(plan.before[key], grade) for key, grade in after.items() if key in plan.before]
    problems, kept = [], []
    for each in batch.problems:
        outcome = each.outcome
        if outcome.details.unused:
            kept.append(f"{_whose(outcome.student, outcome.lesson)}: {outcome.details.unused}")
        else:
            problems.append(f"{outcome.student.name}: {each.problem}")
    by_hand = [
        f"{_whose(each.outcome.student, each.outcome.lesson)}: {each.problem}"
        for each in batch.saved
        if each.problem and after[each.outcome.student.id, each.outcome.lesson].is_by_hand
    ]
    has_error = any(each.problem.startswith(GRADER_ERROR) for each in batch.problems)
    retry = ["Run this command again. It tries only what has no result yet."] if has_error else []
    replaced = [e.outcome for e in batch.saved if e.replaces]
    outdated = [new for old, new in pairs if new.has_outdated_mark and new.marks != old.marks]
    return _filled(
        [
            ("Not graded:", problems),
            ("Your own marks count, since these have no automatic score:", by_hand),
            ("Uploads that could not be used:", kept),
            ("A grader error is no fault of the student's.", retry),
            ("The exercise has changed in source/:", batch.changes_to_exercises),
            (
                "New work took the place of earlier work:",
                [f"{_whose(each.student, each.lesson)}: {each.file}" for each in replaced],
            ),
            ("Scores that changed:", list(filter(None, (_change(*pair) for pair in pairs)))),
            (
                "Marks to review in Formgrader, since the work or its points have changed:",
                [_whose(grade.student, grade.lesson) for grade in outdated],
            ),
            *_of_the_plan(plan),
        ]
    )


def _of_the_plan(plan: Plan) -> list[Section]:
    students = {choice.student.id: choice.student for choice in plan.choices}.values()
    has_roster = any(student.enrolled for student in plan.roster.students.values())
    graded = sorted({choice.lesson for choice in plan.choices} & set(plan.assignments))
    return [
        ("Graded before and left so:", plan.left),
        (
            "Not graded, since nothing shows whose they are (rename them, or use --layout):",
            [each.file.full_path for each in plan.unowned_work],
        ),
        (
            "Passed over, as nobody's work:",
            [each.file.full_path for each in plan.unowned if not each.may_be_work],
        ),
        (
            "Not on the roster:",
            [each.name for each in students if has_roster and not each.enrolled],
        ),
        (
            "Parts that do not count, since the class's source/ has no check for them:",
            [f"exercise {n}: {part}" for n in graded for part in plan.assignments[n].left_out],
        ),
    ]


def _change(before: Grade, after: Grade) -> str:
    def told(old: float | None, new: float | None) -> str:
        is_news = old is not None and old != new
        return f"from {figure(old)} to {figure(new) or 'none yet'}" if is_news else ""

    code = told(before.code_score, after.code_score) or told(before.auto_score, after.auto_score)
    total = told(before.total, after.total)
    changes = ", ".join(filter(None, [code, total and f"in total {total}"]))
    return changes and f"{_whose(after.student, after.lesson)}: {changes}"


def _whose(student: Student, lesson: int) -> str:
    return f"{student.name}, exercise {lesson}" if lesson else student.name


def _filled(sections: list[Section]) -> list[Section]:
    return [(heading, lines) for heading, lines in sections if lines]
