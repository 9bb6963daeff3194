"""The page that a student gets back: diagnoses, marks and their own code. It holds no solution."""

from markupsafe import Markup

from autograder.classroom.outcome import Marks, Outcome
from autograder.classroom.standings import figure
from autograder.classroom.written import WRITTEN
from autograder.material import Lesson
from autograder.runner.submission import Submission
from autograder.views.html import page, render


def feedback_page(
    lesson: Lesson,
    outcome: Outcome,
    submission: Submission | None,
    cards: dict[str, Markup],
    marks: Marks,
) -> str:
    title = f"Exercise {lesson.number}: {lesson.title}"
    body = render(
        "feedback.html",
        title=title,
        lesson=lesson,
        outcome=outcome,
        cards=cards,
        code=submission.own_cells if submission else [],
        marks=marks,
        figure=figure,
        WRITTEN=WRITTEN,
    )
    return page(title, body)
