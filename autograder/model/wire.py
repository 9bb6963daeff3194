"""Bodies and responses as they travel, for the in-process transport and the server alike."""

from typing import NamedTuple

from msgspec import DecodeError
from msgspec.json import decode, encode

from autograder.messages import Json
from autograder.model.failures import Rejection
from autograder.model.streaming import event_stream

MAX_BODY_BYTES = 32_000_000
TOO_DEEP = "The request body is nested too deeply"


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    data: Json  # the whole message, also when it is streamed
    streamed: bool = False

    @property
    def body(self) -> bytes:
        return event_stream(self.data) if self.streamed else encode(self.data)


def success(data: Json, request_id: str, *, streamed: bool = False) -> Response:
    kind = "text/event-stream; charset=utf-8" if streamed else "application/json"
    return Response(200, {"content-type": kind, "request-id": request_id}, data, streamed)


def failure(rejection: Rejection, request_id: str) -> Response:
    headers = {"content-type": "application/json", "request-id": request_id, **rejection.headers}
    return Response(rejection.status, headers, rejection.envelope(request_id))


def check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise Rejection(f"Request exceeds the maximum size of {MAX_BODY_BYTES:,} bytes", 413)


def parse(body: bytes) -> Json:
    check_size(len(body))
    try:
        request = decode(body)
    except (DecodeError, UnicodeDecodeError) as error:
        raise Rejection(f"The request body is not valid JSON: {error}") from None
    if not isinstance(request, dict):
        raise Rejection("The request body must be a JSON object")
    return request
