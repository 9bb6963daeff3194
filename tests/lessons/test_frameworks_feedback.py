"""A wrong prediction is told the very fact that it got wrong."""

from autograder.material import lesson_named
from autograder.runner.grading import grade
from tests.answers import reference, submission

ALL_TOGETHER = """
right = predictions

def predictions(framework, failure):
    return "together" if failure == "parallel_calls" else right(framework, failure)
"""


def test_07_frameworks_says_that_calls_ran_in_turn():
    lesson = lesson_named("07_frameworks")
    code = reference(lesson)["predictions"] + ALL_TOGETHER
    result = grade(submission(lesson, {"predictions": code}))
    [finding] = [finding for part in result.parts for finding in part.findings]
    assert "ran 2 tools one after the other" in finding.message
