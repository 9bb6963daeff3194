"""In the child: report what learner code does as it happens, and stop it when it goes too far."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable
from typing import Any, BinaryIO, Literal, NoReturn

from msgspec.json import encode
from msgspec.structs import replace

from autograder.lessons.to_json import shown, to_json
from autograder.messages import Json
from autograder.model.api import ScriptedModel
from autograder.record import Exchange, Raised, Returned, Stopped, Swallowed, ToolRun
from autograder.runner.caught import watch_catches
from autograder.runner.clock import Clock, real_sleep
from autograder.runner.places import alive_at, describe, place_of_frame, tracebacks
from autograder.runner.protocol import Began, Event, Observed, Shortage, Signalling
from autograder.runner.shortages import Shortages

MAX_TOOL_RUNS_A_REPLY = 200
MAX_SCRATCH_REQUESTS = 200  # by one top-level statement, to a demonstration's model
SLEEP_ALLOWANCE = 30.0  # scripted seconds for one call of the learner's function,
SLEEP_A_REQUEST = 2.0  # and this much more for each request that it makes
MAX_SWALLOWED = 50  # in one record
HEARTBEAT = 0.2
_CONNECTING = {
    socket.socket: ("connect", "connect_ex", "sendto"),
    socket: ("getaddrinfo", "gethostbyname"),
}
_SIGNALLING = {os: ("kill", "killpg"), signal: ("raise_signal", "pthread_kill")}


class Halt(BaseException):
    """Stops learner code. Not an Exception, so neither it nor the SDK retries on it."""


class Recorder:
    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._lock = threading.RLock()
        self._models: list[ScriptedModel] = []
        self._clock, self.shortages = Clock(self._on_sleep), Shortages()
        self._recording = False
        self.max_requests = 30
        self.reset()

    def reset(self) -> None:
        """Start the allowances afresh, for a new statement or a new record."""
        self._requests = self._tool_runs = self._halts = 0
        self._slept = 0.0
        self._caught: set[object] = set()

    def install(self) -> None:
        """Take over the clock, the network and every scripted model in this process."""
        self._clock.install()
        watch_catches(self._on_catch)
        ScriptedModel.watcher = self._before_request
        for owner, names in _CONNECTING.items():  # an audit hook would slow every SDK call
            for name in names:
                setattr(owner, name, self._refuse(getattr(owner, name)))
        for module, names in _SIGNALLING.items():
            for name in filter(vars(module).__contains__, names):
                setattr(module, name, self._announce(getattr(module, name)))
        heart = threading.Thread(target=self._heartbeat, args=[threading.get_ident()], daemon=True)
        with contextlib.suppress(RuntimeError):  # without it, a hang is stopped but has no line
            heart.start()

    def emit(self, event: Event) -> None:
        line = encode(event) + b"\n"
        with self._lock:
            try:
                self._output.write(line)
                # These two can go with the next event, which comes before more learner code runs.
                if not isinstance(event, Returned | Observed):
                    self._output.flush()
            except (OSError, ValueError):  # nobody is listening any more
                os._exit(0)

    def describe(self, error: BaseException) -> Raised:
        """An error as data. If the machine caused it, the grader is told so first."""
        if what := self.shortages.behind(error):
            self.emit(Shortage(what))
        return describe(error)

    def adopt(self, model: ScriptedModel) -> None:
        self._models.append(model)
        model.on_exchange = self._on_exchange

    def record(self, action: Callable[[], Any]) -> Any:
        self.reset()
        self.emit(Began())
        self._recording = True
        try:
            value = action()
            self.emit(Returned(to_json(value), type(value).__name__, shown(value)))
            return value
        except Halt:
            return None
        except BaseException as error:
            self.emit(self.describe(error))
            return None
        finally:
            self._recording = False

    def run_tool(self, name: str, arguments: Json, action: Callable[[], Any]) -> Any:
        self._tool_runs += 1
        if self._tool_runs > MAX_TOOL_RUNS_A_REPLY:
            self._halt("spun")
        run = ToolRun(name, to_json(arguments), self._requests)
        try:
            output = action()
        except BaseException as error:
            self.emit(replace(run, raised=self.describe(error)))
            raise
        self.emit(replace(run, output=to_json(output)))
        return output

    def observe(self, facts: Json) -> None:
        self.emit(Observed(facts))

    def pass_time(self, seconds: float) -> None:
        self._clock.skip(seconds)

    def _on_catch(self, error: BaseException, described: Callable[[], Swallowed]) -> None:
        key = type(error), *((it.tb_frame.f_code, it.tb_lasti) for it in tracebacks(error)[-1:])
        if key in self._caught or len(self._caught) >= MAX_SWALLOWED or isinstance(error, Halt):
            return
        self._caught.add(key)
        if what := self.shortages.behind(error):
            self.emit(Shortage(what))
        if self._recording:
            self.emit(described())

    def _on_exchange(self, exchange: Exchange) -> None:
        self._requests += 1
        self._tool_runs = 0
        self.emit(replace(exchange, place=place_of_frame(sys._getframe())))

    def _before_request(self, model: ScriptedModel) -> None:
        if not self._recording:
            self._requests += 1
        elif model not in self._models:
            self._halt("other-client")
        if self._requests >= (self.max_requests if self._recording else MAX_SCRATCH_REQUESTS):
            self._halt("runaway")

    def _on_sleep(self, seconds: float) -> None:
        self._slept += seconds
        if self._slept > SLEEP_ALLOWANCE + SLEEP_A_REQUEST * self._requests:
            self._halt("slept")

    def _announce(self, send_signal: Callable[..., Any]) -> Callable[..., Any]:
        def announcing(*args: Any) -> Any:
            self.emit(Signalling())
            return send_signal(*args)

        return announcing

    def _refuse(self, connect: Callable[..., Any]) -> Callable[..., Any]:
        def refusing(*args: Any, **kwargs: Any) -> Any:
            # Where there is no native socket pair, asyncio makes one by connecting to itself.
            if "socketpair" not in sys._getframe(1).f_code.co_name:
                self._halt("other-client")
            return connect(*args, **kwargs)

        return refusing

    def _halt(self, why: Literal["runaway", "slept", "spun", "other-client"]) -> NoReturn:
        self._halts += 1
        if self._recording and self._halts == 1:
            self.emit(Stopped(why, place_of_frame(sys._getframe())))
        if self._halts > 20:  # a bare `except` keeps swallowing the halt
            os._exit(0)
        raise Halt

    def _heartbeat(self, main_thread: int) -> None:
        while True:
            real_sleep(HEARTBEAT)
            self.emit(alive_at(sys._current_frames()[main_thread]))
