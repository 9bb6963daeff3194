"""The loop contract for an agent of which nothing is known, and one run read against it."""

import dataclasses
from collections.abc import Collection
from math import inf

from msgspec.structs import replace

from autograder.audit.environment import DUMMY_KEY
from autograder.audit.options import MOST_ATTEMPTS, Options
from autograder.audit.probes import Probes
from autograder.audit.report import ScenarioResult
from autograder.audit.running import ScenarioRun
from autograder.audit.scenario_model import LOWEST_CAP
from autograder.audit.sharing import SharedRun
from autograder.audit.steps import ANSWER, Scenario
from autograder.diagnosis.catalogue import AUDIT
from autograder.diagnosis.wording import plural
from autograder.loop_contract.contract import (
    NO_RESPONSE,
    STEPS,
    Contract,
    Setup,
    UsualRun,
    call_key,
)
from autograder.loop_contract.conversations import carries_words, results_by_id
from autograder.loop_contract.exit_rules import ending_of
from autograder.loop_contract.inferred_results import was_run
from autograder.loop_contract.judge import violations
from autograder.loop_contract.naming.bugs import name_bug
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.usual_results import looks_failed
from autograder.loop_contract.violation import Rule, Violation
from autograder.messages import THINKING, blocks_of, calls_in, of_type, role_of, texts_of
from autograder.model import wire
from autograder.pairing import answered_calls
from autograder.result import Finding

# Good practice, which some sound agents do without. `--strict` demands it.
_ABOUT_REQUESTS = (
    Rule.KEEPS_THE_WORDS,
    Rule.FLAGS_ERRORS,
    Rule.SAYS_SOMETHING,
    Rule.EXPLAINS_BAD_JSON,
    Rule.CHECKS_THE_ARGUMENTS,
    Rule.SENDS_NO_EMPTY_MESSAGE,
    Rule.ALLOWS_SLOW_REPLIES,
    Rule.HAS_A_TIMEOUT,
    Rule.USES_ITS_ARGUMENT,
    Rule.SHOWS_HOW_IT_ENDS,
    Rule.FILLS_ITS_TEMPLATES,
)
_ADVICE = (
    *_ABOUT_REQUESTS,
    Rule.LEAVES_RETRIES_ON,
    Rule.EXITS_WITH_A_FAILURE,
    Rule.PRINTS_THE_ANSWER,
    Rule.ANSWERS_ON_STDOUT,
    Rule.SAYS_WHY_IT_FAILED,
    Rule.EXITS_SOON,
    Rule.ALLOWS_ENOUGH_TURNS,
    Rule.PRINTS_ALL_THE_TEXT,
    Rule.PRINTS_NO_BLOCKS,
    Rule.PRINTS_THE_ANSWER_ONCE,
    Rule.SETS_THE_ANSWER_APART,
    Rule.PRINTS_WHAT_WAS_CONTINUED,
)
_PASSING_OUTAGES = NO_RESPONSE, 429, 500, 502, 503, 529
_ONLY_ADVICE = "There is advice."
_NO_CALL_WORKED = "No call seems to have worked. Add --tool 'NAME=JSON' for one that does."
_SHOWN_OUTPUT = 2000  # characters


def contract_for(options: Options) -> Contract:
    return Contract(
        reports="process",
        limits={"max_turns": options.max_turns},
        steps={
            **STEPS,
            wire.BROKEN_STREAM: "broken_stream",
            wire.CONTENT_FILTER: "truncated",
            wire.WORDED_REFUSAL: "refused",
        },
        finish_tool=options.finish,
        sees_tool_runs=False,
        may_shorten_conversation=True,
        may_vary_tools=True,
        keeps_first_turns=3,
        lowest_cap=LOWEST_CAP,
        further_tries={"done": 3, "truncated": 3, "refused": 3, "broken_stream": MOST_ATTEMPTS},
        most_attempts=MOST_ATTEMPTS,
        needs_exit_status=() if options.is_function else ("api_error", "max_turns"),
        waived=() if options.strict else _ADVICE,
    )


