"""`with_tool_runner`, `with_langgraph` and `with_openai_agents`: the plain loop, on a framework."""

import asyncio
import inspect
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from autograder.diagnosis.wording import brief, plural
from autograder.lessons.frameworks.tools import documented
from autograder.lessons.loops import recipes as r
from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.checks import LoopChecks
from autograder.lessons.loops.generator import Situations
from autograder.lessons.loops.judging import first_finding, judge_case, whole
from autograder.lessons.loops.running import Given, run_case
from autograder.lessons.spec import Part
from autograder.loop_contract.contract import Contract
from autograder.loop_contract.replay import ExpectedRun
from autograder.model.api import ScriptedModel
from autograder.model.script import Reply
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

_GRAPH_LIMIT = "GraphRecursionError"
CONTRACT = Contract(
    may_reword_tools=True,
    cap_errors=(
        "RuntimeError",
        _GRAPH_LIMIT,
        "ModelCallLimitExceededError",
        "ToolCallLimitExceededError",
        "MaxTurnsExceeded",
    ),
)
_ALREADY_ASYNC = "Inside an `async def`, use `await Runner.run(...)`."
_NAMES_AS_TOOLS = (
    "This happens when a framework is given the tools' names. `functions` is a dict, and the "
    "functions themselves are in `functions.values()`."
)
# Errors from deep in a framework whose words do not point at the slip behind them.
_CAUSES = {
    "`validate_call` should be applied to": _NAMES_AS_TOOLS,
    "'function' object has no attribute 'name'": _NAMES_AS_TOOLS,
    "Got tool type: function": "Wrap each of `functions.values()` in `function_tool`.",
    "'coroutine' object has no attribute": "An async call gives its result only with `await`.",
    "cannot be called when an event loop is already running": _ALREADY_ASYNC,
    "cannot be called from a running event loop": _ALREADY_ASYNC,
    "ToolCallLimitExceededError": "That limit counts tool calls, and one reply can make several.",
}
_ADVICE = {
    "tools-not-sent": (
        "Give the framework every function in `functions` (a hand-built graph needs "
        "`bind_tools`), each with its own name, docstring and type hints."
    ),
    "cap-raises-wrong-error": "The framework's own error for its limit would do too.",
}
OWN_CLIENT = Finding(
    "ignores-given-client",
    "Your code talks to the network, and not to its `client`. `ChatAnthropic` builds a client of "
    "its own unless it is given one, and always does for `ainvoke` and `astream`.",
)


@dataclass(frozen=True)
class Framework:
    title: str
    module: str  # the model calls must come from under it
    connect: Callable[[ScriptedModel], Any] = ScriptedModel.client

    def run_each(self, harness: "Harness", cases: list[LoopCase]) -> None:
        for case in cases:
            self._run(harness, case)

    def _run(self, harness: "Harness", case: LoopCase) -> None:
        callers: list[bool] = []  # for each model call, whether the framework made it

        def call(given: Given) -> Any:
            given.functions = documented(given.tools, given.functions)
            result = given.to(harness.fn)
            return asyncio.run(result) if inspect.iscoroutine(result) else result

        def watch(moment: str) -> None:
            if moment == "model" and not any(callers):
                callers.append(any(name.startswith(self.module) for name in _calling_modules()))

        run_case(harness, case, call, connect=self.connect, watch=watch)
        harness.observe(by_hand=bool(callers) and not any(callers))

    def judge(self, cases: list[LoopCase], records: list[Record]) -> Finding | None:
        return first_finding(map(self._judge_one, cases, records))

    def _judge_one(self, case: LoopCase, record: Record) -> Finding | None:
        raised = record.raised
        if record.seen.get("by_hand") and not record.stopped:
            words = f"Your code called the model itself. In this part, {self.title} has to."
            return Finding("framework-not-used", words, place=record.exchanges[0].place)
        if not record.exchanges and raised and raised.is_a("OpenAIError"):
            words = f"No request came through `client`. Your code raised {brief(raised, 200)}"
            return Finding("ignores-given-client", words, place=raised.place)
        run = ExpectedRun(CONTRACT, case, whole(record))
        finding = judge_case(case, run)
        return finding and (_ran_out_of_steps(finding, run) or _explained(finding, run))


