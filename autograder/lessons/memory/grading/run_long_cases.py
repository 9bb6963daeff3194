"""Cases for `run_long`: ledgers that outgrow the window."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.recipes import AnyGenerator
from autograder.lessons.loops.running import run_case
from autograder.lessons.memory.grading.moving_calendar import moving_calendar
from autograder.lessons.memory.guesses import Guesses
from autograder.lessons.memory.ledger import (
    ANSWER_HEADING,
    NOTES_HEADING,
    READ_PAGE,
    TASK,
    Ledger,
    make_ledger,
    order_of,
)
from autograder.lessons.memory.reader import Reader
from autograder.lessons.shop import ITEMS
from autograder.loop_contract.conversations import only_appends
from autograder.messages import Json
from autograder.model.script import Prompt, Reply, Script
from autograder.record import Exchange

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

WINDOW = 8000
_MOST_TRIES = 4


@dataclass(kw_only=True)
class LedgerCase(LoopCase):
    ledger: Ledger


def _ledger_case(g: AnyGenerator, task: str, ledger: Ledger) -> LedgerCase:
    return LedgerCase(
        task=task,
        tools=[READ_PAGE],
        functions={"read_page": ledger.read_page},
        ledger=ledger,
        max_requests=2 * len(ledger.pages) + 10,
    )


def _long_task(g: AnyGenerator) -> str:
    """About 2,000 tokens."""
    rules = (
        f"Rule {number}: a {g.rng.choice(ITEMS)} that comes back within {g.rng.randrange(10, 99)} "
        "days is credited to the card that paid for it, and the credit is no second charge."
        for number in range(1, 61)
    )
    return "\n".join([TASK, "Go by the shop's rules:", *rules])


def long_pages(g: AnyGenerator) -> LedgerCase:
    """Each is nearly the most that a round may add, and one has a line twice.

    The task is long too, so the window fills again and again in only a few rounds. Six pages fill
    it to within ten tokens, which leaves no room to ask for a summary.
    """
    task = f"{_long_task(g)}\n(Audit {{{g.rng.randrange(1000, 9000)}}}, 100% of it.)"
    task += " Miss no line." * 24
    ledger = make_ledger(g.rng, [85] * 20, range(1, 21))
    heading, line, _, *rest = ledger.pages[1].split("\n")
    ledger.pages[1] = "\n".join([heading, line, line, *rest])
    return _ledger_case(g, task, ledger)


def sixty_pages(g: AnyGenerator) -> LedgerCase:
    task = _long_task(g)
    lines = [g.rng.randrange(11, 17) for _ in range(60)]
    return _ledger_case(g, task, make_ledger(g.rng, lines, range(1, 61, 6)))


def run_each(harness: "Harness", cases: list[LoopCase]) -> None:
    for case in cases:
        if isinstance(case, LedgerCase):
            _run_until_understood(harness, case)
        else:
            _run_once(harness, replace(case, own_script=_until_edited(case.script)), Guesses())


def edits_the_conversation(before: Json, after: Json) -> bool:
    """The tools are left out of this, so that a request which forgets them is no edit."""
    return not only_appends(*(Exchange(each | {"tools": []}, 200, {}) for each in (before, after)))


def _until_edited(script: Script) -> Script:
    """A plain script writes no summaries, so it ends a run that shortens its conversation."""
    requests: list[Json] = []

    def play(prompt: Prompt) -> Any:
        requests.append(prompt.body)
        edited = any(edits_the_conversation(*pair) for pair in pairwise(requests))
        return Reply("That is all.") if edited else script(prompt)

    return play


def _run_until_understood(harness: "Harness", case: LedgerCase) -> None:
    """One run, or a few if the model may have taken a request for a summary for a turn."""
    guesses = Guesses()
    for _ in range(_MOST_TRIES):
        value = str(_run_once(harness, replace(case, own_script=Reader(guesses)), guesses))
        went_well = ANSWER_HEADING in value and all(order_of(f) in value for f in case.ledger.facts)
        if went_well or not guesses.revise(returned_notes=are_notes(value)):
            return


def are_notes(value: object) -> bool:
    return NOTES_HEADING in str(value) and ANSWER_HEADING not in str(value)


def _run_once(harness: "Harness", case: LoopCase, guesses: Guesses) -> Any:
    with moving_calendar(harness.namespace) as move_on:

        def watch(moment: str) -> None:
            if moment == "tool":
                guesses.call_ran()
                move_on()
                harness.pass_time(1)

        return run_case(
            harness,
            case,
            lambda given: given.to(harness.fn, WINDOW),
            watch=watch,
            window=WINDOW,
            bind_thinking=isinstance(case, LedgerCase),
            clock=lambda: 0.0,  # no entry in the cache expires, however slow the machine
        )
