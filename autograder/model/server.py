"""The scripted model over HTTP on loopback, for clients in other processes and languages."""

import re
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from typing import Any

from autograder.model import wire
from autograder.model.api import ScriptedModel
from autograder.model.failures import Rejection
from autograder.model.ids import make_id
from autograder.model.openai_api.routes import failure as openai_failure

KEPT_EXCHANGES = 50
_CHUNK_SIZE = re.compile(rb"[0-9a-fA-F]+")
_PAUSE = 0.015  # seconds between the pieces of a stream
_DRAIN_BYTES = 4 * wire.MAX_BODY_BYTES


class ModelServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, model: ScriptedModel, port: int, kept: int = KEPT_EXCHANGES) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.model, self.kept = model, kept
        self.url = f"http://127.0.0.1:{self.server_port}"


def serve(model: ScriptedModel, port: int = 0) -> ModelServer:
    """A server that listens at its `url`; `serve_forever()` answers. Port 0 takes a free one."""
    return ModelServer(model, port)


class _Handler(BaseHTTPRequestHandler):
    server: ModelServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 60

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client may hang up at any moment
            super().handle()

    def do_POST(self) -> None:
        try:
            body = self._read_body()
        except Rejection as rejection:
            self._refuse(rejection)
            return
        model, path = self.server.model, self.path.partition("?")[0]
        headers = {name.lower(): value for name, value in self.headers.items()}
        try:
            response = model.respond(self.command, path, body, headers)
        except Exception as error:
            self._refuse(Rejection(f"The script raised {error!r}", 500))
            return
        finally:
            model.keep_latest(self.server.kept)
        self._send(response)
        if response.stalls:
            self.connection.settimeout(None)
            with suppress(ConnectionError):
                self.rfile.read(1)
            response.stalls()

    do_GET = do_HEAD = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_POST

    def _read_body(self) -> bytes:
        if self.headers.get("transfer-encoding", "").lower() == "chunked":
            return self._read_chunks()
        length = self.headers.get("content-length", "0").strip()
        if "transfer-encoding" in self.headers or not length.isdecimal() or len(length) > 18:
            raise Rejection("The request needs a valid Content-Length header", 411)
        size = int(length)
        if wire.MAX_BODY_BYTES < size <= _DRAIN_BYTES:
            # Closing on a client that is still sending would lose it the answer.
            for start in range(0, size, 65_536):
                self.rfile.read(min(65_536, size - start))
        wire.check_size(size)
        return self.rfile.read(size)

    def _read_chunks(self) -> bytes:
        body = bytearray()
        while found := _CHUNK_SIZE.match(self.rfile.readline(256)):
            size = int(found[0], 16)
            wire.check_size(len(body) + size)
            body += self.rfile.read(size)
            self.rfile.readline(256)
            if not size:
                return bytes(body)
        raise Rejection("The request's chunked encoding is not valid")

    def _refuse(self, rejection: Rejection) -> None:
        response = wire.failure(rejection, make_id("req", str(rejection).encode()))
        if self.path.startswith((wire.CHAT, wire.RESPONSES)):
            response = openai_failure(rejection)
        response.headers.update({"connection": "close", "x-should-retry": "false"})
        self._send(response)

    def _send(self, response: wire.Response) -> None:
        if response.drops and not response.events:
            self.close_connection = True
            return
        body = response.body
        framing, pieces = {"content-length": str(len(body))}, [body]
        if response.events:
            framing, spans = {"transfer-encoding": "chunked"}, [0, *response.cuts, len(body)]
            pieces = [b"%x\r\n%b\r\n" % (end - at, body[at:end]) for at, end in pairwise(spans)]
            pieces[-1] += b"" if response.drops else b"0\r\n\r\n"
            self.close_connection |= response.drops
        self.send_response(response.status)
        for name, value in {**response.headers, **framing}.items():
            self.send_header(name, value)
        self.end_headers()
        for number, piece in enumerate(pieces if self.command != "HEAD" else ()):
            if number:
                time.sleep(_PAUSE)
            self.wfile.write(piece)

    def log_message(self, format: str, *args: Any) -> None:
        """Say nothing: `on_exchange` is the place to log from."""
