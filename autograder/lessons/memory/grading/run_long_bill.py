"""Judging what `run_long` spends, and why."""

from itertools import pairwise
from os.path import commonprefix

from msgspec.json import encode

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.wording import brief, plural
from autograder.lessons.memory.shown import words_in
from autograder.loop_contract.conversations import only_appends
from autograder.loop_contract.replay import ExpectedRun
from autograder.messages import text_of, turns_of
from autograder.model.cache import breakpoints_of
from autograder.model.prefix import Prefix
from autograder.model.prices import cost
from autograder.record import Exchange
from autograder.result import Finding

BUDGET = 0.17  # dollars: twice what the reference spends
MOST_REWRITES = 15
_MOST_UNCACHED = 400  # tokens in a request, which is more than one round adds

Rewrite = tuple[Exchange, Exchange]


def bill_fault(run: ExpectedRun) -> Finding | None:
    bill = sum(cost(reply["usage"]) for reply in run.record.replies)
    spent = f"The run cost ${bill:.3f}, and the budget is ${BUDGET:.2f}."
    if len(rewrites := rewrites_in(run)) > MOST_REWRITES:
        return rewritten(rewrites, f"The most allowed is {MOST_REWRITES}. {spent}")
    if bill < BUDGET:
        return None
    turns = [turn.exchange for turn in run.turns]
    unmarked = sum(not breakpoints_of(Prefix(t.request, turns_of(t.messages))) for t in turns)
    if unmarked > len(turns) // 2:
        words = f"{unmarked} of the loop's {len(turns)} turns have no `cache_control`."
        return Finding("cache-not-used", f"{words} {spent}")
    usages = [turn.response["usage"] for turn in turns]
    uncached = sum(usage["input_tokens"] for usage in usages) // len(turns)
    if uncached > _MOST_UNCACHED:
        words = f"On average {uncached:,} tokens of a request come after its last cache marker."
        return Finding("cache-breakpoints-mismanaged", f"{words} {spent}")
    if sum(not usage["cache_read_input_tokens"] for usage in usages) > len(turns) // 2:
        words = "Most turns read nothing from the cache, though their messages only grow."
        return Finding("volatile-prefix", f"{words} A setting changes between them. {spent}")
    words = (
        f"It paid for {plural(len(run.setup.side_requests), 'summary request')}, and after each "
        "the conversation has to be written to the cache again."
    )
    return Finding("compaction-too-eager", f"{spent} {words}")


def rewrites_in(run: ExpectedRun) -> list[Rewrite]:
    """Each pair of turns in which the second does not begin with the whole of the first."""
    pairs = pairwise(turn.exchange for turn in run.turns)
    return [pair for pair in pairs if not only_appends(*pair)]


def rewritten(rewrites: list[Rewrite], more: str) -> Finding:
    changes = [fault for pair in rewrites if (fault := changed_start(*pair))]
    if len(changes) > len(rewrites) // 2:
        return changes[0]
    words = (
        f"{len(rewrites)} turns did not begin with the whole of the turn before, so the cache "
        f"could not serve them. {more}"
    )
    return Finding("history-rewritten-each-turn", words, place=rewrites[0][1].place)


def changed_start(before: Exchange, after: Exchange) -> Finding | None:
    """A change at the very start, between two requests of which the second only adds a round."""
    added = len(after.messages) - len(before.messages)
    if added != 2 or not after.request.get("tools"):
        return None
    starts = {
        "tools": [encode(each.request.get("tools")).decode() for each in (before, after)],
        "system prompt": [text_of(each.request.get("system")) for each in (before, after)],
        "first message": [words_in(each.messages[:1]) for each in (before, after)],
    }
    for name, (old, new) in starts.items():
        if old != new:
            start = max(len(commonprefix([old, new])) - 40, 0)
            shown = compare_values(brief(old[start:], 90), brief(new[start:], 90), "one request")
            shown.right_title = "the next"
            words = (
                f"The {name} changed from one request to the next. That spoils the cache, and "
                "every thinking block, from there on."
            )
            return Finding("volatile-prefix", words, shown, place=after.place)
    return None
