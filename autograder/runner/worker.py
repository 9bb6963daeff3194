"""The grader's handle on the warm worker, and on each child that the worker makes."""

import atexit
import contextlib
import os
import signal
import site
import socket
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from functools import cache
from io import BufferedReader
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, cast

from autograder.browser import IN_BROWSER
from autograder.runner.errors import GraderError
from autograder.runner.scratch import remove_scratch

if TYPE_CHECKING:
    from autograder.runner.protocol import Channel, Launcher

# What a person or the system sends to end a process. Code that crashes ends with another signal.
KILLING_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGKILL", "SIGTERM", "SIGHUP", "SIGQUIT")
    if hasattr(signal, name)
]
# Messages to the worker about one child, each followed by its process id, and the two answers.
DONE_WITH, WAS_IT_KILLED, YES, NO = b"!", b"?", b"y", b"n"

_INHERITED = ("PATH", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "SYSTEMROOT")
_SETTINGS = {
    "PYTHONHASHSEED": "0",  # the same order of a set on every run
    "PYTHONUTF8": "1",
    # With a key, a client that the learner builds tries to connect, and that bug is reported.
    "ANTHROPIC_API_KEY": "no-key-is-used-here",
}
_MAIN = (
    "import sys; sys.path.append(sys.argv[1]);"
    "from autograder.runner.worker_main import main; main(sys.argv[2])"
)


@dataclass
class Child:
    pid: int
    commands: IO[bytes]
    events: BufferedReader
    folder: str
    process: "subprocess.Popen[bytes] | None"  # where the child is not a fork
    worker: "Worker"

    def was_killed(self) -> bool:
        """Once it has ended: whether that came from outside."""
        if not self.process:
            return self.worker.ask(WAS_IT_KILLED, self.pid) != NO
        try:
            return -self.process.wait(timeout=1) in KILLING_SIGNALS
        except subprocess.TimeoutExpired:  # it has only closed its end of the channel
            return False

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
        else:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
            self.worker.tell(DONE_WITH, self.pid)
        with contextlib.suppress(OSError):
            self.commands.close()
        # Removing a folder can take as long as the check took, so do it in the background.
        try:
            threading.Thread(target=remove_scratch, args=[self.folder], daemon=False).start()
        except RuntimeError:  # no thread is to be had
            remove_scratch(self.folder)


def can_fork() -> bool:
    """Only Linux is trusted to fork safely. LOOPCOURSE_NO_FORK tries the other path there."""
    return sys.platform == "linux" and hasattr(os, "fork") and not os.getenv("LOOPCOURSE_NO_FORK")


class Worker:
    """Starts warming up at once. Threads may share it."""

    def __init__(self, confined: bool = False) -> None:
        self._mode = "confined" if confined else "fork" if can_fork() else "once"
        # A class has a worker for each core already, and without fork a child costs a second.
        self.has_a_core_to_spare = self._mode == "fork" and len(os.sched_getaffinity(0)) > 1
        self._lock = threading.RLock()
        self._start()
        atexit.register(self.close)

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.kill()
        if self._mode != "once":
            self._control.close()

    def connect(self, modules: list[str]) -> "Channel":
        from autograder.runner.channel import ProcessChannel

        return ProcessChannel(self.child(modules))

    def child(self, modules: list[str]) -> Child:
        """A new process, with `modules` imported, ready for commands."""
        with self._lock:
            return self._new_child(modules)

    def tell(self, message: bytes, pid: int) -> None:
        with contextlib.suppress(OSError):  # the worker is gone
            self._control.send(b"%b%d" % (message, pid))

    def ask(self, question: bytes, pid: int) -> bytes:
        """Only its parent knows how a fork ended. A worker that is gone gives no answer."""
        with self._lock, contextlib.suppress(OSError):
            self.tell(question, pid)
            return self._control.recv(1)
        return b""

    def _new_child(self, modules: list[str]) -> Child:
        from msgspec.json import encode

        from autograder.runner.protocol import Opening

        if self._process.poll() is not None:
            self._start()
        folder = tempfile.mkdtemp(prefix="loopcourse-")
        opening = encode(Opening(folder, modules)) + b"\n"
        try:
            child = self._take_over(opening) if self._mode == "once" else self._fork(opening)
            commands, events, process = child
            return Child(int(events.readline()), commands, events, folder, process, self)
        except BaseException as error:
            remove_scratch(folder)
            if isinstance(error, ValueError | OSError):
                self.close()
                self._process.wait()  # so that the next try starts a new one
                raise GraderError("the process that runs the code did not start") from error
            raise

    def _fork(self, opening: bytes) -> tuple[IO[bytes], BufferedReader, None]:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            socket.send_fds(self._control, [opening], [theirs.fileno()])
            return ours.makefile("wb"), ours.makefile("rb"), None

    def _take_over(self, opening: bytes) -> tuple[IO[bytes], BufferedReader, Any]:
        """Use up the waiting process, and start the next so that it is warm when it is wanted."""
        process = self._process
        self._start()
        assert process.stdin
        process.stdin.write(opening)
        process.stdin.flush()
        return process.stdin, cast(BufferedReader, process.stdout), process

    def _start(self) -> None:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        if site.ENABLE_USER_SITE:
            environment["PYTHONUSERBASE"] = site.getuserbase()
        home = str(Path(__file__).resolve().parents[2])
        with contextlib.ExitStack() as stack:
            streams: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            if self._mode != "once":
                self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
                streams = {"stdin": stack.enter_context(theirs), "stdout": subprocess.DEVNULL}
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _MAIN, home, self._mode],
                env=environment | _SETTINGS,
                start_new_session=True,  # interrupting a kernel must not reach its worker
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # so on Windows
                **streams,
            )


@cache
def shared_worker() -> "Launcher":
    if IN_BROWSER:
        from autograder.runner.web_channel import WebLauncher

        return WebLauncher()
    return Worker()
