"""Search paths for the programs that this one starts."""

import os
import sysconfig


def put_first(variable: str, folder: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [folder, os.getenv(variable)]))


def expose_scripts() -> None:
    """Put this Python's commands on PATH, as activating it would: nbgrader runs `alembic`."""
    put_first("PATH", sysconfig.get_path("scripts"))
