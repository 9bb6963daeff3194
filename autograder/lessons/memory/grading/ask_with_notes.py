"""`ask_with_notes`: what goes into the system prompt, and what into the one message."""

from itertools import pairwise
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.requests import request_fault
from autograder.diagnosis.wording import brief, plural, quoted
from autograder.lessons.awkward_text import awkward_line, awkward_text
from autograder.lessons.shop import ITEMS, TOWNS
from autograder.lessons.spec import Check, Part
from autograder.messages import Json, blocks_of, text_of
from autograder.model.script import Reply, Think
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

BUG = "system-prompt-wrong"
_NOTE = "On visit"
_ODD_ENDS = ("-5%.", "..."), ("#4:", " -"), ("* 2", ";"), ("1. “", "”"), ("'", "'")


class Question(NamedTuple):
    instructions: str
    notes: list[str]
    words: str
    answer: list[str]  # the reply's text blocks


def no_notes(rng: Random) -> Question:
    instructions = f"You work in the {rng.choice(TOWNS)} shop. Be brief."
    words = f"Is order {rng.randrange(1000, 9000)} ready?"
    return Question(instructions, [], words, [f"Yes, at desk {rng.randrange(99)}."])


def awkward_words(rng: Random) -> Question:
    instructions, words, answer = (f"{it}: {awkward_text(rng)}" for it in ("Rules", "Why", "So"))
    return Question(instructions, [], words, [answer, "Anything else?"])


def some_notes(rng: Random) -> Question:
    visits = rng.sample(range(100, 999), 2)
    notes = [f"{_NOTE} {visit} they bought a {rng.choice(ITEMS)}." for visit in visits]
    return no_notes(rng)._replace(notes=notes)


def many_notes(rng: Random) -> Question:
    notes = [f"{_NOTE} {visit}: {awkward_line(rng)}" for visit in rng.sample(range(100, 999), 30)]
    odd = [f"{start} {_NOTE} {rng.randrange(100)}{end}" for start, end in _ODD_ENDS]
    return awkward_words(rng)._replace(notes=[*odd, *notes, notes[-1]])


def ask(harness: "Harness", case: Question) -> None:
    client, notes = harness.client(lambda prompt: Reply(Think(), *case.answer)), list(case.notes)
    harness.call(client, case.instructions, notes, case.words)
    harness.observe(notes_changed=notes != case.notes)


def judge(case: Question, records: list[Record]) -> Finding | None:
    (record,) = records
    if finding := request_fault(record.exchanges) or crash(record):
        return finding
    if len(record.exchanges) != 1:
        words = f"Your code sent {plural(len(record.exchanges), 'request')} through `client`."
        bug = "continues-after-answer" if record.exchanges else "ignores-given-client"
        return Finding(bug, f"{words} It must send one.")
    if record.seen["notes_changed"]:
        return Finding("input-mutated", "Your code changed the list `notes` that it was given.")
    (exchange,) = record.exchanges
    system = text_of(exchange.request.get("system"))
    if words := _request_fault(case, exchange.request, system) or _notes_fault(case, system):
        due = "\n".join([case.instructions, *case.notes])
        shown = compare_values(system, due, "your system prompt") if system else None
        return Finding(BUG, words, shown, place=exchange.place)
    got = record.value
    if not isinstance(got, str) or "".join(got.split()) != "".join("".join(case.answer).split()):
        words = f"Your code returned {show_returned(record)}, not all the text of the reply."
        return Finding("wrong-answer-returned", words, compare_values(str(got), case.answer[0]))
    return None


def _request_fault(case: Question, request: Json, system: str) -> str:
    sent = [(message["role"], text_of(blocks_of(message))) for message in request["messages"]]
    if not system:
        return "Your request has no system prompt. Pass it as `system=`."
    if case.instructions not in system:
        return "Your system prompt does not hold the instructions word for word."
    if case.words in system:
        return "Your system prompt holds the question. The question belongs in the message."
    if [(role, words.strip()) for role, words in sent] != [("user", case.words)]:
        return f"The only message must be the user's question. You sent {brief(sent, 200)}."
    return "Your request offers tools. It must have none." if request.get("tools") else ""


def _notes_fault(case: Question, system: str) -> str:
    for number, note in enumerate(case.notes, 1):
        if note not in system:
            which = f"note {number} of {len(case.notes)}"
            return f"Your system prompt does not hold {which} word for word: {quoted(note)}."
        if system.count(note) < case.notes.count(note):
            return f"The note {quoted(note)} was given twice, and your system prompt has it once."
    places = [system.index(words) for words in (case.instructions, *dict.fromkeys(case.notes))]
    if system.count(_NOTE) > len(case.notes):
        return "Your system prompt holds more notes than this call was given."
    if places != sorted(places):
        return "The instructions must come first, and then the notes in their order."
    ends = [places[0] + len(case.instructions), *places[1:]]
    if any("\n" not in system[one:other] for one, other in pairwise(ends)):
        return 'Each note needs a line of its own. Put "\\n" before it.'
    return ""


_FIRST = [no_notes, no_notes, awkward_words]
PART = Part(
    "ask_with_notes",
    [
        Check("sends the instructions as the system prompt", 1, _FIRST, ask, judge, basic=True),
        Check("adds every note to the system prompt", 1, [some_notes, many_notes], ask, judge),
    ],
)
