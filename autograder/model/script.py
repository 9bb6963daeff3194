"""The language of scripts. A script sees one request and chooses a reply; it keeps no state.

@transcript
def order_total(prompt):
    order = yield Reply("Let me look.", Call("get_order", id=8213))
    yield Reply(f"Here is what I found: {order.text}")
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any

from autograder.messages import Json, Turn, as_object, messages_of, of_type, text_of, turns_of
from autograder.pairing import pair


@dataclass(init=False)
class Call:
    """A `tool_use` block. The model gives it an id."""

    name: str
    input: Json

    def __init__(self, name: str, /, **input: Any) -> None:
        self.name, self.input = name, input


@dataclass(frozen=True)
class Think:
    """A thinking block. The model signs it. Current models leave its text empty."""

    text: str = ""
    redacted: bool = False


Block = str | Call | Think | Json  # a string is a text block; a dict is sent as it is


class Reply:
    """One reply. Its stop reason is `tool_use` if it has a call and else `end_turn`, unless given.

    `usage` replaces fields of the estimated usage. `fails_first` holds the HTTP statuses that
    the first attempts at this request get, by the SDK's own count of its retries.
    """

    def __init__(
        self,
        *blocks: Block,
        stop_reason: str | None = None,
        usage: Json | None = None,
        fails_first: tuple[int, ...] = (),
    ) -> None:
        self.blocks = blocks
        self.calls = [block for block in blocks if isinstance(block, Call)]
        self.stop_reason = stop_reason or ("tool_use" if self.calls else "end_turn")
        self.usage = usage or {}
        self.fails_first = fails_first


@dataclass(frozen=True)
class Outage:
    """An error status (429, 500 or 529) for every attempt at this request."""

    status: int = 529


@dataclass(frozen=True)
class Result:
    call: Call
    text: str
    is_error: bool


@dataclass
class Round:
    """One earlier reply and what came back: results for its calls, or the user's next words."""

    said: str = ""
    results: list[Result] = field(default_factory=list)
    user_text: str = ""
    blocks: list[Json] = field(default_factory=list, compare=False, repr=False)  # the reply's

    @property
    def text(self) -> str:
        """The first result, or else the user's words."""
        return self.results[0].text if self.results else self.user_text

    @property
    def failed(self) -> bool:
        return any(result.is_error for result in self.results)


class Prompt:
    """A valid request, which is all that the model knows."""

    def __init__(
        self, body: Json, turns: list[Turn] | None = None, known: Sequence[Round] = ()
    ) -> None:
        self.body = body
        self._known = known  # the first rounds, where an earlier prompt had them too
        turns = turns or turns_of(messages_of(body))  # the model has merged them already
        self.turns = [turn for turn in turns if turn.role != "system"]
        self._alternates = len(self.turns) == len(turns) and bool(turns) and turns[0].role == "user"
        self.system = text_of(body.get("system"))
        self.tools: list[Json] = body.get("tools") or []

    @property
    def task(self) -> str:
        """The first user turn's words."""
        return next((text_of(turn.blocks) for turn in self.turns if turn.role == "user"), "")

    def rounds_within(self, turns: int) -> Sequence[Round]:
        """Rounds that were read already, and that stay the same while the first `turns` do."""
        read: Sequence[Round] = self.__dict__.get("rounds", self._known)
        return read[: max(turns - 1, 0) // 2] if self._alternates else ()

    @cached_property
    def rounds(self) -> list[Round]:
        rounds = list(self._known)
        start = 2 * len(rounds)
        for index, turn in enumerate(self.turns[start:], start):
            if turn.role != "assistant":
                continue
            after = self.turns[index + 1].blocks if index + 1 < len(self.turns) else []
            pairing = pair(of_type(turn.blocks, "tool_use"), of_type(after, "tool_result"))
            results = [
                Result(
                    Call(call["name"], **as_object(call["input"])),
                    text_of(answer.get("content")),
                    bool(answer.get("is_error")) or answer.get("status") == "failed",
                )
                for call, answer in pairing.calls
                if answer
            ]
            rounds.append(Round(text_of(turn.blocks), results, text_of(after), turn.blocks))
        return rounds

    @cached_property
    def text(self) -> str:
        """Every word that the model was shown, results included, in order."""
        parts = [self.system]
        for turn in self.turns:
            for block in turn.blocks:
                is_result = block.get("type") == "tool_result"
                parts.append(text_of(block.get("content") if is_result else [block]))
        return "\n".join(filter(None, parts))


Script = Callable[[Prompt], Reply | Outage | None]  # None: this script does not know the request
Transcript = Generator[Reply | Outage, Round, None]


def transcript(play: Callable[[Prompt], Transcript]) -> Script:
    """Make a script of a generator that yields replies and is sent what came back from each.

    Every request replays it from the top against the history in that request. The first reply
    that the history does not show is the one to give, so a lost round is asked for again.
    """

    @wraps(play)
    def script(prompt: Prompt) -> Reply | Outage | None:
        steps, unread = play(prompt), list(prompt.rounds)
        try:
            reply = next(steps)
            while isinstance(reply, Reply):
                heard = _take_round(reply, unread)
                if isinstance(heard, Reply):
                    return heard
                reply = steps.send(heard)
        except StopIteration:
            return None
        return reply

    return script


def _take_round(reply: Reply, unread: list[Round]) -> Round | Reply:
    """Use up the history that shows `reply`, or return what of it is still to be said."""
    if reply.stop_reason == "pause_turn" and (paused := _take_pause(reply, unread)):
        return paused
    if not reply.calls:
        return unread.pop(0) if unread and not unread[0].results else reply
    if unread and [result.call for result in unread[0].results] == reply.calls:
        return unread.pop(0)
    waiting = dict(enumerate(reply.calls))
    found: dict[int, Result] = {}
    past = Round()
    while waiting and unread:  # a batch takes several rounds when parallel calls are turned off
        past = unread.pop(0)
        for result in past.results:
            at = next((at for at, call in waiting.items() if call == result.call), None)
            if at is not None:
                found[at] = result
                del waiting[at]
    if waiting:
        return Reply(*waiting.values()) if found else reply
    return Round(past.said, [found[at] for at in sorted(found)], past.user_text, past.blocks)


def _take_pause(reply: Reply, unread: list[Round]) -> Round | None:
    """A paused reply shares its turn with those that resume it: use up only its own blocks."""
    own = _server_calls(reply.blocks)
    shown = _server_calls(unread[0].blocks) if unread else []
    if not own or len(shown) < len(own):
        return None
    past = unread[0]
    end = shown[len(own) - 1] + len(reply.blocks) - own[-1]
    if end >= len(past.blocks):
        return unread.pop(0)
    mine, rest = past.blocks[:end], past.blocks[end:]
    unread[0] = replace(past, said=text_of(rest), blocks=rest)
    return Round(text_of(mine), blocks=mine)


def _server_calls(blocks: Sequence[Block]) -> list[int]:
    return [
        at
        for at, block in enumerate(blocks)
        if isinstance(block, dict) and block.get("type") == "server_tool_use"
    ]
