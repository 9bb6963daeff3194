"""A whole audit: the usual run first, then every other scenario."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, takewhile

from autograder.audit.judging import Judge
from autograder.audit.options import Options
from autograder.audit.probes import Probes
from autograder.audit.process import no_orphans
from autograder.audit.report import Report, ScenarioResult
from autograder.audit.running import Runner, ScenarioRun
from autograder.audit.scenario_model import LOWEST_CAP
from autograder.audit.scenarios import SCENARIOS, chosen
from autograder.audit.sharing import shared_runs
from autograder.audit.steps import ANSWER, NotTested, Opening, Scenario
from autograder.audit.tools import check_named
from autograder.diagnosis.wording import quoted
from autograder.errors import UnusableInput
from autograder.loop_contract.retry_rules import NO_WAIT
from autograder.model import wire

_APIS = {
    wire.MESSAGES: "the Messages API",
    wire.CHAT: "OpenAI's chat completions",
    wire.RESPONSES: "OpenAI's Responses API",
}


def audit(options: Options) -> Report:
    scenarios, runner = chosen(options.only, options.skip), Runner(options)
    if options.max_turns < LOWEST_CAP or options.jobs < 1 or not options.timeout > 0:
        raise UnusableInput(f"--max-turns starts at {LOWEST_CAP}; --jobs and --timeout are above 0")
    if options.max_wait is not None and not options.max_wait > 0:
        raise UnusableInput("--max-wait must be above 0")
    with no_orphans():
        usual = runner.run(SCENARIOS[0])
        _check_reached(usual)
        if usual.model.opening or usual.model.side_requests:  # else its requests were refused
            named = [tool.name for tool in options.tools]
            finish = [options.finish] if named and options.finish else []
            check_named(named + finish, list(usual.model.offered))
        judge = Judge(options, usual, Probes(runner, usual.model.opening))
        first = judge.result(SCENARIOS[0], usual)
        _check_ended(usual, first)
        runner.does_rounds = not first.finding
        reasons = {it: _why_not(it, usual) for it in scenarios if it is not SCENARIOS[0]}
        due = [it for it, why in reasons.items() if not why]
        verdicts = _run_all(due, runner, judge, None if first.finding else usual.model.opening)
    # The usual run is reported if it failed, chosen or not: every other is compared with it.
    results = [first] if SCENARIOS[0] in scenarios or first.finding else []
    for it, why in reasons.items():
        untested = ScenarioResult(it.name, it.summary, "not tested", detail=why)
        results.append(verdicts.get(it, untested))
    return Report(_APIS.get(usual.model.path, "the scripted model"), results)


def _run_all(
    scenarios: list[Scenario], runner: Runner, judge: Judge, opening: Opening | None
) -> dict[Scenario, ScenarioResult]:
    """Runs are shared only with an `opening`, which is that of a usual run that passed."""
    runs: dict[Scenario, ScenarioRun] = {}
    verdicts: dict[Scenario, ScenarioResult] = {}
    survivable = [it for it in scenarios if not it.may_end_run]
    endless = [it for it in scenarios if it.name == "endless"]

    def alone(scenario: Scenario) -> None:
        runs[scenario] = runner.run(scenario)

    def together() -> None:
        cap = runner.options.max_turns
        for scenario in endless:  # it shows how many turns one run can hold
            alone(scenario)
            cap = len(runs[scenario].model.played_at)
        for shared in shared_runs(survivable, opening, cap) if opening else ():
            verdicts.update(judge.passed_in(shared, runner.run(shared.scenario)))

    # What waits is started first, and has a thread to spare, so that other runs fill its waits.
    rest = [it for it in scenarios if it not in survivable + endless]
    rest.sort(key=lambda scenario: not scenario.waits)
    jobs = runner.options.jobs
    with ThreadPoolExecutor(jobs + sum(it.waits for it in rest) if jobs > 1 else 1) as threads:
        try:
            sharing, others = threads.submit(together), threads.map(alone, rest)
            sharing.result()
            list(chain(threads.map(alone, [it for it in survivable if it not in verdicts]), others))
        except BaseException:
            runner.cancelled.set()
            raise
    for scenario, ran in runs.items():
        if not ran.model.opening:  # it may hold a lock or a port, and so cannot run beside itself
            ran = runner.run(scenario)
            _check_reached(ran)
        verdicts[scenario] = judge.result(scenario, ran)
        if jobs > 1 and not verdicts[scenario].finding and _has_a_short_wait(ran):
            verdicts[scenario] = judge.result(scenario, runner.run(scenario))
        if scenario.if_survived and len(ran.model.played_at) > 1 and not verdicts[scenario].finding:
            second = judge.result(scenario, runner.run(_second_run(scenario)))
            verdicts[scenario] = second if second.finding else verdicts[scenario]
    return verdicts


def _second_run(scenario: Scenario) -> Scenario:
    return replace(scenario, steps=lambda opening: scenario.if_survived)


def _has_a_short_wait(ran: ScenarioRun) -> bool:
    """Beside other runs, an agent that does not wait before a retry can look as if it did."""
    failed = takewhile(lambda it: it.status >= 500, ran.record.exchanges[:3])
    waits = [ran.model.waits[at] for at, _ in enumerate(failed, 2) if at in ran.model.waits]
    return len(waits) > 1 and min(waits) < 2 * NO_WAIT


def _why_not(scenario: Scenario, usual: ScenarioRun) -> str:
    if not usual.model.opening:
        return "No valid request offered the named tools."
    try:
        scenario.steps(usual.model.opening)
    except NotTested as why:
        return str(why)
    if scenario.stalls and not usual.model.options.max_wait:
        return "Say with --max-wait how many seconds the agent may wait for a reply."
    return ""


def _check_reached(ran: ScenarioRun) -> None:
    record = ran.record
    if record.exchanges:
        return
    ended = f"exited with status {record.value}" if record.returned else "had to be stopped"
    lines = (record.seen["stderr"].strip() or record.seen["stdout"]).strip().splitlines()
    said = str(record.raised or (lines[-1] if lines else ""))
    words = [
        f"the agent never reached the scripted model: it {ended}.",
        f"It printed {quoted(said, 300)}." if said else "",
        *(f"It asked for {path}, which is not served." for path in ran.model.unknown_paths[:1]),
        "It must start a task by itself, at the address in ANTHROPIC_BASE_URL or OPENAI_BASE_URL.",
    ]
    raise UnusableInput(" ".join(filter(None, words)))


def _check_ended(usual: ScenarioRun, result: ScenarioResult) -> None:
    """A command that does not end even now may be a server, or slow. Neither is a bug."""
    out_of_time = usual.record.stopped and usual.record.stopped.why == "timeout"
    if out_of_time and (not result.finding or result.finding.bug == "never-finishes"):
        running = f"was still running after {usual.model.options.timeout:g} seconds"
        if ANSWER in usual.record.seen["stdout"]:
            raise UnusableInput(
                f"the agent printed its answer, but {running}. It must exit then. Look for a timer "
                "that is never cleared, a thread, or a connection that stays open"
            )
        raise UnusableInput(
            f"the agent {running}. It must exit when its task is done. If it is only slow, give a "
            "longer --timeout"
        )
