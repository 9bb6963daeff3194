"""Bodies and responses as they travel, for the in-process transport and the server alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec import DecodeError
from msgspec.json import decode, encode

from autograder.messages import Json
from autograder.model.failures import Rejection
from autograder.model.streaming import FRAGMENT

if TYPE_CHECKING:
    import httpx2

MESSAGES, COUNT_TOKENS = "/v1/messages", "/v1/messages/count_tokens"
CHAT, RESPONSES, CONVERSATIONS = "/v1/chat/completions", "/v1/responses", "/v1/conversations"
BROKEN_STREAM = "broken_stream"  # recorded as the stop reason of a reply that never got one
CONTEXT_WINDOW = "model_context_window_exceeded"
# Stop reasons for scripts on OpenAI's APIs: text that a filter cut off, and a refusal with "stop".
CONTENT_FILTER, WORDED_REFUSAL = "content_filter", "worded_refusal"
MAX_BODY_BYTES = 32_000_000
TOO_DEEP = "The request body is nested too deeply"
_MOST_FRAGMENTS = 40  # of a stream that is sent all at once. The SDK takes long over each event

Events = Callable[[int], Iterable[bytes]]  # takes the number of characters in a fragment
Headers = Mapping[str, str]
NO_HEADERS: Headers = {}


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    data: Json  # the whole message, also when it is streamed
    events: Events | None = None
    drops: bool = False  # the server cuts the connection after the events, or at once with none
    cuts: Sequence[int] = ()  # the offsets in a stream's body at which the server pauses
    stalls: Callable[[], None] | None = None  # it waits for the client to hang up, then calls this
    page: bytes = b""  # a gateway's own body, sent in place of the API's

    @property
    def body(self) -> bytes:
        whole = encode(self.data)
        size = max(FRAGMENT, len(whole) // _MOST_FRAGMENTS)
        return b"".join(self.events(size)) if self.events else self.page or whole


Respond = Callable[[str, str, bytes, Headers], Response]


def respond_in_process(respond: Respond, request: "httpx2.Request") -> "httpx2.Response":
    import httpx2

    response = respond(request.method, request.url.path, request.content, request.headers)
    return httpx2.Response(response.status, headers=response.headers, content=response.body)


def success(data: Json, request_id: str, events: Events | None = None) -> Response:
    kind = "text/event-stream; charset=utf-8" if events else "application/json"
    return Response(200, {"content-type": kind, "request-id": request_id}, data, events)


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
