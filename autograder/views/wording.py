"""Words that the terminal and HTML share."""

from autograder.record import Place

# A sign and a word for each status, so that none is told by colour alone.
STATUS = {
    "passed": ("✓", "passed"),
    "failed": ("✗", "failed"),
    "not_attempted": ("○", "not attempted"),
}


def place_words(place: Place) -> str:
    return f"At your {place}"
