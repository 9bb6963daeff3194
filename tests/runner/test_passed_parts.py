"""A part that passed is run again after any edit that could affect it, and after no other."""

import pytest

from autograder.material import lesson_named
from autograder.runner import grading
from autograder.runner.passed_parts import PassedParts
from tests.answers import reference, submission

LESSON = lesson_named(1)
RIGHT = reference(LESSON)
THROUGH_A_HELPER = "def final_text(reply):\n    return {}\n"
HELPER = (
    "\ndef words(reply):\n    return ''.join(b.text for b in reply.content if b.type == '{}')\n"
)


@pytest.fixture
def regraded(monkeypatch):
    """Grades one version and then another, and gives the parts that ran for the second."""
    ran, real = [], grading.grade_part
    monkeypatch.setattr(grading, "grade_part", lambda p, *a: ran.append(p.name) or real(p, *a))

    def regrade(before, after):
        passed = PassedParts()
        assert grading.grade(submission(LESSON, RIGHT | before), passed=passed).passed
        ran.clear()
        result = grading.grade(submission(LESSON, RIGHT | after), passed=passed)
        names = [name for name in LESSON.parts if name in ran]  # they may start in any order
        assert result == grading.grade(submission(LESSON, RIGHT | after))
        return names

    return regrade


def test_an_edit_inside_one_part_runs_only_that_part(regraded):
    edited = RIGHT["run_agent"].replace("range(max_turns)", "range(max_turns + 1)")
    assert regraded({}, {"run_agent": edited}) == ["run_agent"]


@pytest.mark.parametrize("call", ["words(reply)", "globals()['wor' + 'ds'](reply)"])
def test_an_edit_to_a_helper_in_another_cell_is_seen(regraded, call):
    def version(kind):
        helper = RIGHT["run_agent"] + HELPER.format(kind)
        return {"final_text": THROUGH_A_HELPER.format(call), "run_agent": helper}

    assert regraded(version("text"), version("nothing")) == LESSON.parts


def test_a_statement_that_runs_on_loading_affects_every_part(regraded):
    assert regraded({}, {"run_agent": RIGHT["run_agent"] + "\nMODEL = 'nothing'"}) == LESSON.parts
