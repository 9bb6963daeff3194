"""A trace as terminal text."""

from collections.abc import Iterator

from autograder.result import Finding
from autograder.traces.trace import Trace
from autograder.views.terminal import finding_text
from autograder.views.text import harmless, one_line, paint
from autograder.views.trace import NO_FAULT, Entry, TurnView, summary

MAX_BLOCK_CHARS = 300
_MARGIN = 16


def turn_lines(view: TurnView, whole: bool = False) -> Iterator[str]:
    if view.conversation:
        yield paint(f"{view.conversation}\n", "bold")
    yield f"{paint(view.title, 'bold')}  {paint(one_line(view.facts), 'dim')}"
    for entry in (*view.context(whole), *view.outcome()):
        yield from _entry_lines(entry, whole)
    yield ""


def _entry_lines(entry: Entry, whole: bool) -> Iterator[str]:
    """Every line of a trace's text is indented, so none can pass for a heading or a finding."""
    lines = []
    for kind, text, id in entry.blocks:
        if not whole and len(text) > MAX_BLOCK_CHARS:
            text = f"{text[:MAX_BLOCK_CHARS]}... ({len(text):,} characters)"
        tag = "" if kind == "text" else f"[{f'{kind} {id}'.strip()}] "
        lines += harmless(f"{tag}{text}".replace("\r\n", "\n")).splitlines()
    for at, line in enumerate(lines or ["(empty)"]):
        yield f"  {'' if at else one_line(entry.label):<{_MARGIN - 3}} {line}".rstrip()


def verdict_lines(trace: Trace, findings: list[Finding]) -> Iterator[str]:
    yield paint(summary(trace), "bold")
    yield from map(one_line, trace.notes)
    for finding in findings:
        yield f"\n{paint(finding.bug, 'red')}\n\n{finding_text(finding)}"
    if not findings:
        yield NO_FAULT
