"""What every widget is: a row of controls over a view that is redrawn when one changes."""

from collections.abc import Callable
from typing import Any

import ipywidgets
from markupsafe import Markup

from autograder.views.html import styled

WIDE_LABEL = {"description_width": "initial"}


def panel(controls: list[Any], draw: Callable[[], Markup]) -> Any:
    view = ipywidgets.HTML(layout={"width": "99%"})

    def redraw(change: object = None) -> None:
        view.value = str(styled(draw()))

    for control in controls:
        if control.has_trait("value"):
            control.observe(redraw, "value")
    redraw()
    row = ipywidgets.HBox(controls, layout={"flex_flow": "row wrap", "grid_gap": "4px 16px"})
    return ipywidgets.VBox([row, view])


def switch(label: str, on: bool = True) -> Any:
    return ipywidgets.Checkbox(on, description=label, indent=False, layout={"width": "auto"})


def pick(label: str, options: Any) -> Any:
    """Buttons, of which one is down. JupyterLab takes a dropdown's arrow keys for itself."""
    style = {"button_width": "auto", **WIDE_LABEL}
    buttons = ipywidgets.ToggleButtons(options=options, description=label, style=style)
    return buttons.add_class("lc-pick")
