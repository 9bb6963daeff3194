"""Judging where a run of `main` began: afresh, or from the last round that was finished."""

from autograder.diagnosis.comparison import plural
from autograder.diagnosis.requests import fault_in_request
from autograder.lessons.ship_a_project.jobs import EDITED, Run
from autograder.lessons.ship_a_project.judge_ending import ending_words, last_complaint
from autograder.messages import calls_in
from autograder.record import Record
from autograder.result import Finding


def start_fault(run: Run, record: Record, earlier: list[Record]) -> Finding | None:
    first = record.exchanges[0] if record.exchanges else None
    if "--resume" not in run.argv:
        if first and any(map(calls_in, first.messages)):
            words = "There is no --resume, but the first request holds an earlier run's rounds."
            return Finding("state-shared-between-runs", words, place=first.place)
        return None
    stop = "killed" if earlier[-1].raised else "stopped by a brake"
    setting = f"The run before was {stop}, after {plural(len(earlier[-1].replies), 'round')}."
    wrote = EDITED in record.seen["before"].values()
    if wrote and (record.seen["questions"] or record.seen["after"] != record.seen["before"]):
        words = f"{setting} It had written notes/refund.md, and this run set about that again."
        return Finding("resume-repeats-side-effect", words)
    if first is None:
        words = f"{setting} This one {ending_words(record)} with no model call."
        if record.value == 1:
            words += " A resumed run's turns and tokens count from zero."
        words += last_complaint(record)
        place = record.raised.place if record.raised else None
        return Finding("resume-loses-history", words, place=place)
    if "Block(" in str(first.messages):
        words = f"{setting} This one sends the repr of each block in place of the block."
        return Finding("history-not-serialisable", words, place=first.place)
    if first.messages and calls_in(first.messages[-1]):
        words = f"{setting} This one's first request ends with calls that have no results, as if "
        words += "the checkpoint was saved between a reply and its results."
        return Finding("checkpoint-mid-round", words, place=first.place)
    kept = {call["id"] for message in first.messages for call in calls_in(message)}
    rounds = [exchange for each in earlier for exchange in each.exchanges]
    if not (earlier[-1].raised or wrote or calls_in(rounds[-1].response)[0]["id"] in kept):
        rounds.pop()  # at a cap, the last reply's calls need not run
    if any(call["id"] not in kept for each in rounds for call in calls_in(each.response)):
        words = f"{setting} This one's first request lacks a round that was finished."
        return Finding("resume-loses-history", words, place=first.place)
    return fault_in_request(1, first, rounds[-1])
