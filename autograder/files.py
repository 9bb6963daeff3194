"""Writing that cannot lose work."""

import os
import shutil
import uuid
from pathlib import Path

from autograder.errors import UnusableInput


def write_whole(path: Path, data: str | bytes) -> None:
    """Replace a file in one step, so that an interrupted write leaves the old one whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # No dot in front: under Wine the file would stay hidden, and JupyterLab would not open it.
    draft = path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(data.encode() if isinstance(data, str) else data)
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def require_replaceable(out: Path, *suffixes: str) -> None:
    """A report may replace an empty file or an earlier report, and nothing else."""
    if out.is_dir():
        raise UnusableInput(f"{out} is a folder; give the name of the file to write")
    if out.exists() and not (out.is_file() and (out.suffix in suffixes or not out.stat().st_size)):
        raise UnusableInput(f"{out} exists and is no {suffixes[0]} file, so it is not overwritten")
