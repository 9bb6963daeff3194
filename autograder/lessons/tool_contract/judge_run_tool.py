"""Judging `run_tool`: whether the function ran, and whether a sound block came back."""

from autograder.diagnosis.comparison import (
    brief,
    is_result_text,
    plural,
    quoted,
    show_call,
    show_value,
)
from autograder.diagnosis.endings import crash, show_returned
from autograder.lessons.tool_contract.answer import Answer
from autograder.lessons.tool_contract.judge_content import content_fault, is_json_of
from autograder.lessons.tool_contract.scenarios_run_tool import Probe
from autograder.model.failures import Rejection
from autograder.model.models import Traits
from autograder.model.rules.content import check_content
from autograder.record import Record
from autograder.result import Finding


def judge_probes(probes: list[Probe], records: list[Record]) -> Finding | None:
    uncut: dict[str, str] = {}  # by call: the learner's own wording, when there was room for it
    for answer in (Answer(*pair) for pair in zip(probes, records, strict=True)):
        if isinstance(answer.probe.outcome, KeyboardInterrupt):
            finding = _interrupt_fault(answer)
        else:
            finding = (
                _crash_fault(answer)
                or _run_fault(answer)
                or _block_fault(answer)
                or content_fault(answer, uncut.get(answer.probe.id, ""))
                or _refused_by_the_api(answer)
            )
            if not finding:
                uncut.setdefault(answer.probe.id, answer.text)
        if finding:
            return finding
    return None


def _interrupt_fault(answer: Answer) -> Finding | None:
    raised, returned = answer.record.raised, answer.record.returned
    if raised and raised.is_a("KeyboardInterrupt"):
        return None
    did = f"returned {brief(returned.shown, 140)}" if returned else f"raised {brief(raised)}"
    return answer.fault("interrupt-swallowed", f"your code {did}. Ctrl+C would not stop the agent.")


def _crash_fault(answer: Answer) -> Finding | None:
    raised, runs = answer.record.raised, answer.record.tool_runs
    if raised is None:
        return None
    if raised.is_a("NameError"):
        bug = None
    elif answer.unknown:
        bug = "unknown-tool-crashes"
    elif answer.breach:
        bug = "arguments-not-checked"
    elif runs and runs[0].raised:
        bug = "tool-exception-escapes"
    else:
        bug = "result-not-json" if runs and not isinstance(runs[0].output, str) else None
    if bug is None:
        return crash(answer.record, f"{answer.given} your code")
    return answer.fault(bug, f"your code ended the whole run with {brief(raised, 140)}")


def _run_fault(answer: Answer) -> Finding | None:
    probe, runs = answer.probe, answer.record.tool_runs
    if not answer.should_run:
        if not runs:
            return None
        bug = "unknown-tool-crashes" if answer.unknown else "arguments-not-checked"
        return answer.fault(bug, f"your code ran {runs[0].name} all the same.")
    if not runs:
        if isinstance(answer.block, dict) and answer.block.get("is_error"):
            words = f"your code answered {quoted(answer.text, 140)}. The schema allows this input."
            return answer.fault("valid-input-refused", words)
        words = "your code did not run that function from `functions`."
        return answer.fault("wrong-result", f"{words} It returned {show_returned(answer.record)}.")
    if len(runs) > 1:
        return answer.fault("tool-run-twice", f"your code ran it {plural(len(runs), 'time')}.")
    if (runs[0].name, runs[0].input) != (probe.name, probe.input):
        ran = show_call(runs[0].name, runs[0].input, 110)
        return answer.fault("wrong-result", f"your code ran `{ran}`.")
    return None


def _block_fault(answer: Answer) -> Finding | None:
    block, returned = answer.block, answer.record.returned
    if not isinstance(block, dict) or block.get("type") != "tool_result":
        bug = "unexpected-shape"
        if block is None and answer.should_fail:
            bug = "unknown-tool-crashes" if answer.unknown else "error-not-flagged"
        shown = brief(returned.shown, 140) if returned else "nothing"
        return answer.fault(bug, f'your code returned {shown}, not a dict of type "tool_result".')
    if block.get("tool_use_id") != answer.probe.id:
        words = f"your block's tool_use_id is {brief(repr(block.get('tool_use_id')))}"
        return answer.fault("wrong-tool-use-id", f"{words}. The call's id is {answer.probe.id}.")
    if finding := _flag_fault(answer):
        return finding
    if not is_result_text(content := block.get("content")):
        as_json = not answer.should_fail and not isinstance(answer.probe.outcome, str)
        bug = "result-not-json" if as_json else "result-not-text"
        return answer.fault(
            bug, f"your content is {brief(show_value(content))}, which is not text."
        )
    return None


def _flag_fault(answer: Answer) -> Finding | None:
    block, output = answer.block, answer.probe.outcome
    flag = block.get("is_error")
    if flag and flag is not True:
        words = f"your block's is_error is {brief(repr(flag))}. It must be True or False."
        return answer.fault("error-not-flagged", words)
    if "is_error" not in block and (keys := [key for key in block if "error" in key.lower()]):
        words = f"your block has the key {quoted(keys[0])}. The API's flag is `is_error`."
        return answer.fault("error-not-flagged", words)
    if answer.should_fail and not flag:
        words = f'your block says {quoted(answer.text)} without `"is_error": True`.'
        return answer.fault("error-not-flagged", f"{words} To the model, the call worked.")
    if flag and not answer.should_fail:
        encoded = isinstance(output, str) or is_json_of(answer.text, output)
        bug = "wrong-result" if encoded else "result-not-json"
        words = f"your block is an error, {quoted(answer.text, 100)}, but the tool worked."
        return answer.fault("unbounded-tool-output" if answer.says_cut else bug, words)
    return None


def _refused_by_the_api(answer: Answer) -> Finding | None:
    try:
        check_content({"messages": [{"role": "user", "content": [answer.block]}]}, Traits())
    except Rejection as refusal:
        finding = answer.fault("malformed-request", "your code made a block that the API refuses.")
        finding.api_error = f"400: {brief(refusal, 300)}"
        return finding
    return None
