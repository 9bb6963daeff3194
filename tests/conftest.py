import subprocess
import sys

import pytest

from autograder.environment import expose_scripts
from tests.release import unpack

expose_scripts()


@pytest.fixture
def loopcourse(tmp_path):
    """Run the command as a user does, by default in an empty folder."""

    def run(*arguments, cwd=tmp_path, **options):
        command = [sys.executable, "-m", "autograder", *map(str, arguments)]
        return subprocess.run(
            command, cwd=cwd, capture_output=True, text=True, timeout=300, **options
        )

    return run


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The files of release 0.2.0."""
    return unpack(tmp_path_factory.mktemp("release"))