class Judge:
    """Judges each run beside the `usual` one, in which the model made no trouble."""

    def __init__(self, options: Options, usual: ScenarioRun, probes: Probes) -> None:
        self._contract, self._probes = contract_for(options), probes
        answered = (it for each in usual.record.exchanges for it in answered_calls(each.messages))
        results = {
            call_key(call): result
            for call, result in answered
            if result and call.keys() >= {"name", "input"}
        }
        replies = [each.response for each in usual.record.exchanges if calls_in(each.response)]
        calls = [it for reply in replies for it in calls_in(reply) if call_key(it) in results]
        remarks = [text for reply in replies for text in texts_of(reply["content"])]
        self._usual = UsualRun("\n".join(usual.record.seen.values()), calls, results, remarks)
        self._keeps_words = False
        run, waived = self._replayed(usual), list[Violation]()
        fault = _first_fault(run, waived)
        self._keeps_words = not fault and all(it.rule is not Rule.KEEPS_THE_WORDS for it in waived)
        self._usual_fault = (
            (fault.request, _mark(fault, run), _named(fault, run)) if fault else None
        )

    def result(self, scenario: Scenario, ran: ScenarioRun) -> ScenarioResult:
        result = ScenarioResult(scenario.name, scenario.summary, "passed", seconds=ran.seconds)
        if ran.model.not_tested:
            return replace(result, status="not tested", detail=ran.model.not_tested)
        run = self._replayed(ran)
        waived: list[Violation] = []
        if fault := _first_fault(run, waived):
            usual = self._usual_fault
            is_usual = usual and usual[0] <= fault.request and usual[1] == _mark(fault, run)
            finding = usual[2] if usual and is_usual else _named(fault, run)
            if scenario.in_pieces and not usual:  # only the pieces differ from the usual run
                words = f"The first reply's lines and letters arrived in pieces. {finding.message}"
                finding = replace(finding, bug="stream-pieces-not-joined", message=words)
            why = scenario.out_of_reach(ran.model.opening) if ran.model.opening else ""
            if why and self._contract.waived and not _garbles_thinking(ran):
                return replace(result, status="not tested", detail=why, advice=[finding])
            if scenario.advice_only and self._contract.waived:
                return replace(result, detail=_ONLY_ADVICE, advice=[finding])
            output = "\n".join(ran.record.seen.values()).strip()[-_SHOWN_OUTPUT:]
            return replace(result, status="failed", finding=finding, output=output)
        result.advice = [_named(violation, run) for violation in waived]
        if why := _not_seen(run, {violation.rule for violation in waived}):
            return replace(result, status="not tested", detail=why)
        results = self._usual.results.values()
        if scenario.name == "rounds" and results and all(map(looks_failed, results)):
            result.detail = _NO_CALL_WORKED
        if ending_of(run) == "max_turns":
            result.detail = f"It stopped after {plural(len(run.turns), 'turn')}."
        return result

    def passed_in(self, shared: SharedRun, ran: ScenarioRun) -> dict[Scenario, ScenarioResult]:
        """The scenarios that the agent had survived before anything went wrong."""
        run, waived = self._replayed(ran), list[Violation]()
        fault = _first_fault(run, waived)
        sound = sum(not fault or number < fault.request for number in ran.model.played_at)
        ended_well = not (fault or ran.record.stopped) and ending_of(run) == "done"
        advice = [_named(it, run) for it in waived if ended_well or it.rule in _ABOUT_REQUESTS]
        seconds = ran.seconds / len(shared.members)
        return {
            it: ScenarioResult(it.name, it.summary, "passed", advice=advice, seconds=seconds)
            for it in shared.survivors(sound, ended_well=ended_well)
        }

    def _should_have_retried(self, ran: ScenarioRun) -> bool:
        """An SDK does, unless somebody has turned that off. So does any code that retries a 500."""
        statuses = [each.status for each in ran.record.exchanges if not each.ok]
        if statuses not in ([429], [503], [529]) or ran.record.exchanges[-1].ok:
            return False
        return ran.model.from_an_sdk or self._probes.retries(500)

    def _replayed(self, ran: ScenarioRun) -> ExpectedRun:
        model, opening = ran.model, ran.model.opening
        setup = Setup(
            task=_task(ran),
            tools=opening.request["tools"] if opening else [],
            outages=model.outages,
            passing_outages=() if model.scenario.stalls else _PASSING_OUTAGES,
            earlier_messages=None,
            side_requests=model.side_requests,
            about=model.scenario.bug,
            command=model.options.command,
            answer=ANSWER,
            callable_tools=[tool.name for tool in model.options.tools],
            usual=self._usual,
            probes=self._probes,
            key=DUMMY_KEY,
            request_timeout=_request_timeout(ran),
            is_javascript=model.is_javascript,
            has_error_flag=not opening or opening.path == wire.MESSAGES,
            retry_after=model.scenario.retry_after,
            refused_bodies=model.refused_bodies,
            waits=model.waits,
            waited_in_vain=ran.waited,
            seconds_to_exit=ran.seconds_to_exit,
        )
        demanded = {
            Rule.LEAVES_RETRIES_ON: self._should_have_retried(ran),
            Rule.KEEPS_THE_WORDS: model.scenario.tests_words and self._keeps_words,
        }
        waived = [rule for rule in self._contract.waived if not demanded.get(rule)]
        tries = dict(self._contract.further_tries)
        if model.scenario.until_the_cap:
            tries["done"] = model.options.max_turns - 1 - model.rounds
        contract = dataclasses.replace(self._contract, waived=waived, further_tries=tries)
        return ExpectedRun(contract, setup, ran.record)


