"""Judging `run_tool`: whether the function ran, and what the block tells the model."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jsonschema_rs

from autograder.diagnosis.comparison import (
    brief,
    compare_values,
    is_result_text,
    plural,
    quoted,
    show_call,
)
from autograder.diagnosis.endings import crash
from autograder.diagnosis.tool_runs import carries
from autograder.lessons.tool_contract.scenarios_run_tool import TOOLS, Probe
from autograder.messages import Json, texts_of
from autograder.model.failures import Rejection
from autograder.model.models import Traits
from autograder.model.rules.content import check_content
from autograder.record import Record
from autograder.result import Comparison, Finding

DEFAULT_LIMIT = 2000
MARKER = "truncated"
_SCHEMAS = {tool["name"]: tool["input_schema"] for tool in TOOLS}


@dataclass
class _Answer:
    """One call, and what the learner's code made of it."""

    probe: Probe
    record: Record

    @property
    def block(self) -> Json:
        block: Json = self.record.value
        return block

    @property
    def text(self) -> str:
        return "".join(texts_of(self.block.get("content")))

    @property
    def limit(self) -> int:
        return self.probe.max_chars or DEFAULT_LIMIT

    @property
    def unknown(self) -> bool:
        return self.probe.name not in _SCHEMAS

    @cached_property
    def breach(self) -> tuple[str, str] | None:
        """The argument that breaks the schema, and how."""
        if self.unknown:
            return None
        schema, input = _SCHEMAS[self.probe.name], self.probe.input
        for error in jsonschema_rs.iter_errors(schema, input):
            if error.instance_path:
                name = str(error.instance_path[0])
                return name, f"in which `{name}` breaks the schema ({error.message})"
            if missing := [name for name in schema["required"] if name not in input]:
                return missing[0], f"which lacks the required `{missing[0]}`"
            (extra,) = set(input) - set(schema["properties"])
            return extra, f"whose `{brief(extra, 30)}` the schema forbids"
        return None

    @property
    def should_run(self) -> bool:
        return not (self.unknown or self.breach)

    @property
    def should_fail(self) -> bool:
        return not self.should_run or isinstance(self.probe.outcome, BaseException)

    @property
    def given(self) -> str:
        outcome = self.probe.outcome
        if self.unknown:
            what = "which names no tool"
        elif self.breach:
            what = self.breach[1]
        elif isinstance(outcome, BaseException):
            what = f"whose function raises {brief(repr(outcome))}"
        elif isinstance(outcome, str) and len(outcome) > 100:
            what = f"whose function returns {plural(len(outcome), 'character')}"
        else:
            what = f"whose function returns {brief(repr(outcome))}"
        return f"Given `{show_call(self.probe.name, self.probe.input, 110)}`, {what},"

    def fault(self, bug: str, words: str, comparison: Comparison | None = None) -> Finding:
        place = self.record.raised.place if self.record.raised else None
        return Finding(bug, f"{self.given} {words}", comparison, place=place)


def judge_probes(probes: list[Probe], records: list[Record]) -> Finding | None:
    uncut: dict[str, str] = {}  # by call: the learner's own wording, when there was room for it
    for answer in (_Answer(*pair) for pair in zip(probes, records, strict=True)):
        if isinstance(answer.probe.outcome, KeyboardInterrupt):
            finding = _interrupt_fault(answer)
        else:
            finding = (
                _crash_fault(answer)
                or _run_fault(answer)
                or _block_fault(answer)
                or _content_fault(answer, uncut.get(answer.probe.id, ""))
                or _refused_by_the_api(answer)
            )
            if not finding:
                uncut.setdefault(answer.probe.id, answer.text)
        if finding:
            return finding
    return None


def _interrupt_fault(answer: _Answer) -> Finding | None:
    raised, returned = answer.record.raised, answer.record.returned
    if raised and raised.is_a("KeyboardInterrupt"):
        return None
    did = f"returned {brief(returned.shown, 140)}" if returned else f"raised {brief(raised)}"
    return answer.fault("interrupt-swallowed", f"your code {did}. Ctrl+C would not stop the agent.")


def _crash_fault(answer: _Answer) -> Finding | None:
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


def _run_fault(answer: _Answer) -> Finding | None:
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
        return answer.fault("wrong-result", "your code did not run that function from `functions`.")
    if len(runs) > 1:
        return answer.fault("tool-run-twice", f"your code ran it {plural(len(runs), 'time')}.")
    if (runs[0].name, runs[0].input) != (probe.name, probe.input):
        ran = show_call(runs[0].name, runs[0].input, 110)
        return answer.fault("wrong-result", f"your code ran `{ran}`.")
    return None


