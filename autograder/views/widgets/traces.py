"""Lesson 5's widget: a trace, one turn at a time, beside everything that the model was sent."""

from pathlib import Path
from typing import Any

import ipywidgets
from markupsafe import Markup

from autograder.traces.faults import trace_faults
from autograder.traces.reading import read_trace
from autograder.views.trace import turn_views
from autograder.views.trace_page import trace_html
from autograder.views.widgets.panel import WIDE_LABEL, panel


def trace_viewer(path: str | Path) -> Any:
    trace = read_trace(Path(path))
    views, findings = list(turn_views(trace)), trace_faults(trace)
    slider = ipywidgets.IntSlider(1, 1, views[-1].turn, description="Turn", style=WIDE_LABEL)
    forward = ipywidgets.Button(description="Next turn")
    forward.on_click(lambda button: setattr(slider, "value", slider.value % slider.max + 1))

    def draw() -> Markup:
        return trace_html(trace, findings, [view for view in views if view.turn == slider.value])

    return panel([forward, slider], draw)
