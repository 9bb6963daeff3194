"""Judging the text that was returned for a reply, by `final_text` or at the end of a loop."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from autograder.diagnosis.comparison import brief, compare_values, plural
from autograder.diagnosis.endings import crash, show_returned
from autograder.lessons.loop.judge_crash import explained, found_no_block
from autograder.model.script import Call, Reply, Think
from autograder.record import Record
from autograder.result import Finding


def wrong_text(texts: Sequence[str], record: Record, of: str = "the last reply") -> Finding | None:
    pattern, value = r"\s*".join(re.escape(text.strip()) for text in texts), record.value
    if not isinstance(value, str):
        words, got = _not_a_string(record), show_returned(record)
    elif re.fullmatch(pattern, value.strip() if texts else value):
        return None
    elif texts:
        words = f"Your code did not return the text of {of} ({plural(len(texts), 'text block')})."
        words, got = words + _difference(texts, value), repr(value)
    else:
        got = repr(value)
        words = f"There is no text in {of}, so the answer is ''. You returned {brief(got)}."
    return Finding("wrong-answer-returned", words, compare_values(got, repr("\n".join(texts))))


def _not_a_string(record: Record) -> str:
    kind = record.returned.kind if record.returned else "NoneType"
    if kind == "NoneType":
        return "Your code returned None, not a string. Printing the text does not return it."
    return f"Your code returned a value of type {kind}, not a string."


def _difference(texts: Sequence[str], value: str) -> str:
    if value.strip() in (text.strip() for text in texts):
        return " It returned only one of them."
    rest = value
    for text in texts:
        _, found, rest = rest.partition(text.strip())
        if not found:
            return ""
    return " The text is there, but with other characters. Only whitespace may be added."


def judge_final_text(replies: list[Reply], records: list[Record]) -> Finding | None:
    for reply, record in zip(replies, records, strict=True):
        kinds = ", ".join(_kind(block) for block in reply.blocks)
        described = f"a reply of [{kinds}]"
        if finding := crash(record, f"Given {described}, your code"):
            if found_no_block(record.raised):
                return replace(finding, bug="first-block-assumed-text")
            return explained(finding, record)
        texts = [block for block in reply.blocks if isinstance(block, str)]
        if finding := wrong_text(texts, record, described):
            looked_at_first = record.value == "" and not isinstance(reply.blocks[0], str)
            return replace(finding, bug="first-block-assumed-text") if looked_at_first else finding
    return None


def _kind(block: object) -> str:
    if isinstance(block, Think):
        return "redacted_thinking" if block.redacted else "thinking"
    return "tool_use" if isinstance(block, Call) else "text"
