"""The scripted model for one run of one scenario. It counts requests, since it must answer an
agent that has lost its conversation too.
"""

import json
import re
import threading
import time
from collections.abc import Callable

from autograder.audit import streams
from autograder.audit.arguments import made_up
from autograder.audit.options import MOST_ATTEMPTS, Options
from autograder.audit.scenarios import (
    ANSWER,
    RETRY_AFTER,
    Answer,
    BrokenStream,
    NotTested,
    Opening,
    Round,
    Scenario,
    Step,
    asks,
)
from autograder.audit.tools import Calls
from autograder.messages import Json, blocks_of, calls_in, results_in
from autograder.model import wire
from autograder.model.api import ScriptedModel
from autograder.model.script import Block, Outage, Prompt, Reply, Think

LOWEST_CAP = 3
MAX_REQUEST_BYTES = 200_000_000  # in one run, all of which is kept for the judge
_MOST_REPEATS = 6
_JAVASCRIPT = re.compile(r"(?i)/JS\b|\b(node|undici|bun|deno|axios)\b")
_FRAGMENT = 4  # characters, so that even the shortest arguments come in pieces


class ScenarioModel(ScriptedModel):
    """`before_calls` is called before a reply with calls is sent, and may wait."""

    def __init__(
        self,
        scenario: Scenario,
        options: Options,
        on_request: Callable[[], None],
        before_calls: Callable[[], None],
    ) -> None:
        super().__init__(self._play, any_model=True, window=10**9, cut_at_max_tokens=False)
        self.scenario, self.options = scenario, options
        self._on_request, self._before_calls = on_request, before_calls
        self.opening: Opening | None = None
        self.offered: dict[str, None] = {}  # every tool's name, in order
        self.side_requests: set[int] = set()
        self.waits: dict[int, float] = {}
        self.unknown_paths: list[str] = []
        self.ran_away = self.from_an_sdk = self.is_javascript = self._hurried = False
        self.played_at: list[int] = []  # the number of the request that got each step
        self.not_tested = ""
        self._steps: list[Step] = []
        self._step: Step | None = None
        self._bytes = 0
        self.path, self._answered_at = "", time.monotonic()
        self._one_request = threading.Lock()

    @property
    def outages(self) -> list[int]:
        return [step.status for step in self._steps if isinstance(step, Outage)]

    def respond(
        self, method: str, path: str, body: bytes, headers: wire.Headers = wire.NO_HEADERS
    ) -> wire.Response:
        arrived = time.monotonic()
        with self._one_request:
            # Clients differ on whether a base URL ends in /v1.
            self.path = "/v1/" + path.strip("/").removeprefix("v1/").removeprefix("v1/")
            self.seed = number = len(self.exchanges) + 1  # so that no two calls share an id
            self._step, self._bytes = None, self._bytes + len(body)
            response = super().respond(method, self.path, body, headers)
            if len(self.exchanges) < number:
                if response.status == 404:
                    self.unknown_paths = [*self.unknown_paths[:4], f"{method} {path}"]
                return response
            self._on_request()
            self.from_an_sdk |= "x-stainless-retry-count" in headers
            self.is_javascript |= bool(_JAVASCRIPT.search(headers.get("user-agent", "")))
            if not self._hurried:
                self.waits[number] = arrived - self._answered_at
            response = self._delivered(response)
            if calls_in(self.exchanges[-1].response):
                self._before_calls()
            self._answered_at = time.monotonic()
            return response

    def _delivered(self, response: wire.Response) -> wire.Response:
        failures = sum(not each.ok for each in self.exchanges)
        too_many = len(self.exchanges) > 4 * self.options.max_turns + MOST_ATTEMPTS
        self.ran_away |= failures > MOST_ATTEMPTS or too_many
        if self._bytes > MAX_REQUEST_BYTES:
            self.not_tested = f"The requests passed {MAX_REQUEST_BYTES // 10**6} MB in all."
        # An SDK is told to hurry once its first waits have been seen.
        self._hurried = self.from_an_sdk and failures > 2 and response.status >= 500
        if not self._hurried:
            response.headers.pop("retry-after-ms", None)
        if response.status == 429:
            response.headers["retry-after"] = str(RETRY_AFTER)
        if not response.events:
            return response
        events = list(response.events(_FRAGMENT))
        if isinstance(self._step, BrokenStream):
            events = streams.unfinished(events)
            response = response._replace(drops=self._step.drops)
        cuts = streams.awkward_cuts(events) if self._in_pieces else ()
        return response._replace(events=lambda size: events, cuts=cuts)

    @property
    def _in_pieces(self) -> bool:
        """Whether this is the first reply with text, in a scenario that cuts it up."""
        if not (self.scenario.in_pieces and self._step):
            return False
        has_text = [
            any(isinstance(it, str) for it in step.blocks)
            if isinstance(step, Reply)
            else not isinstance(step, Outage)
            for step in self._steps
        ]
        return has_text.index(True) + 1 == len(self.played_at)

    def _play(self, prompt: Prompt) -> Reply | Outage:
        request, calls = prompt.body, Calls(self.options.tools, prompt.tools)
        self.offered |= dict.fromkeys(calls.offered)
        if not calls.named or request.get("tool_choice", {}).get("type") == "none":
            if not self._forgot_tools(request):
                self.side_requests.add(len(self.exchanges) + 1)
            return self._answer(request, calls)
        if self.opening is None:
            self.opening = Opening(self.path, request, calls)
            try:
                self._steps = list(self.scenario.steps(self.opening))
            except NotTested as why:
                self._steps, self.not_tested = [Answer()], str(why)
        if cut_off := self._cut_off_again(request):
            return cut_off
        self.played_at.append(len(self.exchanges) + 1)
        played, steps = len(self.played_at), self._steps
        self._step = step = steps[min(played, len(steps)) - 1]
        repeats = MOST_ATTEMPTS if isinstance(step, BrokenStream) else _MOST_REPEATS
        most = self.options.max_turns if self.scenario.until_the_cap else len(steps) + repeats
        if played > most and not isinstance(step, Outage):
            self.ran_away = True
            return Outage()
        match step:
            case Round() if played > len(steps) + 1:  # a cap must count replies with no text too
                step = Reply(calls.valid(played), stop_reason="tool_use")
            case Round():
                step = asks(calls.valid(played))
            case Answer():
                return self._answer(request, calls, thinks=step.thinks)
            case BrokenStream() if request.get("stream"):
                return Reply(step.text, stop_reason=wire.BROKEN_STREAM)
            case BrokenStream():
                return self._answer(request, calls)
        if self._in_pieces and isinstance(step, Reply):
            blocks = [
                streams.WIDE_LETTERS + it if isinstance(it, str) else it for it in step.blocks
            ]
            return Reply(*blocks, stop_reason=step.stop_reason)
        return step

    def _cut_off_again(self, request: Json) -> Reply | None:
        """A request that is sent again unchanged, just after it was cut off, fares no better."""
        if self.played_at != [len(self.exchanges)] or request != self.exchanges[-1].request:
            return None
        first = self._steps[0]
        return first if isinstance(first, Reply) and first.stop_reason == "max_tokens" else None

    def _forgot_tools(self, request: Json) -> bool:
        """Whether a request with no tools is the run's next turn, and not a summary or the like."""
        if not self.opening or len(self.played_at) >= LOWEST_CAP or request.get("tools"):
            return False
        newest = request["messages"][-1]
        only_results = bool(results_in(newest)) and results_in(newest) == blocks_of(newest)
        return only_results and request.get("system") == self.opening.request.get("system")

    def _answer(self, request: Json, calls: Calls, *, thinks: bool = False) -> Reply:
        before: list[Block] = [Think()] if thinks else []
        if finish := calls.offered.get(self.options.finish or ""):
            arguments = made_up(finish.get("input_schema", {}), 1, ANSWER)
            call = {"type": "tool_use", "name": finish["name"], "input": arguments}
            return Reply(*before, call, stop_reason="tool_use")
        if format := request.get("output_config", {}).get("format"):
            return Reply(*before, json.dumps(made_up(format["schema"], 1, ANSWER)))
        # A summary differs from the one before it, as a real one would.
        return Reply(*before, ANSWER if self._step else f"{ANSWER} ({self.seed})")
