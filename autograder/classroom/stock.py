"""Setting nbgrader up. Every class folder's nbgrader_config.py imports this module by name."""

from typing import Any

from nbgrader.converters import Autograde, GenerateAssignment

from autograder.classroom.nbgrader_plugins import converters
from autograder.classroom.nbgrader_plugins.exchange import (
    ReleaseCurrentFeedback,
    ReleaseWithLessons,
)
from autograder.classroom.nbgrader_plugins.export import QuotedExport


def use_loopcourse(config: Any, confined: bool = True) -> None:
    config.Loopcourse.confined = confined
    config.ExportApp.plugin_class = QuotedExport
    config.ExchangeFactory.setdefault("release_assignment", ReleaseWithLessons)
    config.ExchangeFactory.setdefault("release_feedback", ReleaseCurrentFeedback)
    Autograde.start = GenerateAssignment.start = converters.start
