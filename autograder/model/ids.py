"""Ids that look like the API's but are hashes, so that every run gives the same ones."""

from base64 import b64encode
from hashlib import blake2b


def digest(*parts: bytes) -> bytes:
    return blake2b(b"\0".join(parts), digest_size=9).digest()


def make_id(prefix: str, *parts: bytes) -> str:
    return f"{prefix}_01{b64encode(digest(*parts), b'Aa').decode()}"
