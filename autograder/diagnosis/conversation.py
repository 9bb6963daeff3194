"""Faults that a list of messages shows by itself: how its calls and results pair up."""

from collections.abc import Iterator, Sequence
from typing import Any

from autograder.diagnosis.wording import brief, kind_of, plural, quoted, show_call, show_value
from autograder.messages import (
    Json,
    Turn,
    calls_in,
    is_result_text,
    of_type,
    results_in,
    role_of,
    text_of,
    turns_of,
)
from autograder.pairing import pair
from autograder.result import Finding


def conversation_faults(
    messages: Sequence[Any], *, sent: bool = False, may_split: bool = False
) -> Iterator[Finding]:
    """Each fault in order. Calls at the very end are a fault only in a list that was `sent`.

    Ids are paired within a round, never across the list: some providers reuse them. With
    `may_split`, each result may have a message of its own, as OpenAI's format requires.
    """
    turns = turns_of(messages)
    duplicated: list[Json] = []
    for at, turn in enumerate(turns):
        fault = None
        if _holds_misplaced_result(turn, messages):
            fault = _wrong_role(turn)
        elif turn.role == "assistant" and _calls(turn):
            if _calls(turn) != duplicated:  # a later copy's missing results are only a symptom
                fault = _round_fault(turns[at : at + 3], messages, sent, may_split)
                is_copied = fault and fault.bug == "assistant-turn-duplicated"
                duplicated = _calls(turn) if is_copied else []
        elif (results := _results(turn)) and not (at and _calls(turns[at - 1])):
            fault = _at(
                turn.last,
                "forgot-tool-use",
                f"sends the result of {brief(results[0].get('tool_use_id'))}, but the reply "
                "that asked for it does not come before it.",
            )
        if fault:
            yield fault


def round_fault(calls: list[Json], results: list[Json], subject: str) -> Finding | None:
    """What is wrong with `results` as the answer to `calls`. `subject` is what to call them."""
    answer = Turn("user", results, 0, 0)
    fault = _pairing_fault(answer, calls) or _packing_fault(answer, [{"content": results}], False)
    return fault and Finding(fault.bug, subject + fault.message.removeprefix("Message 0"))


def _at(index: int, bug: str, words: str) -> Finding:
    return Finding(bug, f"Message {index} {words}", index=index)


def _calls(turn: Turn) -> list[Json]:
    return of_type(turn.blocks, "tool_use")


def _results(turn: Turn) -> list[Json]:
    return of_type(turn.blocks, "tool_result")


def _ids(blocks: list[Json], key: str) -> list[str]:
    return [str(block.get(key)) for block in blocks]


def _holds_misplaced_result(turn: Turn, messages: Sequence[Any]) -> bool:
    if turn.role is None:  # a result block, or a list of them, appended as if it were a message
        bare = messages[turn.first]
        return bool(results_in({"content": bare if isinstance(bare, list) else [bare]}))
    if turn.role in ("user", "assistant", "system"):
        return turn.role != "user" and bool(_results(turn))
    return bool(_results(turn)) or turn.role in ("tool", "function", "tool_result")


def _wrong_role(turn: Turn) -> Finding:
    where = f"under the role {quoted(turn.role)}" if turn.role else "with no role around it"
    words = f'carries a tool result {where}. Results travel in a "user" message.'
    return _at(turn.last, "result-in-wrong-role", words)


def _round_fault(
    turns: list[Turn], messages: Sequence[Any], sent: bool, may_split: bool
) -> Finding | None:
    """What is wrong with the answer to the calls in `turns[0]`."""
    asking, calls = turns[0], _calls(turns[0])
    asked = _ids(calls, "id")
    answer = turns[1] if len(turns) > 1 else None
    answered = _ids(_results(answer), "tool_use_id") if answer else []
    said_again = len(turns) > 2 and _calls(turns[2]) == calls
    if len(set(asked)) < len(asked) or (said_again and len(answered) < len(asked)):
        index = turns[2].first if said_again else asking.last
        words = f"repeats a reply that is already there, so {brief(asked[0])} is asked for twice."
        return _at(index, "assistant-turn-duplicated", words)
    if answer and _holds_misplaced_result(answer, messages):
        return None  # reported when that turn is read
    if fault := _passed_over(asking, set(answered), messages):
        return fault
    if answer is None:
        return _unanswered(asking.last, calls[0]) if sent else None
    if not answered:
        return _no_results(asking, answer, calls[0], messages)
    return _pairing_fault(answer, calls) or _packing_fault(answer, messages, may_split)


