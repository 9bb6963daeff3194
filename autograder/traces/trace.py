"""A recording once it is read: conversations, made of steps, whatever format it came in."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from autograder.messages import Json, blocks_of, calls_in, role_of
from autograder.model.tokens import essence


@dataclass(slots=True, eq=False)
class Context:
    """The messages of one request. One that only adds to another shares it, to stay linear."""

    added: list[Any]
    before: Context | None = field(default=None, repr=False)
    length: int = field(init=False)

    def __post_init__(self) -> None:
        self.length = len(self.added) + (self.before.length if self.before else 0)

    def messages(self) -> list[Any]:
        pieces = []
        context: Context | None = self
        while context:
            pieces.append(context.added)
            context = context.before
        return [message for piece in reversed(pieces) for message in piece]


@dataclass(slots=True, eq=False)
class Step:
    """One call to the model: what it was sent, what came back, and what the tools then said."""

    context: Context
    number: int = 0  # among the file's requests
    recorded: bool = False  # the context is as it was sent, not worked out from what came before
    kept: int = 0  # how many messages at its start the step before had too
    system: str = ""
    reply: Json | None = None  # a message, with its stop_reason and usage where they are known
    error: str = ""
    status: int | None = None
    results: list[Json] = field(default_factory=list)
    ending: str = ""  # the status with which the run ended after this step

    @property
    def calls(self) -> list[Json]:
        return calls_in(self.reply)

    @property
    def tokens(self) -> tuple[int, int] | None:
        """Tokens in, cached ones included, and tokens out."""
        usage = (self.reply or {}).get("usage")
        if not isinstance(usage, dict):
            return None
        counts = {key: n for key, n in usage.items() if type(n) is int and 0 <= n < 10**12}
        read = [n for key, n in counts.items() if key.endswith(("input_tokens", "prompt_tokens"))]
        written = counts.get("output_tokens", counts.get("completion_tokens", 0))
        return (sum(read), written) if read or written else None


@dataclass(eq=False)
class Conversation:
    steps: list[Step] = field(default_factory=list)
    openai: bool = False  # there, each result has a message of its own
    listed: list[Any] | None = None  # the messages, if the file is only a list of them
    sent: bool = False  # whether that list was a request
    headless: bool = False  # it carries on from messages that only the server holds


@dataclass
class Trace:
    format: str
    conversations: list[Conversation]
    notes: list[str] = field(default_factory=list)

    @property
    def steps(self) -> list[Step]:
        return [step for conversation in self.conversations for step in conversation.steps]

    @property
    def turns(self) -> int:
        return sum(step.reply is not None for step in self.steps)

    @property
    def tool_calls(self) -> int:
        return sum(len(step.calls) for step in self.steps)


def same_message(one: object, other: object) -> bool:
    """Whether the model reads the two alike: a moved cache marker, say, is no change."""
    if one == other:
        return True
    if role_of(one) is None or role_of(one) != role_of(other):
        return False
    return list(map(essence, blocks_of(one))) == list(map(essence, blocks_of(other)))
