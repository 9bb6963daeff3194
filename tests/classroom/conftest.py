from contextlib import nullcontext

import pytest

from autograder.classroom.running import pool
from autograder.runner import confine
from autograder.runner.worker import Worker
from tests.classroom.helpers import grade, write_files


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
        patch.setattr(pool, "Worker", lambda confined: nullcontext(confined_worker))
        yield


@pytest.fixture
def hand_in(warm, tmp_path):
    """Grade a new batch into the same class."""

    def graded(files, *options):
        source = tmp_path / f"batch{len(list(tmp_path.iterdir()))}"
        return grade(write_files(source, files), tmp_path / "class", *options)

    return graded


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "class"
