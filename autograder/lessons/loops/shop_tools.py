"""The shop's tools with generated values, so that no output can be known in advance."""

import inspect
from collections.abc import Callable, Collection
from datetime import date
from functools import cache
from itertools import count
from random import Random
from typing import Self
from zlib import crc32

from autograder.lessons.awkward_text import awkward_line, awkward_text
from autograder.lessons.loops.case import Functions
from autograder.lessons.shop import ITEMS, TOWNS, tool
from autograder.messages import Json
from autograder.model.script import Call

FINISH = tool("finish", "End the task, with your answer to the customer.", answer="string")
_TYPES = {int: "integer", str: "string", float: "number", bool: "boolean", list[object]: "array"}
_POLICY_CLAUSES = 1500  # about 60,000 characters, which is past the usual limits on an output


class CourierDown(Exception):
    """Of no built-in kind, so that only `except Exception` catches it."""


class ShopTools:
    """A `Toolbox`. The methods from `get_order` on are the tools."""

    def __init__(self, rng: Random, *, long_outputs: bool = True) -> None:
        self._rng, self._long_outputs = rng, long_outputs
        self._edition = rng.randrange(1000, 9000)
        self._orders = count(rng.randrange(1000, 8000))
        self._ahead = count(rng.randrange(40, 90), -1)
        self._note = f"{awkward_text(rng)}\u2028Pasted from a web page."

    def order(self) -> int:
        return next(self._orders)

    def lookup(self) -> Call:
        return Call("get_order", id=self.order())

    def odd_calls(self, *, only_strings: bool) -> list[Call]:
        words, order = awkward_line(self._rng), self.order()
        strings = [
            Call("find_customer", name=words, input="", urgent=False),  # names that wrappers use
            Call("read_note", id=order),
            Call("read_gift_card", id=order),
        ]
        others = [
            Call("count_stock", town="Galway", item=self._rng.choice(ITEMS)),  # keys reversed
            Call("get_invoice", id=order),
            Call(
                "list_parcels",
                id=order,
                skip=[0, None, nested({"words": words, "to": None})],
                after=None,
            ),
            Call("get_price", item=self._rng.choice(ITEMS)),
        ]
        return [*strings, *([] if only_strings else others), Call("read_policy")]

    def changing_call(self) -> Call:
        return Call("check_queue", id=self.order())

    def failing_calls(self) -> list[Call]:
        names = (
            "ask_courier",
            "print_label",
            "translate_note",
            "find_invoice",
            "ring_depot",
            "ping_depot",
        )
        return [Call(name, id=self.order()) for name in names]

    def definitions(self, called: Collection[str]) -> list[Json]:
        names = sorted({"get_order", *called} - {FINISH["name"]})
        return [self._definition(name) for name in names]

    def functions(self, tools: list[Json]) -> Functions:
        return {each["name"]: getattr(self, each["name"]) for each in tools}

    def renewed(self) -> Self:
        return type(self)(self._rng, long_outputs=self._long_outputs)

    def _definition(self, name: str) -> Json:
        function = getattr(type(self), name)
        parameters = _parameters(function)
        types = {each.name: _TYPES.get(each.annotation, "null") for each in parameters}
        edition = f'As of "{{edition}}" {self._edition}, 100% up to date.'
        definition = tool(name, f"{function.__doc__}\n\n{edition}", **types)
        required = [each.name for each in parameters if each.default is each.empty]
        definition["input_schema"]["required"] = required
        return definition

    def _number(self, *about: object) -> int:
        return 1000 + crc32(repr((self._edition, about)).encode()) % 9000

    def get_order(self, id: int) -> str:
        """Look up an order by its number."""
        number = self._number(id)
        return f"Order {id}: {ITEMS[number % len(ITEMS)]}, parcel PX-{number}"

    def find_customer(self, name: str, input: str, urgent: bool) -> str:
        """Find a customer, given a name and what else they typed."""
        return f"Error in the address of customer {self._number(name, input, urgent)} corrected"

    def read_note(self, id: int) -> str:
        """The note on an order."""
        return self._note

    def read_gift_card(self, id: int) -> str:
        """The words on an order's gift card, if any."""
        return ""

    def read_policy(self) -> str:
        """The whole returns policy."""
        clauses = range(_POLICY_CLAUSES if self._long_outputs else 5)
        return "\n".join(
            f"Clause {at}: class {self._edition + at} goods go back." for at in clauses
        )

    def count_stock(self, item: str, town: str) -> int:
        """How many of an item a town has."""
        return 0 if town == "Galway" else self._number(item, town)

    def get_price(self, item: str) -> float:
        """An item's price, before it is rounded."""
        return self._number(item) / 7

    def get_invoice(self, id: int) -> Json:
        """An order's invoice."""
        number = self._number(id)
        return {"invoice": f"№ {number}", "total": number / 7, "paid": False, "error": None}

    def list_parcels(self, id: int, skip: list[object], after: object) -> list[Json]:
        """The parcels of an order."""
        return [{"code": f"PX-{self._number(id, town)}", "town": town} for town in TOWNS[:2]]

    def check_queue(self, id: int) -> str:
        """How many refunds are ahead of an order's."""
        padding = "Still queuing. " * (600 if self._long_outputs else 1)
        return f"{padding}There are {next(self._ahead)} refunds ahead of order {id}"

    def refund(self, id: int, amount: float = 0) -> str:
        """Refund an amount, or else the whole order."""
        return f"Refunded {amount or 'all'} of order {id}, receipt R-{self._number(id, amount)}"

    def finish_return(self, id: int) -> str:
        """Mark an order's return as complete."""
        return f"Order {id} is back in stock, slip RET-{self._number(id)}"

    def ask_courier(self, id: int) -> str:
        """Ask the courier about an order."""
        raise CourierDown(f"The courier's system is down.\n{self._note * 3} {self._number(id)}")

    def ring_depot(self, id: int) -> str:
        """Ring the depot about an order."""
        raise TimeoutError(f"Engaged, with {next(self._ahead)} callers waiting")

    def ping_depot(self, id: int) -> str:
        """See whether the depot's computer knows an order."""
        raise ConnectionResetError(f"Reset while asking about {id}")

    def print_label(self, id: int) -> str:
        """Print an order's returns label."""
        raise ValueError

    def find_invoice(self, id: int) -> str:
        """Find an order's invoice."""
        raise KeyError(f"INV-{self._number(id)}")  # which is not the sign of an unknown tool

    def find_driver(self, id: int) -> str:
        """Find the first driver who is free to take an order."""
        raise StopIteration  # as `next` does, and `map` takes it for the end of its items

    def get_due_date(self, id: int) -> date:
        """The day on which an order is due."""
        return date.fromordinal(735_000 + self._number(id))  # which JSON cannot hold

    def translate_note(self, id: int) -> str:
        """Have a model put an order's note into English."""
        raise api_error(f"No line for note {id}")  # still only a tool that fails


@cache
def _parameters(method: Callable[..., object]) -> list[inspect.Parameter]:
    return list(inspect.signature(method).parameters.values())[1:]


def nested(value: object, depth: int = 10) -> object:
    """`value`, deep inside dicts and lists."""
    return {"in": [nested(value, depth - 2)]} if depth else value


def api_error(message: str, *, bare: bool = False) -> Exception:
    import anthropic
    import httpx2

    request = httpx2.Request("POST", "http://scripted.invalid/")
    if bare:
        return anthropic.APIError("The response could not be read.", request, body=None)
    return anthropic.APIConnectionError(message=message or "Connection error.", request=request)
