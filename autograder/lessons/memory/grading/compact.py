"""`compact`: facts are put into every kind of message, and none may be lost."""

import copy
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from autograder.diagnosis.comparison import compare_conversations
from autograder.diagnosis.conversation import conversation_faults
from autograder.diagnosis.wording import plural, quoted
from autograder.lessons.awkward_text import awkward_text
from autograder.lessons.memory.grading import conversations as c
from autograder.lessons.memory.grading import trim
from autograder.lessons.memory.grading.conversations import one_round, says, text
from autograder.lessons.memory.grading.refusals import memory_refusal
from autograder.lessons.memory.ledger import (
    NOTES_HEADING,
    PAGE_HEADING,
    READ_PAGE,
    TASK,
    facts_in,
    make_ledger,
)
from autograder.lessons.memory.reader import note_taker
from autograder.lessons.memory.shown import words_in
from autograder.lessons.spec import Part, Steps
from autograder.lessons.to_json import to_json
from autograder.messages import Json, blocks_of, calls_in, role_of, text_of, texts_of
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

DEFAULT_KEEP_LAST = 2


class Compactions(NamedTuple):
    messages: list[Json]
    keep_lasts: list[int | None]  # None: the argument is left out
    objects_every: int = 0
    later: list[Json] | None = None  # added to the first result, which is then compacted again
    in_blocks: bool = False  # whether the summary comes as several text blocks


def _pages(rng: Random, lines: list[int]) -> list[str]:
    """Each ends on a fact of its own."""
    return make_ledger(rng, lines, range(1, len(lines) + 1)).pages


def three_rounds(rng: Random) -> Compactions:
    """Listed twice, so that the second case shows what was remembered from the first."""
    rounds = (one_round(rng, page) for page in _pages(rng, [3] * 3))
    return Compactions(c.conversation(TASK, rounds), [2])


def with_thinking(rng: Random) -> Compactions:
    """The cut falls inside a round, before a question, at the end, and nowhere."""
    rounds = [one_round(rng, it, before=[c.THINKING, c.REDACTED]) for it in _pages(rng, [2] * 3)]
    rounds.insert(2, [says("user", "What is on the next page?")])
    return Compactions(c.conversation(TASK, rounds), [6, 3, 0, 7], objects_every=2)


def facts_everywhere(rng: Random) -> Compactions:
    """It ends on a question and a round, so that a tail of two differs from one of three."""
    pages = iter(_pages(rng, [60, 60, *[0] * 12]))
    long = f"{next(pages)}\n{next(pages)}"

    def fact() -> str:
        return f"{facts_in(next(pages))[0]}."

    def deep_in_words() -> str:
        return f"{'Bear with me. ' * 200}{fact()}{' That is all.' * 100}"

    stretches = [
        one_round(rng, long, f"{next(pages)}\n{awkward_text(rng)}", next(pages)),
        one_round(rng, next(pages), before=[text(fact())], after=[text(fact())]),
        one_round(rng, f"{next(pages)}\nThe rest is locked.", is_error=True),
        [says("assistant", [text("I recall:"), text(deep_in_words())])],
        [says("user", deep_in_words())],
        [says("assistant", fact()), says("user", [text("Read on."), text(fact())])],
        one_round(rng, next(pages)),
    ]
    messages = c.conversation(f"{TASK}\n{awkward_text(rng)}", stretches)
    return Compactions(messages, [None], 1, in_blocks=True)


def many_rounds(rng: Random) -> Compactions:
    """The last message to be dropped is the user's."""
    told, *pages = _pages(rng, [0] * 60)
    rounds = [one_round(rng, page) for page in pages]
    rounds.insert(-1, [says("assistant", "Anything else?"), says("user", facts_in(told)[0])])
    return Compactions(c.conversation(TASK, rounds), [2])


def one_message_to_drop(rng: Random) -> Compactions:
    first, second = _pages(rng, [0, 0])
    stretches = [[says("user", f"My bank says: {facts_in(first)[0]}.")], one_round(rng, second)]
    return Compactions(c.conversation(TASK, stretches), [2])


def compacted_twice(rng: Random) -> Compactions:
    """Both conversations are as long, so only what they say tells them apart."""
    pages = _pages(rng, [2] * 5)
    rounds = [one_round(rng, page, before=[c.THINKING]) for page in pages[:3]]
    rounds.insert(0, [says("user", "Start at page 1.")])
    later = [message for page in pages[3:] for message in one_round(rng, page)]
    return Compactions(c.conversation(TASK, rounds), [2], 1, later)


def compact_each(harness: "Harness", case: Compactions) -> None:
    history: list[Json] = []
    client = harness.client(note_taker(history, in_blocks=case.in_blocks), bind_thinking=True)

    def compact(messages: list[Json], keep_last: int | None) -> Any:
        history[:] = to_json(messages)
        tools, rest = [copy.deepcopy(READ_PAGE)], [] if keep_last is None else [keep_last]
        kept = c.watched(harness, messages, partial(harness.call, client, messages, tools, *rest))
        harness.observe(tools_changed=tools != [READ_PAGE])
        return kept

    messages = c.handed_over(case.messages, case.objects_every)
    for keep_last in case.keep_lasts:
        kept = compact(messages, keep_last)
        if case.later and isinstance(kept, list):
            compact([*kept, *copy.deepcopy(case.later)], keep_last)


