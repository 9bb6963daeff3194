"""One run of the agent's command: its output is bounded, and nothing that it starts outlives it."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

import psutil

from autograder.errors import UnusableInput
from autograder.record import Raised

KEPT_BYTES, MOST_BYTES = 1_000_000, 200_000_000  # of each stream
_PR_SET_CHILD_SUBREAPER = 36
# The line that names an uncaught exception, and signs of the traceback around it.
_EXCEPTION = re.compile(
    r"(?m)^(?:Exception in thread \S+ )?(?:[\w$]+\.)*(\w*(?:Error|Exception)|StopIteration)"
    r"(?: \[\w+\])?(?:: (.*))?$"
)
_TRACEBACK = re.compile(r"(?m)^Traceback \(most recent|^\s+at \S")


class AgentProcess:
    def __init__(self, command: Sequence[str], environment: dict[str, str]) -> None:
        if sys.platform == "win32":  # it would miss `npm.cmd`, and take the Python outside a venv
            command = [shutil.which(command[0]) or command[0], *command[1:]]
        try:
            self._popen = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise UnusableInput(f"cannot run {command[0]}: {error.strerror}") from None
        self._streams = [_Tail(it) for it in (self._popen.stdout, self._popen.stderr) if it]
        self._descendants: set[psutil.Process] = set()

    @property
    def status(self) -> int | None:
        return self._popen.poll()

    @property
    def flooded(self) -> bool:
        return any(stream.size > MOST_BYTES for stream in self._streams)

    def note_descendants(self) -> None:
        """Where orphans cannot be adopted, those with a session of their own are known by this."""
        with suppress(psutil.Error):
            if sys.platform != "linux":
                self._descendants.update(psutil.Process(self._popen.pid).children(recursive=True))

    def end(self) -> tuple[str, str]:
        """End it and all that it started. Returns standard output and standard error."""
        self.note_descendants()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.kill()
        _kill(self._descendants)
        self._popen.wait()
        out, error = (stream.text() for stream in self._streams)
        return out, error


class _Tail(threading.Thread):
    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._pipe, self._kept, self.size = pipe, bytearray(), 0
        self.start()

    def run(self) -> None:
        with self._pipe:
            while self.size <= MOST_BYTES and (chunk := os.read(self._pipe.fileno(), 65_536)):
                self.size += len(chunk)
                self._kept += chunk
                del self._kept[:-KEPT_BYTES]

    def text(self) -> str:
        self.join(0.5)  # a process that has left the group may still hold the pipe
        text = re.sub(r"\x1b\[[\d;]*m", "", bytes(self._kept).decode(errors="replace"))
        return re.sub(r"\r\n?", "\n", text)


def uncaught_exception(stderr: str) -> Raised | None:
    """The exception that ended a process, as Python, Node or Java prints it."""
    found = _EXCEPTION.findall(stderr[-20_000:])
    return Raised([found[-1][0]], found[-1][1]) if found and _TRACEBACK.search(stderr) else None


@contextmanager
def no_orphans() -> Iterator[None]:
    """On Linux, adopt whatever the agents leave behind, even a daemon, and end it afterwards."""
    if sys.platform != "linux":
        yield
        return
    me, prctl = psutil.Process(), ctypes.CDLL(None).prctl
    earlier = set(me.children())
    prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        yield
    finally:
        for _ in range(100):  # each generation is adopted when its parent has gone
            if not (orphans := {it for it in set(me.children()) - earlier if _has_left(it)}):
                break
            _kill(orphans)
            psutil.wait_procs(orphans, timeout=1)
        prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(0))


def _has_left(process: psutil.Process) -> bool:
    """Whether it is in another session, as every agent is and the caller's own children are not."""
    try:
        return os.getsid(process.pid) != os.getsid(0)
    except ProcessLookupError:
        return False


def _kill(processes: set[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
