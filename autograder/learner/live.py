"""A real model, by choice: a relay on loopback that holds the key, caps the use and records it.

Kernels are given the relay's address and a pass that is worthless elsewhere, so the key cannot
reach a notebook, and the caps cover every kernel and terminal together.
"""

import json
import math
import os
import secrets
import threading
import time
from pathlib import Path

import httpx2

from autograder.errors import UnusableInput
from autograder.lessons.client import LIVE_SWITCH
from autograder.messages import Json, messages_of
from autograder.model import wire
from autograder.model.api import ScriptedModel
from autograder.model.failures import Rejection
from autograder.model.models import MODEL
from autograder.model.prices import cost
from autograder.model.server import serve
from autograder.record import Exchange

API = "https://api.anthropic.com"
SERVER_KEY = "LOOPCOURSE_SERVER_KEY"  # for a compatible server, which never gets Anthropic's
_API_VERSION = "2026-10-21"
_TOOL_PROMPT_TOKENS = 1000  # what the API adds of its own to a request that has tools


class Relay(ScriptedModel):
    """Speaks to clients as the scripted model does, and gets each reply from a real one."""

    def __init__(
        self, url: str, key: str, model: str, dollars: float, turns: int, traces: Path
    ) -> None:
        super().__init__(lambda prompt: None, on_exchange=_TraceWriter(traces).add)
        self.secret = secrets.token_hex(16)
        self._key, self._model = key, model
        self._dollars_left, self._turns_left = dollars, turns
        headers = {"authorization": f"Bearer {key}", "anthropic-version": _API_VERSION}
        self._upstream = httpx2.Client(base_url=url, headers=headers, timeout=600)

    def respond(self, method: str, path: str, body: bytes, retries: str = "") -> wire.Response:
        _, secret, rest = (path + "//").split("/", 2)
        if not secrets.compare_digest(secret.encode(), self.secret.encode()):
            return wire.failure(Rejection(status=401), "req_relay")
        return super().respond(method, "/" + rest.rstrip("/"), body, retries)

    def _reply(self, request: Json, attempt: int) -> Json:
        sent = {key: value for key, value in request.items() if key not in ("stream", "thread")}
        sent["model"] = self._model  # the cap is worked out at one model's prices
        most = _most_it_can_cost(sent)
        self._reserve(most)
        try:
            response = self._upstream.post("/v1/messages", json=sent)
            answer = json.loads(response.text.replace(self._key, "[key]"))
            if response.status_code != 200:
                self._settle(most, 0.0)
                raise Rejection(str(answer["error"]["message"]), response.status_code)
            self._settle(most, cost(answer["usage"]))
            self._threads.hold(request, answer)
        except (httpx2.HTTPError, ValueError, KeyError, TypeError) as error:
            # It may have been billed, so what was reserved stays spent.
            words = f"No usable answer from {self._upstream.base_url.host}: {type(error).__name__}"
            raise Rejection(words, 400) from None
        return dict(answer)

    def _reserve(self, dollars: float) -> None:
        with self._lock:
            if self._turns_left < 1:
                raise Rejection("The turn cap of `loopcourse start --live` is used up.", 402)
            if dollars > self._dollars_left:
                words = f"could cost ${dollars:.3f}, and ${self._dollars_left:.3f} is left"
                raise Rejection(f"This request {words} under the spending cap.", 402)
            self._turns_left -= 1
            self._dollars_left -= dollars

    def _settle(self, reserved: float, spent: float) -> None:
        with self._lock:
            self._dollars_left += reserved - spent


def _most_it_can_cost(request: Json) -> float:
    """Every byte a token at the dearest rate, and a reply of the greatest allowed length."""
    text, limit = json.dumps(request, ensure_ascii=False), request.get("max_tokens")
    if not isinstance(limit, int) or limit < 0:
        raise Rejection("max_tokens: Field required")
    tools = request.get("tools") or []
    if any(not isinstance(t, dict) or t.get("type") not in (None, "custom") for t in tools):
        raise Rejection("Tools that run on the server have costs that the cap cannot foresee.")
    if _holds_media([request.get("system"), request.get("messages")]):
        raise Rejection("Images and documents have costs that the cap cannot foresee.")
    tokens = len(text.encode()) + _TOOL_PROMPT_TOKENS
    written = {"ephemeral_1h_input_tokens": tokens}
    return cost(
        {"cache_creation_input_tokens": tokens, "cache_creation": written, "output_tokens": limit}
    )


def _holds_media(content: object) -> bool:
    """Only content is searched: a tool's schema or a call's input may use the same words."""
    if isinstance(content, list):
        return any(map(_holds_media, content))
    return isinstance(content, dict) and (
        isinstance(content.get("source"), dict) or _holds_media(content.get("content"))
    )


class _TraceWriter:
    """One trace file for each conversation: a request of a single message begins a new one."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._files = folder, dict[str, Path]()

    def add(self, exchange: Exchange) -> None:
        messages = messages_of(exchange.request)
        opening = json.dumps(messages[:1])
        if len(messages) <= 1 or opening not in self._files:
            name = f"live-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.jsonl"
            self._files[opening] = self._folder / name
        outcome = {"event": "error", "status": exchange.status, "message": exchange.error}
        if exchange.ok:
            outcome = {**exchange.response, "event": "reply"}
        self._folder.mkdir(parents=True, exist_ok=True)
        with self._files[opening].open("a", encoding="utf-8") as file:
            for event in ({**exchange.request, "event": "request"}, outcome):
                file.write(json.dumps(event) + "\n")


def go_live(
    traces: Path, dollars: float, turns: int, url: str | None, model: str | None
) -> dict[str, str]:
    """Start the relay, and return the environment that leads clients to it."""
    if not (math.isfinite(dollars) and dollars > 0 and turns > 0):
        raise UnusableInput("--max-dollars and --max-turns must be above 0")
    if model and not url:
        raise UnusableInput(
            f"--model goes with --base-url: the spending cap knows {MODEL}'s prices"
        )
    if url and not url.startswith(("http://", "https://")):
        raise UnusableInput("--base-url must begin with http:// or https://")
    key = (
        os.getenv(SERVER_KEY, "no-key-given") if url else os.getenv("ANTHROPIC_API_KEY", "")
    ).strip()
    if not (key and key.isascii() and key.isprintable()):
        raise UnusableInput(
            f"--live needs your key in {SERVER_KEY if url else 'ANTHROPIC_API_KEY'}"
        )
    os.environ.pop(SERVER_KEY, None)
    upstream = (url or API).rstrip("/").removesuffix("/v1")
    relay = Relay(upstream, key, model or MODEL, dollars, turns, traces)
    server = serve(relay)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    caps = f"for at most {turns} model calls and ${dollars:.2f}"
    print(f"A real model is on, {caps}. Traces go to {traces}")
    address = f"{server.url}/{relay.secret}"
    return {
        LIVE_SWITCH: caps,
        f"{LIVE_SWITCH}_URL": address,
        "ANTHROPIC_BASE_URL": address,
        "ANTHROPIC_API_KEY": "held-by-the-relay",
    }
