"""A mutant of a reference solution fails, or tools/survivors/ says why it may pass."""

import pytest

from autograder.material import lesson_with_part, lessons
from tools.mutate import try_part


@pytest.mark.slow
@pytest.mark.parametrize(
    "part",
    [pytest.param(part, id=f"{each.stem}-{part}") for each in lessons() for part in each.parts],
)
def test_the_survivors_are_those_that_are_explained(part):
    assert try_part(lesson_with_part(part), part, show_diff=True)
