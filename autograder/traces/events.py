"""The course's JSONL: one event a line."""

import json
import re
from typing import Any

import msgspec
from msgspec import Struct

from autograder.diagnosis.comparison import is_result_text, plural, quoted
from autograder.errors import UnusableInput
from autograder.traces.assembly import Assembly
from autograder.traces.dialects import why_unreadable
from autograder.traces.trace import Conversation
from autograder.traces.values import Numbered


class _Event(Struct, tag_field="event", tag=str.lower):
    pass


class Request(_Event):
    messages: list[Any]
    system: Any = None


class Reply(_Event):
    content: list[Any] | str
    stop_reason: str | None = None
    usage: dict[str, Any] | None = None


class Tool(_Event):
    id: str
    output: Any = None
    is_error: bool | None = False


class Error(_Event):
    message: Any = ""
    status: int | str | None = None


class End(_Event):
    status: Any = None


_KINDS = {kind.__name__.lower(): kind for kind in (Request, Reply, Tool, Error, End)}
_STATUS_FIRST = re.compile(r"(?:Error code: )?([45]\d\d) (?:- )?")  # as the SDKs word an error


def read_events(values: Numbered, notes: list[str]) -> list[Conversation]:
    assembly, unknown = Assembly(), []
    for where, value in values:
        name = value.get("event") if isinstance(value, dict) else None
        if not isinstance(name, str):
            raise UnusableInput(f'{where} does not say which "event" it is')
        if name not in _KINDS:
            unknown.append(name)
            continue
        try:
            _apply(msgspec.convert(value, _KINDS[name]), assembly)
        except (msgspec.ValidationError, UnicodeError, UnusableInput) as error:
            raise UnusableInput(f"{where} is not a usable {name} event: {error}") from None
    if unknown:
        skipped = plural(len(unknown), "event")
        notes.append(f"Left out: {skipped} of an unknown kind, such as {quoted(unknown[0], 30)}.")
    return assembly.conversations


def _is_code(status: object) -> bool:
    return bool(re.fullmatch(r"\d{3}", str(status)))


def _apply(event: _Event, assembly: Assembly) -> None:
    match event:
        case Request(messages, system):
            assembly.request(messages, system)
        case Reply(content, stop_reason, usage):
            if why := why_unreadable({"role": "assistant", "content": content}):
                raise UnusableInput(f"it {why}")
            assembly.reply({"content": content, "stop_reason": stop_reason, "usage": usage})
        case Tool(id, output, is_error):
            as_it_is = is_result_text(output) and output not in (None, [])
            text = output if as_it_is else json.dumps(output, ensure_ascii=False)
            result = {"type": "tool_result", "tool_use_id": id, "content": text}
            assembly.result(result | {"is_error": bool(is_error)})
        case Error(message, status):
            words = str(message)
            if said := _STATUS_FIRST.match(words):
                words, status = words[said.end() :], status if _is_code(status) else said[1]
            assembly.error(words, int(str(status)) if _is_code(status) else None)
        case End(status):
            assembly.end(str(status or "ended"))
