import pytest

from tests.browser.lab import course


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("lab") / "mon café"


@pytest.fixture(scope="module")
def lab(workspace):
    # One for each module: while Playwright is open, no other test could run an event loop.
    with course(workspace, workspace.parent / "scratch") as it:
        yield it
