"""The course's JSONL: one event a line."""

import json
import re

from autograder.diagnosis.wording import plural, quoted
from autograder.errors import UnusableInput
from autograder.messages import is_result_text
from autograder.traces.assembly import Assembly
from autograder.traces.dialects.anthropic import PRINTED
from autograder.traces.dialects.choosing import translated
from autograder.traces.event_lines import (
    BadLine,
    End,
    Error,
    Event,
    Reply,
    Request,
    Tool,
    event_from,
)
from autograder.traces.trace import Trace
from autograder.traces.values import Numbered, reading

_STATUS_FIRST = re.compile(r"(?:Error code: )?([45]\d\d) (?:- )?")  # as the SDKs word an error


def read_events(values: Numbered) -> Trace:
    assembly, unknown = Assembly(), []
    for where, value in values:
        event = event_from(value)
        if event is None:
            unknown.append(value["event"])
        elif isinstance(event, BadLine):
            raise UnusableInput(f"{where} {_why(event)}")
        else:
            with reading(where):
                _apply(event, assembly)
    trace = Trace("loopcourse events", assembly.conversations)
    if unknown:
        skipped, example = plural(len(unknown), "event"), quoted(unknown[0], 30)
        trace.notes.append(f"Left out: {skipped} of an unknown kind, such as {example}.")
    return trace


def _why(bad: BadLine) -> str:
    if bad.problem == "no-event":
        return 'does not say which "event" it is'
    return f"is not a usable {bad.kind} event: {bad.detail or f'it {PRINTED}'}"


def _is_code(status: object) -> bool:
    return bool(re.fullmatch(r"\d{3}", str(status)))


def _apply(event: Event, assembly: Assembly) -> None:
    match event:
        case Request(messages, system):
            settings = {key: event.raw[key] for key in ("model", "tools") if key in event.raw}
            assembly.request(translated(messages, sent=True), system, settings)
        case Reply(content, stop_reason, usage):
            said = translated([{"role": "assistant", "content": content}], sent=True).messages
            facts = {"stop_reason": stop_reason, "usage": usage, "model": event.raw.get("model")}
            assembly.reply({"content": said[0]["content"] if said else []} | facts)
        case Tool(id=id, output=output, is_error=is_error):
            as_it_is = is_result_text(output) and output not in (None, [])
            text = output if as_it_is else json.dumps(output, ensure_ascii=False)
            result = {"type": "tool_result", "tool_use_id": id, "content": text}
            assembly.result(result | {"is_error": bool(is_error)})
        case Error(message, status):
            words = str(message)
            if said_first := _STATUS_FIRST.match(words):
                words = words[said_first.end() :]
                status = status if _is_code(status) else said_first[1]
            assembly.error(words, int(str(status)) if _is_code(status) else None)
        case End(status):
            assembly.end(str(status or "ended"))
