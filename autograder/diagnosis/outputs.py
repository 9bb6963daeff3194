"""Whether a result's text holds a tool's output, which can be made into text in many ways."""

import json
import re
from collections.abc import Iterator
from typing import Any

_WRAPPED_STRING = re.compile(r"""['"]\n *['"]""")  # where pprint breaks a long one


def carries(text: str, value: Any) -> bool:
    """Whether `text` holds all of a value, however it was turned into text."""
    return all(_mentions(text, leaf) for leaf in _leaves(value))


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _mentions(text: str, leaf: Any) -> bool:
    if isinstance(leaf, str):
        leaf = leaf.strip()
        if leaf in text:
            return True
        escaped = json.dumps(leaf), json.dumps(leaf, ensure_ascii=False), repr(leaf), ascii(leaf)
        if any(form[1:-1] in text for form in escaped):
            return True
        if _unquoted(repr(leaf)[1:-1]) in _unquoted(_WRAPPED_STRING.sub("", text)):
            return True
        lines = leaf.splitlines()  # which may be indented, or have a text block each
        return len(lines) > 1 and _has_in_order(text, lines)
    if leaf is None or isinstance(leaf, bool):
        return str(leaf) in text or json.dumps(leaf) in text
    return any(float(found) == leaf for found in re.findall(r"-?\d+(?:\.\d+)?", text))


def _has_in_order(text: str, lines: list[str]) -> bool:
    """A line that is there twice is needed twice. One that is escaped may be anywhere."""
    end = 0
    for line in map(str.strip, lines):
        if (start := text.find(line, end)) >= 0:
            end = start + len(line)
        elif line in text or not _mentions(text, line):
            return False
    return True


def _unquoted(text: str) -> str:
    return text.replace("\\'", "'")