def _passed_over(asking: Turn, answered: set[str], messages: Sequence[Any]) -> Finding | None:
    """A message with calls that the model's next reply follows, with no results between."""
    for at in range(asking.first, asking.last):
        if (calls := calls_in(messages[at])) and answered.isdisjoint(_ids(calls, "id")):
            return _unanswered(at, calls[0])
    return None


def _unanswered(index: int, call: Json) -> Finding:
    shown = show_call(call.get("name"), call.get("input"))
    return _at(index, "forgot-tool-result", f"asks for {shown}, and no result follows it.")


def _no_results(asking: Turn, answer: Turn, call: Json, messages: Sequence[Any]) -> Finding:
    message = messages[answer.first]
    content = message.get("content") if role_of(message) else None
    if words := _misshapen_result(content):
        return _at(answer.first, "malformed-request", words)
    words_instead = text_of(answer.blocks).strip()
    repeats_the_task = words_instead == text_of(turns_of(messages[:1])[0].blocks).strip()
    if content in (None, "", []) or repeats_the_task:
        return _unanswered(asking.last, call)
    words = (
        f"answers {brief(call.get('id'))} with {quoted(words_instead or content, 40)} and no "
        "tool_result block, so nothing ties the answer to the call."
    )
    return _at(answer.first, "result-as-plain-text", words)


def _misshapen_result(content: object) -> str:
    """What is wrong with content that was meant as result blocks, if it was."""
    match content:
        case {"role": _} | [{"role": _}, *_]:
            return "has a whole message as its content. Append that inner message itself."
        case {"type": "tool_result"} | {"tool_use_id": _}:
            return "has one bare block as its content. Content is a list of blocks, even of one."
        case [[{"type": "tool_result"}, *_], *_]:
            return "has its results in a list inside a list. Content is one flat list of blocks."
        case [{"tool_use_id": _, **rest}, *_]:
            has = f"the type {quoted(rest['type'])}" if "type" in rest else 'no "type"'
            return f'has a result with {has}. The type of a result is "tool_result".'
    return ""


def _pairing_fault(answer: Turn, calls: list[Json]) -> Finding | None:
    pairing = pair(calls, _results(answer))
    if pairing.orphans:
        id = pairing.orphans[0].get("tool_use_id")
        label = "no tool_use_id" if id is None else f"the id {quoted(id)}"
        words = (
            f"has a result with {label}, but the reply before it asks only for "
            f"{brief(', '.join(_ids(calls, 'id')), 80)}."
        )
        return _at(answer.last, "wrong-tool-use-id", words)
    if pairing.extras:
        id = brief(pairing.extras[0].get("tool_use_id"))
        if not pairing.unanswered:
            return _at(answer.last, "result-sent-twice", f"answers {id} a second time.")
        words = f"gives the id {id} to more than one result. Each call has its own id."
        return _at(answer.last, "wrong-tool-use-id", words)
    if left := pairing.unanswered:
        words = (
            f"answers {len(calls) - len(left)} of the reply's {plural(len(calls), 'call')}. "
            f"{show_call(left[0].get('name'), left[0].get('input'))} has no result."
        )
        return _at(answer.last, "only-one-call-answered", words)
    return None


def _packing_fault(answer: Turn, messages: Sequence[Any], may_split: bool) -> Finding | None:
    """Every call has its result; are the results sent in the right form?"""
    results = _results(answer)
    holders = [at for at in range(answer.first, answer.last + 1) if results_in(messages[at])]
    if len(holders) > 1 and not may_split:
        words = (
            f"starts a second message of results for one reply ({len(holders)} in all). The API "
            "allows that, but it teaches the model to stop making calls in parallel."
        )
        return _at(holders[1], "results-split-across-messages", words)
    if answer.blocks[: len(results)] != results:
        words = "puts text in front of a result. After a call, the results must come first."
        return _at(answer.first, "text-before-tool-result", words)
    for result in results:
        if not is_result_text(result.get("content")):
            words = (
                f"gives {brief(show_value(result['content']), 50)} as a result's content. That is "
                f"a Python {kind_of(result['content'])}, and the API takes only text there."
            )
            return _at(holders[0], "result-not-text", words)
    return None