def _first_fault(run: ExpectedRun, waived: list[Violation]) -> Violation | None:
    """Adds to `waived` the first violation of each waived rule on the way."""
    for violation in violations(run):
        if violation.rule not in run.contract.waived:
            return violation
        if all(violation.rule is not each.rule for each in waived):
            waived.append(violation)
    return None


def _request_timeout(ran: ScenarioRun) -> float | None:
    if ran.model.is_impatient:
        return 0
    # A stall shows whether something outside the client ends the wait.
    return None if ran.model.timeout == inf and ran.model.options.max_wait else ran.model.timeout


def _garbles_thinking(ran: ScenarioRun) -> bool:
    """Whether it has code to send thinking back, and the API refuses what that code sends."""
    refused = (it for each in ran.record.exchanges if not each.ok for it in each.messages)
    blocks = (block for message in refused for block in of_type(blocks_of(message), *THINKING))
    return any(block.get("thinking") or block.get("signature") for block in blocks)


def _task(ran: ScenarioRun) -> str:
    """The user's last words in the first turn that the second has too. A summary may lose them."""
    side = ran.model.side_requests
    turns = [it for number, it in enumerate(ran.record.exchanges, 1) if number not in side]
    if not turns or any(number > 1 for number in side):
        return ""
    said = [t for m in turns[0].messages if role_of(m) == "user" for t in texts_of(blocks_of(m))]
    kept = [text for text in said if all(carries_words(it.messages, text) for it in turns[:2])]
    return (kept or said or [""])[-1]


def _named(violation: Violation, run: ExpectedRun) -> Finding:
    return replace(name_bug(violation, run), shown_in=AUDIT)


def _mark(violation: Violation, run: ExpectedRun) -> object:
    """Equal for two runs that stop early in the same way, whatever the model said."""
    if violation.rule is not Rule.GOES_ON_UNTIL_DUE:
        return object()
    return run.record.value, run.record.raised and run.record.raised.types


def _not_seen(run: ExpectedRun, waived: Collection[Rule]) -> str:
    """Why a run that broke no rule has not passed either."""
    if run.record.stopped:
        return "It was still at work when its time was up. Try a longer --timeout."
    if Rule.EXITS_WITH_A_FAILURE in waived and ending_of(run) != "empty":
        return "It printed something unusual and exited with 0. Only a reader can judge that."
    if Rule.LEAVES_RETRIES_ON in waived:
        return "It gave up at an error, so what comes after that cannot be judged."
    for turn in (turn for turn in run.turns if turn.step == "truncated"):
        results = results_by_id(run.exchanges[-1].messages)
        for call in (outcome.call for outcome in turn.calls.outcomes):
            if call["id"] in results and was_run(run, call, results[call["id"]]) is None:
                return "The result does not show whether the tool ran."
    return ""
