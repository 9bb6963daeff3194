"""What the programs that this one starts can see: search paths, and no secrets."""

import gc
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager

_PR_SET_DUMPABLE = 4


def put_first(variable: str, folder: str) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [folder, os.getenv(variable)]))


def expose_scripts() -> None:
    """Put this Python's commands on PATH, as activating it would: nbgrader runs `alembic`."""
    put_first("PATH", sysconfig.get_path("scripts"))


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many objects and no garbage, which would be searched again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def speed_up_imports() -> None:
    """Call this before importing large libraries, and `gc.enable()` afterwards."""
    gc.disable()  # importing makes no garbage, and looking for it takes a fifth of the time
    speed_up_jsonschema()


def speed_up_jsonschema() -> None:
    """Its import would spend over a second on a grammar for a format that nothing here uses."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def take_secret(variable: str) -> str:
    """A variable's value, or "". The variable is removed, also from what /proc and `ps` show."""
    if variable in os.environ and os.name == "posix":
        import ctypes

        # The system shows the memory that held the environment at the start, so overwrite that.
        getenv = ctypes.CDLL(None).getenv
        getenv.restype = ctypes.c_void_p
        if address := getenv(os.fsencode(variable)):
            ctypes.memset(address, 0, len(ctypes.string_at(address)))
    return os.environ.pop(variable, "")


def hide_memory() -> None:
    """On Linux, keep the user's other processes from reading this one's memory."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, ctypes.c_ulong(0))
