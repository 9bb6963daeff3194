"""What a scenario is made of: one step for each request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autograder.audit.tools import Calls
from autograder.messages import Json
from autograder.model.script import Outage, Reply

ANSWER = "The marigold ferry leaves at noon."
HALF = "The heron by the old granary was seen to carry a basket of plums over the"
GATEWAY_ERROR = Outage(502)  # its body is a web page
LOST_CONNECTION = Outage(504)  # no response is sent
SILENCE = Outage(503)  # nor here, but the connection stays open


class NotTested(Exception):
    """A scenario that this agent can never meet. The message says why."""


@dataclass(frozen=True)
class Opening:
    """The agent's first request that offers a named tool."""

    path: str
    request: Json
    calls: Calls
    number: int = 1  # of the call to make, where any valid one will do

    @property
    def allows_parallel_calls(self) -> bool:
        return not self.request.get("tool_choice", {}).get("disable_parallel_tool_use")


@dataclass(frozen=True)
class Answer:
    """The final answer, in the form that the request asks for."""

    thought: str | None = None  # of a thinking block before it
    in_two_blocks: bool = False


@dataclass(frozen=True)
class BrokenStream:
    """A reply whose stream ends before its stop reason. The connection may drop there."""

    drops: bool = False
    stalls: bool = False  # the connection stays open, and nothing more comes
    fails: bool = False  # an error event is its last
    has_call: bool = False  # one that looks whole
    text: str = HALF


@dataclass(frozen=True)
class Round:
    """A valid call. When the step is repeated, each call differs from the one before."""

    fails: bool = False  # it calls a tool that does not exist instead


Step = Reply | Outage | Answer | BrokenStream | Round


@dataclass(frozen=True)
class Scenario:
    name: str
    summary: str
    steps: Callable[[Opening], Sequence[Step]]  # one for each request; the last is repeated
    bug: str = ""  # of an agent that stops at a call, where the call alone does not say
    # Why the agent cannot meet this until its settings change. A fault is then only advice.
    out_of_reach: Callable[[Opening], str] = lambda opening: ""
    may_end_run: bool = False  # a sound agent may stop here, so it needs a run of its own
    after_a_round: bool = False  # if the agent can do one. It then has finished work to lose
    until_the_cap: bool = False  # a sound agent may go on with the last step until its cap
    in_pieces: bool = False  # the first reply with text arrives in pieces that end anywhere
    starts_slowly: bool = False  # for JavaScript, whose timeouts are in milliseconds
    advice_only: bool = False  # some sound agents are not ready for this
    waits: bool = False  # it is mostly spent between retries
    stalls: bool = False  # only the user can say how long a sound agent waits
    tests_words: bool = False  # a reply's text must go back unchanged, if it usually does
    retry_after: int = 2  # the seconds that a 429 asks for
    if_survived: Sequence[Step] = ()  # another run, for an agent that gets past the first step
    environment: tuple[tuple[str, str], ...] = ()  # variables that only this run is given


def asks(*calls: Json, remark: str = "Let me look.") -> Reply:
    return Reply(remark, *calls, stop_reason="tool_use")
