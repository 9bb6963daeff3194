"""Judging `run_tool`: whether the function ran, and the block that came back."""

import json
from dataclasses import dataclass
from typing import Any

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.outputs import carries
from autograder.diagnosis.wording import brief, plural, quoted, show_call, show_value
from autograder.lessons.series import first_fault
from autograder.lessons.shop import FUNCTIONS
from autograder.lessons.tool_contract.grading.run_tool_cases import ToolCall
from autograder.messages import is_result_text, texts_of
from autograder.model.failures import Rejection
from autograder.model.models import Traits
from autograder.model.rules.content import check_content
from autograder.record import Record
from autograder.result import Comparison, Finding

DEFAULT_LIMIT = 2000
MARKER = "truncated"


@dataclass
class Answer:
    """One call, and what the learner's code made of it."""

    call: ToolCall
    record: Record

    def __post_init__(self) -> None:
        call, self.block = self.call, self.record.value
        content = self.block.get("content") if isinstance(self.block, dict) else None
        self.text = "".join(texts_of(content))
        self.says_cut = MARKER in self.text.lower()
        self.limit = call.max_chars or DEFAULT_LIMIT
        self.setting = f"max_chars={self.limit}{'' if call.max_chars else ' (the default)'}"
        self.unknown = call.name not in call.schemas
        self.should_run = not (self.unknown or call.broken)
        self.should_fail = not self.should_run or isinstance(call.outcome, BaseException)

    @property
    def given(self) -> str:
        call, outcome = self.call, self.call.outcome
        if self.unknown:
            what = "which names no tool"
        elif call.broken and call.broken not in call.input:
            what = f"which lacks the required `{call.broken}`"
        elif call.broken and (schema := call.schemas[call.name]["properties"].get(call.broken)):
            what = f"in which `{call.broken}` does not fit its schema `{json.dumps(schema)}`"
        elif call.broken:
            what = f"whose schema forbids the extra `{brief(call.broken, 30)}`"
        elif isinstance(outcome, BaseException):
            what = f"whose function raises {brief(repr(outcome))}"
        elif isinstance(outcome, str) and len(outcome) > 100:
            what = f"whose function returns a string of {plural(len(outcome), 'character')}"
        else:
            what = f"whose function returns {brief(repr(outcome))}"
        return f"Given `{show_call(call.name, call.input, 130)}`, {what},"

    def fault(self, bug: str, words: str, comparison: Comparison | None = None) -> Finding:
        place = self.record.raised.place if self.record.raised else None
        return Finding(bug, f"{self.given} {words}", comparison, place=place)


def judge(calls: list[ToolCall], records: list[Record]) -> Finding | None:
    uncut: dict[str, str] = {}  # by call: the learner's own wording, when there was room for it

    def fault(call: ToolCall, record: Record) -> Finding | None:
        answer = Answer(call, record)
        if isinstance(call.outcome, KeyboardInterrupt):
            return _interrupt_fault(answer)
        return (
            _gap_fault(answer)
            or _crash_fault(answer)
            or _run_fault(answer)
            or _block_fault(answer)
            or _content_fault(answer, uncut.setdefault(call.id, answer.text))
            or _refused_by_the_api(answer)
        )

    return first_fault(calls, records, fault)


def _interrupt_fault(answer: Answer) -> Finding | None:
    raised, returned = answer.record.raised, answer.record.returned
    if raised and raised.is_a("KeyboardInterrupt"):
        return None
    did = f"returned {brief(returned.shown, 140)}" if returned else f"raised {brief(raised)}"
    return answer.fault("interrupt-swallowed", f"your code {did}. Ctrl+C would not stop the agent.")


def _gap_fault(answer: Answer) -> Finding | None:
    """The skeleton's `except` turns a gap that is still empty into an error result."""
    for gap in (it.raised for it in answer.record.swallowed if it.raised.stub):
        words = "your code reached a `raise NotImplementedError()`. Put this step's code there."
        return Finding("stub-left-in", f"{answer.given} {words}", place=gap.place)
    return None


