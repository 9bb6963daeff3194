"""Naming why a process stopped at a reply that asked for a tool, or was paused.

Parts of that reply are tried one by one, each as the first reply of a new run.
"""

import re

from autograder.diagnosis.wording import plural, show_call
from autograder.loop_contract.contract import UNKNOWN_TOOL, Probes, call_key
from autograder.loop_contract.exit_rules import slipped, unparsed
from autograder.loop_contract.inferred_results import is_offered
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.messages import Json, calls_in, of_type

_REFUSED_BY_A_VALIDATOR = re.compile("validation ?error|ZodError", re.IGNORECASE)
_NOT_JSON = re.compile(r"Expecting value|Unterminated string|end of JSON input|JSON at position")
_A_CALL_AS_THE_REASON = re.compile(r"\btool_(use|calls)\W*\Z")  # as its last word
_NO_CHOICE = re.compile(r"choices\W+0|reading '(delta|content|name|arguments)'|\bdelta\b.*\n.*\^")
_WRONG_BLOCK = re.compile(
    r"(Block|Response\w+)(\[\w+\])?' object has no attribute|'(text|name|input|id)'$"
)
_REMARK: Json = {"type": "text", "text": "Let me look."}
NO_TOOL: Json = {"type": "tool_use", "name": UNKNOWN_TOOL, "input": {"id": 1}}


def why_it_stopped(run: ExpectedRun, last: Turn) -> tuple[str, str]:
    """The bug, and what had happened."""
    if last.step == "call_again":
        return "pause-turn-taken-as-done", f"Reply {len(run.turns)} stopped with `pause_turn`"
    probes, blocks, calls = run.setup.probes, last.reply["content"], calls_in(last.reply)
    assert probes  # every process has them
    asks = _asks(run, calls[0])
    if what := unawaited_failure(run):
        return "tool-not-awaited", what
    if len(calls) == 1 and not is_offered(calls[0], last):
        if last.exchange.request.get("stream") and _could_not_parse(run):
            return "stream-fragments-mishandled", f"{asks}, streamed in pieces"
        return "unknown-tool-crashes", f"{asks}, which is not a tool"
    if run.setup.about:
        if run.record.value and _REFUSED_BY_A_VALIDATOR.search(_last_words(run)):
            return "arguments-not-checked", f"{asks}, whose arguments are not valid"
        return (
            run.setup.about,
            f"{_asks_for_all(run, calls)}, with arguments that the tool cannot use",
        )
    if len(run.turns) > 1 and probes.goes_on_after(blocks):
        return _stopped_by_what_came_before(run, calls)
    if len(run.turns) == 1 and run.record.value and (named := fails_on_any_reply(run, last)):
        return named
    others = [block for block in blocks if block not in calls]
    for call in calls:
        if probes.goes_on_after([*others, call]):
            continue
        if probes.goes_on_after([call] if others else [_REMARK, call]):
            if (
                of_type(others, "text")
                and not slipped(run)
                and not probes.goes_on_after([call, _REMARK])
            ):
                return "remark-taken-as-answer", f"{_asks(run, call)}, with some text beside it"
            kinds = ", ".join(block["type"] for block in blocks)
            return "first-block-assumed-text", f"{_asks(run, call)}. Its blocks are: {kinds}"
        return _stopped_by_the_call(run, last, call, probes)
    many = _asks_for_all(run, calls)
    if last.exchange.request.get("stream") and _could_not_parse(run):
        return "stream-fragments-mishandled", f"{many}, streamed in pieces"
    return "only-one-call-answered", many


def unawaited_failure(run: ExpectedRun) -> str:
    """What happened, if a failing tool ended a JavaScript process. That may be a turn later."""
    if not (run.setup.is_javascript and run.record.raised and run.setup.probes):
        return ""
    for turn in reversed(run.turns[-2:]):
        calls = calls_in(turn.reply)
        if calls and run.setup.probes.leaves_a_promise(turn.reply["content"]):
            asked = show_call(calls[0]["name"], calls[0]["input"])
            return f"The model asked for {asked}, which fails while nothing is waiting for it"
    return ""