def judge(case: Compactions, records: list[Record]) -> Finding | None:
    inputs = [(case.messages, keep_last) for keep_last in case.keep_lasts]
    if case.later and isinstance(records[0].value, list):
        inputs.append(([*records[0].value, *case.later], case.keep_lasts[0]))
    task = case.messages[0]["content"]
    for (messages, given), record in zip(inputs, records, strict=True):
        keep_last = DEFAULT_KEEP_LAST if given is None else given
        if fault := (
            next(filter(None, map(memory_refusal, record.exchanges)), None)
            or trim.call_fault(messages, record)
            or _result_fault(task, messages, keep_last, record)
        ):
            what = plural(len(messages), "message")
            what = what if messages is case.messages else "its own result plus two new rounds"
            how = f"keep_last={keep_last}{' (the default)' * (given is None)}"
            return replace(fault, message=f"Called compact on {what} with {how}. {fault.message}")
    return None


def _result_fault(task: str, messages: list[Json], keep: int, record: Record) -> Finding | None:
    got, start = record.value, trim.tail_start(messages, keep)
    if record.seen["tools_changed"]:
        return Finding("input-mutated", "It changed the `tools` that it was given.")
    if start == 1 and record.exchanges:
        words = "There was nothing to drop, but it paid for a summary."
        return Finding("compaction-too-eager", words, place=record.exchanges[0].place)
    if start == 1:
        return trim.cut_fault(messages, keep, record)
    tail = trim.meaning(messages[start:], thinking=False)
    head = got[: max(len(got) - len(tail), 0)]
    too_long = trim.meaning(head[-1:]) == trim.meaning([messages[start - 1]])
    if not got or role_of(got[0]) != "user" or task not in text_of(blocks_of(got[0])):
        bug, words = "trim-loses-task", "The first message does not hold the task, word for word."
    elif fault := trim.orphan_fault(got) or _summary_fault(task, got) or trim.thinking_fault(got):
        bug, words = fault
    elif words := _lost(messages[:start], got, record):
        bug = "compaction-loses-fact"
    elif trim.meaning(got[len(head) :]) != tail or any(map(calls_in, head)) or too_long:
        bug = "trim-wrong-length"
        words = f"After the task and the summary, expected the last {plural(len(tail), 'message')}."
    elif trim.meaning(messages[:1])[0] in trim.meaning(head[1:]):
        bug, words = "trim-wrong-length", "The message with the task is there twice."
    elif PAGE_HEADING in words_in(head):
        bug, words = "trim-wrong-length", "The old results are still there, as text."
    elif stray := set(facts_in(words_in(head))) - set(facts_in(words_in(messages))):
        bug, words = "state-shared-between-runs", f"{quoted(min(stray))} is from another call."
    elif role_of(got[-1]) != "user":
        bug, words = "malformed-request", "It ends on an assistant message, which the API refuses."
    else:
        return next(conversation_faults(got, sent=True), None)
    due = [says("user", task), says("user", "(the summary)"), *tail]
    return Finding(bug, words, compare_conversations(got, due, "you returned", "for example"))


def _summary_fault(task: str, got: list[Json]) -> tuple[str, str] | None:
    for at, message in enumerate(got):
        said = text_of(blocks_of(message))
        if NOTES_HEADING not in str(message):
            continue
        if NOTES_HEADING not in said or "TextBlock(" in said or trim.thinking_fault([message]):
            words = "You put the reply, or its blocks, where the summary belongs. Use its text."
        elif role_of(message) != "user":
            words = f'The summary has the role {quoted(role_of(message))}. It must be "user".'
        elif at == 0 and said.index(NOTES_HEADING) < said.index(task):
            words = "The summary comes before the task. It must come after it."
        elif any(map(calls_in, got[:at])):
            words = "The summary comes after messages that were kept. It must come before them."
        else:
            continue
        return "summary-misplaced", words
    return None


def _lost(old: list[Json], got: list[Json], record: Record) -> str:
    if not record.replies:
        return "It drops messages without asking `client` for a summary of them."
    if not any(NOTES_HEADING in str(reply["content"]) for reply in record.replies):
        return "Nothing in its request asks for a summary, so the model went on with the task."
    kept = words_in(got)
    for at, message in enumerate(old):
        for fact in (fact for fact in facts_in(words_in([message])) if fact not in kept):
            why = "Your request for a summary did not show it to the model."
            if any(fact in words_in(each.messages, each.request) for each in record.exchanges):
                why = "The model put it in the summary, but your result lacks the whole summary."
                if len(texts_of(record.replies[-1]["content"])) > 1:
                    why += " It came in several text blocks, and `text_in(reply)` joins them."
            where = f"message {at} ({role_of(message)})"
            return f"The fact {quoted(fact)} was in {where}, and it is gone. {why}"
    return ""


_step = Steps(compact_each, judge)


PART = Part(
    "compact",
    [
        _step("puts a summary in place of old messages", three_rounds, three_rounds, basic=True),
        _step(
            "cuts where trim does, and loses no fact", with_thinking, facts_everywhere, many_rounds
        ),
        _step("loses nothing the second time", compacted_twice, one_message_to_drop),
    ],
)
