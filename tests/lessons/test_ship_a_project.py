"""What lesson 6's feedback says, beyond the name of the bug."""

import tempfile

import pytest

from autograder.material import lesson_named
from autograder.views.terminal import part_text
from tests.answers import answers, grade_answer

ANSWERS = {answer.name: answer for answer in answers(lesson_named(6))}


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("makes no folders", "'.../shop/notes/may/todo.txt'"),
        ("lists absolute paths", ".../shop/returns.md"),
        ("lets a tool raise", "'.../shop/missing.md'"),
        ("needs a trace", "'.../trace.jsonl'"),
    ],
)
def test_a_path_starts_at_the_cases_folder(name, path):
    text = part_text(grade_answer(ANSWERS[name]))
    assert path in text
    assert "loopcourse-" not in text and tempfile.gettempdir() not in text
