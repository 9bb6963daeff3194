"""Exercise 7's findings name the very thing that went wrong."""

import pytest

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


@pytest.mark.parametrize(
    ("part", "old", "new", "words"),
    [
        ("with_tool_runner", "functions.values()", "functions", "`functions` is a dict"),
        ("with_langgraph", "list(functions.values())", "functions", "`functions` is a dict"),
        ("with_openai_agents", "function_tool(function)", "function", "in `function_tool`"),
        ("with_openai_agents", "await ", "", "only with `await`"),
        ("with_openai_agents", "await Runner.run", "Runner.run_sync", "use `await Runner.run"),
        ("with_langgraph", ", client=client", "", "builds a client of its own"),
        ("with_langgraph", "list(functions.values())", "[]", "Give the framework every function"),
        (
            "with_tool_runner",
            "[beta_tool(function) for function in functions.values()]",
            "tools",
            "`tools` only describes them",
        ),
    ],
)
def test_07_frameworks_explains_a_slip_in_setting_up(part, old, new, words):
    lesson = lesson_named("07_frameworks")
    result = grade(submission(lesson, {part: reference(lesson)[part].replace(old, new)}))
    [graded] = [each for each in result.parts if each.name == part]
    assert words in graded.findings[0].message
