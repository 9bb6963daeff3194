"""Small builders for request bodies, and a way to send one without the SDK."""

import json

from autograder.model.api import ScriptedModel
from autograder.model.models import MODEL

TOOL = {"name": "look", "input_schema": {"type": "object"}}
MARK = {"type": "ephemeral"}
SEARCH = {"type": "server_tool_use", "name": "web_search", "input": {"query": "tides"}}


def text(words, **more):
    return {"type": "text", "text": words, **more}


def call(id="a", **more):
    return {"type": "tool_use", "id": id, "name": "look", "input": {}, **more}


def result(id="a", content="seen", **more):
    return {"type": "tool_result", "tool_use_id": id, "content": content, **more}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def assistant(*blocks):
    return {"role": "assistant", "content": list(blocks)}


def says(role, content):
    return {"role": role, "content": content}


ASK = says("user", "When is high tide?")


def body(*messages, **more):
    return {"model": MODEL, "max_tokens": 500, "messages": list(messages or [ASK]), **more}


def send(request, model=None):
    """The exchange for one request."""
    model = model or ScriptedModel(lambda prompt: None)
    model.respond("POST", "/v1/messages", json.dumps(request).encode())
    return model.exchanges[-1]


def always(reply, **options):
    return ScriptedModel(lambda prompt: reply, **options)
