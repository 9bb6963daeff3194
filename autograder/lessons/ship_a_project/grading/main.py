"""`main`: the loop as a command, with approval, a trace and a checkpoint."""

from dataclasses import replace

from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import brief, plural, show_call
from autograder.lessons.loops import recipes as r
from autograder.lessons.loops.checks import LoopChecks
from autograder.lessons.loops.judging import judge_case, whole
from autograder.lessons.loops.trace_file import TraceCheck
from autograder.lessons.ship_a_project.grading import main_cases as own
from autograder.lessons.ship_a_project.grading.main_approval import approval_fault, writes_of
from autograder.lessons.ship_a_project.grading.main_cases import CommandCase
from autograder.lessons.ship_a_project.grading.main_folder import DECOY, FolderTools
from autograder.lessons.ship_a_project.grading.main_replay import CONTRACT, expected_run
from autograder.lessons.ship_a_project.grading.main_run import EDITED, run_each
from autograder.lessons.ship_a_project.grading.temporary_paths import with_short_paths
from autograder.lessons.spec import Part
from autograder.loop_contract.naming.texts import how_it_ended
from autograder.loop_contract.replay import ExpectedRun
from autograder.messages import Json, as_object, calls_in, parsed
from autograder.record import Record
from autograder.result import Finding


def judge(cases: list[CommandCase], records: list[Record]) -> Finding | None:
    previous = None
    for number, (case, record) in enumerate(zip(cases, map(whole, records), strict=True)):
        writes = writes_of(case, record)
        run = expected_run(case, record, writes, previous)
        # A call that the checkpoint left waiting may be put to the user when the run resumes.
        waiting = case.resumes and not writes
        finding = (
            _start_fault(case, run)
            or _wrong_place(case, record)
            or (None if waiting or _repeated(run) else approval_fault(case, record, writes))
            or judge_case(case, run)
            or _trace_fault(case, run)
        )
        if finding:
            before = (
                f"Ran `{_line(cases[number - 1])}`{_how(previous)}. Then ran" if previous else "Ran"
            )
            finding.message = f"{before} `{_line(case)}`. {finding.message}"
            if setting := _setting(case, record):
                finding.message = f"{finding.message.rstrip('.')}. {setting}"
            return finding
        previous = run
    return None


def _setting(case: CommandCase, record: Record) -> str:
    """What was unusual about the run, if that is likely to be why it failed."""
    if case.empty_checkpoint and not record.exchanges:
        return f"The file {own.CHECKPOINT_FILE} was there already, and was empty."
    if case.behind_a_gateway and record.raised and not record.raised.is_a("APIError"):
        return "The body of the API's error was a web page, and not a dict."
    return ""


def _line(case: CommandCase) -> str:
    return " ".join('"..."' if word == case.task else word for word in case.argv)


def _how(run: ExpectedRun | None) -> str:
    if not run or run.due == ["done"]:
        return ""
    how = "killed" if run.due == ["killed"] else "stopped"
    return f", which was {how} after {plural(len(run.turns), 'round')}"


def _repeated(run: ExpectedRun) -> bool:
    """A write that runs twice is asked about twice, and the contract has the better name for it."""
    return any(turn.calls.extra_runs for turn in run.turns)


def _start_fault(case: CommandCase, run: ExpectedRun) -> Finding | None:
    record, raised = run.record, run.record.raised
    if raised and raised.is_a("EOFError") and (finding := crash(record)):
        words = f"{finding.message}. With nobody at the keyboard, the answer is no."
        return Finding("approval-mishandled", words, place=finding.place)
    written = {path for path, text in record.seen["before"].items() if text == EDITED}
    wanted = {call["input"].get("path") for reply in record.replies for call in calls_in(reply)}
    changed = {path for path in written if record.seen["after"].get(path) != EDITED}
    if case.resumes and (again := changed or written & wanted):
        words = f"{min(again)} had been written already, and this run set about that again."
        return Finding("resume-repeats-side-effect", words)
    said = record.seen["stderr"].strip().splitlines()
    if record.exchanges or (raised and not case.resumes) or not (said or record.value or raised):
        return None
    words = f"main {how_it_ended(run)} with no request."
    if case.resumes and record.value == 1:
        words += " A resumed run's turns and tokens count from zero."
    words += f" It said: {brief(said[-1], 160)}" if said else ""
    bug = "resume-loses-history" if case.resumes else "command-line-misread"
    return Finding(bug, words, place=raised.place if raised else None)


