"""Judging the text of `run_tool`'s block: the output or the error, whole or cut."""

import json
from typing import Any

from autograder.diagnosis.comparison import compare_values, plural, quoted
from autograder.diagnosis.tool_runs import carries
from autograder.lessons.tool_contract.answer import MARKER, Answer
from autograder.result import Finding


def content_fault(answer: Answer, uncut: str) -> Finding | None:
    """`uncut` is what the same call got when it had room, if it has been tried so."""
    if len(uncut) > answer.limit or len(answer.text) > answer.limit:
        return _cut_fault(answer, uncut)
    finding = _error_fault(answer) if answer.should_fail else _output_fault(answer)
    if finding and answer.says_cut:
        words = f"your content says `{MARKER}`, but all of it fits in {_setting(answer)}."
        return answer.fault("unbounded-tool-output", words)
    return finding


def _setting(answer: Answer) -> str:
    return f"max_chars={answer.limit}{'' if answer.probe.max_chars else ' (the default)'}"


def _cut_fault(answer: Answer, uncut: str) -> Finding | None:
    text, limit = answer.text, answer.limit
    # Under a small limit the notice may leave room for very little, and it may come first.
    kept = uncut[:20] in text if limit >= 200 else text[:1] == uncut[:1] or uncut[:8] in text
    if len(text) > limit:
        words = f"is {plural(len(text), 'character')} long, counting any notice"
    elif not answer.says_cut:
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


def _error_fault(answer: Answer) -> Finding | None:
    text = answer.text
    if not text.strip():
        words = "your error is empty, so the model learns nothing. The API refuses an empty error."
        return answer.fault("error-uninformative", words)
    if answer.unknown:
        needed, lack = list(answer.schemas), "list every tool that there is"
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


def _output_fault(answer: Answer) -> Finding | None:
    text, output = answer.text, answer.probe.outcome
    if isinstance(output, str):
        if text == output:
            return None
        expected, words = output, "your content is not that string as it is."
        bug = "result-not-json" if text == repr(output) or is_json_of(text, output) else None
    else:
        if is_json_of(text, output):
            return None
        expected, words = json.dumps(output), "your content is not that value as JSON."
        bug = "result-not-json"
    if len(text) >= 50 and expected.startswith(text):
        bug, words = "unbounded-tool-output", f"your content is cut short of {_setting(answer)}."
    comparison = compare_values(repr(text), repr(expected), "your content")
    return answer.fault(bug or "wrong-result", words, comparison)


def is_json_of(text: str, value: Any) -> bool:
    try:
        # Compared as text, because in Python 0 == False.
        return json.dumps(json.loads(text), sort_keys=True) == json.dumps(value, sort_keys=True)
    except ValueError:
        return False