def _block_fault(answer: _Answer) -> Finding | None:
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
    if answer.should_fail and block.get("is_error") is not True:
        words = f'your block says {quoted(answer.text)} without `"is_error": True`.'
        return answer.fault("error-not-flagged", f"{words} To the model, the call worked.")
    if block.get("is_error") and not answer.should_fail:
        cut = MARKER in answer.text.lower()
        bug = "wrong-result" if isinstance(answer.probe.outcome, str) else "result-not-json"
        words = f"your block is an error, {quoted(answer.text, 100)}, but the tool worked."
        return answer.fault("unbounded-tool-output" if cut else bug, words)
    if not is_result_text(content := block.get("content")):
        as_json = not answer.should_fail and not isinstance(answer.probe.outcome, str)
        bug = "result-not-json" if as_json else "result-not-text"
        return answer.fault(bug, f"your content is {brief(repr(content))}, which is not text.")
    return None


def _content_fault(answer: _Answer, uncut: str) -> Finding | None:
    if len(uncut) > answer.limit or len(answer.text) > answer.limit:
        return _cut_fault(answer, uncut)
    finding = _error_fault(answer) if answer.should_fail else _output_fault(answer)
    if finding and MARKER in answer.text.lower():
        words = f"your content says `{MARKER}`, but all of it fits in {_setting(answer)}."
        return answer.fault("unbounded-tool-output", words)
    return finding


def _setting(answer: _Answer) -> str:
    return f"max_chars={answer.limit}{'' if answer.probe.max_chars else ' (the default)'}"


def _cut_fault(answer: _Answer, uncut: str) -> Finding | None:
    text, limit = answer.text, answer.limit
    # Under a small limit the notice may leave room for very little, and it may come first.
    kept = uncut[:20] in text if limit >= 200 else text[:1] == uncut[:1] or uncut[:8] in text
    if len(text) > limit:
        words = f"is {plural(len(text), 'character')} long, counting any notice"
    elif MARKER not in text.lower():
        words = f"was cut without the word `{MARKER}`, so the model takes it for the whole"
    elif not kept:
        words = "has lost its start"
    else:
        return None
    shown = text if len(text) <= 120 else f"{text[:50]} ... {text[-60:]}"
    expected = f'at most {limit:,} characters\nthat start {quoted(uncut, 24)}\nand say "{MARKER}"'
    comparison = compare_values(repr(shown), expected, "your content")
    words = f"with {_setting(answer)} your content {words}."
    return answer.fault("unbounded-tool-output", words, comparison)


def _error_fault(answer: _Answer) -> Finding | None:
    text = answer.text
    if not text.strip():
        words = "your error is empty, so the model learns nothing. The API refuses an empty error."
        return answer.fault("error-uninformative", words)
    if answer.unknown:
        needed, lack = list(_SCHEMAS), "list every tool that there is"
    elif answer.breach:
        needed, lack = [answer.breach[0]], "name the argument"
    else:
        # Line by line, since a message may be indented or put on one line.
        message = "".join(answer.probe.outcome.args[-1:])
        needed, lack = message.splitlines(), "carry the exception's whole message"
    if carries(text, needed):
        return None
    comparison = compare_values(text, "\n".join(needed), "your error says")
    comparison.right_title = "it must mention"
    return answer.fault("error-uninformative", f"your error does not {lack}.", comparison)


def _output_fault(answer: _Answer) -> Finding | None:
    text, output = answer.text, answer.probe.outcome
    if isinstance(output, str):
        if text == output:
            return None
        expected, words = output, "your content is not that string as it is."
        bug = "result-not-json" if text == repr(output) or _is_json_of(text, output) else None
    else:
        if _is_json_of(text, output):
            return None
        expected, words = json.dumps(output), "your content is not that value as JSON."
        bug = "result-not-json"
    if len(text) >= 50 and expected.startswith(text):
        bug, words = "unbounded-tool-output", f"your content is cut short of {_setting(answer)}."
    comparison = compare_values(repr(text), repr(expected), "your content")
    return answer.fault(bug or "wrong-result", words, comparison)


def _is_json_of(text: str, value: Any) -> bool:
    try:
        # Compared as text, because in Python 0 == False.
        return json.dumps(json.loads(text), sort_keys=True) == json.dumps(value, sort_keys=True)
    except ValueError:
        return False


def _refused_by_the_api(answer: _Answer) -> Finding | None:
    try:
        check_content({"messages": [{"role": "user", "content": [answer.block]}]}, Traits())
    except Rejection as refusal:
        finding = answer.fault("malformed-request", "your code made a block that the API refuses.")
        finding.api_error = f"400: {brief(refusal, 300)}"
        return finding
    return None
