"""The model that lesson 4 and its exercise talk to, and their tools."""

import re
from random import Random

from autograder.lessons import shop
from autograder.lessons.memory.ledger import (
    NOTES_HEADING,
    PAGE_HEADING,
    READ_PAGE,
    TASK,
    make_ledger,
)
from autograder.lessons.memory.reader import Reader
from autograder.model.script import Call, Prompt, Reply, Think, Transcript, transcript

LEDGER = make_ledger(Random(4), [14] * 40, range(2, 40, 17))
WINDOW = 5000
REFUND = shop.tool("refund", "Pay an order's total back to the customer.", id="integer")


def refund(id: int) -> str:
    return f"Refunded {shop.ORDERS[id]['total']:.2f} for order {id}."


TOOLS = [shop.GET_ORDER, READ_PAGE, REFUND]
FUNCTIONS = {"get_order": shop.get_order, "read_page": LEDGER.read_page, "refund": refund}

_OPENING = re.compile(r"What was in order (\d{4})\?")
_FOLLOW_UP = "How much was it?"


def script(prompt: Prompt) -> Reply | None:
    if any(words in prompt.text for words in (TASK, f"{PAGE_HEADING} 1 of", NOTES_HEADING)):
        return Reader()(prompt)
    if prompt.task == _FOLLOW_UP:
        return Reply("How much was what? Tell me the order's number and I will look.")
    reply = _customer(prompt) or _refunds(prompt)
    return reply if isinstance(reply, Reply) else None


@transcript
def _customer(prompt: Prompt) -> Transcript:
    if not (asked := _OPENING.match(prompt.task)):
        return
    found = yield Reply(Call("get_order", id=int(asked[1])))
    if details := re.search(r": (.+), total ([\d.]+),", found.text):
        yield Reply(f"A {details[1]}.")
        yield Reply(f"The {details[1]} was {details[2]}.")


@transcript
def _refunds(prompt: Prompt) -> Transcript:
    if not prompt.task.startswith("Refund these orders:"):
        return
    receipts = []
    for order in re.findall(r"\d{4}", prompt.task):
        receipts.append((yield Reply(Think(), Call("refund", id=int(order)))).text)
    yield Reply(" ".join(receipts) or "Which orders?")
