"""Words for what a run returned, and for a text that is not the reply's."""

from collections.abc import Sequence

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import show_returned
from autograder.diagnosis.wording import brief, plural, show_value
from autograder.loop_contract.ending_rules import report_of
from autograder.loop_contract.replay import ExpectedRun
from autograder.result import Finding


def how_it_ended(run: ExpectedRun) -> str:
    """To follow "your code"."""
    record, status = run.record, report_of(run).status
    if record.stopped:
        return "was still going"
    if record.raised:
        return f"raised {brief(record.raised, 160)}"
    if run.contract.reports == "outcome" and status is not None:
        return f"ended the run as {brief(repr(status))}"
    return f"returned {show_returned(record)}"


def wrong_text(
    texts: Sequence[str], value: object, kind: str, of: str = "the last reply"
) -> Finding:
    """`kind` is the name of the type of `value`."""
    got = show_value(value)
    if kind == "NoneType":
        words = "Your code returned None, not a string. Printing the text does not return it."
    elif not isinstance(value, str):
        words = f"Your code returned a value of type {kind}, not a string."
    elif texts:
        words = f"Your code did not return the text of {of} ({plural(len(texts), 'text block')})."
        words += _difference(texts, value)
    else:
        words = f"There is no text in {of}, so the answer is ''. You returned {brief(got)}."
    return Finding("wrong-answer-returned", words, compare_values(got, repr("\n".join(texts))))


def _difference(texts: Sequence[str], value: str) -> str:
    if value.strip() in (text.strip() for text in texts):
        return " It returned only one of them."
    rest = value
    for text in texts:
        _, found, rest = rest.partition(text.strip())
        if not found:
            return ""
    return " The text is there, but with other characters. Only whitespace may be added."
