"""Opening JupyterLab on a workspace, set up for a learner."""

import os
from pathlib import Path

from autograder.environment import expose_scripts, put_first
from autograder.learner.workspace import Workspace
from autograder.lessons.client import LIVE_SWITCH

WELCOME = "/loopcourse"


def open_lab(workspace: Workspace, settings: dict[str, str]) -> None:
    """Run JupyterLab until it is stopped. `settings` are added to its kernels' environment."""
    # No kernel or terminal inherits a key, so none can spend it or print it into a notebook.
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "OPENAI_", LIVE_SWITCH)):
            del os.environ[name]
    os.environ.update(settings)
    os.environ["ANTHROPIC_CONFIG_DIR"] = str(workspace.own / "no-profiles")
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # the kernel that has the course installed
    put_first("JUPYTER_CONFIG_PATH", str(Path(__file__).parent / "jupyter"))
    expose_scripts()  # so that `loopcourse` works in a terminal
    os.chdir(workspace.root)

    from jupyterlab.labapp import LabApp

    print("Starting JupyterLab. Ctrl+C stops it.", flush=True)
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={workspace.root}",
            "--ServerApp.ip=127.0.0.1",
            "--ServerApp.allow_root=True",  # as in a container
            "--ServerApp.log_level=ERROR",
            "--LabApp.log_level=ERROR",
            f"--LabApp.default_url={WELCOME}",
        ]
    )
