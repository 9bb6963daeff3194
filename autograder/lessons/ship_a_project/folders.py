"""Folders as data: a dict from a relative path to a file's text."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

Files = dict[str, str]
A_FOLDER = "(a folder)"


def lay_out(folder: Path, files: Mapping[str, str]) -> Path:
    for parent in sorted(set(map(os.path.dirname, files))):
        if not (folder / parent).is_dir():
            os.makedirs(folder / parent)
    for name, text in files.items():
        with open(os.path.join(folder, name), "wb") as file:
            file.write(text.encode())
    return folder


def link(path: Path, target: Path) -> bool:
    """Make a symlink, if this user may: on Windows most may not."""
    with suppress(OSError):
        path.symlink_to(target, target.is_dir())
    return path.is_symlink()


def contents(folder: Path | str, prefix: str = "") -> Files:
    """Every file and every empty folder, with links left out."""
    try:
        entries = list(os.scandir(folder))
    except OSError:
        return {}
    found = {prefix[:-1]: A_FOLDER} if prefix and not entries else {}
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            found |= contents(entry.path, f"{prefix}{entry.name}/")
        elif entry.is_file(follow_symlinks=False):
            with open(entry.path, "rb", buffering=0) as file:
                text = file.readall().decode(errors="replace")
            found[prefix + entry.name] = text.replace("\r\n", "\n")
    return found


def changed(before: Files, after: Files) -> list[str]:
    return sorted(name for name in before | after if before.get(name) != after.get(name))
