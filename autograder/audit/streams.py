"""A reply's stream, spoiled as a network would spoil it."""

import re
from itertools import accumulate, takewhile

WIDE_LETTERS = "Voilà, déjà vu. "  # each accented one takes two bytes, the first of which is C3
_CLOSING = re.compile(rb'^event: (message_delta|response.completed)|"finish_reason":"')


def unfinished(events: list[bytes]) -> list[bytes]:
    """It ends as late as can be, so that an agent which keeps only finished blocks has one."""
    return list(takewhile(lambda event: not _CLOSING.search(event), events))


def awkward_cuts(events: list[bytes]) -> list[int]:
    """Offsets near the end of each event's JSON, and within each of the wide letters."""
    letters = (found.end() for found in re.finditer(b"\xc3", b"".join(events)))
    return sorted({*letters, *(end - 6 for end in accumulate(map(len, events)))})
