"""The frameworks report to nobody, cost other lessons nothing, and run in a confined child."""

import os
import socket
import subprocess
import sys

import pytest

from autograder.material import lesson_named
from autograder.runner.confine import why_not
from autograder.runner.grading import grade
from autograder.runner.worker import Worker
from autograder.views.terminal import part_text
from tests.answers import reference, submission

WITH_TELEMETRY_ON = """
from unittest.mock import Mock
import agents, langsmith.utils
from langchain_core.tracers.langchain import wait_for_all_tracers
from autograder.lessons.frameworks.failures import TITLES, stage_failure

exporter = Mock()
agents.set_trace_processors([exporter])
with agents.trace("before"):
    assert exporter.on_trace_start.called and langsmith.utils.tracing_is_enabled()
exporter.reset_mock()

assert all(stage_failure(name, "parallel_calls").returned for name in TITLES)
assert exporter.method_calls == [] and not langsmith.utils.tracing_is_enabled()
wait_for_all_tracers()
"""

IMPORTS = """
import sys
import autograder.lessons.frameworks.demo, autograder.lessons.frameworks.exercise
from autograder.commands.serve import course_script
course_script()
heavy = "anthropic agents openai langchain langchain_core langgraph langsmith".split()
assert [name for name in heavy if name in sys.modules] == []
"""


def python(code, **variables):
    command, environment = [sys.executable, "-c", code], os.environ | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


def test_telemetry_is_off_even_if_the_shell_turned_it_on():
    with socket.create_server(("127.0.0.1", 0)) as collector:
        url = f"http://127.0.0.1:{collector.getsockname()[1]}"
        python(
            WITH_TELEMETRY_ON,
            LANGSMITH_TRACING="true",
            LANGCHAIN_TRACING="true",
            LANGCHAIN_TRACING_V2="true",
            LANGSMITH_ENDPOINT=url,
            LANGSMITH_GATEWAY=url,
            LANGSMITH_API_KEY="made-up",
            OPENAI_BASE_URL=url,
            ANTHROPIC_BASE_URL=url,
            OPENAI_AGENTS_DISABLE_TRACING="false",
        )
        collector.setblocking(False)
        with pytest.raises(BlockingIOError):
            collector.accept()


def test_the_script_and_the_judges_import_no_framework():
    python(IMPORTS)


@pytest.mark.skipif(bool(why_not()), reason="this system cannot confine learner code")
def test_the_solution_passes_when_confined():
    lesson = lesson_named(7)
    with Worker(confined=True) as worker:
        result = grade(submission(lesson, reference(lesson)), worker)
    assert result.passed, "\n".join(map(part_text, result.parts))
