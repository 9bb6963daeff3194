"""Judging part 4: did the learner's test pass the right loops and fail the broken ones?"""

from autograder.diagnosis.comparison import brief
from autograder.diagnosis.endings import crash, last_exchange
from autograder.lessons.traces.replay import USED_UP
from autograder.messages import text_of
from autograder.record import Record
from autograder.result import Finding

_RIGHT = {
    "": "is written just like `plain_loop`",
    "has a system prompt": "adds a system prompt",
    "reverses results": "sends a reply's results in another order than its calls",
    "joins with nothing": "puts nothing between the answer's text blocks",
    "skips the last tools": "does not run the tools of reply number max_turns",
}
_BROKEN = {
    "forgets the reply": "sends results without the reply that asked for them",
    "one round only": "takes its second reply for the answer, even if that asks for a tool",
    "first call only": "answers only the first call of a reply",
    "splits results": "sends each result in a message of its own",
    "runs twice": "runs every call twice",
    "swaps outputs": "sends each call of a batch the output of another",
    "drops text": "leaves the text beside a call out of the history",
    "first text only": "returns only the first text block of the answer",
    "returns at the cap": "returns, and does not raise, when its turns run out",
    "one turn over": "makes one model call more than max_turns",
    "one turn short": "gives up one model call before max_turns",
    "another exception": "raises ValueError, and not RuntimeError, when its turns run out",
}


def judge_test(quirks: list[str], records: list[Record]) -> Finding | None:
    tried = sorted(zip(quirks, records, strict=True), key=lambda pair: pair[0] in _BROKEN)
    for quirk, record in tried:
        fails = record.raised is not None or record.value is False
        if quirk in _RIGHT and fails:
            return _false_alarm(_RIGHT[quirk], record)
        if not fails and not record.exchanges:
            words = "Your test reached its verdict without running the loop on a `replay` client."
            return Finding("test-misses-bug", words)
        if quirk in _BROKEN and not fails:
            return Finding("test-misses-bug", f"Your test passed a loop that {_BROKEN[quirk]}.")
    return None


def _false_alarm(habit: str, record: Record) -> Finding | None:
    raised = record.raised
    if raised and not any(map(raised.is_a, ("AssertionError", "RuntimeError", "Failed"))):
        return crash(record, f"Given a right loop that {habit}, your test")
    how = f"raised {brief(raised, 200)}" if raised else "returned False"
    words = f"Your test failed a right loop, which {habit}. It {how}"
    if record.replies and not record.exchanges[0].request.get("tools"):
        words += ". The loop was given no `tools`, so no reply could hold a call."
    elif record.replies and text_of(record.replies[-1].get("content")) == USED_UP:
        words += ". The replay had run out of replies, so it gave the loop an answer of its own."
    place = raised.place if raised else None
    return Finding("test-fails-right-loop", words, last_exchange(record), place=place)
