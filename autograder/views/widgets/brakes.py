"""Lesson 3's widget: the reader's own loop and brakes, against models that do not stop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from autograder.diagnosis.wording import brief, plural, show_call
from autograder.lessons.brakes import demo
from autograder.messages import calls_in, text_of
from autograder.model.api import ScriptedModel
from autograder.model.prices import cost
from autograder.record import Exchange
from autograder.views.html import render
from autograder.views.widgets.panel import panel, pick

OFF = 0  # a widget shows None as no choice at all
MOST_CALLS = 30
SECONDS_A_CALL = 3
MODELS = {
    "retries a failing tool": demo.RETRY,
    "goes in circles": demo.CIRCLE,
    "searches for ever": demo.SEARCH,
    "reads long pages": demo.READ,
    "waits on a slow tool": demo.RING,
    "polls, and makes progress": demo.POLL,
}
SETTINGS = {
    "max_turns": ("Turns", [3, 5, 10, 20]),
    "token_budget": ("Tokens", [2000, 5000, 20_000, 100_000]),
    "time_limit": ("Seconds", [10, 30, 120, 600]),
    "stuck": ("Repeats", [2, 3, 4, 5]),
}
Measure = Callable[..., float]


@dataclass
class Reading:
    """The meters as a reply arrives."""

    said: str
    tokens: int
    seconds: float
    dollars: float


def try_brakes(
    agent: Callable[..., Any], task: str, measures: dict[str, Measure], limits: dict[str, Any]
) -> tuple[str | None, list[Reading]]:
    """The run's status, or None if only the widget's own brake ended it, and its readings."""
    shop, readings = demo.Shop(), list[Reading]()

    def note(exchange: Exchange) -> None:
        shop.seconds += SECONDS_A_CALL
        reply, before = exchange.response, readings[-1] if readings else Reading("", 0, 0, 0)
        calls = [show_call(call["name"], call["input"]) for call in calls_in(reply)]
        said = ", ".join(calls) or brief(text_of(reply.get("content")))
        usage = reply.get("usage", {})
        tokens = before.tokens + usage["input_tokens"] + usage["output_tokens"]  # nothing is cached
        dollars = before.dollars + cost(usage)
        readings.append(Reading(said, tokens, shop.seconds, dollars))

    brakes = [(name, measures[name], limit) for name, limit in limits.items() if limit != OFF]
    brakes.append(("no brake", lambda run: len(readings), MOST_CALLS))
    client = ScriptedModel(demo.script, on_exchange=note).client()
    status = agent(client, task, demo.TOOLS, shop.functions, brakes, clock=shop.clock).status
    return None if status == "no brake" else status, readings


def brake_bench(
    agent: Callable[..., Any], turns: Measure, tokens: Measure, seconds: Measure, repeats: Measure
) -> Any:
    measures = dict(zip(SETTINGS, (turns, tokens, seconds, repeats), strict=True))
    model = pick("A model that", MODELS)
    menus = {
        name: pick(label, {"off": OFF} | {f"{limit:,}": limit for limit in limits})
        for name, (label, limits) in SETTINGS.items()
    }
    menus["max_turns"].value = 10

    def draw() -> Markup:
        limits = {name: each.value for name, each in menus.items()}
        status, readings = try_brakes(agent, model.value, measures, limits)
        calls = plural(len(readings), "turn")
        return render("brake_bench.html", status=status, readings=readings, calls=calls)

    return panel([model, *menus.values()], draw)
