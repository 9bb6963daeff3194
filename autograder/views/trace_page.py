"""A trace as HTML: one page for all of it, or one turn for the viewer."""

from markupsafe import Markup

from autograder.diagnosis.wording import plural
from autograder.traces.overview import overview_of
from autograder.traces.trace import Fault, Trace
from autograder.views import trace as words
from autograder.views.html import page, render
from autograder.views.text import harmless
from autograder.views.trace import TurnView, bugs_by_step, turn_views


def trace_html(
    trace: Trace, findings: list[Fault], only: list[TurnView] | None = None, title: str = ""
) -> Markup:
    """Every turn with what is new in its context, or `only` some with the whole of it."""
    overview, steps = overview_of(trace), trace.steps
    body = render(
        "trace.html",
        title=title,
        summary=words.summary(trace),
        tokens=words.tokens_words(overview),
        cost=words.cost_words(overview),
        failures=[
            (name, plural(len(failed), "time"), list(dict.fromkeys(failed)))
            for name, failed in overview.failed_tools.items()
        ],
        no_failed_tool=words.NO_FAILED_TOOL,
        max_named=words.MAX_NAMED,
        notes=trace.notes,
        findings=findings,
        no_fault=words.NO_FAULT,
        views=only or turn_views(trace),
        whole=only is not None,
        marks=bugs_by_step(findings),
        anchors={
            step: f"turn-{step.turn}" if step.reply else f"turn-{step.turn}-no-reply-{at}"
            for at, step in enumerate(steps, 1)
        },
        most=max((sum(tokens) for step in steps if (tokens := step.tokens)), default=1),
    )
    return Markup(harmless(body.replace("\r\n", "\n")))


def trace_page(trace: Trace, findings: list[Fault], name: str) -> str:
    title = harmless(f"Trace of {name}")
    return page(title, trace_html(trace, findings, title=title))