def _calling_modules() -> set[str]:
    from langchain_core.runnables import ensure_config

    frames = traceback.walk_stack(sys._getframe())
    modules = {frame.f_globals.get("__name__", "") for frame, _ in frames}
    # Under `ainvoke` a plain node runs in a thread, whose stack does not reach back to the graph.
    if "langgraph_node" in ensure_config().get("metadata", {}):
        modules.add("langgraph.pregel")
    return modules


def _openai_client(model: ScriptedModel) -> Any:
    from autograder.model.openai_chat import openai_client

    return openai_client(model)


def _ran_out_of_steps(finding: Finding, run: ExpectedRun) -> Finding | None:
    record, raised = run.record, run.record.raised
    by_the_graph = raised and any(
        each and each.is_a(_GRAPH_LIMIT) for each in (raised, raised.during)
    )
    about_the_cap = finding.bug in ("cap-counts-wrong-thing", "single-round-only")
    if not (raised and by_the_graph and about_the_cap) or _began_again(run):
        return None
    cap, made = run.limits["max_turns"], len(record.replies)
    if run.extra_requests:
        did = f"made {plural(made, 'request')} before it stopped. It may make {cap}"
    elif run.due:
        did = f"had the answer in reply {made}, and ran out of steps before it could return it"
    else:
        did = f"ran out of steps after {plural(made, 'request')}. It may make {cap}"
    words = f"With max_turns={cap}, your graph {did}."
    return Finding("graph-steps-mistaken-for-turns", words, place=raised.place)


def _began_again(run: ExpectedRun) -> bool:
    first, *later = (exchange.messages for exchange in run.record.exchanges)
    return bool(run.extra_requests) and first in later


def _explained(finding: Finding, run: ExpectedRun) -> Finding:
    """Adds what a finding that is worded for a hand-written loop does not say about a framework."""
    record = run.record
    why = next((why for words, why in _CAUSES.items() if words in str(record.raised)), "")
    if record.exchanges and _began_again(run):
        why = "It began the task again, so its tools ran again too. At the limit, only raise."
    elif finding.bug == "wrong-result" and not record.tool_runs:
        why = "A framework runs only functions that it is given, and `tools` only describes them."
    finding.message = f"{finding.message} {why or _ADVICE.get(finding.bug, '')}".strip()
    return finding


def answers_past_the_default_cap(g: r.AnyGenerator) -> Any:
    """Past the ten turns of the Agents SDK, and the 25 steps that LangGraph once allowed."""
    return g.case(Reply(*g.lookups(3)), *g.rounds(12), max_turns=14)


def _part(name: str, framework: Framework, *, thinking: bool = True, **stops: Finding) -> Part:
    situations = Situations(only_strings=True, thinking_beside_calls=thinking)
    check = LoopChecks(framework.judge, framework.run_each, situations)
    if_stopped = {why.replace("_", "-"): finding for why, finding in stops.items()}
    return Part(
        name,
        [
            check(
                "repeats until the model answers",
                2,
                *r.PLAIN_LOOP,
                basic=True,
                if_stopped=if_stopped,
            ),
            check("raises after exactly max_turns", 1, r.endless(), r.endless(max_turns=1)),
            check(
                "returns an answer given on the last turn",
                1,
                r.answers_on_turn(1),
                answers_past_the_default_cap,
            ),
        ],
    )


WITH_TOOL_RUNNER = _part("with_tool_runner", Framework("the tool runner", "anthropic.lib.tools."))
WITH_LANGGRAPH = replace(
    _part("with_langgraph", Framework("a graph", "langgraph."), other_client=OWN_CLIENT),
    stretch=True,
)
# Chat completions have no thinking blocks.
WITH_OPENAI_AGENTS = replace(
    _part(
        "with_openai_agents",
        Framework("the OpenAI Agents SDK", "agents.", _openai_client),
        thinking=False,
    ),
    stretch=True,
)
