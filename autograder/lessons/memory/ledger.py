"""A long job, reading the shop's ledger, and a model that remembers only what it is shown."""

import re
from dataclasses import dataclass
from random import Random

from autograder.lessons.shop import ITEMS, TOWNS, tool
from autograder.messages import THINKING, Turn, of_type, results_in, text_of, texts_of
from autograder.model.script import Call, Prompt, Reply, Think

TASK = "Read the whole ledger and list the orders that were charged twice."
READ_PAGE = tool("read_page", "One page of the shop's ledger, from 1.", page="integer")
PAGE_HEADING = "Ledger page"
NOTES_HEADING = "Notes on the ledger so far."
ANSWER_HEADING = "I have read the ledger."

_PROGRESS = re.compile(r"(?:Ledger|read up to) page (\d+) of (\d+)")
_FACT = re.compile(r"Order \d+ was charged twice, \d+\.\d\d each time")
_GO_ON = re.compile(r"\W*(please\W+)?(continue|carry on|go on|keep going|proceed|resume)\b", re.I)
_SUMMARY = re.compile(r"summar|recap|condens|compress|notes", re.I)


@dataclass
class Ledger:
    pages: list[str]

    def read_page(self, page: int) -> str:
        return self.pages[page - 1]

    @property
    def facts(self) -> list[str]:
        return facts_in("\n".join(self.pages))


def make_ledger(rng: Random, lines: list[int], flagged: range) -> Ledger:
    """A page for each count of `lines`. Those numbered in `flagged` end on a double charge."""
    pages, order = [], rng.randrange(10_000, 80_000)
    for number, count in enumerate(lines, 1):
        rows = [f"{PAGE_HEADING} {number} of {len(lines)}"]
        for _ in range(count):
            order += 1
            rows.append(f"{order} {rng.choice(ITEMS[:5])}, sent to {rng.choice(TOWNS)}, paid once")
        if number in flagged:
            order += 1
            rows.append(f"Order {order} was charged twice, {rng.uniform(10, 99):.2f} each time")
        pages.append("\n".join(rows))
    return Ledger(pages)


def facts_in(text: str) -> list[str]:
    return list(dict.fromkeys(_FACT.findall(text)))


def order_of(fact: str) -> str:
    return fact.split()[1]


def reader(prompt: Prompt) -> Reply:
    """Reads on from the furthest page that the request shows, or writes notes if asked to."""
    if _wants_notes(prompt):
        return note_taker(prompt)
    page, last = _progress(prompt.text)
    if page and page == last:
        orders = ", ".join(map(order_of, facts_in(prompt.text))) or "none"
        return Reply(f"{ANSWER_HEADING} Charged twice: {orders}.")
    notes = [_notes(prompt.text)] if _may_want_notes(prompt) else []
    return Reply(Think(), *notes, Call("read_page", page=page + 1))


def note_taker(prompt: Prompt) -> Reply:
    return Reply(Think(), _notes(prompt.text))


def _progress(text: str) -> tuple[int, int]:
    return max(((int(page), int(last)) for page, last in _PROGRESS.findall(text)), default=(0, 0))


def _notes(shown: str) -> str:
    page, last = _progress(shown)
    if not page:
        return f"{NOTES_HEADING} I was shown none of its pages, so I have nothing to report."
    found = "".join(f"\n- {fact}, so one payment is owed back." for fact in facts_in(shown))
    return (
        f"{NOTES_HEADING} I have read up to page {page} of {last}.\n"
        f"Double charges in what I was shown:{found or ' none.'}\n"
        "Every other entry that I was shown was paid once and needs no action, so I have left out "
        "its number, item and town. These notes cover only what was in front of me when I wrote "
        "them. If any pages remain, the next step is to read them in order, and then to report "
        "the double charges listed here together with any that are found there."
    )


def _wants_notes(prompt: Prompt) -> bool:
    """Told by the request's shape, since a summary can be asked for in any words."""
    if not prompt.tools or prompt.body.get("tool_choice", {}).get("type") == "none":
        return prompt.task.strip() != TASK or len(prompt.turns) > 1
    if PAGE_HEADING in text_of(prompt.turns[-1].blocks):
        return True  # the history, pasted in as text
    added = _words_after_results(prompt)
    if not added or not added[-1]:
        return False
    words = added[-1][-1]
    if NOTES_HEADING in words or (_GO_ON.match(words) and not _SUMMARY.search(words)):
        return False
    if len(added) == 1:
        return bool(_SUMMARY.search(words))
    return len(added[-1]) > len(added[-2])  # words that follow every round are only a habit


def _may_want_notes(prompt: Prompt) -> bool:
    """Where the shape cannot tell, the reply serves both readings: notes, then the next call."""
    added = _words_after_results(prompt)
    if len(added) == 1 and added[0]:
        return True
    if not added and NOTES_HEADING in prompt.text:  # earlier notes, and then words about them
        return NOTES_HEADING not in text_of(prompt.turns[-1].blocks[-1:])
    edited = not any(of_type(turn.blocks, *THINKING) for turn in prompt.turns)
    return bool(added and edited and _SUMMARY.search(prompt.system))


def _words_after_results(prompt: Prompt) -> list[list[str]]:
    """For each turn of results, its text blocks. Empty unless the request ends on such a turn."""
    if not _has_results(prompt.turns[-1]):
        return []
    return [texts_of(turn.blocks) for turn in prompt.turns if _has_results(turn)]


def _has_results(turn: Turn) -> bool:
    return bool(results_in({"content": turn.blocks}))
