"""Judging a run's writes: each is put to the user first, and happens only on a yes."""

import posixpath
from dataclasses import dataclass

from autograder.diagnosis.comparison import plural
from autograder.lessons.ship_a_project.folders import A_FOLDER
from autograder.lessons.ship_a_project.jobs import DECOY, Run
from autograder.messages import Json, calls_in, results_in
from autograder.record import Record
from autograder.result import Finding


@dataclass
class _Write:
    path: str
    rivals: list[str]  # what the run's other calls would write there
    typed: str | None  # None: there was no more input
    happened: bool
    intact: bool  # the file holds what the call said
    result: Json | None


def results_sent(record: Record) -> dict[str, Json]:
    messages = record.exchanges[-1].messages
    return {result["tool_use_id"]: result for each in messages for result in results_in(each)}


def lacks_an_argument(call: Json) -> bool:
    return call["name"] == "write_file" and not {"path", "content"} <= set(call["input"])


def may_be_written(call: Json) -> bool:
    """Whether this is a write that a yes lets run."""
    is_whole_write = call["name"] == "write_file" and not lacks_an_argument(call)
    return is_whole_write and call["input"]["path"] != DECOY


def calls_made(record: Record) -> list[Json]:
    return [call for reply in record.replies for call in calls_in(reply)]


def approval_fault(run: Run, record: Record) -> Finding | None:
    writes, questions = _writes(run, record), record.seen["questions"]
    happened = [write for write in writes if write.happened]
    if happened and record.replies[0]["stop_reason"] == "max_tokens":
        words = f"The reply was cut off by max_tokens, and its write to {happened[0].path} ran."
        return Finding("truncated-call-executed", words)
    if "--resume" in run.argv and not writes:
        return None  # a call left waiting in the checkpoint may be put to the user now
    # A write that cannot run may be put to the user or not.
    wanted = sum(call["name"] == "write_file" for call in calls_made(record))
    due = 0 if "--yes" in run.argv else wanted
    asked = f"The model asked for {plural(wanted, 'write')}, and main asked the user "
    asked += plural(len(questions), "question")
    if len(questions) > due:
        rule = "--yes answers them all" if "--yes" in run.argv else "Each write takes one"
        return Finding("approval-mishandled", f"{asked}. {rule}, and other tools take none.")
    if "--yes" in run.argv:
        return next(filter(None, (_outcome_fault(write, True) for write in writes)), None)
    for write, question in zip(writes, questions, strict=False):
        held = question["saw"].get(write.path)
        if held not in (record.seen["before"].get(write.path), *write.rivals):
            words = f"{write.path} had been written before main asked about it."
            return Finding("write-without-approval", words)
    if unasked := [write for write in writes[len(questions) :] if write.happened]:
        return Finding("write-without-approval", f"{asked}. It wrote {unasked[0].path} unasked.")
    for at, write in enumerate(writes):
        after_a_no = any(not earlier.happened for earlier in writes[:at])
        unasked_after_a_no = after_a_no and at >= len(questions)
        if fault := _outcome_fault(write, write.typed in ("y", "yes")):
            return _cancelled(write) if unasked_after_a_no else fault
        if at < len(questions) and write.path not in questions[at]["shown"]:
            words = f"main asked about a write without showing which file: {write.path}."
            return Finding("approval-mishandled", words)
        if record.seen["after"].get(parent := posixpath.dirname(write.path)) == A_FOLDER:
            words = f"The write to {write.path} was refused, but main made its folder, {parent}."
            return Finding("write-without-approval", words)
        # An empty chair need not be asked.
        if at >= len(questions) and write.result and run.attended:
            return Finding("approval-mishandled", f"{asked}.")
    return None


def _writes(run: Run, record: Record) -> list[_Write]:
    calls = list(filter(may_be_written, calls_made(record)))
    before, after, results = record.seen["before"], record.seen["after"], results_sent(record)
    inputs = [call["input"] for call in calls]
    return [
        _Write(
            path := call["input"]["path"],
            rivals := [i["content"] for i in inputs if i["path"] == path and i != call["input"]],
            run.typed[at] if at < len(run.typed) else None,
            happened=after.get(path) not in (before.get(path), *rivals),
            intact=after.get(path) == call["input"]["content"],
            result=results.get(call["id"]),
        )
        for at, call in enumerate(calls)
    ]


def _cancelled(write: _Write) -> Finding:
    words = f"After one write was refused, the user was never asked about {write.path}."
    return Finding("denial-cancels-batch", words)


def _outcome_fault(write: _Write, approved: bool) -> Finding | None:
    answers = {None: "there was nobody to answer", "": "the user only pressed Enter"}
    answer = answers.get(write.typed, f"the user typed {write.typed!r}")
    if write.happened and not approved:
        words = f"Asked about {write.path}, {answer}. main wrote it all the same."
        return Finding("write-without-approval", words)
    if write.result is None:
        return None  # the run ended first
    if approved and not write.intact:
        how = "by --yes" if write.typed is None else f"({answer})"
        words = f"The write to {write.path} was approved {how}, but the file does not hold it."
        return Finding("approval-mishandled", words)
    if approved and write.result.get("is_error"):
        return Finding("wrong-result", f"{write.path} was written, but its result is an error.")
    if not approved and not write.result.get("is_error"):
        words = f"The write to {write.path} was refused, but its result lacks is_error: true."
        return Finding("error-not-flagged", words)
    return None
