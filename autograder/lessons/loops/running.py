"""Running a loop on one case, in the child."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import TYPE_CHECKING, Any

from msgspec.json import decode, encode

from autograder.lessons.loops.case import Functions, LoopCase
from autograder.lessons.loops.shop_tools import api_error
from autograder.loop_contract.contract import APPROVE, KILLED, NO_RESPONSE
from autograder.messages import Json
from autograder.model.api import ScriptedModel
from autograder.model.failures import Rejection
from autograder.model.script import Outage, Prompt, Reply
from autograder.record import Exchange

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness


class Killed(BaseException):
    """Ends a run as a kill would. Whoever uses it must undo what `finally` blocks then wrote."""


@dataclass
class Given:
    """What a loop is handed."""

    client: Any
    task: str
    tools: list[Json]
    functions: Functions
    options: Json  # the limits, `approve` and `clock`, as far as the case has them

    def to(self, loop: Callable[..., Any], *more: Any, **named: Any) -> Any:
        """Call a loop that takes these as exercise 1's does."""
        return loop(
            self.client, self.task, self.tools, self.functions, *more, **self.options, **named
        )


def run_plainly(harness: "Harness", cases: list[LoopCase]) -> None:
    for case in cases:
        run_case(harness, case, lambda given: given.to(harness.fn))


def run_case(
    harness: "Harness",
    case: LoopCase,
    call: Callable[[Given], Any],
    *,
    connect: Callable[[ScriptedModel], Any] = ScriptedModel.client,
    watch: Callable[[str], None] = lambda moment: None,
    **model_options: Any,
) -> Any:
    """Make one record of `call`. `watch` is told "model" or "tool" as each of those begins."""
    elapsed, own_tool_runs = 0.0, 0
    unrecorded: list[Exchange] = []  # requests that left no exchange of their own

    def spend(seconds: float) -> None:
        nonlocal elapsed
        elapsed += seconds
        if case.clock_starts_at is None:
            harness.pass_time(seconds)

    def script(prompt: Prompt) -> Reply | Outage | None:
        watch("model")
        replies = sum(exchange.ok for exchange in model.exchanges)
        if replies in (case.offline_after, case.killed_after):
            killed = replies == case.killed_after
            unrecorded[:] = [Exchange(prompt.body, KILLED if killed else NO_RESPONSE, {})]
            raise Killed if killed else api_error(case.error_message, bare=case.bare_error)
        spend(case.model_seconds)
        reply = case.script(prompt)
        if isinstance(reply, Outage):
            raise Rejection(case.error_message, reply.status)
        return reply

    def watched(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def tool(*args: Any, **kwargs: Any) -> Any:
            nonlocal own_tool_runs
            own_tool_runs += 1
            watch("tool")
            spend(case.tool_seconds)
            return function(*args, **kwargs)

        return tool

    def action() -> Any:
        try:
            return call(given)
        except Exception as error:
            unrecorded.extend(_refused_count(error))
            raise

    model = harness.model(script, max_requests=case.max_requests, **model_options)
    functions = {name: watched(each) for name, each in case.functions.items()}
    options = dict(case.limits)
    if (start := case.clock_starts_at) is not None:
        options["clock"] = lambda: start + elapsed
    if case.approver:
        options |= harness.functions({APPROVE: case.approver})
    tools = decode(encode(case.tools))  # a copy, which the loop may change
    given = Given(connect(model), case.task, tools, harness.functions(functions), options)
    value = harness.record(action)
    harness.observe(
        unrecorded=[[each.request, each.status, each.response] for each in unrecorded],
        own_requests=len(model.exchanges),
        own_tool_runs=own_tool_runs,
    )
    return value


def _refused_count(error: Exception) -> list[Exchange]:
    """A conversation that `count_tokens` refused shows a loop's bug as well as a request does."""
    from anthropic import BadRequestError

    if isinstance(error, BadRequestError) and error.request.url.path.endswith("/count_tokens"):
        return [Exchange(decode(error.request.content), 400, decode(error.response.content))]
    return []
