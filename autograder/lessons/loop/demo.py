"""The model that lesson 1 and its exercise talk to."""

import re
from typing import TYPE_CHECKING

from autograder.lessons.client import lesson_client
from autograder.model.script import Call, Prompt, Reply, Think, Transcript, transcript

if TYPE_CHECKING:
    import anthropic

PARCEL_CODE = re.compile(r"PX-\d+")


@transcript
def script(prompt: Prompt) -> Transcript:
    """Answers "Where is order 8213?", for any number of orders."""
    orders = [int(number) for number in re.findall(r"\b\d{4}\b", prompt.task)]
    if not orders or "order" not in prompt.task.lower():
        return
    if not prompt.tools:
        yield Reply("I can't see the shop's orders, so I don't know. Your receipt may say.")
        return
    opening = [Think(), "I'll look them up together."] if len(orders) > 1 else ["Let me look."]
    found = yield Reply(*opening, *(Call("get_order", id=order) for order in orders))
    codes = [code for result in found.results for code in PARCEL_CODE.findall(result.text)[:1]]
    if len(codes) < len(orders):
        yield Reply(f"I found no parcel to track. The lookup said: {found.text}")
        return
    tracked = yield Reply(*(Call("track_parcel", code=code) for code in codes))
    places = zip(orders, tracked.results, strict=True)
    yield Reply(" ".join(f"Order {order} is {place.text}." for order, place in places))


def shop_client() -> "anthropic.Anthropic":
    return lesson_client(script)
