"""Telling how a process has spoiled the model's text, in what it sends back or prints."""

import re

from autograder.loop_contract.violation import Rule

_NO_VALUE = "(?:undefined|null|None)"


def garbling_rule(said: str, shown: str) -> Rule | None:
    """The rule that is broken if `shown` holds a spoiled copy of what the model `said`."""
    misread = (said.encode().decode(codec, "replace") for codec in ("latin-1", "ascii"))
    if not said.isascii() and any(each in shown for each in misread):
        return Rule.DECODES_UTF_8
    whole = re.escape(said)
    if said and re.search(f"{_NO_VALUE}{whole}|{whole}{_NO_VALUE}", shown):
        return Rule.JOINS_ONLY_TEXT
    return None
