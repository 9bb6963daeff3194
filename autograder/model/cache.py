"""Prompt caching: which prefixes are held, and what a request reads and writes."""

from collections import OrderedDict
from collections.abc import Iterator
from hashlib import blake2b
from itertools import accumulate, pairwise

from msgspec.json import encode

from autograder.messages import THINKING, Json
from autograder.model.failures import Rejection
from autograder.model.models import RETIRED, TRAITS
from autograder.model.prefix import Prefix

MAX_BREAKPOINTS = 4
LOOKBACK = 20
MAX_ENTRIES = 10_000
FIVE_MINUTES, ONE_HOUR = 300, 3600
_BUG = "cache-breakpoints-mismanaged"

Breakpoints = dict[int, int]  # the index of a piece, and the lifetime in seconds asked for there


def breakpoints_of(prefix: Prefix) -> Breakpoints:
    """The request's breakpoints in order. Rejects too many, and lifetimes out of order."""
    marks = [(at, ONE_HOUR if m.get("ttl") == "1h" else FIVE_MINUTES) for at, m in _markers(prefix)]
    if len(marks) > MAX_BREAKPOINTS:
        raise Rejection(
            f"A maximum of {MAX_BREAKPOINTS} blocks with cache_control may be provided. "
            f"Found {len(marks)}.",
            bug=_BUG,
        )
    if any(earlier < later for (_, earlier), (_, later) in pairwise(marks)):
        raise Rejection(
            "cache_control.ttl: a ttl='1h' cache_control block must not come after a ttl='5m' "
            "cache_control block. Blocks are processed in the order `tools`, `system`, `messages`.",
            bug=_BUG,
        )
    return dict(marks)


def _markers(prefix: Prefix) -> Iterator[tuple[int, Json]]:
    for at in prefix.marked:
        block = prefix.pieces[at][1]
        if block.get("type") == "tool_result" and isinstance(parts := block.get("content"), list):
            yield from ((at, part["cache_control"]) for part in parts if part.get("cache_control"))
        if block.get("cache_control"):
            yield at, block["cache_control"]
    if marker := prefix.request.get("cache_control"):
        backwards = range(len(prefix.kinds) - 1, -1, -1)
        last = next((at for at in backwards if prefix.kinds[at] not in THINKING), None)
        if last is not None:
            own = prefix.pieces[last][1].get("cache_control")
            if own and own.get("ttl", "5m") != marker.get("ttl", "5m"):
                raise Rejection(
                    "cache_control: the top-level marker and the last block's own marker must "
                    "have the same ttl, 5m or 1h.",
                    bug=_BUG,
                )
            yield last, marker


class Cache:
    def __init__(self) -> None:
        self._entries: OrderedDict[bytes, tuple[float, int]] = OrderedDict()  # expiry, lifetime

    def use(self, prefix: Prefix, breakpoints: Breakpoints, now: float) -> Json:
        """Read and write for one request, and return the input side of its usage."""
        if not breakpoints:
            return _usage(prefix.tokens, 0, 0)
        upto = list(accumulate(prefix.sizes))
        minimum = TRAITS.get(prefix.request["model"], RETIRED).cache_minimum
        breakpoints = {at: life for at, life in breakpoints.items() if upto[at] >= minimum}
        keys = _keys(prefix, {at for mark in breakpoints for at in _lookback(prefix, mark)})
        live = {
            at: entry[1]
            for at, key in keys.items()
            if (entry := self._entries.get(key)) and now < entry[0]
        }
        hit = max(live, default=None)
        read = 0 if hit is None else upto[hit]
        for at in keys:
            if at == hit or at in breakpoints:
                self._hold(keys[at], now, live.get(at) or breakpoints[at])
        hour_end = max([read, *(upto[at] for at, life in breakpoints.items() if life == ONE_HOUR)])
        end = max([read, *(upto[at] for at in breakpoints)])
        # Only here, where it says something: the SDK is slow to build each nested object.
        by_lifetime = {
            "ephemeral_5m_input_tokens": end - hour_end,
            "ephemeral_1h_input_tokens": hour_end - read,
        }
        return {**_usage(prefix.tokens - end, read, end - read), "cache_creation": by_lifetime}

    def _hold(self, key: bytes, now: float, lifetime: int) -> None:
        self._entries[key] = (now + lifetime, lifetime)
        self._entries.move_to_end(key)
        if len(self._entries) > MAX_ENTRIES:
            self._entries.popitem(last=False)


def _lookback(prefix: Prefix, mark: int) -> Iterator[int]:
    """The pieces that a read at `mark` checks. A run of calls, or of results, is one position."""
    positions, later = 0, None
    for at in range(mark, -1, -1):
        kind = prefix.pieces[at][1].get("type")
        positions += not (kind == later and kind in ("tool_use", "tool_result"))
        if positions > LOOKBACK:
            return
        later = kind
        yield at


def _keys(prefix: Prefix, places: set[int]) -> dict[int, bytes]:
    """A key for the prefix that ends at each place, in order."""
    request = prefix.request
    effort = request.get("output_config", {}).get("effort")
    settings = encode([request.get("tool_choice"), request.get("thinking"), effort], order="sorted")
    running, start, keys = blake2b(request["model"].encode(), digest_size=16), 0, {}
    for at in sorted(places):
        running.update(b"".join(prefix.encoded[start : at + 1]))
        keys[at] = running.digest() + (settings if at >= prefix.first_message else b"")
        start = at + 1
    return keys


def _usage(uncached: int, read: int, written: int) -> Json:
    return {
        "input_tokens": uncached,
        "cache_creation_input_tokens": written,
        "cache_read_input_tokens": read,
    }
