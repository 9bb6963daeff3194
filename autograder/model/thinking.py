"""Signing thinking blocks, and checking those that come back, with no state kept.

A signature is four digests: of everything but thinking before the block, of the thinking block
before it, a salt, and a seal over those three and the text. So the oldest or the newest blocks
can be left out, and a gap shows.
"""

import re
from base64 import b64decode, b64encode
from hashlib import blake2b

from autograder.messages import THINKING, Json, of_type
from autograder.model.failures import Rejection
from autograder.model.ids import digest
from autograder.model.prefix import Prefix, canonical

_SIGNATURE = re.compile(r"[A-Za-z0-9+/]{48}")
_CONTEXT, _PREVIOUS, _SEAL = slice(0, 9), slice(9, 18), slice(27, 36)


def check_thinking(prefix: Prefix, *, bound: bool) -> None:
    """Reject a made-up or altered block and, if `bound`, one whose prefix has changed."""
    places = [at for at, (_, block) in enumerate(prefix.pieces) if block.get("type") in THINKING]
    binding = prefix.request.get("thinking", {}).get("block_binding")
    if isinstance(binding, dict) and binding.get("prefix_mismatch_behavior") == "drop_block":
        bound = False
    context, start, previous = blake2b(digest_size=9), 0, None
    for at in places:
        block = prefix.pieces[at][1]
        signature = _signature_of(block)
        if not signature:
            raise Rejection(f"{prefix.path(at)}: {_invalid(block)}")
        if signature[_SEAL] != _seal(signature[: _SEAL.start], block):
            raise Rejection(f"{prefix.path(at)}: {_altered(block, prefix)}")
        if not bound:
            continue
        context.update(b"".join(prefix.encoded[start:at]))
        if signature[_CONTEXT] != context.digest() or previous not in (None, signature[_PREVIOUS]):
            raise Rejection(
                f"{prefix.path(at)}: {_invalid(block)}. The block is bound to a different "
                "conversation."
            )
        start, previous = at + 1, signature[_SEAL]


def sign_thinking(content: list[Json], prefix: Prefix, salt: bytes) -> None:
    """Sign, in place, the unsigned thinking blocks of a reply to `prefix`."""
    if not of_type(content, *THINKING):
        return
    blocks = [block for _, block in prefix.pieces] + content
    encoded = prefix.encoded + [canonical("assistant", block) for block in content]
    context, previous = blake2b(digest_size=9), bytes(9)
    for block, piece in zip(blocks, encoded, strict=True):
        if block.get("type") not in THINKING:
            context.update(piece)
            continue
        if not block.get(_signed_field(block)):
            head = context.digest() + previous + salt
            block[_signed_field(block)] = b64encode(head + _seal(head, block)).decode()
        previous = _signature_of(block)[_SEAL] or previous


def _signed_field(block: Json) -> str:
    return "signature" if block["type"] == "thinking" else "data"


def _signature_of(block: Json) -> bytes:
    text = block[_signed_field(block)]
    return b64decode(text) if _SIGNATURE.fullmatch(text) else b""


def _seal(head: bytes, block: Json) -> bytes:
    return digest(head, block["type"].encode(), block.get("thinking", "").encode())


def _invalid(block: Json) -> str:
    return f"Invalid `{_signed_field(block)}` in `{block['type']}` block"


def _altered(block: Json, prefix: Prefix) -> str:
    latest = next((turn.blocks for turn in reversed(prefix.turns) if turn.role == "assistant"), [])
    if block not in latest:
        return _invalid(block)
    return (
        "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be "
        "modified. These blocks must remain as they were in the original response."
    )