def fails_on_any_reply(run: ExpectedRun, turn: Turn) -> tuple[str, str] | None:
    if not run.setup.probes or run.setup.probes.takes_an_answer():
        return None
    bug = "stream-event-crashes" if turn.exchange.request.get("stream") else "code-raised"
    return bug, "Even a reply that is only an answer makes the agent fail"


def _stopped_by_what_came_before(run: ExpectedRun, calls: list[Json]) -> tuple[str, str]:
    asks = _asks(run, calls[0])
    earlier = (call_key(it) for turn in run.turns[:-1] for it in calls_in(turn.reply))
    if len(calls) == 1 and call_key(calls[0]) in earlier:
        return "repeat-detector-overeager", f"{asks} a second time"
    if run.last and run.last.exchange.request.get("stream") and _could_not_parse(run):
        return "stream-fragments-mishandled", f"{asks}, after an earlier call's fragments"
    bug = "code-raised" if slipped(run) else "single-round-only"
    return bug, f"{asks}. The agent copes with that reply only if it is the first"


def _stopped_by_the_call(
    run: ExpectedRun, last: Turn, call: Json, probes: Probes
) -> tuple[str, str]:
    asks, raised, last_words = _asks(run, call), run.record.raised, _last_words(run)
    if not is_offered(call, last):
        return "unknown-tool-crashes", f"{asks}, which is not a tool"
    if run.record.value and _REFUSED_BY_A_VALIDATOR.search(last_words):
        return "arguments-not-checked", f"{asks}, whose arguments are not valid"
    if last.exchange.request.get("stream") and run.record.value:
        if _could_not_parse(run):
            how = "were streamed in pieces" if call["input"] else "were streamed as an empty text"
            return "stream-fragments-mishandled", f"{asks}, and its arguments {how}"
        if slipped(run) and _NO_CHOICE.search(last_words):
            return "stream-fragments-mishandled", f"{asks}. Not every chunk has every field"
    if (
        not call["input"]
        and not raised
        and probes.goes_on_after([NO_TOOL])
        and not probes.goes_on_after([NO_TOOL | {"input": {}}])
    ):
        return "call-without-arguments-skipped", f"{asks}, which needs no arguments"
    if not raised and _ends_only_at(run, call, probes):
        return "tool-ends-run", f"{asks}. The agent goes on after other calls, but not after this"
    if not run.record.value or (not raised and _A_CALL_AS_THE_REASON.search(last_words)):
        return "single-round-only", asks
    if raised and _WRONG_BLOCK.search(raised.message):
        return "first-block-assumed-text", asks
    if unparsed(run) or (raised and "mapping, not str" in raised.message):
        return "arguments-not-passed", f"{asks}, with valid arguments"
    return "tool-exception-escapes", f"{asks}, which seems to have failed"


def _ends_only_at(run: ExpectedRun, call: Json, probes: Probes) -> bool:
    """A tool that fails would also end the run beside another call, and with a failing status."""
    if run.record.value:
        return probes.goes_on_after([NO_TOOL, call])
    return len(run.turns) > 1 or probes.goes_on_after([NO_TOOL])


def _asks(run: ExpectedRun, call: Json) -> str:
    return f"Reply {len(run.turns)} asks for {show_call(call['name'], call['input'])}"


def _asks_for_all(run: ExpectedRun, calls: list[Json]) -> str:
    more = f" and for {plural(len(calls) - 1, 'more call')}" if calls[1:] else ""
    return _asks(run, calls[0]) + more


def _last_words(run: ExpectedRun) -> str:
    return str(run.record.seen["stderr"][-2000:])


def _could_not_parse(run: ExpectedRun) -> bool:
    return unparsed(run) or bool(_NOT_JSON.search(_last_words(run)))
