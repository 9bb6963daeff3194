"""`ask_with_notes`: what goes into the system prompt, and what into the one message."""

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
    more = " Take your time." * 700
    blocks = [f"{answer}{more}", "Anything else", "?", "Take your time.", "?", "?"]
    return Question(f"{instructions}{more}", [], f"{words}{more}", blocks)


def some_notes(rng: Random) -> Question:
    visits = rng.sample(range(100, 999), 2)
    notes = [f"{_NOTE} {visit} they bought a {rng.choice(ITEMS)}." for visit in visits]
    return no_notes(rng)._replace(notes=notes)


def many_notes(rng: Random) -> Question:
    """Some only seem to add nothing: they repeat another note, a part of one, or an instruction."""
    case = awkward_words(rng)
    short = [f"{_NOTE} {visit}." for visit in rng.sample(range(1000, 9999), 300)]
    odd = [f"{start} {_NOTE} {rng.randrange(100)}{end}" for start, end in _ODD_ENDS]
    line, long = (f"{_NOTE}: {awkward_line(rng)}{' And so on.' * times}" for times in (0, 500))
    alike = [line, line, line[:-2], line.upper(), "Take your time.", short[0], "7", "?!"]
    return case._replace(notes=[*odd, *short, long, *alike, f"{_NOTE} 1 they paid."])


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
    if not isinstance(got, str) or not _is_all_of(case.answer, got):
        words = f"Your code returned {show_returned(record)}, not all the text of the reply."
        if len(case.answer) > 1:
            words += f" It had {len(case.answer)} text blocks. Keep each one as it is."
        shown = compare_values(str(got), "\n".join(case.answer))
        return Finding("wrong-answer-returned", words, shown)
    return None


def _is_all_of(blocks: list[str], got: str) -> bool:
    """Only the whitespace between the blocks is free."""
    same_words = "".join(got.split()) == "".join("".join(blocks).split())
    return same_words and all(block in got for block in blocks)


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
    end, shares_a_line = system.index(case.instructions) + len(case.instructions), False
    for note in case.notes:
        if (start := system.find(note, end)) < 0:
            return _missing_note(case, system)
        shares_a_line |= "\n" not in system[end:start]
        end = start + len(note)
    if system.count(_NOTE) > "".join(case.notes).count(_NOTE):
        return "Your system prompt holds more notes than this call was given."
    return 'Each note needs a line of its own. Put "\\n" before it.' if shares_a_line else ""


def _missing_note(case: Question, system: str) -> str:
    numbered = [(f"note {at} of {len(case.notes)}", it) for at, it in enumerate(case.notes, 1)]
    for which, note in numbered:
        if note not in system:
            return f"Your system prompt does not hold {which} word for word: {quoted(note)}."
    # The longest first, since a short note may be missed only as a part of a longer one.
    given = "\n".join([case.instructions, *case.notes])
    for which, note in sorted(numbered, key=lambda each: -len(each[1])):
        if system.count(note) < given.count(note):
            return (
                f"Your system prompt leaves out {which}, {quoted(note)}. Add every note, even if "
                "its words are also in another note or in the instructions."
            )
    return "The instructions must come first, and then the notes in their order."


_FIRST = [no_notes, no_notes, awkward_words]
PART = Part(
    "ask_with_notes",
    [
        Check("sends the instructions as the system prompt", 1, _FIRST, ask, judge, basic=True),
        Check("adds every note to the system prompt", 1, [some_notes, many_notes], ask, judge),
    ],
)
