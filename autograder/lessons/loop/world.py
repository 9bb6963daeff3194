"""A shop of generated values, so that no answer can be remembered from one case to the next."""

from collections.abc import Callable
from random import Random
from typing import Any
from zlib import crc32

from autograder.lessons.shop import GET_ORDER, ITEMS, TOWNS, TRACK_PARCEL, tool
from autograder.messages import Json

DEFINITIONS = [
    GET_ORDER,
    TRACK_PARCEL,
    tool("get_invoice", "An order's invoice.", id="integer"),
    tool("count_stock", "How many of an item a town has.", item="string", town="string"),
    tool("get_price", "An item's price.", item="string"),
    tool("list_parcels", "The parcels of an order.", id="integer"),
    tool("list_returns", "What came back from an order.", id="integer"),
    tool("add_note", "Put a note on an order.", id="integer", note="object", urgent="boolean"),
    tool("read_gift_card", "The words on an order's gift card, if any.", id="integer"),
    tool("read_policy", "The whole returns policy."),
]


class World:
    """Its methods are the tools. None raises, whatever it is given."""

    def __init__(self, rng: Random) -> None:
        self._salt = rng.random()

    def offer(self, *names: str) -> tuple[list[Json], dict[str, Callable[..., Any]]]:
        tools = [{**entry} for entry in DEFINITIONS if entry["name"] in names]
        return tools, {name: getattr(self, name) for name in names}

    def _number(self, *about: object) -> int:
        return 1000 + crc32(repr((self._salt, about)).encode()) % 9000

    def get_order(self, id: int) -> str:
        number = self._number(id)
        return f"Order {id}: {ITEMS[number % len(ITEMS)]}, parcel PX-{number}"

    def track_parcel(self, code: str) -> str:
        number = self._number(code)
        return f"{code} is at the {TOWNS[number % len(TOWNS)]} depot, bay {number}"

    def get_invoice(self, id: int) -> Json:
        return {
            "invoice": f"INV-{self._number(id)}",
            "total": self._number(id, 2) / 4,
            "paid": True,
        }

    def count_stock(self, item: str, town: str) -> int:
        return 0 if town == "Galway" else self._number(item, town)

    def get_price(self, item: str) -> float:
        return self._number(item) / 100

    def list_parcels(self, id: int) -> list[str]:
        return [f"PX-{self._number(id, at)}" for at in range(2)]

    def list_returns(self, id: int) -> list[Json]:
        return [{"slip": f"RET-{self._number(id)}", "count": 2}] if str(id)[-1] in "13579" else []

    def add_note(self, id: int, note: Json, urgent: bool) -> str:
        return f"Saved as note {self._number(id, note, urgent)}"

    def read_gift_card(self, id: int) -> str:
        return ""

    def read_policy(self) -> str:
        clauses = (
            f"Clause {at}: goods of class {self._number(at)} may go back." for at in range(250)
        )
        return "\n".join(clauses)
