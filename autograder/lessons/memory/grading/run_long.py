"""`run_long`: the plain loop, which may shorten its conversation but must lose nothing."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

from autograder.diagnosis.wording import brief
from autograder.lessons.loops import recipes as r
from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.checks import LoopChecks
from autograder.lessons.loops.judging import judge_by, judge_case, whole
from autograder.lessons.loops.shop_tools import ShopTools
from autograder.lessons.memory.grading import run_long_cases as own
from autograder.lessons.memory.grading.refusals import STALE, memory_refusal
from autograder.lessons.memory.grading.run_long_bill import (
    bill_fault,
    changed_start,
    rewrites_in,
    rewritten,
)
from autograder.lessons.memory.ledger import ANSWER_HEADING, NOTES_HEADING, READ_PAGE, order_of
from autograder.lessons.memory.shown import words_in
from autograder.lessons.spec import Part
from autograder.loop_contract.contract import Contract
from autograder.loop_contract.conversations import only_appends
from autograder.loop_contract.judge import turn_violations
from autograder.loop_contract.naming.bugs import name_bug
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule
from autograder.messages import calls_in, text_of
from autograder.record import Record
from autograder.result import Finding

CONTRACT = Contract(limits={}, may_shorten_conversation=True)


def judge_survival(cases: list[LoopCase], records: list[Record]) -> Finding | None:
    if isinstance(cases[0], own.LedgerCase):
        return _ledger_fault(cases[0], _expected_run(cases[0], records))
    # Code that shortens even these short conversations is judged on the ledgers alone.
    for record in records:
        requests = (exchange.request for exchange in record.exchanges if exchange.ok)
        if any(own.edits_the_conversation(*pair) for pair in pairwise(requests)):
            return None
    return judge_by(Contract(limits={}))(cases, records)


def judge_bill(cases: list[own.LedgerCase], records: list[Record]) -> Finding | None:
    run = _expected_run(cases[0], records)
    return _ledger_fault(cases[0], run) or bill_fault(run)


def _expected_run(case: own.LedgerCase, records: list[Record]) -> ExpectedRun:
    """Of the try that got furthest, and of equals the latest: a misread request ends one early."""

    def reach(record: Record) -> tuple[int, bool]:
        return len({str(run.input) for run in record.tool_runs}), not own.are_notes(record.value)

    record = whole(max(reversed(records), key=reach))
    return ExpectedRun(CONTRACT, replace(case, side_requests=_summary_requests(record)), record)


def _summary_requests(record: Record) -> set[int]:
    """A reply that would do for a summary or for a turn was a turn if the loop acted on it."""
    acted_on = {run.after for run in record.tool_runs} | {len(record.exchanges)}
    summaries = set()
    for number, exchange in enumerate(record.exchanges, 1):
        said = text_of(exchange.response.get("content"))
        reads = any(call["name"] == READ_PAGE["name"] for call in calls_in(exchange.response))
        if not exchange.ok:
            continue
        ignored = number not in acted_on and (
            NOTES_HEADING in said or _is_edited_next(record, number)
        )
        if ignored or not (reads or said.startswith(ANSWER_HEADING)):
            summaries.add(number)
    return summaries


def _is_edited_next(record: Record, number: int) -> bool:
    this, following = record.exchanges[number - 1 : number + 1]
    return following.ok and not only_appends(this, following)


def _ledger_fault(case: own.LedgerCase, run: ExpectedRun) -> Finding | None:
    violation = next(turn_violations(run), None)
    refused = next((n for n, each in enumerate(run.exchanges, 1) if not each.ok), None)
    if refused and (not violation or violation.request >= refused):
        return _summary_not_used(run) or _refusal(run, refused)
    if violation and violation.rule is not Rule.STOPS_WHEN_DUE:
        return name_bug(violation, run)
    pages = [each.input.get("page") for each in run.record.tool_runs]
    if again := next((page for at, page in enumerate(pages) if page in pages[:at]), None):
        words = f"The model asked for page {again} again: nothing it was sent showed it as read."
        return Finding("compaction-loses-fact", words)
    if run.record.stopped and not run.due:
        words = f"Your code had made {len(run.exchanges)} requests for {len(pages)} pages."
        return Finding("compaction-too-eager", words)
    return judge_case(case, run) or _fact_lost(case, run)


def _summary_not_used(run: ExpectedRun) -> Finding | None:
    summaries = run.setup.side_requests
    later = [turn.exchange for turn in run.turns if summaries and turn.number > min(summaries)]
    if not later or rewrites_in(run) or NOTES_HEADING in words_in(later[-1].messages):
        return None
    words = (
        f"Request {min(summaries)} asked for a summary, but no later turn holds it. The old "
        "conversation went on growing until it no longer fitted in the window."
    )
    return Finding("compaction-not-used", words, place=later[0].place)


def _refusal(run: ExpectedRun, number: int) -> Finding | None:
    exchange = run.exchanges[number - 1]
    after_a_turn = run.last and run.last.number == number - 1
    stale = STALE in exchange.error and after_a_turn
    if stale and (finding := changed_start(run.exchanges[number - 2], exchange)):
        finding.api_error = f"400: {brief(exchange.error, 300)}"
        return finding
    request = exchange.request
    if request.get("tools") and request.get("tool_choice") != {"type": "none"}:
        return memory_refusal(exchange, f"Request {number}")
    finding = memory_refusal(exchange, f"Request {number}, which allows no tool call,")
    if finding and finding.bug == "compaction-too-late":
        finding.message += " A request for a summary must fit too."
    return finding


def _fact_lost(case: own.LedgerCase, run: ExpectedRun) -> Finding | None:
    facts = case.ledger.facts
    lost = [fact for fact in facts if order_of(fact) not in str(run.record.value)]
    if not (lost and run.last):
        return None
    words = (
        f'The answer misses {len(lost)} of {len(facts)} findings. "{lost[0]}" was in a result, '
        "but neither it nor a summary of it was in the last request."
    )
    if len(rewrites := rewrites_in(run)) > len(run.turns) // 2:
        return rewritten(rewrites, words)
    return Finding("compaction-loses-fact", words, place=run.last.exchange.place)


check = LoopChecks(judge_survival, own.run_each, toolbox=partial(ShopTools, long_outputs=False))

PART = Part(
    "run_long",
    [
        check("stays inside the window", 2, *r.PLAIN_LOOP, own.long_pages, basic=True),
        replace(check, judge=judge_bill)("does sixty rounds within the budget", 2, own.sixty_pages),
    ],
    stretch=True,
)
