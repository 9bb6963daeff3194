"""The child in a browser: a web worker with its own Pyodide, which is rewound or terminated."""

import inspect
import os
import shutil
import signal
import socket
from collections.abc import Callable, Generator
from types import FrameType
from typing import Any, BinaryIO, cast

import httpx2
import msgspec
from pyodide.ffi import run_sync

from autograder.runner.child import obey, settle_in
from autograder.runner.places import alive_at
from autograder.runner.warm_up import import_lessons
from autograder.runner.web_channel import SECONDS_A_BEAT

_FOLDER = "/tmp/loopcourse-child"  # in the web worker's own memory


class _Events:
    def __init__(self, post: Callable[[str | None], None]) -> None:
        self._post = post

    def write(self, line: bytes) -> None:
        self._post(line.decode())

    def flush(self) -> None:
        """Each line has gone already."""


def main(
    next_line: Callable[[], Any],
    post: Callable[[str | None], None],
    signal_every: Callable[[float, int], None],
) -> None:
    """Obey commands until an empty line comes."""

    def commands() -> Generator[bytes]:
        while line := run_sync(next_line()):
            yield line.encode()

    def end(status: int) -> None:
        if inspect.getgeneratorstate(lines) == inspect.GEN_CLOSED:
            return
        post(None)
        while True:  # until the worker is terminated
            run_sync(next_line())

    def beat(number: int, frame: FrameType | None) -> None:
        if frame:
            events.write(msgspec.json.encode(alive_at(frame)) + b"\n")

    lines, events = commands(), _Events(post)
    import_lessons(msgspec.json.decode(next(lines), type=list[str]))
    os.chdir("/")
    shutil.rmtree(_FOLDER, ignore_errors=True)  # files are not rewound
    os.mkdir(_FOLDER)
    settle_in(_FOLDER)
    os.environ["ANTHROPIC_API_KEY"] = "no-key-is-used-here"
    os._exit = end  # type: ignore[assignment]
    # Here httpx2 uses no socket. Asking for one lets the recorder refuse, as it does elsewhere.
    httpx2.HTTPTransport.handle_request = _ask_for_a_socket  # type: ignore[method-assign]
    httpx2.AsyncHTTPTransport.handle_async_request = _ask_for_a_socket  # type: ignore[method-assign]
    signal.signal(signal.SIGTERM, beat)  # there is no thread for a heartbeat
    signal_every(SECONDS_A_BEAT, int(signal.SIGTERM))
    post("\n")  # ready
    obey(cast(BinaryIO, lines), cast(BinaryIO, events))


def _ask_for_a_socket(self: Any, request: Any) -> Any:
    return socket.getaddrinfo(request.url.host, request.url.port)
