"""Judging `chat`: each question is a run of lesson 1's loop, and the list keeps them all."""

from typing import Any

from autograder.diagnosis.comparison import compare_conversations, quoted
from autograder.lessons.loop.judge import judge_errand
from autograder.lessons.loop.scenarios import Errand
from autograder.messages import Json, blocks_of, role_of, text_of
from autograder.record import Record
from autograder.result import Finding


def judge_question(case: list[Errand], records: list[Record]) -> Finding | None:
    return judge_errand(case[0], records)


def judge_chat(case: list[Errand], records: list[Record]) -> Finding | None:
    so_far: list[Any] = []
    for errand, record in zip(case, records, strict=True):
        asked = f"chat(..., {quoted(errand.task, 40)})"
        if so_far and record.exchanges:
            sent = record.exchanges[0].messages
            due = [*so_far, {"role": "user", "content": errand.task}]
            if not _holds(sent, due):
                words = f"The first request of {asked} is not the conversation, then the question."
                shown = compare_conversations(sent, due, right="it should be")
                return Finding("history-not-kept", words, shown, place=record.exchanges[0].place)
        if fault := judge_errand(errand, [record]):
            return fault
        answer = {"role": "assistant", "content": record.replies[-1]["content"]}
        so_far = [*record.exchanges[-1].messages, answer]
        if fault := _not_stored(asked, record.seen["messages"], so_far):
            return fault
    return None


def _not_stored(asked: str, stored: list[Any], due: list[Json]) -> Finding | None:
    if _gist(stored) == _gist(due):
        return None
    shown = compare_conversations(stored, due, "your list holds", "it should hold")
    if _gist(stored)[: len(_gist(due[:-1]))] != _gist(due[:-1]):
        words = f"After {asked}, the caller's list lacks part of what was sent to the model."
        return Finding("history-not-kept", words, shown)
    if _holds(stored, due):
        words = f"After {asked}, the list goes on past the answer."
        return Finding("assistant-turn-duplicated", words, shown)
    words = (
        f"After {asked}, the list does not end with the model's answer as an assistant message, "
        "so a follow-up question has nothing to refer to."
    )
    return Finding("final-answer-not-stored", words, shown)


def _gist(messages: list[Any]) -> list[tuple[object, str]]:
    """Each message's words, however they are split into blocks, and its calls and results."""
    gist = []
    for message in messages:
        blocks = blocks_of(message)
        ids = [block.get("id") or block.get("tool_use_id") for block in blocks]
        pieces = [*ids, "".join(text_of(blocks).split())]
        gist += [(role_of(message), str(piece)) for piece in pieces if piece]
    return gist


def _holds(messages: list[Any], due: list[Json]) -> bool:
    """Whether all of `due` is there, in order."""
    rest = iter(_gist(messages))
    return all(
        any(role == who and words in said for who, said in rest) for role, words in _gist(due)
    )
