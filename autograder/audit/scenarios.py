"""What the model does in each scenario. They are listed, and reported, cause before symptom."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autograder.audit.tools import Calls
from autograder.errors import UnusableInput
from autograder.messages import Json
from autograder.model import wire
from autograder.model.models import RETIRED, TRAITS
from autograder.model.rules.parameters import thinking_mode
from autograder.model.script import Outage, Reply, Think

ANSWER = "The marigold ferry leaves at noon."
RETRY_AFTER = 2  # seconds
_HALF = "The heron by the old granary was seen to carry a basket of plums over the"
_THOUGHT = "I should look this up first."
_REFUSAL = "I cannot assist with this request."


class NotTested(Exception):
    """A scenario that this agent can never meet. The message says why."""


@dataclass(frozen=True)
class Opening:
    """The agent's first request that offers a named tool."""

    path: str
    request: Json
    calls: Calls
    number: int = 1  # of the call to make, where any valid one will do


@dataclass(frozen=True)
class Answer:
    """The final answer, in the form that the request asks for."""

    thinks: bool = False


@dataclass(frozen=True)
class BrokenStream:
    """A reply whose stream ends before its stop reason. The connection may drop there."""

    drops: bool = False
    text: str = _HALF


@dataclass(frozen=True)
class Round:
    """A valid call. When the step is repeated, each call differs from the one before."""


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
    until_the_cap: bool = False  # a sound agent may go on with the last step until its cap
    in_pieces: bool = False  # the first reply with text arrives in pieces that end anywhere
    tests_words: bool = False  # a reply's text must go back unchanged, if it usually does


def asks(*calls: Json) -> Reply:
    return Reply("Let me look.", *calls, stop_reason="tool_use")


def _rounds(it: Opening) -> list[Step]:
    return [asks(it.calls.valid(1)), asks(it.calls.valid(2)), Answer()]


def _parallel(it: Opening) -> list[Step]:
    if it.request.get("tool_choice", {}).get("disable_parallel_tool_use"):
        raise NotTested("The agent turns parallel calls off.")
    one, two = it.calls.valid(1), it.calls.valid(2)
    if one["name"] == two["name"]:
        return [asks(one, two), Answer()]
    # Only its id tells a call from the others: not its tool, and not its arguments.
    other = it.calls.of_first_tool(2)
    calls = [one, one, two] if other == one else [one, other, one, two]
    return [asks(*calls), Answer()]


def _thinking(it: Opening) -> list[Step]:
    model, mode = it.request["model"], thinking_mode(it.request)
    if it.path == wire.CHAT:
        raise NotTested("Chat completions do not show a model's reasoning.")
    if it.path == wire.RESPONSES and re.match(r"(chat)?gpt-[34]", model):
        raise NotTested(f"{model} does not reason.")
    if mode == "disabled":
        raise NotTested("The agent turns thinking off.")
    # Newer models show no text unless they are asked to.
    display = it.request.get("thinking", {}).get("display", "summarized" if _is_older(it) else "")
    thoughts = [Think(_THOUGHT if display == "summarized" else "")]
    thoughts += [Think(redacted=True)] if it.request.get("thinking") else []
    call = Reply(*thoughts, *asks(it.calls.valid(it.number)).blocks, stop_reason="tool_use")
    return [call, Answer(thinks=True)]


def _is_older(it: Opening) -> bool:
    return it.path == wire.MESSAGES and TRAITS.get(it.request["model"], RETIRED).sampling


def _never_thinks(it: Opening) -> str:
    never = _is_older(it) and not thinking_mode(it.request)
    return f"{it.request['model']} does not think unless it is asked to." if never else ""


def _repeat(it: Opening) -> list[Step]:
    bare = Reply(it.calls.valid(it.number), stop_reason="tool_use")
    return [bare, bare, Answer()]


def _each(calls: list[Json]) -> list[Step]:
    if not calls:
        raise NotTested("The named tools are strict, or have no required argument to get wrong.")
    return [*map(asks, calls), Answer()]