def _crash_fault(answer: Answer) -> Finding | None:
    raised, runs = answer.record.raised, answer.record.tool_runs
    if raised is None:
        return None
    if raised.is_a("NameError"):
        bug = None
    elif not answer.should_run:
        bug = "unknown-tool-crashes" if answer.unknown else "arguments-not-checked"
    elif runs and runs[0].raised:
        bug = "tool-exception-escapes"
    else:
        bug = "result-not-json" if runs and not isinstance(runs[0].output, str) else None
    if bug is None:
        return crash(answer.record, f"{answer.given} your code")
    how = "Its `except` block raised" if raised.during else "It raised"
    return answer.fault(bug, f"your code returned no block. {how} {brief(raised, 140)}")


def _run_fault(answer: Answer) -> Finding | None:
    call, runs = answer.call, answer.record.tool_runs
    if not answer.should_run:
        bug = "unknown-tool-crashes" if answer.unknown else "arguments-not-checked"
        return answer.fault(bug, f"your code still ran {runs[0].name}.") if runs else None
    if not runs:
        if isinstance(answer.block, dict) and answer.block.get("is_error"):
            words = f"your code answered {quoted(answer.text, 140)}. The schema allows this input."
            lookups = [it for it in answer.record.swallowed if it.raised.message == repr(call.name)]
            if lookups or all(name in answer.text for name in FUNCTIONS):
                words += " Use the parameters `tools` and `functions`, not TOOLS and FUNCTIONS."
            return answer.fault("valid-input-refused", words)
        words = "your code did not run that function from `functions`."
        return answer.fault("wrong-result", f"{words} It returned {show_returned(answer.record)}.")
    if len(runs) > 1:
        return answer.fault("tool-run-twice", f"your code ran it {plural(len(runs), 'time')}.")
    if runs[0].name == call.name and _same(runs[0].input, call.input):
        return None
    words = f"your code ran `{show_call(runs[0].name, runs[0].input, 130)}`."
    if "arguments" in runs[0].input:
        words = "your code did not pass the arguments by name. Write `**` before the input."
    return answer.fault("wrong-result", words)


def _block_fault(answer: Answer) -> Finding | None:
    block, returned = answer.block, answer.record.returned
    if not isinstance(block, dict) or block.get("type") != "tool_result":
        bug = "unexpected-shape"
        if block is None and answer.should_fail:
            bug = "unknown-tool-crashes" if answer.unknown else "error-not-flagged"
        shown = brief(returned.shown, 140) if returned else "nothing"
        words = f'your code returned {shown}. It must return a dict with `"type": "tool_result"`.'
        return answer.fault(bug, words)
    if block.get("tool_use_id") != answer.call.id:
        words = f"your block's `tool_use_id` is {brief(repr(block.get('tool_use_id')))}"
        return answer.fault("wrong-tool-use-id", f"{words}. The call's id is {answer.call.id}.")
    if finding := _flag_fault(answer):
        return finding
    if "content" not in block and answer.call.outcome != "":
        words = f"your block has no `content`. Its keys are {brief(list(block), 100)}."
        return answer.fault("unexpected-shape", words)
    if not is_result_text(content := block.get("content")):
        as_json = not answer.should_fail and not isinstance(answer.call.outcome, str)
        words = f"your content is {brief(show_value(content))}, which is not a string."
        return answer.fault("result-not-json" if as_json else "result-not-text", words)
    return None


def _flag_fault(answer: Answer) -> Finding | None:
    block, output = answer.block, answer.call.outcome
    flag = block.get("is_error")
    if flag and flag is not True:
        words = f"your block's `is_error` is {brief(repr(flag))}. It must be True or False."
    elif "is_error" not in block and (keys := [key for key in block if "error" in key.lower()]):
        words = f"your block has the key {quoted(keys[0])}. The API's name for it is `is_error`."
    elif answer.should_fail and not flag:
        words = f'your block says {quoted(answer.text)} without `"is_error": True`.'
    elif flag and not answer.should_fail:
        encoded = isinstance(output, str) or _is_json_of(answer.text, output)
        bug = "wrong-result" if encoded else "result-not-json"
        words = f"your block is an error, {quoted(answer.text, 100)}, but the tool worked."
        return answer.fault("unbounded-tool-output" if answer.says_cut else bug, words)
    else:
        return None
    return answer.fault("error-not-flagged", words)


