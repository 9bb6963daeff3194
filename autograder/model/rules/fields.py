"""Checking one JSON object's fields, with errors worded as the API words them."""

from collections.abc import Mapping
from typing import Any, NoReturn

from autograder.model.failures import Rejection

Kind = type | tuple[type, ...]  # `object` allows anything; an error names a tuple's first type
NULL = type(None)

_NAMES: dict[type, str] = {
    str: "string",
    int: "integer",
    bool: "boolean",
    list: "array",
    dict: "dictionary",
}
_JSON_TYPES = (*_NAMES, float, NULL)


def reject(path: str, problem: str) -> NoReturn:
    raise Rejection(f"{path}: {problem}" if path else problem)


class Shape:
    """The fields of an object. Unless it is `open`, it may have no others."""

    def __init__(
        self,
        required: Mapping[str, Kind] | None = None,
        optional: Mapping[str, Kind] | None = None,
        *,
        open: bool = False,
    ) -> None:
        self.required, self.open = tuple(required or ()), open
        self.fields = {
            key: _JSON_TYPES if kind is object else kind if isinstance(kind, tuple) else (kind,)
            for key, kind in {**(required or {}), **(optional or {})}.items()
        }

    def check(self, value: Any, path: str, tag: str | None = None) -> None:
        """`tag` is the field that chose this shape, and has been checked already."""
        if type(value) is not dict:
            reject(path, "Input should be an object")
        for key in self.required:
            if key not in value:
                reject(f"{path}.{key}".lstrip("."), "Field required")
        for key, item in value.items():
            kinds = self.fields.get(key)
            if kinds is None:
                if key != tag and not self.open:
                    reject(f"{path}.{key}".removeprefix("."), "Extra inputs are not permitted")
            elif type(item) not in kinds:
                reject(f"{path}.{key}".lstrip("."), f"Input should be a valid {_NAMES[kinds[0]]}")


def check_tagged(value: Any, shapes: Mapping[str, Shape], path: str) -> str:
    """Check an object whose `type` chooses its shape, and return that type."""
    if type(value) is not dict:
        reject(path, "Input should be an object")
    if "type" not in value:
        reject(f"{path}.type", "Field required")
    tag = value["type"]
    if type(tag) is not str or tag not in shapes:
        reject(
            path,
            f"Input tag '{tag}' found using 'type' does not match any of the expected tags: "
            + ", ".join(map(repr, shapes)),
        )
    shapes[tag].check(value, f"{path}.{tag}", "type")
    return tag


def check_choice(value: object, choices: tuple[str, ...], path: str) -> None:
    if value not in choices:
        reject(path, f"Input should be {' or '.join(map(repr, choices))}")


_MARKER = {"ephemeral": Shape(optional={"ttl": str}, open=True)}


def check_marker(marker: Any, path: str) -> None:
    if marker is not None:
        check_tagged(marker, _MARKER, path)
        check_choice(marker.get("ttl", "5m"), ("5m", "1h"), f"{path}.ephemeral.ttl")
