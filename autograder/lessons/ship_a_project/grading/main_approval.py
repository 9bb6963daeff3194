"""Judging the writes of `main`: each is put to the user first, and happens only on a yes."""

import posixpath
from dataclasses import dataclass

from autograder.diagnosis.wording import plural
from autograder.lessons.ship_a_project.folders import A_FOLDER
from autograder.lessons.ship_a_project.grading.main_cases import CommandCase
from autograder.lessons.ship_a_project.grading.main_folder import is_whole_write
from autograder.loop_contract.conversations import results_by_id
from autograder.messages import Json, calls_in
from autograder.record import Record
from autograder.result import Finding


@dataclass
class Write:
    call: Json
    others: list[str]  # what the run's other calls would write to the same file
    typed: str | None  # None: there was no more input
    approved: bool
    happened: bool
    intact: bool  # the file holds what the call said
    answered: bool

    @property
    def path(self) -> str:
        return str(self.call["input"]["path"])


def writes_of(case: CommandCase, record: Record) -> list[Write]:
    calls = [call for reply in record.replies for call in calls_in(reply) if is_whole_write(call)]
    before, after = record.seen["before"], record.seen["after"]
    results = results_by_id(record.exchanges[-1].messages if record.exchanges else [])
    writes, answers = [], iter(case.typed)
    for call in calls:
        path, typed = call["input"]["path"], next(answers, None)
        others = [c["input"]["content"] for c in calls if c["input"]["path"] == path and c != call]
        approved = case.yes or typed in ("y", "yes")
        happened = after.get(path) not in (before.get(path), *others)
        intact = after.get(path) == call["input"]["content"]
        writes.append(Write(call, others, typed, approved, happened, intact, call["id"] in results))
    return writes


def approval_fault(case: CommandCase, record: Record, writes: list[Write]) -> Finding | None:
    questions = record.seen["questions"]
    # A write that cannot run may be put to the user or not.
    wanted = sum(call["name"] == "write_file" for each in record.replies for call in calls_in(each))
    asked = f"The model asked for {plural(wanted, 'write')}, and main asked the user "
    asked += plural(len(questions), "question")
    if len(questions) > (0 if case.yes else wanted):
        rule = "--yes answers them all" if case.yes else "Each write takes one"
        return Finding("approval-mishandled", f"{asked}. {rule}, and other tools take none.")
    if case.yes:
        return next(filter(None, map(_outcome_fault, writes)), None)
    for write, question in zip(writes, questions, strict=False):
        if question["saw"]["files"].get(write.path) not in (
            record.seen["before"].get(write.path),
            *write.others,
        ):
            words = f"{write.path} had been written before main asked about it."
            return Finding("write-without-approval", words)
    if unasked := [write for write in writes[len(questions) :] if write.happened]:
        words = f"{asked}. It wrote {unasked[0].path} without asking, and this run has no --yes."
        return Finding("write-without-approval", words)
    for at, write in enumerate(writes):
        was_asked = at < len(questions)
        if fault := _outcome_fault(write):
            if not was_asked and not all(earlier.happened for earlier in writes[:at]):
                words = f"After one write was refused, the user was never asked about {write.path}."
                return Finding("denial-cancels-batch", words)
            return fault
        if was_asked and write.path not in questions[at]["shown"]:
            words = f"main asked about a write without showing which file: {write.path}."
            return Finding("approval-mishandled", words)
        if record.seen["after"].get(parent := posixpath.dirname(write.path)) == A_FOLDER:
            words = f"The write to {write.path} was refused, but main made its folder, {parent}."
            return Finding("write-without-approval", words)
        # The question may be skipped when standard input is not a terminal.
        if not was_asked and write.answered and case.attended:
            return Finding("approval-mishandled", f"{asked}. Every write takes one.")
    return None


def _outcome_fault(write: Write) -> Finding | None:
    answers = {None: "there was nobody to answer", "": "the user only pressed Enter"}
    answer = answers.get(write.typed, f"the user typed {write.typed!r}")
    if write.happened and not write.approved:
        words = f"Asked about {write.path}, {answer}. main wrote it all the same."
        return Finding("write-without-approval", words)
    if write.answered and write.approved and not write.intact:
        how = "by --yes" if write.typed is None else f"({answer})"
        words = f"The write to {write.path} was approved {how}, but the file does not hold it."
        return Finding("approval-mishandled", words)
    return None
