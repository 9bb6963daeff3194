"""Running the agent once for a scenario.

Starting is most of the cost, so several runs start side by side. But the tools are real, so only
one run at a time may hold a reply with calls: from when it is sent until the next request.
"""

import threading
import time
from dataclasses import dataclass
from typing import Literal

from autograder.audit.environment import agent_environment
from autograder.audit.options import MOST_ATTEMPTS, Options
from autograder.audit.process import AgentProcess, uncaught_exception
from autograder.audit.scenario_model import ScenarioModel
from autograder.audit.steps import Scenario
from autograder.model.server import ModelServer
from autograder.record import Record, Returned, Stopped

_POLL = 0.01  # seconds
_LONG_RUN = 5  # timeouts
_GRACE = 1  # seconds, since timers are not exact


@dataclass
class ScenarioRun:
    model: ScenarioModel
    record: Record
    seconds: float
    seconds_to_exit: float  # after the last reply
    waited: float | None = None  # for a reply, if it was stopped while it waited


class Runner:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.starting = threading.Semaphore(options.jobs)
        self.running_tools = threading.Semaphore(1)
        self.cancelled = threading.Event()
        self.does_rounds = False  # whether the agent has passed the usual run

    def run(self, scenario: Scenario) -> ScenarioRun:
        start, tools = _Slot(self.starting), _Slot(self.running_tools)
        agent: AgentProcess | None = None

        def on_request() -> None:
            start.give_back()
            tools.give_back()
            if agent:
                agent.note_descendants()

        model = ScenarioModel(
            scenario, self.options, on_request, tools.take, does_rounds=self.does_rounds
        )
        with ModelServer(model, 0, kept=10**9) as server:
            threading.Thread(target=server.serve_forever, args=(_POLL,), daemon=True).start()
            try:
                environment = agent_environment(server.url, self.options.keep_env)
                environment.update(scenario.environment)
                start.take()
                if self.cancelled.is_set():
                    raise InterruptedError
                began, agent = time.monotonic(), AgentProcess(self.options.command, environment)
                try:
                    why = self._wait(agent, model, tools)
                    seconds_to_exit = time.monotonic() - model.answered_at
                    still_waits = why == "timeout" and model.is_waited_for
                finally:
                    stdout, stderr = agent.end()
            finally:
                start.close()
                tools.close()
                server.shutdown()
        record = Record(list(model.exchanges), seen={"stdout": stdout, "stderr": stderr})
        if why:
            record.stopped = Stopped(why)
        else:
            record.returned = Returned(agent.status, "int", str(agent.status))
            record.raised = uncaught_exception(stderr) if agent.status else None
        waited = self.options.max_wait if still_waits else None
        return ScenarioRun(model, record, time.monotonic() - began, seconds_to_exit, waited)

    def _wait(
        self, agent: AgentProcess, model: ScenarioModel, tools: "_Slot"
    ) -> Literal["runaway", "timeout", "flooded"] | None:
        """Why the agent must be stopped, or None once it has ended by itself."""
        used, last, timeout = 0.0, time.monotonic(), self.options.timeout
        deadline, played, asked_at = timeout, 0, 0.0
        while not self.cancelled.wait(_POLL):
            now = time.monotonic()
            used, last = used + (0 if tools.waiting else now - last), now
            if agent.flooded:
                return "flooded"
            if model.ran_away or model.not_tested:
                return "runaway"
            if agent.status is not None:
                model.is_impatient |= model.paused_at is not None
                return None
            is_waiting = model.is_waited_for  # read first, so that `asked_at` is of that request
            if len(model.played_at) > played:
                # Giving up on a slow agent that is still at work would miss that it has no limit.
                played, pace, asked_at = len(model.played_at), used - asked_at, used
                may_reach_the_most = used + pace * (MOST_ATTEMPTS - played) < _LONG_RUN * timeout
                if model.scenario.until_the_cap or (model.scenario.waits and may_reach_the_most):
                    deadline = min(used + timeout, _LONG_RUN * timeout)
            if is_waiting:
                if used - asked_at > (self.options.max_wait or 0) + _GRACE:
                    break
                deadline = used + timeout
            if used > deadline:
                break
        return "timeout"


class _Slot:
    """One run's hold on a semaphore that all runs share. Any thread may give it back."""

    def __init__(self, shared: threading.Semaphore) -> None:
        self._shared, self._lock = shared, threading.Lock()
        self._held = self._closed = self.waiting = False

    def take(self) -> None:
        self.waiting = True
        self._shared.acquire()
        self._held, self.waiting = True, False
        if self._closed:  # the run ended while it waited
            self.give_back()

    def give_back(self) -> None:
        with self._lock:
            if self._held:
                self._held = False
                self._shared.release()

    def close(self) -> None:
        self._closed = True
        self.give_back()
