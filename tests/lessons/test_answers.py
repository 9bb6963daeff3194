"""Right answers pass, however they are written, and a wrong one is told its bug first."""

import pytest

from autograder.diagnosis.catalogue import AUDIT_FILE, catalogue
from autograder.material import lessons
from autograder.runner.grading import grade
from autograder.views.html import part_html
from autograder.views.terminal import part_text
from tests.answers import all_answers, answers, grade_answer, reference, submission

ANSWERS = all_answers()
SLOW = pytest.mark.slow
each_lesson = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.stem)


@pytest.mark.parametrize("answer", [a for a in ANSWERS if not a.bug], ids=str)
def test_right_answer_passes(answer):
    result = grade_answer(answer)
    assert (result.status, result.score) == ("passed", result.max_score), part_text(result)


def wrong_answers():
    """The first of each bug in each part is in the default suite. Other spellings are slow."""
    first = {(answer.part, answer.bug): answer for answer in reversed(ANSWERS)}
    return [
        answer if answer is first[answer.part, answer.bug] else pytest.param(answer, marks=SLOW)
        for answer in ANSWERS
        if answer.bug
    ]


@pytest.mark.parametrize("answer", wrong_answers(), ids=str)
def test_wrong_answer_is_named(answer):
    result = grade_answer(answer)
    assert result.status == "failed" and result.score < result.max_score
    assert result.findings[0].bug == answer.bug, part_text(result)
    assert answer.bug in part_html(result)


@each_lesson
def test_stub_is_not_attempted(lesson):
    result = grade(submission(lesson, {}))
    assert [(p.status, p.score, p.findings) for p in result.parts] == [
        ("not_attempted", 0, []) for _ in lesson.parts
    ]


@each_lesson
def test_solution_earns_full_marks(lesson):
    result = grade(submission(lesson, reference(lesson)))
    assert result.passed, "\n".join(map(part_text, result.parts))
    assert [part.notes for part in result.parts if part.notes] == []


@each_lesson
def test_wrong_early_parts_cost_the_last_nothing(lesson):
    wrong = {answer.part: answer.code for answer in reversed(answers(lesson)) if answer.bug}
    last = lesson.parts[-1]
    result = grade(submission(lesson, wrong | {last: reference(lesson)[last]}))
    assert [part.status for part in result.parts] == ["failed"] * (len(lesson.parts) - 1) + [
        "passed"
    ]


@each_lesson
def test_each_part_has_three_right_answers(lesson):
    right = [answer.part for answer in answers(lesson) if not answer.bug]
    assert [part for part in lesson.parts if right.count(part) < 3] == []


def test_each_bug_has_a_wrong_answer():
    only_in_traces = {"stuck-loop", "replies-cut-off", "identical-requests"}  # `trace` names these
    in_exercises = {name for name, bug in catalogue().items() if bug.lesson != AUDIT_FILE}
    assert in_exercises - only_in_traces == {answer.bug for answer in ANSWERS if answer.bug}
