"""What one audit is asked to do."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.audit.tools import NamedTool

MOST_ATTEMPTS = 40  # five retries around the SDK's own make eighteen


@dataclass(frozen=True, kw_only=True)
class Options:
    command: Sequence[str]
    tools: Sequence[NamedTool]
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    finish: str | None = None  # the tool with which the model gives its answer
    strict: bool = False
    max_turns: int = 250
    timeout: float = 60  # seconds for each run
    max_wait: float | None = None  # seconds that the agent may wait for a reply
    jobs: int = field(default_factory=lambda: min(max(os.cpu_count() or 1, 2), 8))
    keep_env: Sequence[str] = ()
    is_function: bool = False  # it has no exit status of its own, so what it returns may stand in
