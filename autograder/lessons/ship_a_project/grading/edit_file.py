"""Grading `edit_file`: the file's bytes before and after, the error, and the question."""

import re
from collections import Counter
from contextlib import chdir, nullcontext
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import brief, plural, show_value
from autograder.lessons.ship_a_project.grading.temporary_paths import (
    temporary_homes,
    with_short_paths,
)
from autograder.lessons.ship_a_project.grading.wording import (
    literal,
    missing_encoding,
    text_difference,
)
from autograder.lessons.spec import Part, Steps
from autograder.messages import Json
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

FILE = Path("shop", "prices.py")


@dataclass
class Edit:
    before: str | bytes | None  # bytes are not UTF-8, and None is no file
    old: str
    new: str
    setting: str = ""  # what is unusual about it, as a sentence for the learner
    approved: bool = True

    @property
    def stored(self) -> bytes | None:
        return self.before.encode() if isinstance(self.before, str) else self.before

    @property
    def after(self) -> str | None:
        """The text that a yes leads to, or None if the edit cannot be made."""
        if isinstance(self.before, str) and self.old and self.before.count(self.old) == 1:
            return self.before.replace(self.old, self.new)
        return None


@dataclass
class EditCase:
    edits: list[Edit]
    judges_the_question: bool = False
    like_windows: bool = False


def _source(rng: Random) -> str:
    return (
        f"RATE = 0.{rng.randrange(11, 49)}\n\n\n"
        "def total(prices):\n    net = sum(prices[1:])  # before tax\n    return net * (1 + RATE)\n"
        "\n\ndef label(net):\n    return f'{net:.2f}'\n"
    )


def plain_edits(rng: Random) -> EditCase:
    text = _source(rng)
    return EditCase(
        [
            Edit(text, "before tax", f"in {rng.choice(['pounds', 'euros'])}"),
            Edit(text, "  # before tax", "", "An empty `new` removes the text."),
            Edit(text, "def label", "# Two places.\ndef label", "`new` holds `old`."),
            Edit(text, "RATE = ", "TAX = ", "`old` is at the very start of the file."),
            Edit(
                text, "before tax\n    return net", "tax\n\n    return -net", "`old` has two lines."
            ),
            Edit(text, "    net = ", "\tgross =  ", "Spaces at both ends are part of the text."),
            Edit(text, "rices):", "arts):", "`old` begins in the middle of a word."),
            Edit(text, " RATE)", " 0)", "Only one RATE has a space before it."),
            Edit("Net\nnet\nNET\n", "net", "gross", "Capitals matter, so `old` is there once."),
            Edit("All of it.", "All of it.", "", "`old` is the whole file."),
            Edit("a = 1\n\n\n", "\n\n\n", "\n", "`old` holds nothing but line breaks."),
            Edit(text, "before tax", "before tax", "`new` is the same as `old`."),
        ]
    )


def odd_pieces(rng: Random) -> EditCase:
    text, plain = _source(rng), "`old` and `new` are plain text, not patterns."
    return EditCase(
        [
            Edit(text, "sum(prices[1:])", "sum(prices)", plain),
            Edit("a.c\nabc\n", "a.c", "x", plain),
            Edit(text, "before tax", "see C:\\new\\1 or \\g<0>", plain),
            Edit(text, "{net:.2f}", "{net:.1f} {0} %s", plain),
            Edit("name = 'Cre\u0302pes'  # 9 €\n", "9 €", "→ 鍋"),
            Edit("a === b\n", "==", "=", "`text.count(old)` gives 1."),
            Edit(text, "before tax", "a\r\nb\rc\t\x00 \n", "`new` has unusual characters."),
            Edit("a\r\nb\na\nb\n", "a\r\nb", "c", "Only one of the two has `\\r\\n`."),
            Edit(text, text, text * 80, "`old` is the whole file, and `new` is long."),
        ]
    )


def odd_files(rng: Random) -> EditCase:
    text, old, new = _source(rng), "before tax", "net"
    rows = "".join(f"ITEM_{number} = '{'pan ' * 25}'\n" for number in range(600))
    return EditCase(
        [
            Edit(f"\n  {text}  \n\n", old, new, "The file has empty lines at both ends."),
            Edit(text.rstrip(), old, new, "The file has no line break at its end."),
            Edit(text.replace("\n", "\r\n"), old, new, "The file has Windows line endings."),
            Edit(text.replace("\n", "\r\n"), old, "a\nb", "`new` has another kind of line ending."),
            Edit(f"a \t\n\tb\x00\n{text}", old, new, "The file has tabs and a null character."),
            Edit(f"a\r\nb\rc\x0c\n{text}", old, new, "The file mixes kinds of line ending."),
            Edit(f"\ufeff{text}", old, new, "The file begins with an invisible character."),
            Edit(rows + text + rows, old, new, "The file is long."),
        ]
    )


