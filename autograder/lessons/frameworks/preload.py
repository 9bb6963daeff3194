"""What the worker does once for exercise 7, so that no check has to."""

from autograder.lessons.frameworks.demo import PREDICTED
from autograder.lessons.frameworks.failures import TITLES, stage_failure


def warm_up() -> None:
    """Import and exercise every framework. These are the runs that judge `predictions`."""
    for framework in TITLES:
        for failure in PREDICTED:
            stage_failure(framework, failure)
