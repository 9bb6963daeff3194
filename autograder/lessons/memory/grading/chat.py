"""`chat`: each question is a run of the plain loop, and the caller's list keeps them all."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from autograder.diagnosis.comparison import compare_conversations
from autograder.lessons.loops import recipes as r
from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.checks import LoopChecks
from autograder.lessons.loops.judging import judge_by, judge_case, whole
from autograder.lessons.loops.running import Given, run_case
from autograder.lessons.spec import Part
from autograder.loop_contract.contract import Contract
from autograder.loop_contract.conversations import holds, outline
from autograder.loop_contract.replay import ExpectedRun
from autograder.model.script import Reply, Think
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

CONTRACT = Contract(limits={})


def follow_ups(g: r.AnyGenerator) -> list[LoopCase]:
    """Every kind of result must be kept, and one question is asked twice in a row."""
    again, odd = g.task(), g.tools.odd_calls(only_strings=False)
    questions = [
        (again, [Reply(Think(), *g.lookups(2)), Reply(g.sentence())]),
        (again, [Reply(g.sentence())]),
        (g.awkward_task(), [Reply("Let me see.", *odd), g.awkward_answer()]),
        (g.task(), [Reply(g.sentence())]),
    ]
    cases: list[LoopCase] = []
    said: list[Reply] = []
    for question, replies in questions:
        said += replies
        cases.append(g.case(*said, task=question, earlier_questions=[c.task for c in cases]))
    return cases


def after_a_long_talk(g: r.AnyGenerator) -> Any:
    """This shows a list that is quietly cut."""
    questions, answers = [g.task() for _ in range(55)], [g.sentence() for _ in range(55)]
    talk = [
        {"role": role, "content": words}
        for pair in zip(questions, answers, strict=True)
        for role, words in zip(("user", "assistant"), pair, strict=True)
    ]
    return g.case(*map(Reply, answers), earlier_messages=talk, earlier_questions=questions)


def run_each(harness: "Harness", cases: list[LoopCase]) -> None:
    messages: list[Any] = []

    def ask(given: Given) -> Any:
        return harness.fn(given.client, messages, given.task, given.tools, given.functions)

    for case in cases:
        if case.earlier_messages or not case.earlier_questions:
            messages = copy.deepcopy(case.earlier_messages or [])
        run_case(harness, case, ask)
        harness.observe(messages=messages)


def judge_follow_ups(cases: list[LoopCase], records: list[Record]) -> Finding | None:
    so_far = cases[0].earlier_messages or []
    for case, record in zip(cases, records, strict=True):
        run = ExpectedRun(CONTRACT, replace(case, earlier_messages=so_far), whole(record))
        finding = judge_case(case, run)
        if not finding and run.last:
            so_far = [*run.last.exchange.messages, *run.last.messages]
            finding = _not_stored(record.seen["messages"], so_far, case)
        if finding:
            number = len(case.earlier_questions) + 1
            finding.message = f"This is question {number} of one conversation. {finding.message}"
            return finding
    return None


def _not_stored(stored: list[Any], due: list[Any], case: LoopCase) -> Finding | None:
    questions = [*case.earlier_questions, case.task]
    if outline(stored) == outline(due) and holds(stored, due, questions):
        return None
    shown = compare_conversations(stored, due, "your list holds", "it should hold")
    if not holds(stored, due[:-1], questions):
        words = "After it, the caller's list lacks part of what was sent to the model."
        return Finding("history-not-kept", words, shown)
    if holds(stored, due, questions):
        words = "After it, the caller's list goes on past the answer."
        return Finding("assistant-turn-duplicated", words, shown)
    words = (
        "After it, the list does not end with the model's whole answer as an assistant message, "
        "so a follow-up question has nothing to refer to."
    )
    return Finding("final-answer-not-stored", words, shown)


PART = Part(
    "chat",
    [
        LoopChecks(judge_by(CONTRACT), run_each)(
            "answers a question", 1, *r.PLAIN_LOOP, r.no_words, basic=True
        ),
        LoopChecks(judge_follow_ups, run_each)(
            "remembers it for the next question", 1, follow_ups, after_a_long_talk
        ),
    ],
)
