"""`trim`: generated conversations are cut at every length."""

from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from autograder.diagnosis.comparison import compare_conversations
from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.wording import plural
from autograder.lessons.awkward_text import awkward_text
from autograder.lessons.memory.grading import conversations as c
from autograder.lessons.memory.grading.conversations import one_round, says, text
from autograder.lessons.memory.ledger import TASK
from autograder.lessons.series import call_each, first_fault
from autograder.lessons.spec import Part, Steps
from autograder.messages import THINKING, Json, blocks_of, of_type, results_in, role_of
from autograder.model.tokens import essence
from autograder.pairing import pairings
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness


class Cuts(NamedTuple):
    messages: list[Json]
    keep_lasts: list[int]
    objects_every: int = 0


def _rounds(rng: Random, count: int) -> list[Json]:
    pages = ([f"Page {rng.randrange(99)}"] * (1 + at % 2) for at in range(count))
    return c.conversation(f"{TASK} ({rng.randrange(9000)})", (one_round(rng, *it) for it in pages))


def one_cut(rng: Random) -> Cuts:
    """Listed twice, so that the second case shows what was remembered from the first."""
    return Cuts(_rounds(rng, 3), [2])


def between_rounds(rng: Random) -> Cuts:
    return Cuts(_rounds(rng, 3), [4, 6, 7, 8, 20, 0, 4])


def a_long_tail(rng: Random) -> Cuts:
    """Nothing that is kept may be shortened, merged or left out for being said twice."""
    messages = [says(("user", "assistant")[at % 2], f"Message {at}.") for at in range(111)]
    long = f" {awkward_text(rng)}{' And so on.' * 1000}\n"
    messages[0], messages[50] = says("user", f"{TASK}{long}"), says("user", long)
    messages[51:53] = one_round(rng, long * 2, before=[text(long), text("Yes."), text("Yes.")])
    return Cuts(messages, [104])


def after_an_answer(rng: Random) -> Cuts:
    return Cuts([*_rounds(rng, 1), says("assistant", "Nothing was charged twice.")], [1, 0])


def only_a_task(rng: Random) -> Cuts:
    return Cuts(c.conversation(awkward_text(rng), []), [0, 3])


def inside_rounds(rng: Random) -> Cuts:
    return Cuts(_rounds(rng, 3), [3, 5, 1])


def with_questions(rng: Random) -> Cuts:
    """Every kind of user message, and messages that are equal to each other and to the task."""
    task = [text(TASK), text("Be brief.") | {"cache_control": {"type": "ephemeral"}}]
    receipt = {"type": "document", "source": {"type": "text", "data": "Paid 24.00, twice."}}
    later = says("assistant", "Please ask me later.")
    stretches = [
        one_round(rng, ""),
        one_round(rng, [text("The ledger is locked.")], is_error=True),
        one_round(rng, awkward_text(rng), "2", before=[text("Two.")], after=[text("That is all.")]),
        [later, says("user", f" Does any tool_result show this? {awkward_text(rng)}\n")],
        [
            says("assistant", [text("I am thinking.")]),
            says("user", [receipt, text("tool_result")]),
        ],
        [dict(later), says("user", task), says("user", "Hello?")],
    ]
    messages = c.conversation(task, rng.sample(stretches, len(stretches)))
    return Cuts(messages, list(range(1, len(messages) - 1)), objects_every=2)


def with_thinking(rng: Random) -> Cuts:
    stretches = [
        [says("assistant", "Which ledger?"), says("user", "The shop's.")],  # a cut of one message
        one_round(rng, "1", before=[c.THINKING]),
        one_round(rng, "2", "3", before=[c.REDACTED, c.THINKING, text("I am thinking.")]),
        one_round(rng, awkward_text(rng), before=[text("Very well."), c.THINKING]),
        [says("assistant", [c.THINKING | {"thinking": "2 and 2."}, text("Four so far.")])],
    ]
    return Cuts(c.conversation(TASK, stretches), [3, 6, 8, 9, 10])


def with_thinking_in_objects(rng: Random) -> Cuts:
    """It ends on results, and so their round may seem to need its thinking."""
    return Cuts(with_thinking(rng).messages[:-1], [2, 6, 8], objects_every=1)


def with_thinking_before_results(rng: Random) -> Cuts:
    return Cuts(with_thinking(rng).messages[:-4], [1, 3], objects_every=2)


def trim_each(harness: "Harness", case: Cuts) -> None:
    messages = c.handed_over(case.messages, case.objects_every)

    def trim(keep_last: int) -> Any:
        return c.watched(harness, messages, partial(harness.call, messages, keep_last))

    call_each(harness, case.keep_lasts, trim)