def _content_fault(answer: Answer, uncut: str) -> Finding | None:
    if max(len(uncut), len(answer.text)) > answer.limit:
        return _cut_fault(answer, uncut)
    finding = _error_fault(answer) if answer.should_fail else _output_fault(answer)
    if finding and answer.says_cut:
        words = f"your content says `{MARKER}`, but all of it fits in {answer.setting}."
        return answer.fault("unbounded-tool-output", words)
    return finding


def _cut_fault(answer: Answer, uncut: str) -> Finding | None:
    text, limit = answer.text, answer.limit
    # Under a small limit the notice may leave room for very little, and it may come first.
    kept = uncut[:20] in text if limit >= 200 else text[:1] == uncut[:1] or uncut[:8] in text
    if len(text) > limit:
        words = f"is {plural(len(text), 'character')} long. Any notice counts too"
    elif not answer.says_cut:
        words = f"was cut, but lacks the word `{MARKER}`. The model will think that it is whole"
    elif not kept:
        words = "has lost its start"
    else:
        return None
    shown = text if len(text) <= 120 else f"{text[:50]} ... {text[-60:]}"
    expected = f'at most {limit:,} characters\nthat start {quoted(uncut, 24)}\nand say "{MARKER}"'
    comparison = compare_values(repr(shown), expected, "your content")
    words = f"with {answer.setting} your content {words}."
    return answer.fault("unbounded-tool-output", words, comparison)


def _error_fault(answer: Answer) -> Finding | None:
    call, text = answer.call, answer.text
    if not text.strip():
        words = "your error is empty, so the model learns nothing. The API refuses an empty error."
        return answer.fault("error-uninformative", words)
    if answer.unknown:
        needed, lack = list(call.schemas), "list every known tool"
    elif call.broken:
        needed, lack = [call.broken], "name the argument"
    else:
        needed, lack = list(map(str, call.outcome.args[-1:])), "hold the exception's whole message"
    if carries(text, needed):
        return None
    comparison = compare_values(text, "\n".join(needed), "your error says")
    comparison.right_title = "it must mention"
    return answer.fault("error-uninformative", f"your error does not {lack}.", comparison)


def _output_fault(answer: Answer) -> Finding | None:
    text, output = answer.text, answer.call.outcome
    if text == output if isinstance(output, str) else _is_json_of(text, output):
        return None
    expected, bug, words = output, "result-not-json", "that string, unchanged"
    if not isinstance(output, str):
        expected, words = json.dumps(output), "that value as JSON"
    elif text != repr(output) and not _is_json_of(text, output):
        bug = "wrong-result"
    words = f"your content is not {words}."
    if len(text) >= 50 and expected.startswith(text) and text != expected.rstrip():
        bug, words = "unbounded-tool-output", f"your content is cut short of {answer.setting}."
    return answer.fault(bug, words, compare_values(repr(text), repr(expected), "your content"))


def _same(one: Any, other: Any) -> bool:
    """Compared as text, because in Python 0 == False."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _is_json_of(text: str, value: Any) -> bool:
    try:
        return _same(json.loads(text), value)
    except ValueError:
        return False


def _refused_by_the_api(answer: Answer) -> Finding | None:
    try:
        check_content({"messages": [{"role": "user", "content": [answer.block]}]}, Traits())
    except Rejection as refusal:
        finding = answer.fault("malformed-request", "your code made a block that the API refuses.")
        finding.api_error = f"400: {brief(refusal, 300)}"
        return finding
    return None
