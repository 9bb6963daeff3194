"""The grader's side of a child in a browser, where there are no processes but web workers."""

from collections import deque
from collections.abc import Iterator
from time import monotonic
from typing import Any

import msgspec

from autograder.errors import UnusableInput
from autograder.record import Place, Stopped
from autograder.runner.budget import IMPORT_SECONDS
from autograder.runner.channel import MAX_BYTES
from autograder.runner.errors import GraderError
from autograder.runner.protocol import Alive, Command, Done, Entering, Event, Loaded, Signalling

SECONDS_A_BEAT = 0.1  # of the child's own running, between two of its `Alive` events
_SLOWER = 2.5  # WebAssembly, beside an installed Python
# A child sends few beats or none inside long calls into C, so the wall's clock has limits too.
_SILENT_SECONDS, _WALL_SECONDS = 15.0, 90.0
_STARTING_SECONDS = 180.0

_decode = msgspec.json.Decoder(Event).decode


class WebLauncher:
    """One web worker, which is renewed as soon as its channel closes."""

    has_a_core_to_spare = False

    def __init__(self) -> None:
        import js

        self._child = js.startChild()
        self._channel: WebChannel | None = None

    def connect(self, modules: list[str]) -> "WebChannel":
        from pyodide.ffi import can_run_sync, run_sync

        if not can_run_sync():
            raise UnusableInput(
                "This browser cannot run the checks, because it lacks a feature of WebAssembly "
                "(promise integration). Use a recent Chrome or Edge, or install the course. "
                "The button Download takes your work with you."
            )
        if self._channel:
            self._channel.close()
        run_sync(self._child.ready())
        self._channel = WebChannel(self._child, modules)
        return self._channel


class WebChannel:
    """A `Channel` to a web worker."""

    def __init__(self, child: Any, modules: list[str]) -> None:
        self._child, self._total = child, 0
        self._lines: deque[str] = deque()
        self._place: Place | None = None
        self.open, self._is_idle = True, False
        child.send(msgspec.json.encode(modules).decode())
        if self._next_line(_STARTING_SECONDS) != "":
            self.close()
            raise GraderError("the Python that runs the code did not start. Reload the page")
        self._is_idle = True

    def close(self) -> None:
        if self.open:
            self.open = False
            self._child.renew(self._is_idle)

    def send(self, command: Command) -> None:
        self._is_idle = False
        self._child.send(msgspec.json.encode(command).decode())

    def events(self, seconds: float) -> Iterator[Event]:
        self._place, reached = None, (-1, 0, 0)
        left, left_in_all = _SLOWER * seconds, 5 * _SLOWER * seconds
        left_for_imports, began = IMPORT_SECONDS, monotonic()
        while True:
            event = self._next(min(_SILENT_SECONDS, began + _WALL_SECONDS - monotonic()))
            if isinstance(event, Alive):
                self._place = event.place
                if event.importing and left_for_imports > 0:
                    left_for_imports, began = left_for_imports - SECONDS_A_BEAT, monotonic()
                else:
                    left, left_in_all = left - SECONDS_A_BEAT, left_in_all - SECONDS_A_BEAT
                if left > 0:
                    continue
                event = self._lose(Stopped("timeout", self._place))
            if isinstance(event, Entering) and event.position > reached and left_in_all > 0:
                # Each statement of a cell has the time to itself.
                reached, left, began = event.position, _SLOWER * seconds, monotonic()
            self._is_idle = isinstance(event, Done | Loaded)
            if not isinstance(event, Signalling):
                yield event
            if not self.open or self._is_idle:
                return

    def _next(self, seconds: float) -> Event:
        line = self._next_line(seconds)
        if isinstance(line, Stopped):
            return self._lose(line)
        try:
            event: Event = _decode(line)
        except (msgspec.DecodeError, ValueError, RecursionError):
            return self._lose(Stopped("died"))
        return event

    def _next_line(self, seconds: float) -> str | Stopped:
        from pyodide.ffi import run_sync

        if not self._lines:
            text = run_sync(self._child.read(seconds)) if seconds > 0 else None
            if not text:
                return Stopped("timeout" if text is None else "died", self._place)
            self._total += len(text)
            if self._total > MAX_BYTES:
                return Stopped("flooded", self._place)
            self._lines.extend(text.split("\n")[:-1])
        return self._lines.popleft()

    def _lose(self, stopped: Stopped) -> Stopped:
        self.close()
        return stopped
