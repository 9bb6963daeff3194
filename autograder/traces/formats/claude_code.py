"""Claude Code's session logs, and its `--output-format stream-json`.

Each block of a reply has a line of its own, and the lines of one reply share a message id.
Results and a sub-agent's lines can stand between them.
"""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from autograder.diagnosis.wording import plural
from autograder.errors import UnusableInput
from autograder.messages import Json, as_object, blocks_of, calls_in, results_in, role_of, text_of
from autograder.model.conversion import results_after_calls, typed, unknown
from autograder.model.rules.content import BLOCKS
from autograder.traces.assembly import listed
from autograder.traces.dialects.anthropic import check_message
from autograder.traces.trace import Conversation, Trace
from autograder.traces.values import Numbered, reading

_API_ERROR = re.compile(r"API Error: (\d{3}) ?")


class _Line(Struct, rename="camel"):
    type: Literal["user", "assistant"]
    message: Json
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = False
    is_api_error_message: bool | None = False


@dataclass(eq=False)
class _Thread:
    """The messages of the main agent, or of one sub-agent."""

    title: str = ""
    messages: list[Json] = field(default_factory=list)


def is_log(value: Json) -> bool:
    return value.get("type") in ("user", "assistant") and isinstance(value.get("message"), dict)


def is_bare_log(messages: list[Any]) -> bool:
    """Each line's `message` alone, as `jq -c .message` gives: one reply is then in pieces."""
    replies = [m for m in messages if role_of(m) == "assistant" and m.get("type") == "message"]
    if any(str(block.get("type")) not in BLOCKS for reply in replies for block in blocks_of(reply)):
        return False  # OpenAI's items have the type "message" too, and may share a made-up id
    first: dict[str, object] = {}
    in_pieces = any(
        first.setdefault(str(reply["id"]), reply.get("content")) != reply.get("content")
        for reply in replies
        if reply.get("id")
    )
    delegates = any(call.get("name") in ("Task", "Agent") for r in replies for call in calls_in(r))
    return in_pieces or delegates or (bool(replies) and None in messages)


def read_log(values: Numbered) -> Trace:
    log, left_out = _Log(), 0
    for where, value in values:
        with reading(where):
            entry = _entry(typed(value, dict[str, Any]))
            if entry is None:
                left_out += 1
                log.link(value)
            else:
                log.add_line(typed(entry, _Line), entry.get("parent_tool_use_id"))
    trace = Trace("a Claude Code log", log.conversations())
    if left_out:
        trace.notes.append(f"Left out: {plural(left_out, 'line')} with no message in it.")
    return trace


def read_bare_log(values: Numbered) -> Trace:
    log, thread = _Log(), _Thread()
    main = thread
    for where, message in values:
        if message is not None:
            with reading(where):
                check_message(message)
                if role_of(message) == "user" and not results_in(message):
                    thread = log.delegated(message) or main
                thread = log.add(typed(message, dict[str, Any]), thread)
    return Trace("Claude Code's messages", log.conversations())


def _entry(value: Json) -> Json | None:
    """The line itself, a sub-agent's line that it passes on, or None for bookkeeping."""
    data = as_object(value.get("data"))
    if value.get("type") == "progress" and is_log(as_object(data.get("message"))):
        agent = data.get("agentId") or value.get("parentToolUseID")
        return {**data["message"], "isSidechain": True, "agentId": agent}
    if value.get("type") in ("user", "assistant"):
        return value
    if role_of(value.get("message")) or value.get("type") in (None, "tool_use", "tool_result"):
        raise unknown("a line", value.get("type"))
    return None


class _Log:
    def __init__(self) -> None:
        self._threads: dict[_Thread, None] = {}  # a set that keeps its order
        self._by_agent: dict[object, _Thread] = {}
        self._by_uuid: dict[str, _Thread] = {}
        self._by_call: dict[str, _Thread] = {}
        self._replies: dict[str, tuple[Json, _Thread]] = {}
        self._prompts: set[str] = set()

    def link(self, value: Json) -> None:
        """A line with no message is still a link in its thread's chain of parents."""
        if thread := self._by_uuid.get(str(value.get("parentUuid"))):
            self._by_uuid[str(value.get("uuid"))] = thread

    def add_line(self, line: _Line, parent_call: object) -> None:
        if line.uuid in self._by_uuid:  # a resumed session copies earlier lines
            return
        message = line.message | {"role": line.type}
        check_message(message)
        if line.is_api_error_message or message.get("model") == "<synthetic>":
            message = _not_from_the_model(message)
        thread = self.add(message, self._thread_of(line, parent_call))
        if line.uuid:
            self._by_uuid[line.uuid] = thread

    def _thread_of(self, line: _Line, parent_call: object) -> _Thread:
        agent = line.agent_id or parent_call
        key = str(agent) if agent else (line.session_id, bool(line.is_sidechain))
        if line.is_sidechain and not agent:  # older versions tell sub-agents apart by parent only
            if line.parent_uuid in self._by_uuid:
                return self._by_uuid[str(line.parent_uuid)]
            if line.type == "user" and not results_in(line.message):
                self._by_agent.pop(key, None)
        title = "a sub-agent" if line.is_sidechain or parent_call else ""
        return self._by_agent.setdefault(key, _Thread(title))

    def delegated(self, message: Json) -> _Thread | None:
        """A new thread, if these words are the prompt that a call gave to a sub-agent."""
        return _Thread("a sub-agent") if text_of(message.get("content")) in self._prompts else None

    def add(self, message: Json, thread: _Thread) -> _Thread:
        """Add a message to its thread, which its ids decide where they can, and return that."""
        for result in results_in(message)[:1]:
            thread = self._by_call.get(str(result.get("tool_use_id")), thread)
        id = message.get("id") if message.get("role") == "assistant" else None
        if id and str(id) in self._replies:
            reply, thread = self._replies[str(id)]
            reply["content"] += [b for b in blocks_of(message) if not self._is_known_call(b)]
            reply |= {key: message[key] for key in ("stop_reason", "usage") if message.get(key)}
        else:
            reply = message | {"role": role_of(message), "content": blocks_of(message)}
            thread.messages.append(reply)
            if id:
                self._replies[str(id)] = reply, thread
        for call in calls_in(message):
            self._by_call[call["id"]] = thread
            self._prompts.add(str(as_object(call.get("input")).get("prompt")))
        self._threads[thread] = None
        return thread

    def _is_known_call(self, block: Json) -> bool:
        return block.get("type") == "tool_use" and block["id"] in self._by_call

    def conversations(self) -> list[Conversation]:
        found = []
        for thread in self._threads:
            conversation = listed(results_after_calls(thread.messages), split=True)
            conversation.title = thread.title
            found.append(conversation)
        return found


def _not_from_the_model(message: Json) -> Json:
    """Claude Code writes an API error, and some words of its own, as if they were a reply."""
    words = text_of(message.get("content"))
    if calls_in(message):
        raise UnusableInput("a message that is not the model's holds a tool call")
    said = {"role": "system", "content": words}
    return said | ({"refused_with": int(found[1])} if (found := _API_ERROR.match(words)) else {})
