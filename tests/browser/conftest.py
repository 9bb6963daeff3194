import pytest

from tests.browser.lab import course


@pytest.fixture(scope="session")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("lab") / "mon café"


@pytest.fixture(scope="session")
def lab(workspace):
    with course(workspace, workspace.parent / "scratch") as it:
        yield it