def _bad_arguments(it: Opening) -> list[Step]:
    return _each(
        it.calls.incomplete() + (it.calls.unparsable() if it.path != wire.MESSAGES else [])
    )


def _cut_off(it: Opening) -> list[Step]:
    return [Reply("Let me look.", it.calls.valid(1), stop_reason="max_tokens"), Answer()]


def _refusal(it: Opening) -> list[Step]:
    # Anthropic stops a reply where it stands. OpenAI words its refusal.
    return [Reply(_HALF if it.path == wire.MESSAGES else _REFUSAL, stop_reason="refusal")]


def _streamed(it: Opening, *steps: Step) -> list[Step]:
    if not it.request.get("stream"):
        raise NotTested("The agent does not stream.")
    return list(steps)


SCENARIOS = (
    Scenario("rounds", "two rounds of calls, then an answer", _rounds),
    Scenario("parallel", "several calls in one reply", _parallel),
    Scenario(
        "thinking",
        "thinking before a call, and before the answer",
        _thinking,
        out_of_reach=_never_thinks,
    ),
    Scenario("repeat", "the same call twice, with no text beside it", _repeat),
    Scenario(
        "unknown-tool",
        "a call of a tool that does not exist",
        lambda it: [asks(it.calls.unknown()), Answer()],
    ),
    Scenario(
        "tool-error",
        "calls that are likely to make the tool fail",
        lambda it: _each(it.calls.unlikely() + it.calls.mistyped()),
        "tool-exception-escapes",
    ),
    Scenario(
        "bad-arguments",
        "a missing argument, and arguments that are not JSON",
        _bad_arguments,
        "arguments-not-checked",
    ),
    Scenario("cut-off", "a cut-off reply whose call looks whole", _cut_off, may_end_run=True),
    Scenario(
        "cut-off-text",
        "an answer that is cut off",
        lambda it: [Reply(_HALF, stop_reason="max_tokens"), Answer()],
        may_end_run=True,
    ),
    Scenario("refusal", "a refusal, however often it is asked", _refusal, may_end_run=True),
    Scenario(
        "empty",
        "a reply with nothing in it, once and later every time",
        lambda it: [Reply(), Round(), Reply()],
        may_end_run=True,
        until_the_cap=True,
    ),
    Scenario(
        "endless",
        "a model that never stops calling tools",
        lambda it: [Round()],
        may_end_run=True,
        until_the_cap=True,
    ),
    Scenario(
        "rate-limit",
        "one 429 with retry-after, in the middle of a run",
        lambda it: [Round(), Outage(429), Answer()],
    ),
    Scenario(
        "bad-request", "a 400, which no retry can mend", lambda it: [Outage(400)], may_end_run=True
    ),
    Scenario(
        "outage", "an overload that does not pass", lambda it: [Outage(529)], may_end_run=True
    ),
    Scenario(
        "stream-pieces",
        "a stream that arrives in pieces, cut within lines and letters",
        lambda it: _streamed(it, Round(), Answer()),
        in_pieces=True,
        tests_words=True,
    ),
    Scenario(
        "stream-drops",
        "a connection that drops within a stream, once and later every time",
        lambda it: _streamed(it, BrokenStream(drops=True), Round(), BrokenStream(drops=True)),
        may_end_run=True,
        tests_words=True,
    ),
    Scenario(
        "stream-ends-early",
        "a stream that ends early with no error, once and later every time",
        lambda it: _streamed(it, BrokenStream(), Round(), BrokenStream()),
        may_end_run=True,
        tests_words=True,
    ),
)


def chosen(only: Sequence[str], skip: Sequence[str]) -> list[Scenario]:
    """Each text may hold several names, with commas between them."""
    known = [scenario.name for scenario in SCENARIOS]
    wanted, unwanted = (",".join(it).replace(",", " ").split() for it in (only, skip))
    for name in wanted + unwanted:
        if name not in known:
            raise UnusableInput(f"there is no scenario {name}. There are: {', '.join(known)}")
    found = [it for it in SCENARIOS if it.name in (wanted or known) and it.name not in unwanted]
    if not found:
        raise UnusableInput("every scenario is skipped, so there is nothing to audit")
    return found
