"""A request as the model reads it: one run of pieces, tools first, then system, then messages."""

from functools import cached_property

from msgspec.json import Encoder

from autograder.messages import Json, Turn, content_blocks
from autograder.model.tokens import block_tokens, essence

_encode_sorted = Encoder(order="sorted").encode


def canonical(owner: object, block: Json) -> bytes:
    """Bytes that are equal for two blocks that mean the same."""
    return _encode_sorted((owner, essence(block)))


class Prefix:
    """The pieces of a well-shaped request. Each has an owner: "tools", "prompt" or a role."""

    def __init__(self, request: Json, turns: list[Turn]) -> None:
        self.request, self.turns = request, turns
        self.pieces: list[tuple[object, Json]] = [
            ("tools", tool) for tool in request.get("tools", ())
        ]
        self.pieces += [("prompt", block) for block in content_blocks(request.get("system") or [])]
        self.first_message = len(self.pieces)
        self.pieces += [(turn.role, block) for turn in turns for block in turn.blocks]
        self.sizes = [block_tokens(block) for _, block in self.pieces]
        self.tokens = sum(self.sizes)

    @cached_property
    def encoded(self) -> list[bytes]:
        return [canonical(owner, block) for owner, block in self.pieces]

    def path(self, piece: int) -> str:
        """Where a piece of the messages stands, as the API's errors put it."""
        piece -= self.first_message
        for index, turn in enumerate(self.turns):
            if piece < len(turn.blocks):
                return f"messages.{index}.content.{piece}"
            piece -= len(turn.blocks)
        raise IndexError(piece)
