"""Lesson 1's generated shop, with tools that pay out, fail, or answer differently each time."""

from collections.abc import Callable
from itertools import count
from random import Random
from typing import Any

from autograder.lessons.loop.world import World
from autograder.lessons.shop import tool
from autograder.messages import Json

FINISH = tool("finish", "End the task, with your answer to the customer.", answer="string")
REFUND = tool("refund", "Refund an amount, or else the whole order.", id="integer", amount="number")
REFUND["input_schema"]["required"] = ["id"]

DEFINITIONS = [
    REFUND,
    tool("check_queue", "How many refunds are ahead of an order's.", id="integer"),
    tool("ask_courier", "Ask the courier about an order.", id="integer"),
    tool("ring_depot", "Ring the depot about an order.", id="integer"),
    tool("print_label", "Print an order's returns label.", id="integer"),
    tool("translate_note", "Have a model put an order's note into English.", id="integer"),
    tool("finish_return", "Mark an order's return as complete.", id="integer"),
]


def server_call(query: str) -> Json:
    return {"type": "server_tool_use", "name": "web_search", "input": {"query": query}}


class CourierDown(Exception):
    """Of no built-in kind, so that only `except Exception` catches it."""


class RiskyWorld(World):
    def __init__(self, rng: Random) -> None:
        super().__init__(rng)
        self._ahead = count(rng.randrange(40, 90), -1)

    def offer(self, *names: str) -> tuple[list[Json], dict[str, Callable[..., Any]]]:
        tools, functions = super().offer(*names)
        return [*tools, *(each for each in DEFINITIONS if each["name"] in names), FINISH], functions

    def refund(self, id: int, amount: float | None = None) -> str:
        return f"Refunded {amount or 'all'} of order {id}, receipt R-{self._number(id, amount)}"

    def check_queue(self, id: int) -> str:
        return f"There are {next(self._ahead)} refunds ahead of order {id}"

    def finish_return(self, id: int) -> str:
        return f"Order {id} is back in stock, slip RET-{self._number(id)}"

    def ask_courier(self, id: int) -> str:
        raise CourierDown(f"The courier's system is down, incident {self._number(id)}")

    def ring_depot(self, id: int) -> str:
        raise TimeoutError(f"Engaged, with {next(self._ahead)} callers waiting")

    def print_label(self, id: int) -> str:
        raise ValueError

    def translate_note(self, id: int) -> str:
        """A tool that calls a model fails as the API does, and is still only a failing tool."""
        import anthropic
        import httpx2

        request = httpx2.Request("POST", "http://scripted.invalid/")
        raise anthropic.APIConnectionError(message=f"No line for note {id}", request=request)