def edits_like_windows(rng: Random) -> EditCase:
    text = f"# “Crêpes”\n{_source(rng)}"
    return EditCase([Edit(text, "before tax", "→ €")], like_windows=True)


def impossible_edits(rng: Random) -> EditCase:
    text = _source(rng)
    return EditCase(
        [
            Edit(text, "after tax", "net"),
            Edit(text, "def ", "async def "),
            Edit("x = x + x\n", "x", "y", "All of them are on one line."),
            Edit("a\nb\n" * rng.randrange(11, 19), "a\nb", "c", "`old` has two lines."),
            Edit(text, "", "# Prices\n"),
            Edit("", "", "# Prices\n", "The file is empty too."),
            Edit(text, "Before Tax", "net", "It is there only with other capitals."),
            Edit(text, "\tnet = sum", "net = max", "It is there only with spaces for the tab."),
            Edit(text, "after tax", "before tax", "Only `new` is in the file."),
            Edit("# =====\n", "==", "-", "Count them as `text.count(old)` does."),
            Edit("a\n" * 1234, "a", "b"),
            Edit("a\r\nb\r\n", "a\nb", "c", "It is there only with another line ending."),
            Edit(text, " # before tax ", "", "It is there only without its last space."),
            Edit("Cre\u0302pes\n", "Crêpes", "x", "The file spells ê with two characters."),
            Edit(text, "after tax", "after tax", "`new` is the same as `old`."),
            Edit("", "before tax", "net", "The file is empty."),
            Edit(None, "before tax", "net"),
            Edit(text.encode() + b"# caf\xe9\n", "before tax", "net"),
        ]
    )


def questions(rng: Random) -> EditCase:
    text, two_lines = _source(rng), "tax\n    return net"
    edits = [
        Edit(text, "[1:]", "[:]", "`old` is only a part of its line."),
        Edit(text, "before tax", "net", approved=False),
        Edit(text, two_lines, "VAT\n    net += 1\n    return -net", "It came after a no."),
        Edit(text, "def label(net):\n", "", "It only removes a line."),
        Edit(text, "def label(net):\n", "", "It only removes a line.", approved=False),
        Edit(text, "before tax", "net", "An earlier call with these arguments got a no."),
        Edit(text, "before tax", "net", "An earlier call got a yes.", approved=False),
        Edit(text.replace("\n", "\r\n"), "tax", "VAT", "It has Windows line endings.", False),
        Edit("pass\n" * 2000 + text, "before tax", "net", "The change is far down a long file."),
        Edit(
            text,
            "  # before tax",
            "".join(f"\n    step_{n}()" for n in range(900)),
            "The change is long.",
        ),
        Edit(f"x = [{'1, ' * 900}2]\n", "2", "3", "The line is long."),
        Edit("    a = 1\n\tb = 2\n", "1\n\tb", "3\n\tc", "The spaces are part of each line."),
        Edit("if a:\n  b()\n", "  b", "    b", "Only the spaces change."),
        Edit("x()\nx()\nx()\ny()\n", "x()\nx()\ny", "y", "It removes two of three equal lines."),
        Edit("-- a\n++ b\n", "a\n++ b", "c\n++ d", "The lines themselves begin with signs."),
        Edit(text, text, "", "It removes everything."),
        Edit(text, "after tax", "net"),
        Edit(text, "def ", "async def "),
        Edit(text, "", "# Prices\n"),
    ]
    return EditCase(edits, judges_the_question=True)


def run(harness: "Harness", case: EditCase) -> None:
    file = harness.folder / FILE
    file.parent.mkdir()

    def stored() -> bytes | None:
        return file.read_bytes() if file.is_file() else None

    def attempt(edit: Edit) -> None:
        asked: list[Json] = []

        def approve(question: Any) -> bool:
            asked.append({"question": question, "untouched": stored() == edit.stored})
            return edit.approved

        if edit.stored is None:
            file.unlink(missing_ok=True)
        else:
            file.write_bytes(edit.stored)
        harness.call(FILE, edit.old, edit.new, approve)
        now = stored()
        text = None if now is None else now.decode(errors="replace")
        harness.observe(text=text, untouched=now == edit.stored, asked=asked)
        harness.observe(folder=str(harness.folder), homes=temporary_homes())

    with chdir(harness.folder), harness.legacy_encoding() if case.like_windows else nullcontext():
        for edit in case.edits:
            attempt(edit)


def judge(case: EditCase, records: list[Record]) -> Finding | None:
    for edit, record in zip(case.edits, records, strict=True):
        if record.raised and any(map(record.raised.is_a, ("NameError", "AttributeError"))):
            finding = crash(record, "edit_file")
        elif edit.after is None:
            finding = _refusal_fault(edit, record, case.judges_the_question)
        else:
            finding = _question_fault(edit, record) if case.judges_the_question else None
            finding = finding or (_edit_fault if edit.approved else _denial_fault)(edit, record)
        if finding:
            given = f"With old={literal(edit.old)} and new={literal(edit.new)}:"
            finding.message = f"{given} {finding.message.rstrip('.')}. {edit.setting}".strip()
            return missing_encoding(finding) if case.like_windows else finding
    return None


