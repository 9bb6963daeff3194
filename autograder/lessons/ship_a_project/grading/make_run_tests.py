"""Grading `make_run_tests`. Graded code cannot start a process, so `run` only takes notes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import brief, plural, show_call, show_value
from autograder.lessons.ship_a_project.grading import make_run_tests_cases as cases
from autograder.lessons.ship_a_project.grading.make_run_tests_cases import (
    KEPT,
    REMOVED,
    TestsCase,
    Use,
)
from autograder.lessons.ship_a_project.grading.wording import text_difference
from autograder.lessons.ship_a_project.processes import SECRET_NAME
from autograder.lessons.spec import Part, Steps
from autograder.lessons.to_json import to_json
from autograder.messages import Json
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

FOLDER = "projects/my shop"
OTHER_COMMAND = ["npm", "test"]
DEFAULTS = {"seconds": 60, "max_chars": 4000}


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    real = dict(os.environ)
    os.environ.clear()
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(real)


def run(harness: "Harness", case: TestsCase) -> None:
    events: list[Json] = []
    folder, use = harness.folder / FOLDER, Use(0)
    folder.mkdir(parents=True)

    def approve(question: Any) -> bool:
        events.append({"question": question})
        return use.approved

    def run_command(command: Any, folder: Any, env: Any, seconds: Any) -> tuple[int, str]:
        place = str(folder).replace(str(harness.folder), "...").replace(os.sep, "/")
        given = {"command": command, "folder": place, "env": env, "seconds": seconds}
        events.append(to_json(given))  # a copy, since the caller may change its dict afterwards
        if use.status is None:
            raise TimeoutError("the command was stopped")
        return use.status, use.output

    with _environment(KEPT | dict.fromkeys(REMOVED, "hush")):
        tool = harness.call(list(case.command), folder, approve, run_command, **case.limits)
        harness.observe(events=events, is_function=callable(tool))
        if not callable(tool) or events:
            return
        # A second tool, which must not affect the first.
        harness.call(OTHER_COMMAND, harness.folder, lambda question: True, run_command, 1, 1)
        for use in case.uses:
            events.clear()
            if use.emptied_before:
                os.environ.clear()
            os.environ |= use.set_before
            before = dict(os.environ)  # Windows turns the names into capitals
            harness.record(partial(tool, **use.input))
            harness.observe(events=events, before=before, after=dict(os.environ))


def judge(case: TestsCase, records: list[Record]) -> Finding | None:
    made = records[0]
    if finding := crash(made, "make_run_tests"):
        return finding
    if events := made.seen["events"]:
        did = "ran the command" if "command" in events[-1] else "asked the user"
        words = f"make_run_tests {did} itself. Only the function that it returns may do that, "
        bug = "tests-run-wrongly" if "command" in events[-1] else "approval-mishandled"
        return Finding(bug, f"{words}each time that it is called.")
    if not made.seen["is_function"]:
        kind = made.returned.kind if made.returned else None
        words = f"make_run_tests returned a value of type {kind}. Expected the function run_tests."
        return Finding("unexpected-shape", words)
    for number, (use, record) in enumerate(zip(case.uses, records[2:], strict=True), 1):
        if finding := _fault(case, use, record):
            if number > 1 and not use.input:
                finding.message = f"On call {number} of run_tests: {finding.message}"
            return finding
    return None


def _fault(case: TestsCase, use: Use, record: Record) -> Finding | None:
    runs = [event for event in record.seen["events"] if "command" in event]
    if use.input:
        if not any(_run_fault(case, each) for each in runs):
            return None
        words = f"The model called {show_call('run_tests', use.input, 80)}, and that changed what "
        return Finding("model-chooses-command", f"{words}was run. run_tests takes no arguments.")
    if record.raised and not runs and use.approved:
        return crash(record, "run_tests()")
    if case.judges == "question" and (finding := _question_fault(case, use, record)):
        return finding
    if not use.approved:
        return None
    if len(runs) != 1:
        words = f"`run` was called {plural(len(runs), 'time')}. Expected once for each call."
        return Finding("tests-run-wrongly", words)
    if finding := _run_fault(case, runs[0]):
        return finding
    if case.judges == "environment":
        return _environment_fault(runs[0]["env"], record.seen["before"], record.seen["after"])
    return _result_fault(use, record, int((DEFAULTS | case.limits)["max_chars"]))


def _run_fault(case: TestsCase, seen: Json) -> Finding | None:
    seconds = (DEFAULTS | case.limits)["seconds"]
    for name, due in {
        "command": case.command,
        "folder": f".../{FOLDER}",
        "seconds": seconds,
    }.items():
        if seen[name] != due:
            words = f"`run` was given {brief(show_value(seen[name]), 90)} as its `{name}`. "
            words += f"Expected {due!r}, which this tool was made with."
            if seen[name] == OTHER_COMMAND:
                return Finding("state-shared-between-runs", f"{words} That is a later tool's.")
            return Finding("tests-run-wrongly", words)
    return None


def _question_fault(case: TestsCase, use: Use, record: Record) -> Finding | None:
    events = record.seen["events"]
    questions = [event["question"] for event in events if "question" in event]
    if events and "command" in events[0]:
        return Finding("tests-without-approval", "The command ran before the user was asked.")
    if len(questions) != 1:
        words = f"approve was called {plural(len(questions), 'time')}. Expected once for each call."
        return Finding("approval-mishandled", words)
    if not isinstance(questions[0], str) or not all(word in questions[0] for word in case.command):
        lacking = next((w for w in case.command if w not in str(questions[0])), case.command[0])
        words = f"approve was given {brief(show_value(questions[0]), 90)}. Expected a string that "
        words += f"shows all {len(case.command)} words of the command, such as {lacking!r}."
        return Finding("approval-mishandled", words)
    if not use.approved and len(events) > 1:
        return Finding("tests-without-approval", "approve returned False, but the command ran.")
    if not use.approved and not (record.raised and record.raised.is_a("PermissionError")):
        words = f"approve returned False. Expected a PermissionError, but {_outcome(record)}."
        return Finding("error-not-flagged", words)
    return None


def _environment_fault(env: Any, before: Json, after: Json) -> Finding | None:
    if not isinstance(env, dict):
        words = f"`run` was given {brief(show_value(env))} as its `env`. Expected a dict: "
        return Finding("key-reaches-tests", f"{words}with None, a command gets every variable.")
    if leaked := [name for name in before if name in env and SECRET_NAME.search(name)]:
        return Finding("key-reaches-tests", f"The tests were given the variable {leaked[0]}.")
    kept = [name for name in before if not SECRET_NAME.search(name)]
    if lost := [name for name in before if before[name] != after.get(name)]:
        words = f"{lost[0]} was removed from os.environ itself, where the agent still needs it."
    elif lost := [name for name in kept if env.get(name) != before[name]]:
        words = f"The tests were not given {lost[0]}={before[lost[0]]!r}, which os.environ held at "
        words += "this call. Its name has none of the four words, so it must stay."
    elif added := [name for name in env if name not in before]:
        words = f"The tests were given {added[0]}, which was not in os.environ at this call."
    elif added := [name for name in after if name not in before]:
        words = f"{added[0]} was added to os.environ itself."
    else:
        return None
    return Finding("test-environment-wrong", words)


def _outcome(record: Record) -> str:
    if record.returned:
        return f"run_tests() returned {brief(record.returned.shown, 90)}"
    return f"run_tests() raised {brief(record.raised, 160)}"


def _result_fault(use: Use, record: Record, limit: int) -> Finding | None:
    if use.status is None:
        if record.raised and record.raised.is_a("TimeoutError"):
            return None
        words = f"`run` raised TimeoutError, which must reach the caller. But {_outcome(record)}."
        return Finding("error-not-flagged", words)
    story = f"`run` returned the status {use.status} and {len(use.output):,} characters of output."
    if record.raised and any(map(record.raised.is_a, ("NameError", "AttributeError", "TypeError"))):
        return crash(record, "run_tests()")
    if not isinstance(record.value, str):
        words = f"{story} Expected a string, but {_outcome(record)}."
        place = record.raised.place if record.raised else None
        return Finding("test-result-wrong", words, place=place)
    kept = f"[truncated]\n{use.output[-limit:]}" if len(use.output) > limit else use.output
    due = f"exit status {use.status}\n{kept}"
    if record.value == due or (not kept and record.value == due.strip()):
        return None
    difference = text_difference(record.value, due)
    if len(use.output) < limit - 1:
        return Finding("test-result-wrong", f"{story} The result differs.", difference)
    rule = f"its last {limit:,} characters are kept" if kept != use.output else "it stays whole"
    words = f"{story} max_chars is {limit:,}, so {rule}. The result differs."
    return Finding("test-output-cut-wrongly", words, difference)


_step = Steps(run, judge)


PART = Part(
    "make_run_tests",
    [
        _step(
            "runs the user's command and reports its result",
            cases.passes_and_fails,
            cases.runs_out_of_time,
            cases.model_names_a_command,
            basic=True,
        ),
        _step("asks before each run", cases.yes_and_no),
        _step("gives the tests no key", cases.keys_in_the_environment),
        _step(
            "keeps the end of a long output",
            cases.long_outputs,
            cases.smallest_limit,
            cases.long_by_default,
        ),
    ],
)
