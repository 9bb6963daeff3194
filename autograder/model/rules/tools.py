"""Rules for tool definitions."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec.json import decode, encode

from autograder.messages import Json
from autograder.model.rules.fields import NULL, Shape, check_choice, check_marker, reject

MAX_NAME = 128
_NAME = re.compile(rf"[a-zA-Z0-9_-]{{1,{MAX_NAME}}}")
_BUILT_IN = re.compile(r"[a-z0-9_]+_\d{8}|mcp_toolset|tool_search_tool_(bm25|regex)")
_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_MAX_REMEMBERED_BYTES = 65_536
_ANY_TOOL = Shape(optional={"type": (str, NULL), "name": str}, open=True)
CUSTOM = Shape(
    {"name": str, "input_schema": dict},
    {
        "description": str,
        "strict": bool,
        "defer_loading": bool,
        "eager_input_streaming": (bool, NULL),
        "allowed_callers": list,
        "input_examples": list,
        "cache_control": object,
    },
)


def check_tools(tools: list[Any]) -> None:
    for index, tool in enumerate(tools):
        path = f"tools.{index}"
        _ANY_TOOL.check(tool, path)
        kind = tool.get("type")
        if kind is None or kind == "custom":
            _check_custom(tool, f"{path}.custom")
        elif not _BUILT_IN.fullmatch(kind):
            reject(path, f"Input tag '{kind}' found using 'type' does not match any expected tag")
        check_marker(tool.get("cache_control"), f"{path}.cache_control")
    names = [tool["name"] for tool in tools if "name" in tool]
    if len(set(names)) < len(names):
        reject("tools", "Tool names must be unique.")


def _check_custom(tool: Json, path: str) -> None:
    CUSTOM.check(tool, path, "type")
    if len(tool["name"]) > MAX_NAME:
        reject(f"{path}.name", f"String should have at most {MAX_NAME} characters")
    if not _NAME.fullmatch(tool["name"]):
        reject(f"{path}.name", f"String should match pattern '^{_NAME.pattern}$'")
    schema, path = tool["input_schema"], f"{path}.input_schema"
    if "type" not in schema:
        reject(f"{path}.type", "Field required")
    check_choice(schema["type"], ("object",), f"{path}.type")
    if "oneOf" in schema or "allOf" in schema or "anyOf" in schema:
        reject(path, "input_schema does not support oneOf, allOf, or anyOf at the top level")
    text = encode(schema)
    is_schema = _is_schema if len(text) <= _MAX_REMEMBERED_BYTES else _is_schema.__wrapped__
    if not is_schema(text):
        reject(path, "JSON schema is invalid. It must match JSON Schema draft 2020-12.")
    if tool.get("strict") and any(
        part.get("type") == "object" and part.get("additionalProperties") is not False
        for part in _subschemas(schema)
    ):
        reject(path, "For 'object' type, 'additionalProperties' must be explicitly set to false")


@lru_cache(maxsize=512)
def _is_schema(text: bytes) -> bool:
    import jsonschema_rs

    # Whatever draft it names, it is held to this one, so nothing is ever fetched.
    try:
        return jsonschema_rs.meta.is_valid({**decode(text), "$schema": _DRAFT})
    except ValueError:  # nested deeper than the library will go
        return False


def _subschemas(schema: object) -> Iterator[Json]:
    if not isinstance(schema, dict):
        return
    yield schema
    inner = [schema.get("items")]
    for key in ("properties", "$defs", "definitions"):
        inner += schema.get(key, {}).values()
    for key in ("anyOf", "allOf", "oneOf", "prefixItems"):
        inner += schema.get(key, ())
    for part in inner:
        yield from _subschemas(part)
