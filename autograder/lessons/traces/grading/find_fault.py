"""`find_fault`: the learner's reading of each conversation, beside ours."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from random import Random
from typing import TYPE_CHECKING, Any

from msgspec import json

from autograder.diagnosis.comparison import compare_conversations
from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.wording import brief
from autograder.lessons.series import first_fault
from autograder.lessons.spec import Check, Part
from autograder.lessons.traces.grading import find_fault_cases as cases
from autograder.lessons.traces.grading.find_fault_cases import Conversation
from autograder.messages import Json, calls_in, results_in
from autograder.pairing import pair, repeated
from autograder.record import Record
from autograder.result import Comparison, Finding, Row

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

KINDS = ("unanswered-call", "orphan-result", "split-results", "stuck-repeat")


def _faults(messages: list[Json]) -> Iterator[tuple[int, str]]:
    replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
    done: list[Any] = []
    for start, end in pairwise([-1, *replies, len(messages)]):
        waiting = calls_in(messages[start]) if start >= 0 else []
        sent = [(at, found) for at in range(start + 1, end) if (found := results_in(messages[at]))]
        yield from ((at, "split-results") for at, _ in sent[1:])
        for at, results in sent:
            pairing = pair(waiting, results)
            waiting = pairing.unanswered
            if pairing.orphans:
                yield at, "orphan-result"
            for call, result in pairing.calls:
                done += [(call["name"], call["input"], result["content"])] if result else []
                if result and repeated(done) == done[-1]:
                    yield at, "stuck-repeat"
        if waiting and start < len(messages) - 1:
            yield start, "unanswered-call"


def mixtures(kinds: tuple[str, ...], rng: Random) -> list[Conversation]:
    """Random conversations whose first fault is one that the steps so far ask for."""
    kept = []
    for conversation in (cases.random_conversation(rng) for _ in range(8)):
        faults = set(_faults(conversation.messages))
        if len(dict(faults)) == len(faults) and (not faults or min(faults)[1] in kinds):
            kept.append(conversation)  # as the exercise promises, no two faults share an index
    return kept


def read_each(harness: "Harness", conversations: list[Conversation]) -> None:
    for conversation in conversations:
        harness.call(json.decode(json.encode(conversation.messages)))  # as if read from a trace


def judge(conversations: list[Conversation], records: list[Record]) -> Finding | None:
    return first_fault(conversations, records, _fault)


def _fault(conversation: Conversation, record: Record) -> Finding | None:
    about, messages = conversation
    if finding := crash(record, f"Given {about}, your code"):
        finding.comparison = _listing(messages, None)
        return finding
    first = min(_faults(messages), default=None)
    wanted, got = first and (first[1], first[0]), record.value
    if isinstance(got, dict) and record.returned and record.returned.kind != "dict":
        got = list(got.values())  # a named tuple
    if record.returned and got == (wanted and list(wanted)):
        return None
    words = f"Called find_fault on {about}. Got {show_returned(record)}, expected {wanted}."
    match got:
        case None if wanted:
            bug = "repeat-detector-blind" if wanted[0] == "stuck-repeat" else "fault-missed"
        case [str(kind), int()] if kind in KINDS and wanted:
            bug = "fault-misplaced"
        case [str(kind), int()] if kind in KINDS:
            bug = "repeat-detector-overeager" if kind == "stuck-repeat" else "fault-imagined"
        case _:
            bug = "unexpected-shape"
            words += " Return None, or (kind, index) with one of the four kinds."
    return Finding(bug, words, _listing(messages, wanted))


def _listing(messages: list[Json], wanted: tuple[str, int] | None) -> Comparison:
    """The end of the conversation, or the part of it around the fault, with the calls' ids."""
    centre = wanted[1] if wanted else len(messages) - 3
    rows = []
    for at in range(max(centre - 7, 0), min(centre + 4, len(messages))):
        message = messages[at]
        for number, row in enumerate(compare_conversations([message], []).rows):
            block = message["content"][number] if isinstance(message["content"], list) else {}
            detail = brief(block.get("id") or block.get("content", ""), 30)
            mark = wanted[0] if wanted and (at, number) == (centre, 0) else ""
            rows.append(Row(f"{'' if number else at:>2}{row.left[2:]}", detail, mark))
    return Comparison("messages", "the call's id, or the result", rows)


def _step(name: str, kinds: int, *made: Callable[[Random], list[Conversation]]) -> Check[Any]:
    return Check(name, 1, [*made, partial(mixtures, KINDS[:kinds])], read_each, judge)


_FIRST = cases.one_call_twice, cases.one_call_twice, cases.one_call_unanswered
PART = Part(
    "find_fault",
    [
        _step("finds an unanswered call", 1, *_FIRST, cases.unanswered_calls),
        _step("finds an orphan result", 2, cases.orphan_results),
        _step("finds split results", 3, cases.split_results),
        _step("finds a stuck repeat", 4, cases.repeats, cases.near_repeats),
    ],
    stretch=True,
)
