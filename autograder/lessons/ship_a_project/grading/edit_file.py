"""Grading `edit_file`: the file's bytes before and after, the error, and the question."""

import re
from collections import Counter
from contextlib import chdir, nullcontext
from typing import TYPE_CHECKING, Any

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import brief, plural, show_value
from autograder.lessons.ship_a_project.grading import edit_file_cases as cases
from autograder.lessons.ship_a_project.grading.edit_file_cases import FILE, Edit, EditCase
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
            cases.plain_edits,
            cases.odd_pieces,
            cases.odd_files,
            cases.edits_like_windows,
            basic=True,
        ),
        _step("says why an edit cannot be made", cases.impossible_edits),
        _step("shows the diff and waits for a yes", cases.questions),
    ],
)
