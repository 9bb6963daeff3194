"""Writing that cannot lose work."""

import os
import shutil
import uuid
from pathlib import Path


def write_whole(path: Path, data: str | bytes) -> None:
    """Replace a file in one step, so that an interrupted write leaves the old one whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(data.encode() if isinstance(data, str) else data)
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