def judge(case: Cuts, records: list[Record]) -> Finding | None:
    def fault(keep_last: int, record: Record) -> Finding | None:
        found = call_fault(case.messages, record) or cut_fault(case.messages, keep_last, record)
        called = f"Called trim on {plural(len(case.messages), 'message')} with {keep_last=}."
        return found and replace(found, message=f"{called} {found.message}")

    return first_fault(case.keep_lasts, records, fault)


def tail_start(messages: list[Json], keep_last: int) -> int:
    starts = range(max(1, len(messages) - keep_last), len(messages))
    return next((at for at in starts if not results_in(messages[at])), len(messages))


def meaning(messages: list[Any], *, thinking: bool = True) -> list[Json]:
    """The messages in one spelling, however their blocks were written."""
    return [
        {
            "role": role_of(message),
            "content": [
                essence(block)
                for block in blocks_of(message)
                if thinking or block.get("type") not in THINKING
            ],
        }
        for message in messages
    ]


def call_fault(messages: list[Json], record: Record) -> Finding | None:
    """Whether the call returned a new list of messages, and left its input alone."""
    if fault := crash(record, "It"):
        # Before any reply, the block that it failed on was one of the input's.
        return fault if record.replies else replace(fault, bug="code-raised")
    if (after := record.seen.get("input_after")) is not None:
        if meaning(after) == meaning(messages):
            how = "a string became a list, an SDK object became a dict, or a key was changed"
            return Finding("input-mutated", f"It changed the form of its input: {how}.")
        shown = compare_conversations(after, messages, "the input, afterwards", "before")
        return Finding("input-mutated", "It changed the messages that it was given.", shown)
    if not record.returned or record.returned.kind != "list":
        return Finding("unexpected-shape", f"Got {show_returned(record)}, expected a list.")
    for at, item in enumerate(record.value):
        if not role_of(item):
            words = f"Item {at} of your list is not a message, which is a dict with a `role`."
            if isinstance(item, list):
                words += " It is a list: join two lists with `+`, and not with `append`."
            return Finding("unexpected-shape", words)
    if record.seen.get("same_list"):
        words = "It returned the same list that it was given. It must return a new list."
        return Finding("input-mutated", words)
    return None


def orphan_fault(got: list[Json]) -> tuple[str, str] | None:
    for pairing in pairings(got):
        for result in pairing.orphans:
            words = f"It keeps the result of {result.get('tool_use_id')} without its call."
            return "trim-orphans-result", words
    return None


def thinking_fault(got: list[Json]) -> tuple[str, str] | None:
    for block in (block for message in got for block in of_type(blocks_of(message), *THINKING)):
        words = f"It drops messages but keeps a `{block['type']}` block, which the API may refuse."
        return "stale-thinking-kept", words
    return None


def cut_fault(messages: list[Json], keep_last: int, record: Record) -> Finding | None:
    start = tail_start(messages, keep_last)
    if record.value == [messages[0], *messages[start:]] and not thinking_fault(record.value):
        return None  # the usual case, which needs no respelling
    got, due = meaning(record.value), meaning([messages[0], *messages[start:]], thinking=start == 1)
    if got == due:
        return None
    bare_got, bare_due = meaning(got, thinking=False), meaning(due, thinking=False)
    if got[:1] != due[:1]:
        bug, words = "trim-loses-task", "The result does not start with the first message, whole."
    elif fault := orphan_fault(got):
        bug, words = fault
    elif len(got) != len(due):
        bug, words = "trim-wrong-length", f"Got {plural(len(got), 'message')}, expected {len(due)}."
        if got[1:2] == got[:1] and due[1:2] != due[:1]:
            words += " The first message is there twice."
    elif bare_got == bare_due:
        dropped = "thinking-block-dropped", "No message was dropped, so thinking blocks must stay."
        bug, words = (start > 1 and thinking_fault(got)) or dropped
    elif all(message in meaning(messages, thinking=False) for message in bare_got):
        bug, words = "trim-wrong-length", "What it keeps is not the last messages, in their order."
    else:
        at = next(at for at, message in enumerate(bare_got) if message != bare_due[at])
        bug = "reply-not-kept-whole"
        words = f"Message {at} of the result was changed. Only thinking blocks may be left out."
    shown = compare_conversations(record.value, due, "you returned", "expected")
    return Finding(bug, words, shown)


_step = Steps(trim_each, judge)


PART = Part(
    "trim",
    [
        _step(
            "keeps the task and the last messages",
            *(one_cut, one_cut, between_rounds, a_long_tail, after_an_answer, only_a_task),
            basic=True,
        ),
        _step("never keeps a result without its call", inside_rounds, with_questions),
        _step(
            "drops thinking only after a cut",
            *(with_thinking, with_thinking_in_objects, with_thinking_before_results),
        ),
    ],
)
