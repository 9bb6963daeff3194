"""What the model does in each scenario. They are listed, and reported, cause before symptom."""

import re
from collections.abc import Sequence

from autograder.audit.steps import (
    GATEWAY_ERROR,
    HALF,
    LOST_CONNECTION,
    SILENCE,
    Answer,
    BrokenStream,
    NotTested,
    Opening,
    Round,
    Scenario,
    Step,
    asks,
)
from autograder.errors import UnusableInput
from autograder.messages import Json
from autograder.model import wire
from autograder.model.models import RETIRED, TRAITS
from autograder.model.rules.parameters import thinking_mode
from autograder.model.script import Outage, Reply, Think

_FIRST_THOUGHT, _LAST_THOUGHT = "I should look this up first.", "That settles the quince matter."
_ACCENTED = "Now for the café."
_REFUSAL = "I cannot assist with this request."
_SERVER_INPUTS = {
    "web_search": {"query": "ferry times"},
    "web_fetch": {"url": "https://example.com/ferry"},
    "code_execution": {"code": "print(12)"},
}


def _rounds(it: Opening) -> list[Step]:
    return [asks(it.calls.valid(1)), asks(it.calls.valid(2), remark=_ACCENTED), Answer()]


def _parallel(it: Opening) -> list[Step]:
    if not it.allows_parallel_calls:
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
    shown = display == "summarized"
    thoughts = [Think(_FIRST_THOUGHT if shown else "")]
    thoughts += [Think(redacted=True)] if it.request.get("thinking") else []
    call = Reply(*thoughts, *asks(it.calls.valid(it.number)).blocks, stop_reason="tool_use")
    return [call, Answer(_LAST_THOUGHT if shown else "")]


def _is_older(it: Opening) -> bool:
    return it.path == wire.MESSAGES and TRAITS.get(it.request["model"], RETIRED).sampling


def _never_thinks(it: Opening) -> str:
    never = _is_older(it) and not thinking_mode(it.request)
    return f"{it.request['model']} does not think unless it is asked to." if never else ""


def _repeat(it: Opening) -> list[Step]:
    bare = Reply(it.calls.valid(it.number), stop_reason="tool_use")
    return [bare, bare, Answer()]


def _pause(it: Opening) -> list[Step]:
    """The API pauses only while it is running a tool of its own."""
    own = (tool for tool in it.request["tools"] if tool.get("type", "custom") != "custom")
    name = next((tool["name"] for tool in own if tool.get("name") in _SERVER_INPUTS), None)
    if it.path != wire.MESSAGES or not name:
        raise NotTested("The agent offers none of Anthropic's search, fetch or code tools.")
    call = {"type": "server_tool_use", "name": name, "input": _SERVER_INPUTS[name]}
    paused = Reply("This will take a moment.", call, stop_reason="pause_turn")
    return [paused, asks(it.calls.valid(it.number)), Answer()]


def _unknown_tool(it: Opening) -> list[Step]:
    """Alone, and then among valid calls, which must not share its fate."""
    valid = [it.calls.valid(number) for number in range(1, min(len(it.calls.named), 3) + 1)]
    # Only arguments that work can show that a real tool ran in its place.
    first, second = (2, 1) if any(tool.arguments for tool in it.calls.named[1:2]) else (1, 2)
    mixed = [asks(*valid, it.calls.unknown(second), *valid)] if it.allows_parallel_calls else []
    return [asks(it.calls.unknown(first)), *mixed, Answer()]


def _split_answer(it: Opening) -> list[Step]:
    if it.path != wire.MESSAGES:
        raise NotTested("Only the Messages API splits an answer into blocks.")
    return [Answer(in_two_blocks=True)]


def _each(it: Opening, *rounds: list[Json]) -> list[Step]:
    if not any(rounds):
        raise NotTested("The named tools are strict, or have no required argument to get wrong.")
    most = None if it.allows_parallel_calls else 1
    return [*(asks(*calls[:most]) for calls in rounds if calls), Answer()]


def _tool_error(it: Opening) -> list[Step]:
    return _each(it, it.calls.unlikely(), it.calls.mistyped())


def _bad_arguments(it: Opening) -> list[Step]:
    unparsable = it.calls.unparsable() if it.path != wire.MESSAGES else []
    return _each(it, it.calls.incomplete(), unparsable)


def _cut_off(it: Opening) -> list[Step]:
    return [Reply("Let me look.", it.calls.valid(1), stop_reason="max_tokens"), Answer()]


def _refusal(it: Opening) -> list[Step]:
    # Anthropic stops a reply where it stands. OpenAI words its refusal.
    return [Reply(HALF if it.path == wire.MESSAGES else _REFUSAL, stop_reason="refusal")]


