"""The schemas of single arguments, with values that fit them and values that nearly do."""

from typing import Any

from autograder.messages import Json

STRING, INTEGER, NUMBER, BOOLEAN = ({"type": t} for t in ("string", "integer", "number", "boolean"))
_FITTING: dict[str, list[Any]] = {
    "string": ["kettle", ""],
    "integer": [3, 0, -8213],
    "number": [2.5, -3],
    "boolean": [True, False],
}
_UNFITTING: dict[str, list[Any]] = {
    "string": [3, ["kettle"]],
    "integer": ["3", 2.5, True],
    "number": ["2.5", False],
    "boolean": ["true", 1],
}


def list_of(items: Json) -> Json:
    return {"type": "array", "items": items}


def fitting(schema: Json) -> list[Any]:
    """The most ordinary value comes first."""
    if "enum" in schema:
        return list(schema["enum"])
    if "items" in schema:
        items = fitting(schema["items"])
        return [items[:1], items * 2, []]
    return _FITTING[schema["type"]]


def unfitting(schema: Json) -> list[Any]:
    """Values other than None that the schema refuses."""
    if "enum" in schema:
        first, allowed = schema["enum"][0], schema["enum"]
        if isinstance(first, str):
            return [it for it in ("other", first.upper(), "", [first]) if it not in allowed]
        gaps = [number for number in range(min(allowed), max(allowed)) if number not in allowed]
        return [99, *gaps[:1], str(first), *(bool(it) for it in allowed if it in (0, 1))]
    if "items" in schema:
        good = fitting(schema["items"])[0]
        return [good, "", *([good, bad, good] for bad in unfitting(schema["items"]))]
    return _UNFITTING[schema["type"]]
