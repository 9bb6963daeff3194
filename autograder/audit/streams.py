"""A reply's stream, spoiled as a network or an overloaded server would spoil it."""

import re
from itertools import accumulate, takewhile

from msgspec.json import encode

from autograder.messages import Json
from autograder.model import wire
from autograder.model.failures import Rejection
from autograder.model.openai_api.common import error_of
from autograder.model.streaming import named_event

WIDE_LETTERS = "Voilà, déjà vu. "  # each accented one takes two bytes, the first of which is C3
_CLOSING = re.compile(rb'^event: (message_delta|response.completed)|"finish_reason":"')


def unfinished(events: list[bytes]) -> list[bytes]:
    """It ends as late as can be, so that an agent which keeps only finished blocks has one."""
    return list(takewhile(lambda event: not _CLOSING.search(event), events))


def error_event(path: str, reply: Json, number: int) -> bytes:
    """An overload that comes after the status 200, as the stream's event with this number."""
    overload = Rejection(status=529)
    if path == wire.MESSAGES:
        return named_event(overload.envelope("req_audit"))
    if path == wire.CHAT:
        return b"data: %b\n\n" % encode(error_of(overload)[1])
    failed = {"status": "failed", "error": {"code": "server_error", "message": str(overload)}}
    event = {"type": "response.failed", "sequence_number": number, "response": reply | failed}
    return named_event(event)


def awkward_cuts(events: list[bytes]) -> list[int]:
    """Offsets near the end of each event's JSON, and within each of the wide letters."""
    letters = (found.end() for found in re.finditer(b"\xc3", b"".join(events)))
    return sorted({*letters, *(end - 6 for end in accumulate(map(len, events)))})
