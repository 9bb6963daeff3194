"""What a reply would have cost. A model that the table lacks is billed as `MODEL`."""

from typing import NamedTuple

from autograder.messages import Json
from autograder.model.models import MODEL


class Price(NamedTuple):
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    cache_write_5m: float
    cache_write_1h: float


# List prices as of 2027-01-02.
PRICES = {
    "claude-sonnet-5-5": Price(
        input=2.00, output=10.00, cache_read=0.10, cache_write_5m=2.50, cache_write_1h=4.00
    ),
}


def cost(usage: Json, model: str = MODEL) -> float:
    """Dollars for one reply's `usage`. Fields may be missing or None."""
    price = PRICES.get(model, PRICES[MODEL])
    written: int = usage.get("cache_creation_input_tokens") or 0
    for_an_hour: int = (usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0
    return (
        (usage.get("input_tokens") or 0) * price.input
        + (usage.get("output_tokens") or 0) * price.output
        + (usage.get("cache_read_input_tokens") or 0) * price.cache_read
        + (written - for_an_hour) * price.cache_write_5m
        + for_an_hour * price.cache_write_1h
    ) / 1_000_000
