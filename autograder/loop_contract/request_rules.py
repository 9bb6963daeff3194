"""The rules that can be judged from requests alone, whoever sent them and in whatever language."""

from dataclasses import replace
from typing import Any

from autograder.diagnosis.conversation import conversation_faults
from autograder.loop_contract.conversations import carries_words, holds, only_appends, outline
from autograder.loop_contract.garbled_text import garbling_rule
from autograder.loop_contract.replay import ExpectedRun, Turn
from autograder.loop_contract.violation import Rule
from autograder.messages import Json, blocks_of, calls_in, role_of, text_of
from autograder.record import Exchange

_LONG_CONVERSATION = 8_000  # characters


def conversation_rule(run: ExpectedRun, exchange: Exchange, previous: Turn | None) -> Rule | None:
    """The rule that a request's messages break, given the turn before it."""
    if previous is None:
        return None if _starts_right(run, exchange) else Rule.STARTS_RIGHT
    if previous.step in run.contract.further_tries:  # that reply may be kept or thrown away
        return None if _is_sound(exchange.messages) else Rule.KEEPS_THE_CONVERSATION
    is_accepted = not run.is_refused(exchange)
    follows = _follows_shortened if is_accepted and _may_shorten(run, previous) else _follows
    if follows(exchange, previous):
        return None
    bare = replace(previous, exchange=_without_words(previous.exchange, previous))
    if is_accepted and follows(_without_words(exchange, previous), bare):
        # Arguments that were not JSON may be mended, and many APIs demand that.
        is_mended = any(isinstance(call["input"], str) for call in calls_in(previous.reply))
        return None if is_mended else _words_rule(run, exchange, previous)
    return Rule.KEEPS_THE_CONVERSATION


def _words_rule(run: ExpectedRun, exchange: Exchange, previous: Turn) -> Rule:
    if run.contract.reports != "process":
        return Rule.KEEPS_THE_WORDS
    if _carries_text_over(run, exchange, previous):
        return Rule.KEEPS_REPLIES_APART
    sent = "\n".join(text_of(blocks_of(message)) for message in exchange.messages)
    return garbling_rule(text_of(previous.reply["content"]), sent) or Rule.KEEPS_THE_WORDS


def _carries_text_over(run: ExpectedRun, exchange: Exchange, previous: Turn) -> bool:
    """Whether the newest reply is sent back with the text of earlier ones before its own."""
    whole = (it for it in run.turns if it.number <= previous.number and it.step == "run_calls")
    texts = [text for turn in whole if (text := _unspaced(turn.reply))]
    replies = [_unspaced(it) for it in exchange.messages if role_of(it) == "assistant"]
    return len(texts) > 1 and replies[-1:] == ["".join(texts)]


def _unspaced(message: Json) -> str:
    return "".join(text_of(blocks_of(message)).split())


def _may_shorten(run: ExpectedRun, previous: Turn) -> bool:
    """Whether there is a reason to: many turns or calls, a summary, a 400 or long results."""
    turns = sum(turn.number <= previous.number for turn in run.turns)
    return run.contract.may_shorten_conversation and (
        turns >= run.contract.keeps_first_turns
        or (turns > 1 and _calls_so_far(previous) > run.contract.keeps_first_turns)
        or 400 in run.setup.outages
        or any(number > 1 for number in run.setup.side_requests)
        or len(str(previous.exchange.messages)) > _LONG_CONVERSATION
    )


def _calls_so_far(turn: Turn) -> int:
    return sum(len(calls_in(message)) for message in [*turn.exchange.messages, turn.reply])


def _without_words(exchange: Exchange, previous: Turn) -> Exchange:
    """With none of the model's text, and none of its arguments that were not valid JSON."""
    broken = [call["id"] for call in calls_in(previous.reply) if isinstance(call["input"], str)]

    def bare(message: Any) -> Any:
        if role_of(message) != "assistant":
            return message
        blocks = [block for block in blocks_of(message) if block.get("type") != "text"]
        blocks = [block | {"input": {}} if block.get("id") in broken else block for block in blocks]
        return message | {"content": blocks}

    request = exchange.request | {"messages": list(map(bare, exchange.messages))}
    return Exchange(request, exchange.status, bare(exchange.response))


def request_rule(run: ExpectedRun, exchange: Exchange) -> Rule | None:
    """The rule that a request breaks by itself."""
    if run.is_refused(exchange):
        return Rule.SENDS_VALID_REQUESTS
    if not carries_words(exchange.messages, run.setup.task, exchange.request.get("system")):
        return Rule.SENDS_THE_TASK
    return Rule.OFFERS_THE_TOOLS if tools_lacking(run, exchange) else None


def tools_lacking(run: ExpectedRun, exchange: Exchange) -> list[Json]:
    sent, given = exchange.request.get("tools") or [], run.setup.tools
    if (exchange.request.get("tool_choice") or {}).get("type") == "none":
        return given
    if sent == given or (sent and run.contract.may_vary_tools):
        return []
    reworded = run.contract.may_reword_tools
    offered = [_essentials(tool, reworded) for tool in sent]
    return [tool for tool in given if _essentials(tool, reworded) not in offered]


def _essentials(tool: Json, reworded: bool) -> tuple[object, ...]:
    schema = tool.get("input_schema") or {}
    arguments, description = schema.get("properties") or {}, str(tool.get("description")).split()
    if reworded:
        return tool.get("name"), description, {key: a.get("type") for key, a in arguments.items()}
    return tool.get("name"), description, arguments, set(schema.get("required") or ())


def _starts_right(run: ExpectedRun, first: Exchange) -> bool:
    setup, messages = run.setup, first.messages
    if any(carries_words(messages, task) for task in setup.other_tasks):
        return False
    if setup.earlier_messages is None:
        return _is_sound(messages)
    return (
        outline(messages) == outline(setup.earlier_messages)
        and holds(messages, setup.earlier_messages, setup.earlier_questions)
        and (not setup.earlier_messages or _is_sound(messages))
    )


def _follows(exchange: Exchange, previous: Turn) -> bool:
    """Whether the request is the last one, then its reply, whole, then a result for each call."""
    sent, before, due = exchange.messages, previous.exchange.messages, previous.messages
    if previous.step == "call_again" and sent and role_of(sent[-1]) == "user":
        return False  # a paused model is still in its own turn
    if sent[: len(before)] == before:  # the usual case, in which only the new part needs reading
        sent = sent[len(before) :]
    else:
        due = [*before, *due]
    return outline(sent) == outline(due) and _is_sound(sent)


def _follows_shortened(exchange: Exchange, previous: Turn) -> bool:
    """The same, except that a request which edits the conversation may leave anything old out."""
    if not only_appends(previous.exchange, exchange):
        latest = outline(previous.messages, thinking=False)
        if any(outcome.call["id"] in str(exchange.messages) for outcome in previous.calls.outcomes):
            return _ends_with(exchange.messages, latest) or not _has_calls(exchange.messages)
        return True
    return _follows(exchange, previous)


def _ends_with(messages: list[Any], latest: list[Any]) -> bool:
    return outline(messages, thinking=False)[-len(latest) :] == latest and _is_sound(messages)


def _has_calls(messages: list[Any]) -> bool:
    return any(map(calls_in, messages))


def _is_sound(messages: list[Any]) -> bool:
    return next(conversation_faults(messages, sent=True), None) is None
