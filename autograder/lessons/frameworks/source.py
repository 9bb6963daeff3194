"""Reading the source of an installed package."""

import importlib.util
import re
import textwrap
from pathlib import Path

_COLUMNS = 72  # what a cell's output holds in a window 700 pixels wide


def source_of(package: str) -> Path:
    """The folder of an installed package, found without importing it."""
    spec = importlib.util.find_spec(package)
    if not (spec and spec.submodule_search_locations):
        raise ModuleNotFoundError(f"No package named {package!r} is installed")
    return Path(next(iter(spec.submodule_search_locations)))


def excerpt(package: str, file: str, start: str, length: int, keep: str = "") -> None:
    """Of `length` lines from the first that has `start`, print those that match `keep`."""
    lines = (source_of(package) / file).read_text(encoding="utf-8").splitlines()
    first = next((at for at, line in enumerate(lines) if start in line), None)
    if first is None:
        raise LookupError(f"No line of {package}/{file} has {start!r}")
    margin = len(lines[first]) - len(lines[first].lstrip())
    print(f"\n{package}/{file}")
    for number, line in enumerate(lines[first : first + length], first + 1):
        if re.search(keep, line):
            code = line.removeprefix(" " * margin)
            indent = " " * (len(code) - len(code.lstrip()) + 11)
            code = f"{number:5}  {code}"
            print(textwrap.fill(code, _COLUMNS, subsequent_indent=indent, break_long_words=False))
