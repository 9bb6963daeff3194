"""A finding says where it is in words that a learner can find, and fits the terminal."""

import pytest

from autograder.record import place_in
from autograder.result import Comparison, Row
from autograder.views.terminal import comparison_text


@pytest.mark.parametrize(
    ("cell", "source", "words"),
    [
        (10, "LIMIT = 3\nx = 1\nasync def run(): ...", "line 2 of the cell that defines `run`"),
        (10, "\nx = 1\nprint(x", "line 2 of the cell that begins `x = 1`"),
        (0, "def run():\n    x = 1", "line 2"),
    ],
)
def test_a_cell_is_named_by_what_it_holds(cell, source, words):
    place = place_in(cell, source, 2)
    assert (str(place), place.code) == (words, "x = 1")


@pytest.mark.parametrize(("columns", "side_by_side"), [(120, True), (50, False)])
def test_a_comparison_fits_the_terminal(monkeypatch, columns, side_by_side):
    monkeypatch.setenv("COLUMNS", str(columns))
    task, reply = "user " + "word " * 10, "assistant tool_use get_order(id=4)"
    rows = [Row(task, task), Row("", reply, "missing")]
    lines = comparison_text(Comparison("sent", "expected", rows)).splitlines()
    assert max(map(len, lines)) <= columns
    assert ("expected" in lines[0]) == side_by_side
    assert lines[-1].endswith(f"{reply}  <- missing")
