from contextlib import nullcontext

import pytest

from autograder.classroom import batch
from autograder.runner import confine
from autograder.runner.worker import Worker


@pytest.fixture(scope="session")
def confined_worker():
    if reason := confine.why_not():
        pytest.skip(reason)
    with Worker(confined=True) as worker:
        yield worker


@pytest.fixture(scope="module")
def warm(confined_worker):
    """Every `grade` in this process uses the one real worker, and so starts at once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch, "Worker", lambda confined: nullcontext(confined_worker))
        yield
