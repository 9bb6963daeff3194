"""Faults in the request that follows a reply with calls: is that reply there, and all before it?"""

from collections import Counter
from typing import Any

from autograder.diagnosis.wording import brief, quoted, show_call, show_value
from autograder.messages import (
    THINKING,
    Json,
    blocks_of,
    calls_in,
    of_type,
    results_in,
    role_of,
    text_of,
    turns_of,
)
from autograder.record import Exchange
from autograder.result import Finding


def follow_up_fault(
    request: str, exchange: Exchange, previous: Exchange, whole_history: bool
) -> Finding | None:
    messages, reply = exchange.messages, previous.response
    calls = calls_in(reply)
    if not calls:
        return None
    ids = _call_ids([reply])
    asked = set(ids)
    holders = [
        at
        for at, message in enumerate(messages)
        if role_of(message) == "assistant" and asked.intersection(_call_ids([message]))
    ]
    if not holders:
        if exchange.ok and not whole_history and messages != previous.messages:
            return None  # the round was summarised or trimmed away
        return _reply_missing(request, messages, previous)
    return (
        _reply_misplaced(request, messages, holders, ids)
        or _text_repeated(request, messages[len(previous.messages) :], reply)
        or (_history_fault(request, messages, previous.messages, ids) if whole_history else None)
        or _stale_results(request, messages[holders[0] :], previous.messages, ids)
        or (_reply_altered(request, messages, holders, reply) if whole_history else None)
    )


def _reply_missing(request: str, messages: list[Any], previous: Exchange) -> Finding:
    call = calls_in(previous.response)[0]
    known = set(map(repr, previous.messages))
    added = [message for message in messages if repr(message) not in known]
    if not added or all(role_of(m) == "user" and not blocks_of(m) for m in added):
        return Finding(
            "history-not-kept",
            f"{request} holds neither the model's last reply nor a result, so the model can only "
            f"ask for {show_call(call.get('name'), call.get('input'))} again.",
        )
    if any(calls_in(message) and role_of(message) == "user" for message in added):
        words = "sends the model's reply under the role \"user\". It is the assistant's turn."
    elif any(role_of(m) == "assistant" and calls_in(m) for m in added):
        return Finding(
            "wrong-tool-use-id",
            f"{request} gives the model's call another id than its own, {call.get('id')}.",
        )
    elif kept := [m for m in added if role_of(m) == "assistant" and not results_in(m)]:
        words = _what_was_kept(kept[0].get("content"), call)
    elif any(role_of(message) is None for message in added):
        stray = brief(show_value(next(m for m in added if role_of(m) is None)), 40)
        words = f'has {stray} in `messages`, which is no {{"role": ..., "content": ...}} message.'
    else:
        words = f"sends the result of {call.get('id')}, but not the reply that asked for it."
    return Finding("forgot-tool-use", f"{request} {words}")


def _what_was_kept(content: object, call: Json) -> str:
    """The content of an assistant message that lacks the call, in words."""
    match content:
        case {"type": "message"} | [{"type": "message"}]:
            return "has the whole response object as content. Only its `.content` goes there."
        case [list(), *_]:
            return (
                "has the reply's blocks in a list inside a list. `reply.content` is a list already."
            )
        case dict():
            return (
                "has one bare block as the reply's content. Content is the list of all its blocks."
            )
    how = "as text only" if text_of(content) or isinstance(content, str) else "without its call"
    return f"keeps the model's reply {how}. Its tool_use block, {call.get('id')}, is gone."


def _reply_misplaced(
    request: str, messages: list[Any], holders: list[int], ids: list[str]
) -> Finding | None:
    kept = Counter(_call_ids([messages[at] for at in holders]))
    if twice := [id for id in ids if kept[id] > 1]:
        words = f"holds the model's last reply {kept[twice[0]]} times. It was said once."
        return Finding("assistant-turn-duplicated", f"{request} {words}")
    if _answers(messages[: holders[0]], ids) and not _answers(messages[holders[0] :], ids):
        words = f"sends the result of {ids[0]} before the reply that asked for it."
        return Finding("forgot-tool-use", f"{request} {words}")
    after = messages[holders[-1] + 1 :]
    if len(after) > 1 and calls_in(after[0]) and _answers(after[1:], _call_ids(after[:1])):
        answered_at = next((at for at, m in enumerate(after) if _answers([m], ids)), None)
        if answered_at and not _answers([after[answered_at]], _call_ids(after[:1])):
            words = (
                f"has an earlier round between the reply that asked for {ids[0]} and its result."
            )
            return Finding("forgot-tool-use", f"{request} {words}")
    if dropped := [id for id in ids if id not in kept]:
        if _answers(messages, dropped):
            words = f"sends the result of {dropped[0]}, but not the tool_use block that asked."
            return Finding("forgot-tool-use", f"{request} {words}")
        words = f"keeps and answers {len(ids) - len(dropped)} of the reply's {len(ids)} calls."
        return Finding("only-one-call-answered", f"{request} {words}")
    if any(results_in(message) for message in messages[holders[0] + 1 : holders[-1]]):
        words = f"breaks one reply with {len(ids)} calls into a separate round for each call."
        return Finding("results-split-across-messages", f"{request} {words}")
    return None


