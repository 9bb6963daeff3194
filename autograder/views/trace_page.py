"""A trace as HTML: one page for all of it, or one turn for the viewer."""

from markupsafe import Markup

from autograder.result import Finding
from autograder.traces.trace import Trace
from autograder.views.html import page, render
from autograder.views.text import harmless
from autograder.views.trace import NO_FAULT, TurnView, summary, turn_views


def trace_html(
    trace: Trace, findings: list[Finding], only: list[TurnView] | None = None, title: str = ""
) -> Markup:
    """Every turn with what is new in its context, or `only` some with the whole of it."""
    body = render(
        "trace.html",
        title=title,
        summary=summary(trace),
        notes=trace.notes,
        findings=findings,
        no_fault=NO_FAULT,
        views=only or turn_views(trace),
        whole=only is not None,
        most=max((sum(tokens) for step in trace.steps if (tokens := step.tokens)), default=1),
    )
    return Markup(harmless(body.replace("\r\n", "\n")))


def trace_page(trace: Trace, findings: list[Finding], name: str) -> str:
    title = harmless(f"Trace of {name}")
    return page(title, trace_html(trace, findings, title=title))
