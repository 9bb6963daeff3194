"""A reply's stream, spoiled as a network would spoil it."""

import re
from itertools import accumulate, takewhile

from msgspec.json import decode

from autograder.model import wire
from autograder.model.failures import Rejection
from autograder.model.streaming import data_event, named_event

WIDE_LETTERS = "Voilà, déjà vu. "  # each accented one takes two bytes, the first of which is C3
_CLOSING = re.compile(rb'^event: (message_delta|response.completed)|"finish_reason":"')


def unfinished(events: list[bytes]) -> list[bytes]:
    """It ends as late as can be, so that an agent which keeps only finished blocks has one."""
    return list(takewhile(lambda event: not _CLOSING.search(event), events))


def error_events(path: str, sent: list[bytes]) -> list[bytes]:
    """How each API reports a failure once it has answered 200 and sent these events."""
    if path == wire.MESSAGES:
        overload = Rejection(status=529)
        error = {"type": overload.kind, "message": str(overload)}
        return [named_event({"type": "error", "error": error})]
    error = {"code": "server_error", "message": "The server failed."}
    if path == wire.CHAT:
        return [data_event({"error": error | {"type": "server_error"}})]
    begun = decode(sent[0].partition(b"data: ")[2])["response"]
    events = [
        {"type": "error", "param": None, **error},
        {"type": "response.failed", "response": begun | {"status": "failed", "error": error}},
    ]
    return [named_event(it | {"sequence_number": n}) for n, it in enumerate(events, len(sent))]


def awkward_cuts(events: list[bytes]) -> list[int]:
    """Offsets near the end of each event's JSON, and within each of the wide letters."""
    letters = (found.end() for found in re.finditer(b"\xc3", b"".join(events)))
    return sorted({*letters, *(end - 6 for end in accumulate(map(len, events)))})
