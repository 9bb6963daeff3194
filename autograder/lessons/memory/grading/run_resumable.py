"""`run_resumable`: whenever the power is cut, it finishes and pays each refund once."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.diagnosis.wording import plural
from autograder.lessons.loops import recipes as r
from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.checks import LoopChecks
from autograder.lessons.loops.generator import Situations
from autograder.lessons.loops.judging import judge_by, judge_case, whole
from autograder.lessons.loops.running import run_case
from autograder.lessons.memory.guesses import Intent
from autograder.lessons.memory.intent import intent_of
from autograder.lessons.shop import tool
from autograder.lessons.spec import Part
from autograder.loop_contract.contract import Contract
from autograder.loop_contract.replay import ExpectedRun
from autograder.messages import blocks_of, calls_in, of_type, results_in, role_of, text_of, texts_of
from autograder.model.script import Call, Prompt, Reply, Think
from autograder.record import Record, ToolRun
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

CONTRACT = Contract(limits={})
# The checkpoint's format is free: it may hold a summary, or results to be played again.
RESUMED = Contract(limits={}, may_shorten_conversation=True, sees_tool_runs=False)

Files = dict[str, bytes]
_CHECKPOINT = "run.v2.saved"
_PAY_BACK = tool("pay_back", "Refund an order to its gift card.", id="integer")


@dataclass(kw_only=True)
class ResumedCase(LoopCase):
    # Which run is cut off, and after how many replies. Run 0 is the first, and the rest follow.
    cuts: Sequence[tuple[int, int]] = ()
    legacy_encoding: bool = False


def cut_at_every_point(g: r.AnyGenerator) -> ResumedCase:
    """Any encoding will do for this text, if the file is read as it was written."""
    cuts = [(0, 0), (0, 1), (0, 2), (0, 3), (2, 0), (2, 1)]
    task = f"{g.task()} It is the crêpe pan."
    return _three_refunds(g, g.lookups(1), task=task, cuts=cuts, legacy_encoding=True)


def awkward_text_is_saved(g: r.AnyGenerator) -> ResumedCase:
    odd = g.tools.odd_calls(only_strings=False)
    return _three_refunds(g, odd, task=g.awkward_task(), cuts=[(0, 2)])


def cut_late_in_the_longest_run(g: r.AnyGenerator) -> ResumedCase:
    """The last round pays a refund too, through a tool with another name."""
    case = _three_refunds(g, g.lookups(1), *g.rounds(5), cuts=[(0, 9)])
    case.replies.insert(-2, Reply(Call(_PAY_BACK["name"], id=g.tools.order())))
    case.tools.append(_PAY_BACK)
    case.functions[_PAY_BACK["name"]] = lambda id: f"Refunded order {id} to its gift card"
    return case


def _three_refunds(
    g: r.AnyGenerator, others: list[Call], *more: Reply, **fields: Any
) -> ResumedCase:
    refunds = [Call("refund", id=g.tools.order()) for _ in range(3)]
    receipts = [g.tools.refund(**call.input) for call in refunds]
    answer = Reply(Think(), " ".join(receipts), "That is all.")
    case: ResumedCase = g.case(
        Reply(Think(), "Starting.", refunds[0]),
        Reply(*others, refunds[1], "Nearly done."),
        Reply(Think(redacted=True), refunds[2]),
        *more,
        answer,
        **fields,
    )

    def script(prompt: Prompt) -> Any:
        """A resumed run may tell of earlier refunds in words, such as a summary's."""
        paid = [each for each in receipts if each.split()[-1] in prompt.text]
        intent = intent_of(prompt, "refund") if paid else Intent.TURN
        shown = sum(bool(of_type(turn.blocks, "tool_use")) for turn in prompt.turns)
        if intent is Intent.TURN and len(paid) <= shown:
            return case.script(prompt)
        unpaid = [call for call, each in zip(refunds, receipts, strict=True) if each not in paid]
        if not unpaid:
            return answer
        return Reply(Think(), " ".join(paid), *unpaid[: intent is not Intent.SUMMARY])

    return replace(case, own_script=script)


def run_each(harness: "Harness", cases: list[LoopCase]) -> None:
    for number, case in enumerate(cases):  # in one folder, so that only `path` tells them apart
        _run(harness, case, harness.folder / f"run {number}.json", keeps_copies=False)


def run_with_cuts(harness: "Harness", cases: list[ResumedCase]) -> None:
    """Starting again from a copy is starting after a power cut: no `finally` has tidied up."""
    copies = [_run_from(harness, cases[0], {})]
    for run, replies in cases[0].cuts:
        if len(copies[run]) <= replies:
            return
        copies.append(_run_from(harness, cases[0], copies[run][replies]))


