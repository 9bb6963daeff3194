"""Exercise 4's parts."""

from autograder.lessons.memory.grading import (
    ask_with_notes,
    chat,
    compact,
    run_long,
    run_resumable,
    trim,
)
from autograder.lessons.spec import Exercise

EXERCISE = Exercise(
    [
        chat.PART,
        ask_with_notes.PART,
        trim.PART,
        compact.PART,
        run_long.PART,
        run_resumable.PART,
    ],
    preload=["autograder.lessons.memory.grading.warm_up"],
    seconds=4.0,
)