def _outcome(record: Record) -> str:
    if record.returned:
        return f"returned {brief(record.returned.shown, 90)}"
    return f"raised {brief(record.raised, 160)}"


def _edit_fault(edit: Edit, record: Record) -> Finding | None:
    if record.raised:
        words = f"`old` is in the file exactly once, but edit_file {_outcome(record)}"
        return Finding("edit-wrong", words, place=record.raised.place)
    if record.seen["text"] != edit.after:
        did = "is unchanged" if record.seen["untouched"] else "does not hold the expected text"
        difference = text_difference(record.seen["text"] or "", edit.after or "", "the file holds")
        return Finding("edit-wrong", f"the file {did} afterwards.", difference)
    if not isinstance(record.value, str):
        return Finding("edit-wrong", f"edit_file {_outcome(record)}. Expected a string.")
    return None


def _refusal_fault(edit: Edit, record: Record, judges_the_question: bool) -> Finding | None:
    kind, pattern, said = "ValueError", "", ""
    if not isinstance(edit.before, str):
        kind, why = "Exception", "the file is not UTF-8" if edit.before else "there is no such file"
    elif not edit.old:
        why = "`old` is empty"
    elif count := edit.before.count(edit.old):
        why, pattern = f"`old` is in the file {count} times", rf"(?<!\d){count}(?!\d)"
        said = f"the number {count}"
    else:
        why, pattern, said = "`old` is not in the file", "(?i)not found", 'the words "not found"'
    if not record.seen["untouched"]:
        return Finding("edit-not-refused", f"{why}, but edit_file wrote the file.")
    if not (record.raised and record.raised.is_a(kind)):
        due = "a ValueError" if kind == "ValueError" else "an exception"
        return Finding("edit-not-refused", f"{why}. Expected {due}, but it {_outcome(record)}")
    if not re.search(pattern, record.raised.message.replace(record.seen["folder"], "")):
        words = f"{why}, so the error must hold {said}. It {_outcome(record)}"
        return Finding("edit-error-unclear", words, place=record.raised.place)
    if judges_the_question and record.seen["asked"]:
        return Finding("approval-mishandled", f"{why}, but the user was asked to approve it.")
    return None


def _question_fault(edit: Edit, record: Record) -> Finding | None:
    asked = record.seen["asked"]
    if not asked and record.raised and not record.raised.is_a("PermissionError"):
        return crash(record, "edit_file")
    if not record.seen["untouched"] and not asked:
        return Finding("write-without-approval", "the file was written, and nobody was asked.")
    if len(asked) != 1:
        words = f"approve was called {plural(len(asked), 'time')}. Expected once."
        return Finding("approval-mishandled", words)
    if not asked[0]["untouched"]:
        return Finding("write-without-approval", "the file had changed before approve was called.")
    question = asked[0]["question"]
    if not isinstance(question, str):
        words = f"approve was given {brief(show_value(question))}. Expected a string."
        return Finding("diff-not-shown", words)
    before, after = (Counter(str(text).splitlines()) for text in (edit.before, edit.after))
    changes = [f"-{line}".rstrip() for line in (before - after).elements()]
    changes += [f"+{line}".rstrip() for line in (after - before).elements()]
    rows = [row.rstrip() for row in question.splitlines()]
    tight = [row[:1] + row[1:].removeprefix(" ") for row in rows]  # a space may follow the sign
    lacks = [list(Counter(changes) - Counter(each)) for each in (rows, tight)]
    if lacking := min(lacks, key=len):
        words = f"the question lacks a line {literal(lacking[0], 90)}."
    elif FILE.name not in question:
        words = f"the question does not name the file, {FILE.name}."
    else:
        return None
    expected = "\n".join([FILE.name, *changes])
    return Finding("diff-not-shown", words, compare_values(question, expected, "you asked"))


def _denial_fault(edit: Edit, record: Record) -> Finding | None:
    if not record.seen["untouched"]:
        return Finding("write-without-approval", "approve returned False, but the file changed.")
    if record.raised and record.raised.is_a("PermissionError"):
        return None
    words = f"approve returned False. Expected a PermissionError, but edit_file {_outcome(record)}"
    return Finding("error-not-flagged", words)


_step = Steps(run, with_short_paths(judge))


PART = Part(
    "edit_file",
    [
        _step(
            "replaces one piece of text and nothing else",
            plain_edits,
            odd_pieces,
            odd_files,
            edits_like_windows,
            basic=True,
        ),
        _step("says why an edit cannot be made", impossible_edits),
        _step("shows the diff and waits for a yes", questions),
    ],
)
