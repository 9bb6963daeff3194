"""Talking to one child, under limits on its time and on how much it may say."""

import contextlib
import queue
import threading
from collections import deque
from collections.abc import Iterator

import msgspec

from autograder.record import Stopped
from autograder.runner.budget import TICK, Budget
from autograder.runner.protocol import Alive, Command, Done, Entering, Event, Loaded
from autograder.runner.worker import Child

MAX_BYTES = 64_000_000  # from one child in all

_decode = msgspec.json.Decoder(Event).decode


class Channel:
    def __init__(self, child: Child) -> None:
        self._child = child
        self._arrivals: queue.SimpleQueue[list[bytes] | Stopped] = queue.SimpleQueue()
        self._lines: deque[bytes] = deque()
        self.open = True
        threading.Thread(target=self._read, daemon=True).start()

    def close(self) -> None:
        if self.open:
            self.open = False
            self._child.kill()

    def send(self, command: Command) -> None:
        with contextlib.suppress(OSError):  # a dead child is noticed by the reader
            self._child.commands.write(msgspec.json.encode(command) + b"\n")
            self._child.commands.flush()

    def events(self, seconds: float) -> Iterator[Event]:
        """Events up to the end of the last command. If the child is lost, the last is Stopped."""
        budget, reached = Budget(self._child.pid, seconds), (-1, 0, 0)
        while True:
            event = self._next(budget)
            if isinstance(event, Alive):
                budget.place, budget.importing = event.place, event.importing
                continue
            if isinstance(event, Entering) and event.position > reached:
                reached = event.position  # each statement of a cell has the time to itself
                budget.renew()
            yield event
            if not self.open or isinstance(event, Done | Loaded):
                return

    def _next(self, budget: Budget) -> Event:
        while not self._lines:
            try:
                arrival = self._arrivals.get(timeout=TICK)
            except queue.Empty:
                arrival = []
            if isinstance(arrival, Stopped):
                return self._lose(Stopped(arrival.why, budget.place))
            if stopped := budget.overrun():
                return self._lose(stopped)
            self._lines.extend(arrival)
        try:
            event: Event = _decode(self._lines.popleft())
        except (msgspec.DecodeError, ValueError, RecursionError):
            return self._lose(Stopped("died"))
        return event

    def _lose(self, stopped: Stopped) -> Stopped:
        self.close()
        return stopped

    def _read(self) -> None:
        """In a thread, because only there can a pipe be waited on with a timeout everywhere."""
        total, pending = 0, bytearray()
        with contextlib.suppress(OSError), self._child.events as events:
            while total <= MAX_BYTES and (chunk := events.read1(1 << 18)):
                total += len(chunk)
                pending += chunk
                if b"\n" in chunk:
                    *lines, rest = bytes(pending).split(b"\n")
                    pending = bytearray(rest)
                    self._arrivals.put(lines)
        self._arrivals.put(Stopped("flooded" if total > MAX_BYTES else "died"))
