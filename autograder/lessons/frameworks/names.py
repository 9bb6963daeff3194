"""The four searches and the table of names, from names.toml."""

import tomllib
from pathlib import Path
from typing import Literal

from msgspec import Struct, convert

PARTS = {
    "loop": "Loop",
    "tool": "Tool definition",
    "limit": "Limit on the run",
    "gate": "Gate",
    "state": "Saved conversation",
    "trace": "Trace",
}


class Lead(Struct):
    search: str
    file: str
    code: str


class Framework(Struct, forbid_unknown_fields=True):
    title: str
    package: str
    version: str
    root: str
    loop: str
    tool: str
    limit: str
    gate: str
    state: str
    trace: str
    leads: Lead
    installed: bool = False
    registry: Literal["pypi", "npm"] = "pypi"


_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
SEARCHES: dict[str, str] = _DATA["searches"]
FRAMEWORKS = convert(_DATA["frameworks"], list[Framework])
