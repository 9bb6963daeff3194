"""Noticing saves."""

from collections.abc import Iterator
from pathlib import Path

from watchfiles import watch


def saves(paths: list[Path]) -> Iterator[list[Path]]:
    """An empty list once watching has begun, and then the files that each save has changed."""
    # Folders are watched, not files: editors save by putting a new file in the old one's place.
    folders = {path.resolve().parent for path in paths if path.parent.is_dir()}
    seen = {path: _stamp(path) for path in paths}
    begun = False
    for _ in watch(
        *folders,
        watch_filter=None,
        recursive=False,
        step=15,
        rust_timeout=200,
        yield_on_timeout=True,
    ):
        stamps = {path: _stamp(path) for path in paths}
        changed = [path for path in paths if stamps[path] not in (seen[path], None)]
        seen = stamps
        if not begun:
            begun = True
            yield []
        elif changed:
            yield changed


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return (status.st_mtime_ns, status.st_size) if status.st_size else None
