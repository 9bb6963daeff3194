"""Lesson 7's widget, which stages one failure on four real frameworks, and its tables."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from autograder.diagnosis.wording import plural
from autograder.lessons.frameworks.demo import PATIENCE
from autograder.lessons.frameworks.failures import TITLES, stage_failure
from autograder.lessons.frameworks.names import FRAMEWORKS, PARTS
from autograder.messages import results_in, text_of
from autograder.views.conversation import display_html
from autograder.views.html import render
from autograder.views.widgets.panel import panel, pick

_FAILURES = {
    "tool_raises": ("A tool raises", "The model asks for order 8231, and `get_order` raises."),
    "unknown_tool": ("An unknown tool", "The model calls `cancel_order`, which does not exist."),
    "no_end": ("No end", f"The model asks for the same thing {PATIENCE} times, then gives up."),
    "parallel_calls": ("Parallel calls", "The model asks for two orders in one reply."),
    "cut_off": ("Cut off", "The reply stops at `max_tokens`, and holds a call that looks whole."),
    "wrong_arguments": ("Wrong arguments", 'The model sends `"the kettle"` in place of a number.'),
    "refusal": ("A refusal", "The reply stops in mid-sentence, with the stop reason `refusal`."),
    "empty_reply": ("An empty reply", "After one round, the model sends a reply with no blocks."),
}
_IN_THE_LESSON = ("tool_raises", "wrong_arguments", "refusal", "empty_reply")
_SHOULD_RAISE = ("no_end", "refusal", "empty_reply")  # there is no answer to return


def _card(framework: str, failure: str) -> dict[str, Any]:
    run = stage_failure(framework, failure)
    counts = f"{plural(run.model_calls, 'turn')}, {plural(run.tool_runs, 'tool run')}"
    if failure == "parallel_calls":
        counts += ", at the same time" if run.overlapped else ", one after the other"
    results = results_in(run.history[-1]) if run.history else []
    told = [text_of(result.get("content")) for result in results]
    coped = bool(run.raised) == (failure in _SHOULD_RAISE)
    if failure == "cut_off":
        coped = run.tool_runs == 0
    return {"title": TITLES[framework], "counts": counts, "told": told, "run": run, "coped": coped}


def failure_bench(failures: Sequence[str] = _IN_THE_LESSON) -> Any:
    choice = pick("", [(_FAILURES[failure][0], failure) for failure in failures])

    def draw() -> Markup:
        cards = [_card(framework, choice.value) for framework in TITLES]
        return render("failure_bench.html", story=_FAILURES[choice.value][1], cards=cards)

    return panel([choice], draw)


def show_names() -> None:
    """The six parts of a loop under each framework's names."""
    display_html(render("framework_names.html", frameworks=FRAMEWORKS, parts=PARTS))


def show_leads() -> None:
    """Where the searches lead in the frameworks that are not installed."""
    others = [framework for framework in FRAMEWORKS if not framework.installed]
    display_html(render("framework_leads.html", frameworks=others))