def _text_repeated(request: str, added: list[Any], reply: Json) -> Finding | None:
    said = "".join(text_of(blocks_of(reply)).split())
    kept = [text_of(blocks_of(message)) for message in added if role_of(message) == "assistant"]
    if said and "".join("".join(kept).split()) == said * 2:
        words = "holds the text of the model's last reply twice. The whole reply already has it."
        return Finding("assistant-turn-duplicated", f"{request} {words}")
    return None


def _answers(messages: list[Any], ids: list[str]) -> bool:
    answered = {str(result.get("tool_use_id")) for m in messages for result in results_in(m)}
    return not answered.isdisjoint(ids)


def _call_ids(messages: list[Any]) -> list[str]:
    return [str(call.get("id")) for message in messages for call in calls_in(message)]


def _history_fault(
    request: str, messages: list[Any], before: list[Any], ids: list[str]
) -> Finding | None:
    had, has = _call_ids(before), _call_ids(messages)
    if again := [id for id in Counter(has) - Counter(had + ids) if id in had]:
        words = f"holds the reply that asked for {again[0]} once more. It was said once."
        return Finding("assistant-turn-duplicated", f"{request} {words}")
    if messages[: len(before)] == before:
        return None
    if lost := list(Counter(had) - Counter(has)):
        if messages[0] == before[0] and all(_answers(messages, [id]) for id in lost):
            words = f"still has the result of {lost[0]}, but no longer the reply that asked for it."
            return Finding("forgot-tool-use", f"{request} {words}")
        words = f"has lost the round of {lost[0]}, so the model no longer knows what that found."
    elif has[: len(had)] != had:
        words = "has the rounds in another order than they happened."
    elif role_of(messages[0]) != "user" and role_of(before[0]) == "user":
        words = "no longer starts with the task."
    elif _thinking(before) != _thinking(messages)[: len(_thinking(before))]:
        words = "has dropped or changed a thinking block of an earlier reply."
        return Finding("thinking-block-dropped", f"{request} {words}")
    else:
        return None
    return Finding("history-not-kept", f"{request} {words}")


def _stale_results(
    request: str, tail: list[Any], before: list[Any], ids: list[str]
) -> Finding | None:
    old = list(set(_call_ids(before)) - set(ids))
    if _answers(tail, old) and _answers(tail, ids):
        words = "answers the latest call, and then also a call from an earlier round once more."
        return Finding("result-sent-twice", f"{request} {words}")
    return None


def _thinking(messages: list[Any]) -> list[tuple[Any, ...]]:
    blocks = [block for message in messages for block in of_type(blocks_of(message), *THINKING)]
    return [(block.get("thinking"), block.get("signature"), block.get("data")) for block in blocks]


def _reply_altered(
    request: str, messages: list[Any], holders: list[int], reply: Json
) -> Finding | None:
    turn = next(turn for turn in turns_of(messages) if turn.first <= holders[0] <= turn.last)
    kept = {"content": turn.blocks}
    if _thinking([kept]) != _thinking([reply]):
        verb = "changes" if len(_thinking([kept])) == len(_thinking([reply])) else "leaves out"
        words = f"{verb} the thinking block of the model's last reply. It must go back untouched."
        return Finding("thinking-block-dropped", f"{request} {words}")
    if _thinking([reply]) and turn.blocks[0].get("type") not in THINKING:
        words = "moves the thinking block away from the front of the model's last reply."
        return Finding("thinking-block-dropped", f"{request} {words}")
    said = "".join(text_of(turn.blocks).split())
    for block in of_type(blocks_of(reply), "text"):
        if "".join(str(block.get("text")).split()) not in said:
            words = f"leaves {quoted(block.get('text'), 40)} out of the model's last reply."
            return Finding("reply-not-kept-whole", f"{request} {words}")
    for call, echo in zip(calls_in(reply), calls_in(kept), strict=False):
        if any(call.get(key) != echo.get(key) for key in ("id", "name", "input")):
            words = f"changes the model's call {show_call(call.get('name'), call.get('input'))}."
            return Finding("reply-not-kept-whole", f"{request} {words}")
    return None
