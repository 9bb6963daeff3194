"""Folders as data: a dict from a relative path to a file's text."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

Files = dict[str, str]
A_FOLDER = "(a folder)"


def lay_out(folder: Path, files: Mapping[str, str]) -> Path:
    for parent in sorted({folder, *((folder / name).parent for name in files)}):
        parent.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    return folder


def link(path: Path, target: Path) -> bool:
    """Make a symlink, if this user may: on Windows most may not."""
    with suppress(OSError):
        path.symlink_to(target, target.is_dir())
    return path.is_symlink()


def contents(folder: Path) -> Files:
    """Every file and every empty folder, with links left out."""
    found = {}
    for parent, folders, names in os.walk(folder):
        here = os.path.relpath(parent, folder).replace(os.sep, "/")
        if here != "." and not folders and not names:
            found[here] = A_FOLDER
        for name in names:
            if not os.path.islink(path := os.path.join(parent, name)):
                with open(path, encoding="utf-8", errors="replace") as file:
                    found[f"{here}/{name}".removeprefix("./")] = file.read()
    return found


def changed(before: Files, after: Files) -> list[str]:
    return sorted(name for name in before | after if before.get(name) != after.get(name))