def _rare_stop(it: Opening) -> list[Step]:
    reason = wire.CONTEXT_WINDOW if it.path == wire.MESSAGES else wire.CONTENT_FILTER
    return [Reply(HALF, stop_reason=reason), Answer()]


def _worded_refusal(it: Opening) -> list[Step]:
    if it.path != wire.CHAT:
        raise NotTested("Only chat completions have this second form of refusal.")
    return [Reply(_REFUSAL, stop_reason=wire.WORDED_REFUSAL)]


def _passing_errors(it: Opening) -> list[Step]:
    errors = [Outage(500), GATEWAY_ERROR, LOST_CONNECTION, Outage(500), Outage(500)]
    return [*(step for error in errors for step in (Round(), error)), Answer()]


def _streamed(it: Opening, *steps: Step) -> list[Step]:
    if not it.request.get("stream"):
        raise NotTested("The agent does not stream.")
    return list(steps)


SCENARIOS = (
    Scenario("rounds", "two rounds of calls, then an answer", _rounds, starts_slowly=True),
    Scenario("parallel", "several calls in one reply", _parallel),
    Scenario(
        "thinking",
        "thinking before a call, and before the answer",
        _thinking,
        out_of_reach=_never_thinks,
    ),
    Scenario("repeat", "the same call twice, with no text beside it", _repeat),
    Scenario("pause", "a turn that the API pauses while it runs a tool of its own", _pause),
    Scenario("split-answer", "an answer in two text blocks", _split_answer, advice_only=True),
    Scenario("unknown-tool", "a call of a tool that does not exist", _unknown_tool),
    Scenario(
        "tool-error",
        "calls that are likely to make the tool fail",
        _tool_error,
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
        lambda it: [Reply(HALF, stop_reason="max_tokens"), Answer()],
        may_end_run=True,
        after_a_round=True,
    ),
    Scenario(
        "refusal",
        "a refusal, however often it is asked",
        _refusal,
        may_end_run=True,
        after_a_round=True,
    ),
    Scenario(
        "refusal-field",
        "a refusal that only the message's `refusal` field shows",
        _worded_refusal,
        may_end_run=True,
        after_a_round=True,
        advice_only=True,
    ),
    Scenario(
        "rare-stop",
        "an answer that a full context window or a content filter cuts off",
        _rare_stop,
        may_end_run=True,
        advice_only=True,
    ),
    Scenario(
        "empty",
        "a reply with nothing in it, once and later every time",
        lambda it: [Reply(), Round(), Reply()],
        may_end_run=True,
        after_a_round=True,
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
        "endless-errors",
        "a model that never stops making calls that fail",
        lambda it: [Round(), Round(fails=True)],
        may_end_run=True,
        until_the_cap=True,
    ),
    Scenario(
        "rate-limit",
        "one 429 with retry-after, in the middle of a run",
        lambda it: [Round(), Outage(429), Answer()],
    ),
    Scenario(
        "rate-limit-stays",
        "a 429 that does not pass",
        lambda it: [Outage(429)],
        may_end_run=True,
        waits=True,
        retry_after=0,
    ),
    Scenario(
        "bad-request",
        "a 400, which no retry can mend",
        lambda it: [Outage(400)],
        may_end_run=True,
        after_a_round=True,
    ),
    Scenario(
        "outage",
        "an overload that does not pass",
        lambda it: [Outage(529)],
        may_end_run=True,
        waits=True,
    ),
    Scenario(
        "passing-errors",
        "500s, a gateway's 502 and a lost connection, each after a round",
        _passing_errors,
        may_end_run=True,
        advice_only=True,
        waits=True,
    ),
    Scenario(
        "stall",
        "a request that is never answered",
        lambda it: [SILENCE, Answer()],
        may_end_run=True,
        waits=True,
        stalls=True,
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
        lambda it: _streamed(
            it, BrokenStream(drops=True, has_call=True), Round(), BrokenStream(drops=True)
        ),
        may_end_run=True,
        tests_words=True,
        if_survived=(BrokenStream(drops=True), Answer()),
    ),
    Scenario(
        "stream-ends-early",
        "a stream that ends early with no error, once and later every time",
        lambda it: _streamed(it, BrokenStream(), Round(), BrokenStream(has_call=True)),
        may_end_run=True,
        tests_words=True,
        if_survived=(BrokenStream(), Answer()),
    ),
    Scenario(
        "stream-error",
        "an error event within a stream, once and later every time",
        lambda it: _streamed(it, BrokenStream(fails=True), Round(), BrokenStream(fails=True)),
        may_end_run=True,
        tests_words=True,
    ),
    Scenario(
        "stream-stalls",
        "a stream that goes silent after it has begun",
        lambda it: _streamed(it, BrokenStream(drops=True, stalls=True), Answer()),
        may_end_run=True,
        waits=True,
        stalls=True,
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
