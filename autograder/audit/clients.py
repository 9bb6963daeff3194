"""What a request's headers tell about the client that sent it."""

import re
from contextlib import suppress
from math import inf

from autograder.model.wire import Headers

_JAVASCRIPT = re.compile(r"(?i)/JS\b|\b(node|undici|bun|deno|axios)\b")


def is_an_sdk(headers: Headers) -> bool:
    return "x-stainless-retry-count" in headers


def is_javascript(headers: Headers) -> bool:
    return bool(_JAVASCRIPT.search(headers.get("user-agent", "")))


def timeout(headers: Headers) -> float | None:
    """In seconds, and infinite if the client has none. None: it does not tell."""
    for name in ("x-stainless-read-timeout", "x-stainless-timeout"):
        with suppress(ValueError):
            return float(headers.get(name, ""))
    # From version 2, both Python SDKs state any timeout that they have. Older ones may not.
    is_old = headers.get("x-stainless-package-version", "0.").startswith(("0.", "1."))
    return inf if headers.get("x-stainless-lang") == "python" and not is_old else None
