"""`verify_loop`: the learner's test must pass right loops and fail broken ones."""

from functools import partial
from random import Random
from typing import TYPE_CHECKING

from autograder.diagnosis.endings import crash, last_exchange, show_returned
from autograder.diagnosis.wording import brief
from autograder.lessons.series import first_fault
from autograder.lessons.spec import Check, Part
from autograder.lessons.traces.replay import USED_UP, replay
from autograder.lessons.traces.suspects import BROKEN, RIGHT, make_loop
from autograder.messages import text_of
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness


def _right_then_broken(quirks: list[str], rng: Random) -> list[str]:
    """A right loop leads each case, so a test that remembers earlier loops is seen to do so."""
    return [quirks[0], *rng.sample(quirks[1:], len(quirks) - 1)]


def try_on_loops(harness: "Harness", quirks: list[str]) -> None:
    recorded = partial(replay, connect=partial(harness.client, max_requests=300))
    if harness.namespace.get("replay") is replay:  # a learner's helper may use the given one
        harness.namespace["replay"] = recorded
    for quirk in quirks:
        harness.call(make_loop(quirk), recorded)


def judge(quirks: list[str], records: list[Record]) -> Finding | None:
    return first_fault(quirks, records, _fault)


def _fault(quirk: str, record: Record) -> Finding | None:
    if record.raised or record.value is False:
        return _false_alarm(quirk, record) if quirk in RIGHT else None
    if not record.exchanges:
        words = "Your test ended without running the loop on a client from `replay`."
    elif quirk in BROKEN:
        words = f'Your test passed a loop that {BROKEN[quirk]}. That is `make_loop("{quirk}")`.'
        if record.value not in (None, True):
            words += f" It returned {show_returned(record)}, but only False means broken."
    else:
        return None
    return Finding("test-misses-bug", words)


def _false_alarm(quirk: str, record: Record) -> Finding | None:
    raised, loop = record.raised, f'a right loop that {RIGHT[quirk]}, `make_loop("{quirk}")`'
    if raised and not any(map(raised.is_a, ("AssertionError", "RuntimeError", "Failed"))):
        return crash(record, f"Given {loop}, your test")
    how = f"raised {brief(raised, 200)}" if raised else "returned False"
    words = f"Your test failed {loop}. It {how}"
    if record.replies and not record.exchanges[0].request.get("tools"):
        words += ". The loop was given no `tools`, so no reply could hold a call."
    elif record.replies and text_of(record.replies[-1].get("content")) == USED_UP:
        words += ". The replay had run out of replies, so it gave the loop an answer of its own."
    place = raised.place if raised else None
    return Finding("test-fails-right-loop", words, last_exchange(record), place=place)


# The loops of a case share one time limit, so the last step has two cases.
_STEPS = {
    "catches a loop that cannot reach the answer": [
        ["plain", "forgets the reply", "one round only"]
    ],
    "catches a mistake with several calls in one reply": [
        ["system prompt", "first call only", "splits results"]
    ],
    "catches a wrong tool run or output": [
        ["reverses results", "runs twice", "swaps outputs", "joins outputs"]
    ],
    "catches lost text": [["no spaces", "drops text", "first text only", "last text only"]],
    "catches a wrong max_turns": [
        ["skips the last tools", "returns at the limit", "one turn over"],
        ["more spaces", "another exception", "one turn short", "ignores max_turns"],
    ],
}
PART = Part(
    "verify_loop",
    [
        Check(name, 1, [partial(_right_then_broken, it) for it in loops], try_on_loops, judge)
        for name, loops in _STEPS.items()
    ],
    stretch=True,
)
