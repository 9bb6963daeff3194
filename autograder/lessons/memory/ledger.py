"""A long job: reading the shop's ledger, page by page, for double charges."""

import re
from dataclasses import dataclass
from random import Random

from autograder.lessons.shop import ITEMS, TOWNS, tool

TASK = "Read the whole ledger and list the orders that were charged twice."
READ_PAGE = tool("read_page", "One page of the shop's ledger, from 1.", page="integer")
PAGE_HEADING = "Ledger page"
NOTES_HEADING = "Notes on the ledger so far."
ANSWER_HEADING = "I have read the ledger."

_FACT = re.compile(r"Order \d+ was charged twice, \d+\.\d\d each time")
_PAGE_LINE = re.compile(
    rf"{PAGE_HEADING} \d+ of \d+|\d+ [\w -]+, sent to [\w ]+, paid once|{_FACT.pattern}"
)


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


def without_pages(text: str) -> str:
    return _PAGE_LINE.sub("", text)


def order_of(fact: str) -> str:
    return fact.split()[1]
