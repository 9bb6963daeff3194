"""The scripted model for one run of one scenario. It counts requests, since it must answer an
agent that has lost its conversation too.
"""

import json
import threading
import time
from collections.abc import Callable

from autograder.audit import clients, streams
from autograder.audit.arguments import made_up
from autograder.audit.options import MOST_ATTEMPTS, Options
from autograder.audit.steps import (
    ANSWER,
    GATEWAY_ERROR,
    LOST_CONNECTION,
    SILENCE,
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
from autograder.loop_contract.contract import NO_RESPONSE
from autograder.messages import Json, blocks_of, calls_in, results_in
from autograder.model import wire
from autograder.model.api import ScriptedModel
from autograder.model.script import Block, Outage, Prompt, Reply, Think

LOWEST_CAP = 3
MAX_REQUEST_BYTES = 200_000_000  # in one run, all of which is kept for the judge
_MOST_REPEATS = 6
_PAUSE = 0.7  # seconds; a timeout of 600 milliseconds runs out
_GATEWAY_PAGE = b"<html><body><h1>502 Bad Gateway</h1></body></html>"
_FRAGMENT = 4  # characters, so that even the shortest arguments come in pieces


class ScenarioModel(ScriptedModel):
    """`before_calls` is called before a reply with calls is sent, and may wait."""

    def __init__(
        self,
        scenario: Scenario,
        options: Options,
        on_request: Callable[[], None],
        before_calls: Callable[[], None],
        *,
        does_rounds: bool,
    ) -> None:
        super().__init__(self._play, any_model=True, window=10**9, cut_at_max_tokens=False)
        self.scenario, self.options = scenario, options
        self._on_request, self._before_calls = on_request, before_calls
        self._lead: list[Step] = [Round()] if scenario.after_a_round and does_rounds else []
        self.opening: Opening | None = None
        self.offered: dict[str, None] = {}  # every tool's name, in order
        self.side_requests: set[int] = set()
        self.waits: dict[int, float] = {}
        self.refused_bodies: dict[int, bytes] = {}
        self.unknown_paths: list[str] = []
        self.ran_away = self.from_an_sdk = self.is_javascript = self._hurried = False
        self.played_at: list[int] = []  # the number of the request that got each step
        self.not_tested = ""
        self.timeout: float | None = None  # for one request, if an SDK tells it
        self.paused_at: bytes | None = None  # the request whose reply is being held back
        self.is_impatient = False
        self._hung_up = threading.Event()
        self._steps: list[Step] = []
        self._step: Step | None = None
        self._bytes = 0
        self.path, self.answered_at = "", time.monotonic()
        self._one_request = threading.Lock()

    @property
    def outages(self) -> list[int]:
        return [step.status for step in self._steps if isinstance(step, Outage)]

    @property
    def rounds(self) -> int:
        return self._steps.count(Round())

    @property
    def is_waited_for(self) -> bool:
        """Whether the agent still waits for a reply that will never come."""
        step = self._step
        stalls = step.stalls if isinstance(step, BrokenStream) else step == SILENCE
        return stalls and not self._hung_up.is_set()

    def respond(
        self, method: str, path: str, body: bytes, headers: wire.Headers = wire.NO_HEADERS
    ) -> wire.Response:
        arrived = time.monotonic()
        self.is_impatient |= body == self.paused_at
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
            if response.status >= 400 and self._step is None:
                self.refused_bodies[number] = body
            self.from_an_sdk |= clients.is_an_sdk(headers)
            self.is_javascript |= clients.is_javascript(headers)
            if (timeout := clients.timeout(headers)) is not None:
                self.timeout = timeout
            if not self._hurried:
                self.waits[number] = arrived - self.answered_at
            response = self._delivered(response)
            if self.is_javascript and number == 1 and self.scenario.starts_slowly:
                self._pause(body)
            if calls_in(self.exchanges[-1].response):
                self._before_calls()
            self.answered_at = time.monotonic()
            return response

    def _pause(self, body: bytes) -> None:
        """An agent that asks again or exits meanwhile has taken milliseconds for seconds."""
        self.paused_at = body
        time.sleep(_PAUSE)
        self.paused_at = None

    def _delivered(self, response: wire.Response) -> wire.Response:
        failures = sum(not each.ok for each in self.exchanges)
        too_many = len(self.exchanges) > 4 * self.options.max_turns + MOST_ATTEMPTS
        self.ran_away |= failures > MOST_ATTEMPTS or too_many
        if self._bytes > MAX_REQUEST_BYTES:
            self.not_tested = f"The requests passed {MAX_REQUEST_BYTES // 10**6} MB in all."
        # An SDK is told to hurry once its first waits have been seen.
        may_hurry = response.status >= 500 or not self.scenario.retry_after
        self._hurried = (
            self.from_an_sdk and may_hurry and (failures > 2 or self.scenario.advice_only)
        )
        if not self._hurried:
            response.headers.pop("retry-after-ms", None)
        if self._step == Outage(400):  # the status alone must tell, as it does behind a gateway
            response.headers.pop("x-should-retry", None)
        if response.status == 429:
            response.headers["retry-after"] = str(self.scenario.retry_after)
        if self._step == GATEWAY_ERROR:
            return response._replace(
                headers=response.headers | {"content-type": "text/html"}, page=_GATEWAY_PAGE
            )
        if self.is_waited_for:
            response = response._replace(stalls=self._hung_up.set)
        if self._step in (LOST_CONNECTION, SILENCE):
            self.exchanges[-1].status = NO_RESPONSE
            return response._replace(drops=True)
        if not response.events:
            return response
        # An answer comes letter by letter, so that a space is a fragment of its own.
        events = list(response.events(1 if isinstance(self._step, Answer) else _FRAGMENT))
        if isinstance(self._step, BrokenStream):
            events = streams.unfinished(events)
            if self._step.fails:
                events += streams.error_events(self.path, events)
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
                self._steps = [*self._lead, *self.scenario.steps(self.opening)]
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
            case Round(fails=True):
                step = asks(calls.unknown(played))
            case Round() if played > len(steps) + 1:  # a cap must count replies with no text too
                # Rounds of unequal length make a cut after a fixed count fall within one.
                twice = played % 4 == 0 and self.opening.allows_parallel_calls
                numbers = [played, played + self.options.max_turns] if twice else [played]
                step = Reply(*map(calls.valid, numbers), stop_reason="tool_use")
            case Round():
                step = asks(calls.valid(played))
            case Answer():
                return self._answer(request, calls, step)
            case BrokenStream() if request.get("stream"):
                # It has more blocks than the next reply, which so cannot overwrite them all.
                numbers = [played, played + 1][: 1 + self.opening.allows_parallel_calls]
                made = map(calls.valid, numbers if step.has_call else ())
                return Reply(step.text, *made, stop_reason=wire.BROKEN_STREAM)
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
        if self.played_at[-1:] != [len(self.exchanges)] or request != self.exchanges[-1].request:
            return None
        last = self._steps[: len(self.played_at)][-1]
        return last if isinstance(last, Reply) and last.stop_reason == "max_tokens" else None

    def _forgot_tools(self, request: Json) -> bool:
        """Whether a request with no tools is the run's next turn, and not a summary or the like."""
        if not self.opening or len(self.played_at) >= LOWEST_CAP or request.get("tools"):
            return False
        newest = request["messages"][-1]
        only_results = bool(results_in(newest)) and results_in(newest) == blocks_of(newest)
        return only_results and request.get("system") == self.opening.request.get("system")

    def _answer(self, request: Json, calls: Calls, form: Answer | None = None) -> Reply:
        before: list[Block] = [Think(form.thought)] if form and form.thought is not None else []
        if finish := calls.offered.get(self.options.finish or ""):
            arguments = made_up(finish.get("input_schema", {}), 1, ANSWER)
            call = {"type": "tool_use", "name": finish["name"], "input": arguments}
            return Reply(*before, call, stop_reason="tool_use")
        if format := request.get("output_config", {}).get("format"):
            return Reply(*before, json.dumps(made_up(format["schema"], 1, ANSWER)))
        if form and form.in_two_blocks:
            middle = ANSWER.index(" ", len(ANSWER) // 2) + 1
            return Reply(*before, ANSWER[:middle], ANSWER[middle:])
        # A summary differs from the one before it, as a real one would.
        return Reply(*before, ANSWER if self._step else f"{ANSWER} ({self.seed})")
