"""A trace as terminal text."""

from collections.abc import Iterator

from autograder.traces.overview import overview_of
from autograder.traces.trace import Fault, Trace
from autograder.views.terminal import finding_text
from autograder.views.text import fitted, harmless, one_line, paint, terminal_width
from autograder.views.trace import (
    MAX_NAMED,
    NO_FAILED_TOOL,
    NO_FAULT,
    Entry,
    TurnView,
    cost_words,
    summary,
    tokens_words,
)

MAX_BLOCK_CHARS = 300
_MARGIN = 16


def overview_lines(trace: Trace) -> Iterator[str]:
    overview = overview_of(trace)
    failures = [
        f"{name[:60]} ({len(steps):,}, first in turn {steps[0].turn})"
        for name, steps in overview.failed_tools.items()
    ]
    if len(failures) > MAX_NAMED:
        failures[MAX_NAMED:] = [f"and {len(failures) - MAX_NAMED:,} more tools"]
    yield paint(summary(trace), "bold")
    for label, words in (
        ("Tokens", tokens_words(overview)),
        ("Cost", cost_words(overview)),
        ("Failed tools", ", ".join(failures) or NO_FAILED_TOOL),
    ):
        yield f"  {label:<{_MARGIN - 3}} {one_line(words)}"
    yield ""


def turn_lines(view: TurnView, bugs: list[str], whole: bool = False) -> Iterator[str]:
    if view.conversation:
        yield paint(f"{view.conversation}\n", "bold")
    mark = paint(f"  <- {', '.join(bugs)}", "red") if bugs else ""
    yield f"{paint(view.title, 'bold')}  {paint(one_line(view.facts), 'dim')}{mark}"
    width = terminal_width()
    for entry in (*view.context(whole), *view.outcome()):
        yield from _entry_lines(entry, whole, width)
    yield ""


def _entry_lines(entry: Entry, whole: bool, width: int) -> Iterator[str]:
    """Every line of a trace's text is indented, so none can pass for a heading or a finding."""
    lines = []
    for kind, text, id in entry.blocks:
        if not whole and len(text) > MAX_BLOCK_CHARS:
            text = f"{text[:MAX_BLOCK_CHARS]}... ({len(text):,} characters)"
        tag = "" if kind == "text" else f"[{f'{kind} {id}'.strip()}] "
        lines += harmless(f"{tag}{text}".replace("\r\n", "\n")).splitlines()
    for at, line in enumerate(lines or ["(empty)"]):
        label = "" if at else one_line(entry.label)
        yield from fitted(f"  {label:<{_MARGIN - 3}} {line}".rstrip(), _MARGIN, width)


def verdict_lines(trace: Trace, findings: list[Fault]) -> Iterator[str]:
    yield from map(one_line, trace.notes)
    for at, finding in enumerate(findings, len(trace.notes)):
        gap = "\n" if at else ""
        yield f"{gap}{paint(finding.bug, 'red')}\n\n{finding_text(finding)}"
    if not findings:
        yield NO_FAULT
