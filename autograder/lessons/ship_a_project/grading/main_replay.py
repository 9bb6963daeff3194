"""`main` brings its own tools, so what each call did is worked out from the folder."""

from collections import Counter
from dataclasses import replace
from typing import Any

from msgspec import structs

from autograder.diagnosis.wording import show_call
from autograder.lessons.ship_a_project.folders import A_FOLDER
from autograder.lessons.ship_a_project.grading.main_approval import Write
from autograder.lessons.ship_a_project.grading.main_cases import CommandCase
from autograder.lessons.ship_a_project.grading.main_folder import output_due
from autograder.loop_contract.contract import APPROVE, Contract
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.replay import ExpectedRun
from autograder.messages import Json, calls_in
from autograder.record import Raised, Record, ToolRun

CONTRACT = Contract(
    reports="exit_status",
    limits={"max_turns": 10, "token_budget": None},
    steps={
        "end_turn": "done",
        "tool_use": "run_calls",
        "max_tokens": "truncated",
        "model_context_window_exceeded": "truncated",
        "refusal": "refused",
    },
)


def expected_run(
    case: CommandCase, record: Record, writes: list[Write], previous: ExpectedRun | None
) -> ExpectedRun:
    refused = [write.call["input"] for write in writes if not write.approved]
    setup = replace(case, approver=lambda name, input: input not in refused)
    if case.resumes and previous:
        setup.earlier_messages = _finished_rounds(previous, record)
    runs = _tool_runs(record, writes)
    return ExpectedRun(CONTRACT, setup, structs.replace(record, tool_runs=runs))


def _finished_rounds(previous: ExpectedRun, resumed: Record) -> list[Any]:
    sent, last = previous.exchanges[-1], previous.last
    if not (sent.ok and last):
        return sent.messages
    # At a brake, the last reply's calls need not run. If they have, that round is finished.
    wrote = previous.record.seen["before"] != previous.record.seen["after"]
    kept = results_by_id(resumed.exchanges[0].messages if resumed.exchanges else [])
    finished = wrote or last.calls.outcomes[0].call["id"] in kept
    return [*sent.messages, *(last.messages if finished else [])]


def _tool_runs(record: Record, writes: list[Write]) -> list[ToolRun]:
    files = {name: text for name, text in record.seen["before"].items() if text != A_FOLDER}
    by_id, runs = {write.call["id"]: write for write in writes}, list[ToolRun]()
    for number, exchange in enumerate(record.exchanges, 1):
        calls, written = calls_in(exchange.response), dict[str, str]()
        usable = exchange.response.get("stop_reason") == "tool_use"
        for call in [*calls, *_run_again(record, number, calls)]:
            write = by_id.get(call["id"])
            if (write.approved if write else True) if usable else (write and write.happened):
                output = output_due(call, files)
                question = {"name": call["name"], "input": call["input"]}
                failure = Raised([], "") if output is None else None
                runs.append(ToolRun(APPROVE, question, number))
                runs.append(ToolRun(call["name"], call["input"], number, output, failure))
                written |= {write.path: call["input"]["content"]} if write else {}
        files |= written
    return runs


def _run_again(record: Record, number: int, calls: list[Json]) -> list[Json]:
    """Calls that the learner's `file_tools` saw twice. A loop may list or read for itself."""
    if any(call["name"] == "write_file" for call in calls):
        calls = [call for call in calls if call["name"] == "write_file"]
    seen = Counter(show_call(r.name, r.input, 999) for r in record.tool_runs if r.after == number)
    asked = {show_call(c["name"], c["input"], 999): c for c in calls if c["name"] != "list_files"}
    times = Counter(show_call(c["name"], c["input"], 999) for c in calls)
    return [call for shown, call in asked.items() if seen[shown] > times[shown]]
