"""Lesson 5's widget: a trace, one turn at a time, beside everything that the model was sent."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ipywidgets
from markupsafe import Markup

from autograder.traces.faults import trace_faults
from autograder.traces.reading import read_trace
from autograder.views.trace import turn_views
from autograder.views.trace_page import trace_html
from autograder.views.widgets.panel import WIDE_LABEL, panel, pick


def trace_viewer(source: str | Path | Mapping[str, Path]) -> Any:
    """A viewer of one file, or of several to be chosen by name."""
    paths = source if isinstance(source, Mapping) else {"": Path(source)}
    traces = {name: read_trace(path) for name, path in paths.items()}
    views = {name: list(turn_views(trace)) for name, trace in traces.items()}
    findings = {name: trace_faults(trace) for name, trace in traces.items()}
    choice = pick("Case", list(traces))
    slider = ipywidgets.IntSlider(1, 1, description="Turn", style=WIDE_LABEL)
    forward = ipywidgets.Button(description="Next turn")

    def rewind(change: object = None) -> None:
        slider.value, slider.max = 1, views[choice.value][-1].turn

    def draw() -> Markup:
        shown = [view for view in views[choice.value] if view.turn == slider.value]
        return trace_html(traces[choice.value], findings[choice.value], shown)

    rewind()
    choice.observe(rewind, "value")
    forward.on_click(lambda button: setattr(slider, "value", slider.value % slider.max + 1))
    return panel([choice, forward, slider] if len(traces) > 1 else [forward, slider], draw)
