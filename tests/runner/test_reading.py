"""Any file gives cells or a clear refusal."""

import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from autograder.errors import UnusableInput
from autograder.material import lesson_named
from autograder.notebook import parse_notebook, read_notebook
from autograder.runner.submission import Submission, as_python, recognise
from tests.answers import notebook, reference

LESSON = lesson_named(1)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=12),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=6,
)
seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)


@seeded
@given(
    st.integers(0, 15), st.sampled_from(["source", "metadata", "id", "cell_type", "outputs"]), JUNK
)
def test_a_notebook_with_any_field_spoiled_is_read_or_refused(at, key, junk):
    data = notebook(LESSON, reference(LESSON))
    data["cells"][at % len(data["cells"])][key] = junk
    with suppress(UnusableInput):
        cells = parse_notebook(json.dumps(data), "x")
        assert recognise(cells) == LESSON
        assert Submission(LESSON, cells).program().parts == LESSON.parts


@seeded
@given(st.text(alphabet="%!?=\\\n \t'\"(x#\0é", max_size=20))
def test_any_cell_becomes_text_and_python_is_left_alone(code):
    python = as_python(code)
    with suppress(SyntaxError, ValueError):
        compile(code, "cell", "exec")
        assert python == code


def test_windows_line_ends_a_byte_order_mark_and_odd_outputs_change_nothing(tmp_path):
    data = notebook(LESSON, reference(LESSON))
    clean, saved = tmp_path / "clean.ipynb", tmp_path / "saved.ipynb"
    clean.write_text(json.dumps(data))
    for cell in data["cells"]:
        cell["source"] = "".join(cell["source"]).replace("\n", "\r\n")
    data["cells"][1]["outputs"] = [{"data": {"plot": float("nan"), "text/plain": "\ud83d"}}]
    saved.write_text(json.dumps(data, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert read_notebook(saved) == read_notebook(clean)
