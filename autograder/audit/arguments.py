"""Making up a value that fits a JSON Schema."""

import math
import re
from random import Random
from typing import Any

from autograder.messages import Json, as_object

_DEPTH = 12
_LIMITS = {"minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum", "enum", "const"}
_FORMATS = {
    "date": "2026-01-{day:02}",
    "date-time": "2026-01-{day:02}T12:00:00Z",
    "time": "12:{day:02}:00Z",
    "duration": "P{number}D",
    "email": "sample-{number}@example.invalid",
    "hostname": "sample-{number}.invalid",
    "uri": "https://example.invalid/{number}",
    "url": "https://example.invalid/{number}",
    "uuid": "00000000-0000-4000-8000-{number:012}",
    "ipv4": "192.0.2.{day}",
    "ipv6": "2001:db8::{day}",
}


def made_up(schema: Json, number: int, text: str = "") -> Any:
    """Another `number` gives another value, where the schema allows one. Strings are `text`.

    What is optional is left out, so that a real tool keeps its defaults.
    """

    def value(part: Json, depth: int) -> Any:
        if depth > _DEPTH:
            return None
        part = _flattened(part, schema)
        if "const" in part:
            return part["const"]
        if isinstance(choices := part.get("enum") or part.get("examples"), list) and choices:
            return choices[(number - 1) % len(choices)]
        match _type_of(part):
            case "object":
                known = as_object(part.get("properties"))
                needed = map(str, _listed(part.get("required")))
                return {key: value(as_object(known.get(key)), depth + 1) for key in needed}
            case "array":
                if first := _listed(part.get("prefixItems") or part.get("items")):
                    return [value(as_object(each), depth + 1) for each in first]
                fewest = _bound(part, "minItems", 1 if depth < 4 else 0)
                count = int(min(fewest, _bound(part, "maxItems", 100)))
                item = as_object(part.get("items"))
                if part.get("uniqueItems") and _type_of(item) not in ("object", "array"):
                    return [made_up(item, number + at) for at in range(count)]
                return [value(item, depth + 1) for _ in range(count)]
            case "integer" | "number" as kind:
                return _number(part, number, whole=kind == "integer")
            case "boolean":
                return False
            case "null":
                return None
        return _string(part, number, text)

    return value(schema, 0)


def with_zeros(schema: Json, arguments: Json) -> Json:
    """The arguments with 0 for each number that the schema does not limit."""
    known = as_object(_flattened(schema, schema).get("properties"))
    parts = {key: _flattened(as_object(known.get(key)), schema) for key in arguments}
    free = [key for key, part in parts.items() if not part.keys() & _LIMITS]
    return arguments | {key: 0 for key in free if type(arguments[key]) in (int, float)}


def _flattened(part: Json, root: Json) -> Json:
    """The schema with its reference followed, and with one of its alternatives chosen."""
    for _ in range(_DEPTH):
        part = dict(part)
        inner = list(map(as_object, _listed(part.pop("allOf", None))))
        if reference := part.pop("$ref", None):
            target = root
            for step in str(reference).split("/")[1:]:
                target = as_object(target.get(step))
            inner.append(target)
        for key in ("anyOf", "oneOf"):
            choices = list(map(as_object, _listed(part.pop(key, None))))
            inner += sorted(choices, key=lambda choice: choice.get("type") == "null")[:1]
        if not inner:
            break
        for each in inner:
            properties = as_object(each.get("properties")) | as_object(part.get("properties"))
            required = _listed(each.get("required")) + _listed(part.get("required"))
            part = each | part | {"properties": properties, "required": required}
    return part


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _type_of(part: Json) -> object:
    kind = part.get("type") or ("object" if part.get("properties") else "string")
    return next((it for it in kind if it != "null"), "null") if isinstance(kind, list) else kind


def _bound(part: Json, key: str, otherwise: float) -> float:
    return part[key] if type(part.get(key)) in (int, float) else otherwise


def _number(part: Json, number: int, *, whole: bool) -> float:
    step = _bound(part, "multipleOf", 1) or 1
    above, below = _bound(part, "exclusiveMinimum", -1e15), _bound(part, "exclusiveMaximum", 1e15)
    low, high = (
        max(_bound(part, "minimum", -1e15), above),
        min(_bound(part, "maximum", 1e15), below),
    )
    first, last = math.ceil(low / step), math.floor(high / step)
    first, last = first + (first * step == above), last - (last * step == below)
    if first > last:
        return int(low) if whole else (low + high) / 2
    first = max(first, min(1, last))
    return (first + (number - 1) % (last - first + 1)) * step


def _string(part: Json, number: int, text: str) -> str:
    form = _FORMATS.get(str(part.get("format")), "sample-{number}")
    text = text or form.format(number=number, day=1 + (number - 1) % 28)
    shortest, longest = int(_bound(part, "minLength", 0)), int(_bound(part, "maxLength", 10_000))
    text = text.rjust(min(shortest, 10_000), "x")[-longest:] if longest else ""
    try:
        if isinstance(pattern := part.get("pattern"), str) and not re.search(pattern, text):
            from rstr.xeger import Xeger

            tries = (Xeger(Random(number + at * 1000)).xeger(pattern) for at in range(200))
            return next((it for it in tries if shortest <= len(it) <= longest), text)
    except (re.error, KeyError):
        pass  # a pattern in another dialect: the tool will say what it thinks of the text
    return text
