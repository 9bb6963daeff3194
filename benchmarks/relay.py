"""What the relay adds to a request. The server behind it is the scripted model, on loopback."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import anthropic

from autograder.model.api import ScriptedModel
from autograder.model.models import MODEL
from autograder.model.script import Reply
from autograder.model.server import serve
from benchmarks.timing import heading, row, seconds

SIZES = {"100 bytes": 20, "1 MB": 200_000}  # words


@contextmanager
def relayed(url: str) -> Iterator[anthropic.Anthropic]:
    serve_live = import_module("tests.relay.helpers").serve_live
    options = "--base-url", url, "--max-turns", "1000", "--max-dollars", "1000"
    with tempfile.TemporaryDirectory() as folder, serve_live(*options, cwd=folder) as (_, given, _):
        yield anthropic.Anthropic(
            base_url=given["ANTHROPIC_BASE_URL"], api_key=given["ANTHROPIC_API_KEY"]
        )


def ask(client: anthropic.Anthropic, words: int, streamed: bool) -> None:
    messages: Any = [{"role": "user", "content": "word " * words}]
    if streamed:
        with client.messages.stream(model=MODEL, max_tokens=1000, messages=messages) as stream:
            stream.get_final_message()
    else:
        client.messages.create(model=MODEL, max_tokens=1000, messages=messages)


def report() -> None:
    server = serve(ScriptedModel(lambda prompt: Reply("word " * 200)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    heading("Request", "Reply", "Direct", "Through the relay", "Ratio")
    with relayed(server.url) as through:
        clients = anthropic.Anthropic(base_url=server.url, api_key="none"), through
        for size, words in SIZES.items():
            for streamed in (False, True):
                times = [seconds(partial(ask, it, words, streamed), 21) for it in clients]
                shown = (f"{time * 1000:.1f} ms" for time in times)
                row(size, "streamed" if streamed else "whole", *shown, f"{times[1] / times[0]:.1f}")
    server.shutdown()
