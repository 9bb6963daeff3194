"""`run_guarded`: the loop with every brake."""

from dataclasses import make_dataclass, replace
from typing import TYPE_CHECKING, Any

from autograder.diagnosis.comparison import compare_values
from autograder.lessons.brakes.grading import run_guarded_cases as own
from autograder.lessons.loops import recipes as r
from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.checks import LoopChecks
from autograder.lessons.loops.generator import Situations
from autograder.lessons.loops.judging import first_finding, judge_by, whole
from autograder.lessons.loops.running import run_case
from autograder.lessons.loops.shop_tools import FINISH
from autograder.lessons.spec import Part
from autograder.loop_contract.contract import Contract
from autograder.loop_contract.ending_rules import (
    OUTCOME_FIELDS,
    report_of,
    returned_conversation_violations,
)
from autograder.loop_contract.naming.bugs import name_bug
from autograder.loop_contract.replay import ExpectedRun
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

CONTRACT = Contract(
    reports="outcome",
    limits={"max_turns": 10, "token_budget": None, "time_limit": None},
    stops_when_stuck=True,
    finish_tool=FINISH["name"],
)
Outcome = make_dataclass("Outcome", OUTCOME_FIELDS)


def run_each(harness: "Harness", cases: list[LoopCase]) -> None:
    for case in cases:
        run_case(harness, case, lambda given: _as_outcome(given.to(harness.fn)))


def _as_outcome(value: Any) -> Any:
    """Any object with the three attributes will do: a .py file may define its own `Outcome`."""
    if all(hasattr(value, name) for name in OUTCOME_FIELDS):
        return Outcome(*(getattr(value, name) for name in OUTCOME_FIELDS))
    return value


# `messages` is judged apart from the rest, so that a slip in one costs no point of the other's.
judge_loop = judge_by(CONTRACT)


def judge_messages(cases: list[LoopCase], records: list[Record]) -> Finding | None:
    run = ExpectedRun(CONTRACT, cases[0], whole(records[0]))
    if report_of(run).status is None or not (run.exchanges or run.due):
        return judge_loop(cases, records)
    return first_finding(name_bug(each, run) for each in returned_conversation_violations(run))


def judge_finish(cases: list[LoopCase], records: list[Record]) -> Finding | None:
    """The contract lets a loop strip a reply's text, but the answer of `finish` is a value."""
    if finding := judge_loop(cases, records):
        return finding
    (answer,) = (call.input["answer"] for call in cases[0].calls if call.name == FINISH["name"])
    if (text := records[0].value["text"]) == answer:
        return None
    words = (
        "The model called finish with an answer, and the outcome's text has other spaces at its "
        "start or its end. It must be that answer, unchanged."
    )
    return Finding("finish-mishandled", words, compare_values(repr(text), repr(answer)))


def judge_both(cases: list[LoopCase], records: list[Record]) -> Finding | None:
    return judge_loop(cases, records) or judge_messages(cases, records)


check = LoopChecks(judge_loop, run_each, Situations(extra_tools=(FINISH,)))
CUT_OFF = [
    r.stops(reason, calls)
    for reason in ("max_tokens", "model_context_window_exceeded")
    for calls in (None, own.unfinished_calls)
]
REFUSALS = r.refuses_without_a_word, r.stops("refusal", own.unfinished_calls)
FAILS_ITS_SCHEMA = r.stops("schema_enforcement_failed", own.unfinished_calls)

PART = Part(
    "run_guarded",
    [
        check("repeats until the model answers", 1, *r.PLAIN_LOOP, r.no_words, basic=True),
        check(
            "stops at max_turns",
            1,
            r.endless(max_turns=2),
            r.answers_on_turn(2),
            r.endless(),
            r.endless(max_turns=0),
            own.every_limit_off,
        ),
        check("stops at token_budget", 1, *r.TOKEN_BUDGET, r.spends(0, (1, 1))),
        check("stops at time_limit", 1, *own.TIME_LIMIT),
        check("stops when stuck, and only then", 1, *own.REPEATS),
        check("does not use a reply that was cut off", 1, *CUT_OFF, stretch=True),
        check(
            "reports refusals and rarer stop reasons",
            1,
            *REFUSALS,
            r.stops("stop_sequence"),
            r.stops("a_reason_from_next_year"),
            FAILS_ITS_SCHEMA,
            stretch=True,
        ),
        check("continues after a pause", 1, own.pauses_often, stretch=True),
        check(
            "survives a failing tool and a failing API",
            1,
            own.tools_that_raise,
            *r.FAILING_API,
            own.briefly_overloaded,
            stretch=True,
        ),
        check("asks before each function runs", 1, own.some_calls_denied, stretch=True),
        replace(check, judge=judge_finish)(
            "ends on finish",
            1,
            own.finishes,
            own.finishes_among_other_calls,
            own.finishes_with_nothing_to_say,
            stretch=True,
        ),
        replace(check, judge=judge_messages)(
            "leaves a conversation that can go on",
            1,
            r.no_words,
            lambda g: g.case(*g.rounds(2), max_turns=2),
            lambda g: g.case(max_turns=0),
            r.TOKEN_BUDGET[0],
            own.one_slow_tool,
            own.keeps_failing,
            *CUT_OFF[:2],
            *REFUSALS,
            FAILS_ITS_SCHEMA,
            r.outage(529, after=1),
            r.offline(after=1),
            own.finishes_among_other_calls,
            stretch=True,
        ),
        replace(check, judge=judge_both)(
            "works when two rules apply at once", 1, *own.TWO_RULES, stretch=True
        ),
    ],
)
