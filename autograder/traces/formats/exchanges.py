"""Recordings of HTTP exchanges. Only bodies and statuses are read: headers can hold a key."""

import base64
import re
from contextlib import suppress
from typing import Any

from autograder.diagnosis.wording import plural
from autograder.errors import UnusableInput
from autograder.messages import Json, as_object, parsed
from autograder.model.from_chat import chat_reply
from autograder.model.from_responses import responses_reply
from autograder.traces.assembly import Assembly
from autograder.traces.bodies import held_by_server, is_for_claude, messages_in, system_in
from autograder.traces.formats.streams import unstreamed
from autograder.traces.trace import Trace
from autograder.traces.values import Numbered, body_text, reading

_FOR_A_REPLY = re.compile(r"(/v1/messages|/chat/completions|/responses)/?$")
_NOT_FOR_A_REPLY = re.compile(r"count[_-]?tokens|/input_tokens$|/compact$", re.IGNORECASE)
_OTHER_VENDORS = {"enerateContent": "Gemini's API", "/converse": "Bedrock Converse"}


def read_exchanges(values: Numbered) -> Trace:
    assembly, others = Assembly(), 0
    for where, exchange in values:
        request = as_object(as_object(exchange).get("request"))
        if not request:
            raise UnusableInput(f'{where} has no "request", unlike the exchanges around it')
        with reading(where):
            path = str(request.get("url") or request.get("uri") or "").split("?")[0]
            if body := _request_for_a_reply(request, path):
                _send(body, path, assembly)
                _receive(exchange, assembly)
            else:
                others += 1
    trace = Trace("HTTP exchanges", assembly.conversations)
    if others:
        left_out = plural(others, "request")
        trace.notes.append(f"Left out: {left_out} for something other than a reply.")
    return trace


def _request_for_a_reply(request: Json, path: str) -> Json | None:
    if _NOT_FOR_A_REPLY.search(path):
        return None
    for mark, vendor in _OTHER_VENDORS.items():
        if mark in path:
            raise UnusableInput(f"the request goes to {vendor}, whose exchanges are not read")
    body = _body(request)
    fields, known_path = as_object(body), _FOR_A_REPLY.search(path)
    if isinstance(fields.get("messages"), list):
        return fields
    if isinstance(fields.get("input"), list | str) and (known_path or not path):
        return fields
    posted = str(request.get("method", "post")).lower() == "post"
    if (known_path and posted) or (isinstance(body, str) and '"messages"' in body):
        raise UnusableInput("the request's body is cut off, is missing, or holds no messages")
    return None


def _body(side: Json) -> Any:
    """A body as the SDK's snapshots, VCR cassettes or HAR files hold it, or saved by itself."""
    har = as_object(side.get("postData") or side.get("content"))
    content = side.get("content")  # where vcrpy once put the body of an httpx response
    body = side.get("parsed_body") or side.get("body") or har.get("text")
    body = body or (content if isinstance(content, str) else side)
    encoded = body if har.get("encoding") == "base64" else as_object(body).get("base64_string")
    if isinstance(encoded, str):
        with suppress(ValueError):  # what is left as it was is refused as encoded
            body = body_text(base64.b64decode(encoded))
    return parsed(as_object(body).get("string", body))


def _send(body: Json, path: str, assembly: Assembly) -> None:
    messages = messages_in(body, sent=True)
    if earlier := held_by_server(body):
        assembly.continuation(earlier, messages, body)
    else:
        for_claude = "/chat/completions" not in path and is_for_claude(body, messages)
        assembly.request(messages, system_in(body), body, for_claude=for_claude)


def _receive(exchange: Json, assembly: Assembly) -> None:
    response = exchange.get("response")
    if not response:
        return
    side = response if isinstance(response, dict) else {"body": response}
    status = side.get("status_code") or side.get("status") or exchange.get("status")
    status = parsed(as_object(status).get("code", status))
    status = status if isinstance(status, int) else None
    body = _body(side)
    body = unstreamed(body) if isinstance(body, str) else as_object(body)
    if side.get("status") == 0:  # how a HAR file records a timeout or a cancelled request
        assembly.error("No response came.", None)
    elif (error := body.get("error")) or (status or 200) >= 300:
        code = as_object(as_object(error).get("details")).get("error_code")
        negotiating = code in ("thread_unsupported_request", "thread_not_found")  # the SDK goes on
        words = str(as_object(error).get("message") or "")
        assembly.error(words, None if negotiating or status == 200 else status)
    else:
        assembly.reply(_reply(body))


def _reply(body: Json) -> Json:
    if "choices" in body:
        return chat_reply(body)
    if body.get("status") in ("queued", "in_progress"):
        raise UnusableInput("the response was made in the background, which is not read")
    if isinstance(body.get("output"), list):
        return responses_reply(body)
    if isinstance(body.get("content"), list):
        return {key: body.get(key) for key in ("id", "model", "content", "stop_reason", "usage")}
    raise UnusableInput("the response is neither a reply nor an error; is its body encoded?")
