"""Running a command with a time limit."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

# An environment variable with such a name is not for a command to see.
SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
MAX_KILOBYTES = 1024  # of output; a test that prints without end must not fill the memory


def run_command(
    command: Sequence[str], folder: Path | str, env: Mapping[str, str], seconds: float
) -> tuple[int, str]:
    """Run a command with no shell and no keyboard. Return its exit status and what it printed.

    Raises TimeoutError after `seconds`.
    """
    if sys.platform == "win32":  # it would miss `npm.cmd`, and take the Python outside a venv
        command = [shutil.which(command[0]) or command[0], *command[1:]]
    process = subprocess.Popen(
        command,
        cwd=folder,
        # Python's cache of compiled code can miss an edit that is made within the same second.
        env={**env, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    kept: deque[bytes] = deque(maxlen=MAX_KILOBYTES)

    def read() -> None:
        assert process.stdout
        with process.stdout as output:
            while chunk := output.read(1024):
                kept.append(chunk)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    try:
        status = process.wait(seconds)
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"the command was stopped after {seconds:g} seconds") from None
    finally:
        _stop(process)
        reader.join(5)
    return status, b"".join(kept.copy()).decode(errors="replace")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """End the process, and any that it started."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        with contextlib.suppress(OSError):
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    process.kill()
    process.wait()
