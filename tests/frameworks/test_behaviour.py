"""What lesson 7's prose says about the installed frameworks is what its cells show."""

import ast
import asyncio
import contextlib
import inspect
import io
import re

import pytest

from autograder.lessons.frameworks.demo import PATIENCE, TASKS, script
from autograder.lessons.frameworks.failures import TITLES, stage_failure
from autograder.lessons.frameworks.source import source_of
from autograder.material import lesson_named
from autograder.messages import results_in
from autograder.model.script import Prompt
from autograder.notebook import read_notebook
from tests.answers import reference


@pytest.fixture(scope="module")
def lesson():
    """The lesson's names and all that it prints, after its cells have run."""
    names, printed = {"__name__": __name__}, io.StringIO()
    for cell in read_notebook(lesson_named(7).lesson_path):
        if cell.kind == "code":
            code = compile(cell.source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            with contextlib.redirect_stdout(printed):
                if inspect.iscoroutine(result := eval(code, names)):
                    asyncio.run(result)
    return names, printed.getvalue()


@pytest.mark.parametrize(
    "shown",
    [
        r"1 message, thread: .*'create'.*\n(1 message, thread: .*'continue'.*\n){2}stop",
        r"stop: \d{3} files",
        r"limit matches: \d+, lib/tools/_beta_runner.py",
        r"(?s)while not self._should_stop.*_handle_request.*_count \+= 1.*break.*_append_tool",
        r"limit .*'pregel/main.py'.*\nstop \[\(\d+, 'prebuilt/tool_node.py'",
        r"3 \['model', 'tools', 'model'\] GraphRecursionError",
        r"5 \[('model', 'tools', ){2}'model'\] GraphRecursionError",
        r"20 \[('model', 'tools', ){2}'model'\] finished",
        r"limit: 9999\n(step: \['model'\]\nstep: \['tools'\]\n){2}step: \['model'\]",
        r"MaxTurnsExceeded: Max turns \(2\)",
        r"stopped with KeyError: 8231",
        r"you see a reply: tool_use\n +get_order runs",
    ],
)
def test_the_lesson_prints(lesson, shown):
    assert re.search(shown, re.sub(r"<IPython.*>\n", "", lesson[1]))


def test_the_tool_runner_reaches_its_limit_in_silence(lesson):
    names, _ = lesson
    runner = names["make_runner"](
        names["ShopModel"]().client(), names["TASK"], names["functions"], max_iterations=2
    )
    assert runner.until_done().stop_reason == "tool_use"


def test_a_handoff_is_a_tool(lesson):
    assert (
        lesson[0]["handoff_model"].sent[0]["tools"][-1]["function"]["name"] == "transfer_to_refunds"
    )


def test_what_the_prose_says_of_the_widget():
    def where(failure, holds):
        return [name for name in TITLES if holds(stage_failure(name, failure))]

    assert where("tool_raises", lambda run: run.returned) == ["tool_runner", "openai_agents"]
    told_why = where("tool_raises", lambda run: "KeyError" in str(results_in(run.history[-1])))
    assert told_why == ["tool_runner"]
    assert where("wrong_arguments", lambda run: run.returned and not run.tool_runs) == list(TITLES)
    assert len(where("wrong_arguments", lambda run: "integer" in str(run.history[-1]))) == 3
    assert where("refusal", lambda run: run.raised) == ["openai_agents"]
    assert where("empty_reply", lambda run: run.returned == "") == list(TITLES)
    assert PATIENCE == 15  # as the exercise says


def test_the_script_knows_only_its_own_tasks():
    def reply_to(task):
        return script(Prompt({"messages": [{"role": "user", "content": task}]}))

    assert all(reply_to(task).blocks for task in TASKS.values())
    assert reply_to("Where is order 8213?") is None


def test_the_reference_finds_the_loop_that_the_exercise_points_to(lesson):
    names = dict(lesson[0])
    exec(reference(lesson_named(7))["find_loop"], names)
    assert str(names["find_loop"](source_of("agents"))[0]) == "run.py"
