"""Staging a failure on a real framework, and noting what happens."""

import contextlib
import logging
import threading
import warnings
from collections.abc import Iterator
from functools import cache, wraps
from typing import Any

from msgspec import Struct

from autograder.diagnosis.wording import brief
from autograder.lessons.frameworks.demo import TASKS, script
from autograder.lessons.frameworks.telemetry import telemetry_off
from autograder.lessons.frameworks.tools import FUNCTIONS, Function
from autograder.messages import calls_in
from autograder.model.api import ScriptedModel
from autograder.record import Exchange

TITLES = {
    "tool_runner": "Tool runner",
    "langgraph": "LangGraph",
    "create_agent": "create_agent",
    "openai_agents": "OpenAI Agents",
}
_MEETING_SECONDS = 10  # never waited out, unless a framework runs calls in turn on other threads


class Observation(Struct):
    """What one run did. `history` is the messages of its last request."""

    model_calls: int = 0
    tool_runs: int = 0
    overlapped: bool = False
    returned: str | None = None
    raised: str | None = None
    history: list[Any] = []


class _Watch:
    """Counts a run's model calls and tool runs, and finds out whether two tools can overlap."""

    def __init__(self) -> None:
        self.seen = Observation()
        self._loop_thread = threading.current_thread()
        self._meeting = threading.Barrier(1)
        self._lock = threading.Lock()

    def exchange(self, exchange: Exchange) -> None:
        self.seen.model_calls += 1
        self.seen.history = exchange.messages
        self._loop_thread = threading.current_thread()
        self._meeting = threading.Barrier(len(calls_in(exchange.response)) or 1)

    def tool(self, function: Function) -> Function:
        @wraps(function)
        def watched(*args: Any, **kwargs: Any) -> Any:
            with self._lock:
                self.seen.tool_runs += 1
            # A tool that holds the loop's own thread keeps the next from starting. Any other
            # waits for the rest of its batch, so that the answer does not depend on timing.
            if self._meeting.parties > 1 and threading.current_thread() is not self._loop_thread:
                with contextlib.suppress(threading.BrokenBarrierError):
                    self._meeting.wait(_MEETING_SECONDS)
                    self.seen.overlapped = True
            return function(*args, **kwargs)

        return watched


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Frameworks log the failures that are staged here on purpose."""
    level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(level)


@cache
def stage_failure(framework: str, failure: str) -> Observation:
    """Run one of `TITLES`, with its defaults, on one of `TASKS`."""
    from autograder.lessons.frameworks.defaults import RUN

    telemetry_off()
    run, task, watch = RUN[framework], TASKS[failure], _Watch()
    model = ScriptedModel(script, on_exchange=watch.exchange)
    functions = [watch.tool(function) for function in FUNCTIONS.values()]
    try:
        with _quietly():
            watch.seen.returned = run(model, task, functions)
    except Exception as error:
        watch.seen.raised = f"{type(error).__name__}: {brief(error, 160)}"
    return watch.seen