def _run_from(harness: "Harness", case: ResumedCase, files: Files) -> list[Files]:
    folder = Path(tempfile.mkdtemp(dir=harness.folder))
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    seed = len(list(harness.folder.iterdir()))  # a model gives new ids when it is asked again
    with harness.legacy_encoding() if case.legacy_encoding else nullcontext():
        copies = _run(harness, case, folder / _CHECKPOINT, keeps_copies=True, seed=seed)
    harness.observe(bytes_at_start=sum(map(len, files.values())), files_at_start=sorted(files))
    return copies


def _run(
    harness: "Harness", case: LoopCase, path: Path, *, keeps_copies: bool, seed: int = 0
) -> list[Files]:
    """Gives what was on disk at each model call."""
    copies: list[Files] = []

    def watch(moment: str) -> None:
        if keeps_copies and moment == "model":
            saved = filter(Path.is_file, path.parent.rglob("*"))
            copies.append({str(each.relative_to(path.parent)): each.read_bytes() for each in saved})

    run_case(harness, case, lambda given: given.to(harness.fn, path), watch=watch, seed=seed)
    return copies


def judge_cuts(cases: list[ResumedCase], records: list[Record]) -> Finding | None:
    (case,) = cases
    if finding := judge_by(CONTRACT)([case], records[:1]):
        return finding
    done_before: list[list[ToolRun]] = [[]]  # for each run
    for number, (run, replies) in enumerate(case.cuts, 1):
        done = [each for each in records[run].tool_runs if each.after <= replies]
        done_before.append(done_before[run] + done)
        if finding := _resume_fault(case, done_before[-1], whole(records[number]), records[0]):
            which = "A resumed run" if run else "The run"
            when = f"{which} was cut off after {plural(replies, 'round')} and started again."
            finding.message = f"{when} {finding.message}"
            return finding
    return None


def _resume_fault(
    case: LoopCase, before: list[ToolRun], record: Record, unbroken: Record
) -> Finding | None:
    paid, was_empty = _refunds(before + record.tool_runs), not record.seen.get("bytes_at_start")
    if twice := [order for order, times in paid.items() if times > 1]:
        why = "What was on disk did not stop it, or was not read."
        why = "Nothing was on disk at that moment." if was_empty else why
        return Finding("resume-repeats-side-effect", f"Order {twice[0]} was refunded twice. {why}")
    files = record.seen.get("files_at_start")
    if before and files and not any(name.startswith(_CHECKPOINT) for name in files):
        words = (
            f"`path` named the file {_CHECKPOINT}, but your code had saved {files[0]}. Keep the "
            "checkpoint at `path` itself."
        )
        return Finding("resume-loses-history", words)
    setup = replace(case, earlier_messages=None, resumes=True, side_requests=_summaries(record))
    if record.exchanges:  # a conversation that comes back unshortened must come back whole
        sent = record.exchanges[0].messages
        if sum(texts_of(blocks_of(each)).count(case.task) for each in sent) > 1:
            words = "Its first request holds the task more than once. Send the task only once."
            return Finding("resume-repeats-task", words, place=record.exchanges[0].place)
        same = (e.messages for e in unbroken.exchanges if _rounds(e.messages) == _rounds(sent))
        setup.earlier_messages = next(same, None)
    finding = judge_case(case, ExpectedRun(RESUMED, setup, record))
    if finding and was_empty and before:
        finding.bug = "resume-repeats-side-effect"
        finding.message = f"The checkpoint was still missing or empty. {finding.message}"
    if not finding and paid != _refunds(unbroken.tool_runs):
        words = f"It ended with {plural(len(paid), 'refund')} paid, which is not all of them."
        return Finding("resume-loses-history", words)
    return finding


def _rounds(messages: list[Any]) -> object:
    """What tells a conversation that was only saved from one that was shortened or added to."""
    return [
        (
            [call.get("id") for call in calls_in(each)],
            len(results_in(each)),
            text_of(blocks_of(each)) if role_of(each) != "assistant" else "",
        )
        for each in messages
    ]


def _refunds(runs: list[ToolRun]) -> Counter[object]:
    return Counter(run.input.get("id") for run in runs if run.name in ("refund", _PAY_BACK["name"]))


def _summaries(record: Record) -> set[int]:
    """A reply that lists receipts, and that the loop did not act on, was taken as a summary."""
    acted_on = {run.after for run in record.tool_runs} | {len(record.exchanges)}
    return {
        number
        for number, exchange in enumerate(record.exchanges, 1)
        if number not in acted_on and "receipt" in text_of(exchange.response.get("content"))
    }


# A checkpoint may be the outputs so far, and such a loop cannot tell a repeat from a replay.
check = LoopChecks(
    judge_by(CONTRACT), run_each, Situations(the_same_call_again=False), case_type=ResumedCase
)

PART = Part(
    "run_resumable",
    [
        check("finishes if nothing stops it", 1, *r.PLAIN_LOOP, basic=True),
        replace(check, judge=judge_cuts, run=run_with_cuts)(
            "survives a power cut after any round",
            2,
            cut_at_every_point,
            awkward_text_is_saved,
            cut_late_in_the_longest_run,
        ),
    ],
    stretch=True,
)
