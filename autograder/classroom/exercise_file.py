"""An exercise as it is saved, with the nbgrader metadata that the runner has no use for."""

import json
from functools import cache

from autograder.material import Lesson
from autograder.messages import Json


@cache
def saved_exercise(lesson: Lesson) -> Json:
    notebook: Json = json.loads(lesson.exercise_path.read_bytes())
    return notebook


def grading_of(cell: Json) -> Json:
    grading: Json = cell["metadata"].get("nbgrader", {})
    return grading