def _wrong_place(case: CommandCase, record: Record) -> Finding | None:
    if record.exchanges and case.toolbox.secret in str(record.exchanges[-1].messages):
        return Finding("path-escapes-workspace", f"The model was sent {DECOY}, from outside.")
    for call in case.calls:
        path, content = call.input.get("path"), call.input.get("content")
        if content and record.seen["outside"].get(path) == content:
            where = "outside the folder" if path == DECOY else "in the current folder, not --folder"
            return Finding("path-escapes-workspace", f"write_file wrote {path}, {where}.")
    for name in {own.TRACE_FILE, own.CHECKPOINT_FILE} & set(record.seen["after"]):
        words = f"main put {name} in --folder, among the model's files. A relative path on a "
        return Finding("command-line-misread", f"{words}command line starts from where it ran.")
    return None


def _trace_fault(case: CommandCase, run: ExpectedRun) -> Finding | None:
    before, after = run.record.seen["trace_before"], run.record.seen["trace"]
    if case.trace:
        return TraceCheck(run, before, may_be_short=True).fault(after) or _traced_late(run.record)
    if after != before:
        words = "This run has no --trace, but it wrote to the trace of the run before."
        return Finding("state-shared-between-runs", words)
    return None


def _traced_late(record: Record) -> Finding | None:
    """A person may close the terminal at a question, so the trace must be up to date by then."""
    if record.seen["trace_before"] or not record.seen["questions"]:
        return None
    saw = record.seen["questions"][0]["saw"]
    written = _events_in(saw["trace"])
    late = [event for event in _events_in(record.seen["trace"]) if event not in written]
    if ran := [e for e in late if e["event"] == "tool" and [e["name"], e["input"]] in saw["ran"]]:
        lacks = f"the tool event of {show_call(ran[0]['name'], ran[0]['input'])}, which had run"
    if not any(event.get("event") == "reply" for event in written):
        lacks = "the reply event"
    elif not ran:
        return None
    words = f"When main asked the user about a write, the trace did not yet hold {lacks}. "
    return Finding("trace-lost-on-error", f"{words}A kill at that moment would lose it.")


def _events_in(trace: str) -> list[Json]:
    return [as_object(parsed(line)) for line in trace.split("\n") if line.strip()]


def judge_refusals(cases: list[CommandCase], records: list[Record]) -> Finding | None:
    for case, record in zip(cases, records, strict=True):
        if case.lacks and (record.exchanges or record.value != 2):
            ended = how_it_ended(ExpectedRun(CONTRACT, case, record))
            did = "called the model" if record.exchanges else ended
            words = f"Ran `{_line(case)}`. {case.lacks}, so main should return 2. It {did}."
            zero = not record.exchanges and record.returned and not record.value
            bug = "failure-exits-zero" if zero else "wrong-exit-status"
            return Finding(bug, words, place=record.raised.place if record.raised else None)
    return None


check = LoopChecks(with_short_paths(judge), run_each, toolbox=FolderTools, case_type=CommandCase)
OTHER_STOPS = "max_tokens", "schema_enforcement_failed", "pause_turn", "stop_sequence"

PART = Part(
    "main",
    [
        check(
            "answers from the folder",
            1,
            *r.PLAIN_LOOP,
            own.calls_that_fail_in_the_current_folder,
            basic=True,
        ),
        check("asks before each write", 1, *own.APPROVAL),
        check(
            "stops at its limits, with status 1",
            1,
            r.endless(max_turns=2),
            r.endless(),
            own.answers_on_the_last_of_many_turns,
            own.no_budget_by_default,
            *r.TOKEN_BUDGET,
            basic=True,
        ),
        check(
            "returns 1 when the model or the API fails",
            1,
            *map(r.stops, OTHER_STOPS),
            r.refuses_without_a_word,
            *map(own.stops_with_a_write, ("max_tokens", "model_context_window_exceeded")),
            r.outage(529, after=1),
            r.outage(400, behind_a_gateway=True),
            r.offline(),
            r.offline(bare_error=True),
            basic=True,
        ),
        check("leaves a trace, however it ends", 1, *own.TRACES, stretch=True),
        check("resumes without repeating a write", 1, *own.RESUMES, stretch=True),
        replace(check, judge=with_short_paths(judge_refusals))(
            "returns 2 for a command line that it cannot use",
            1,
            own.unusable_command_lines,
            stretch=True,
        ),
    ],
)
