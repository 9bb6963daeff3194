"""Release 0.2.0, taken from the project's history, for the tests of what it made and documented."""

import io
import os
import subprocess
import sys
import tarfile

import pytest

from autograder.material import ROOT

COMMIT = "40976cf"
WORKSPACE = ROOT / "tests" / "learner" / "workspace-0.2.0.tar.xz"


def unpack(place):
    paths = ["autograder", "docs", "exercises", "solutions"]
    done = subprocess.run(["git", "archive", COMMIT, *paths], cwd=ROOT, capture_output=True)
    if done.returncode:
        pytest.skip("needs a clone with the project's history")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(place, filter="data")
    return place


def old_python(release, *arguments):
    """Run Python with that release's package in place of today's."""
    environment = os.environ | {"PYTHONPATH": str(release)}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=release, env=environment, capture_output=True, text=True)
