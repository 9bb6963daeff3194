"""Rules for each message and block, taken alone."""

from typing import Any

from autograder.messages import Json
from autograder.model.models import Traits
from autograder.model.rules.fields import (
    NULL,
    Kind,
    Shape,
    check_choice,
    check_marker,
    check_tagged,
    reject,
)

_MARKABLE: dict[str, Kind] = {"cache_control": object}
_CALL: dict[str, Kind] = {"id": str, "name": str, "input": dict}
_TOOLSET: dict[str, Kind] = {"toolset_name": (str, NULL), **_MARKABLE}
_UNCHECKED = Shape(open=True)
_SERVER_TOOLS = (
    "advisor",
    "bash_code_execution",
    "code_execution",
    "mcp",
    "text_editor_code_execution",
    "tool_search",
    "web_fetch",
    "web_search",
)

_TEXT = {"text": Shape({"text": str}, {"citations": (list, NULL), **_MARKABLE})}
_MEDIA = dict.fromkeys(("image", "document", "search_result"), Shape({"source": object}, open=True))
_RESULT_PARTS = {**_TEXT, **_MEDIA, "tool_reference": _UNCHECKED, "browser_state": _UNCHECKED}
BLOCKS = {
    **_TEXT,
    **_MEDIA,
    "thinking": Shape({"thinking": str, "signature": str}),
    "redacted_thinking": Shape({"data": str}),
    "tool_use": Shape(_CALL, {"caller": (dict, NULL), **_TOOLSET}),
    "tool_result": Shape(
        {"tool_use_id": str}, {"content": object, "is_error": bool, "status": str, **_TOOLSET}
    ),
    "server_tool_use": Shape(_CALL, {"caller": object, **_MARKABLE}),
    **{f"{tool}_tool_result": _UNCHECKED for tool in _SERVER_TOOLS},
    **dict.fromkeys(("compaction", "container_upload", "fallback", "mcp_tool_use"), _UNCHECKED),
    **dict.fromkeys(("mcp_tool_listing", "tool_addition", "tool_removal"), _UNCHECKED),
}
_MESSAGE = Shape({"role": str, "content": (list, str)}, open=True)


def check_content(request: Json, traits: Traits) -> None:
    if isinstance(request.get("system"), list):
        _check_blocks(request["system"], _TEXT, "system")
    if not request["messages"]:
        reject("messages", "at least one message is required")
    for index, message in enumerate(request["messages"]):
        path = f"messages.{index}"
        _MESSAGE.check(message, path)
        role = message["role"]
        if role != "user" and role != "assistant":
            _check_other_role(role, index, traits)
        _check_message(role, message["content"], path)


def _check_other_role(role: str, index: int, traits: Traits) -> None:
    if role != "system":
        reject("messages", f'Unexpected role "{role}". Allowed roles are "user" or "assistant"')
    if index == 0:
        reject("messages.0", "use the top-level 'system' parameter for the initial system prompt")
    if not traits.system_role:
        reject(f"messages.{index}", "role 'system' is not supported on this model")


def _check_message(role: str, content: str | list[Any], path: str) -> None:
    if not content:
        if role == "user":
            reject(path, "user messages must have non-empty content")
        return
    if isinstance(content, str):
        blank = content.isspace()
    else:
        _check_blocks(content, BLOCKS, f"{path}.content")
        blank = True
        for index, block in enumerate(content):
            _check_in_turn(role, block, f"{path}.content.{index}")
            blank = blank and block["type"] == "text" and block["text"].isspace()
    if blank:
        reject("messages", "text content blocks must contain non-whitespace text")


def _check_blocks(blocks: list[Any], shapes: dict[str, Shape], path: str) -> None:
    for index, block in enumerate(blocks):
        kind = check_tagged(block, shapes, f"{path}.{index}")
        if "cache_control" in block:
            check_marker(block["cache_control"], f"{path}.{index}.{kind}.cache_control")


def _check_in_turn(role: str, block: Json, path: str) -> None:
    kind = block["type"]
    if kind == "text":
        if not block["text"]:
            reject("messages", "text content blocks must be non-empty")
        if role == "user" and block.get("citations"):
            reject(f"{path}.text.citations", "`citations` can only be in `assistant` messages")
    elif kind == "tool_result":
        if role != "user":
            reject(path, "`tool_result` blocks can only be in `user` messages")
        _check_result(block, f"{path}.tool_result")
    elif kind == "document" and role == "assistant":
        reject(path, "`document` blocks can only be in `user` messages")
    elif kind == "server_tool_use" and not isinstance(block.get("caller", {}), dict):
        reject(f"{path}.server_tool_use.caller", "Input should be an object")


def _check_result(block: Json, path: str) -> None:
    content = block.get("content")
    if isinstance(content, list):
        _check_blocks(content, _RESULT_PARTS, f"{path}.content")
    elif content is not None and not isinstance(content, str):
        found = {dict: "an object", bool: "a boolean"}.get(type(content), "a number")
        reject(
            f"{path}.content",
            f"Found {found}, but `tool_result` content must either be a string or a list of "
            "content blocks.",
        )
    if "status" in block:
        check_choice(block["status"], ("running", "completed", "failed"), f"{path}.status")
        if "is_error" in block:
            reject(path, "`status` and `is_error` cannot be sent together")
    if not content and (block.get("is_error") or block.get("status") == "failed"):
        reject(path, "content cannot be empty if `is_error` is true")
