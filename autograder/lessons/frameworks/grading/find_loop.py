"""`find_loop`: which files it finds in generated packages and in a real one, and in what order."""

import os
import re
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random
from typing import TYPE_CHECKING

from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.wording import brief, plural
from autograder.lessons.frameworks.names import FRAMEWORKS, SEARCHES
from autograder.lessons.frameworks.source import source_of
from autograder.lessons.spec import Check, Part
from autograder.record import Record
from autograder.result import Comparison, Finding, Row

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

SHORTLIST = 3
_STOPS = ["tool_calls", "tool_use", "stop_reason", "finish_reason", "toolCalls", "finishReason"]
_TOOLS = ["schema", "parameters", "description"]
_LIMITS = ["max_turns", "max_iterations", "max_steps", "max_tool_iterations", "recursion_limit"]
_STATES = ["messages", "history", "session", "checkpoint"]
_FOLDERS = ["core", "engine", "runtime", "_internal", "old code", "build"]
_NAMES = ["base", "bridge", "driver", "events", "flow", "graph", "hooks", "main", "für", "v1.2"]


@dataclass
class Package:
    name: str
    files: dict[str, str] = field(default_factory=dict)  # empty if it is installed
    ranked: bool = True  # whether the order is judged


def _uses(terms: list[str], times: int = 1) -> str:
    return '"""Für später."""\n' + "".join(f"given = self.{term}\n" for term in terms) * times


def two_files(rng: Random) -> Package:
    return Package("tinykit", {"loop.py": _uses(_STOPS), "util.py": ""}, ranked=False)


def two_files_edited(rng: Random) -> Package:
    """The same folder as `two_files`, so that it shows what was remembered from that case."""
    return Package("tinykit", {"loop.py": "", "util.py": _uses(_STOPS)}, ranked=False)


def every_kind_of_file(rng: Random) -> Package:
    """Over a hundred files match, so that a list that is cut short will show."""
    tool, state, limit = map(rng.choice, (_TOOLS, _STATES, _LIMITS))
    terms = (_STOPS + _TOOLS + _LIMITS + _STATES) * 6
    files = (
        {f"plugins/plugin_{at}.py": _uses([term]) for at, term in enumerate(terms[:96])}
        | {
            "__init__.py": "",
            "core/__init__.py": _uses([tool]),
            "_old code/__init__.py": _uses([state]),
            "tests/unit/build/test_für.py": _uses([state]),
            "exports.py": f"from .core import {tool}, {limit}",
            "todo.py": f"# Check the {tool}.\r\n",
            "about.py": f'"""Notes on the {state}."""\n',
            "tables.py": f"ROW = {'0' * 100}\n" * 10_000 + _uses([limit]),  # over a megabyte
            "setup.py": f"\ufeff{tool}",
            "vendor/site-packages/node_modules/a/b/c/d/e/f/g/conftest.py": _uses([state]),
            "examples/docs/old_pb2.py": f"print 'no longer Python', my_{limit}_so_far\n",
            f"{state}.py": 'VERSION = "1.0"\n',
            **dict.fromkeys(
                ["README.md", "core/native.pyi", "main.py.bak", "copy"], _uses(terms[:18])
            ),
        }
    )
    return Package(f"{rng.choice(_NAMES)}kit", files, ranked=False)


def loud_and_broad_files(rng: Random) -> Package:
    """Its loop mentions each thing once or twice, and its other files mention some things often."""
    stop, tool, limit, state = map(rng.choice, (_STOPS, _TOOLS, _LIMITS, _STATES))
    texts = [
        f"for _ in range({limit} - len({state})):\n    ask([tool.{tool}]).{stop}\n",
        _uses(_STOPS + _STATES, 4),
        _uses([stop, tool, state], 9),
        _uses([limit, tool], 12),
        _uses([limit, stop, state]),
        _uses([limit, stop, tool]),
        _uses([state], 1200),
        _uses([limit], 30),
        _uses([tool, state]),
        _uses(_STOPS),
    ]
    files = {
        "/".join([*rng.sample(_FOLDERS, (at + 2) % 3), f"{name}.py"]): text
        for at, (name, text) in enumerate(zip(rng.sample(_NAMES, len(texts)), texts, strict=True))
    }
    return Package(f"{rng.choice(_NAMES)}_agents", files)


def langchain(rng: Random) -> Package:
    return Package("langchain")


def search(harness: "Harness", package: Package) -> None:
    folder = harness.folder.parent / package.name if package.files else source_of(package.name)
    for parent in {(folder / name).parent for name in package.files}:
        parent.mkdir(parents=True, exist_ok=True)
    for name, text in package.files.items():
        (folder / name).write_bytes(text.encode())
    found = harness.call(folder)
    if isinstance(found, list | tuple) and all(isinstance(it, str | os.PathLike) for it in found):
        paths = (os.path.relpath(os.path.join(folder, it), folder) for it in found)
        harness.observe(paths=[path.replace(os.sep, "/") for path in paths])


def judge(package: Package, records: list[Record]) -> Finding | None:
    (record,) = records
    called, paths = f"Called find_loop on the package {package.name}.", record.seen.get("paths")
    if paths is None:
        words = f"{called} Got {show_returned(record)}, expected a list of paths."
        return crash(record, f"{called} It") or Finding("unexpected-shape", words)
    matches = {
        path: [name for name, pattern in SEARCHES.items() if re.search(pattern, text)]
        for path, text in package.files.items()
        if path.endswith(".py")
    }
    if not package.files:
        finding = _shortlist_fault(package, paths)
    else:
        finding = _files_fault(package, paths, matches)
        finding = finding or (_order_fault(paths, matches) if package.ranked else None)
    if finding:
        finding.message = f"{called} {finding.message}"
    return finding


def _files_fault(
    package: Package, paths: list[str], matches: dict[str, list[str]]
) -> Finding | None:
    for path in paths:
        if path not in package.files:
            words = f"Got {brief(path)}, which is not the path of a file in that folder."
        elif path not in matches:
            words = f"Got {path}, which is not a .py file."
        elif not matches[path]:
            words = f"Got {path}, in which none of the searches finds anything."
        elif paths.count(path) > 1:
            words = f"Got {path} {paths.count(path)} times, expected each file once."
        else:
            continue
        return Finding("search-lists-wrong-files", words)
    missed = [path for path, found in matches.items() if found and path not in paths]
    if not missed:
        return None
    words = (
        f"Got {plural(len(paths), 'file')}, expected {len(paths) + len(missed)}. One that is "
        f"missing is {missed[0]}. It matches the pattern `SEARCHES[{matches[missed[0]][0]!r}]`."
    )
    if paths and not any("/" in path for path in paths):
        words += " Nothing that you returned is in a subfolder."
    return Finding("search-misses-files", words)


def _order_fault(paths: list[str], matches: dict[str, list[str]]) -> Finding | None:
    for above, below in pairwise(paths):
        if len(matches[above]) < len(matches[below]):
            words = (
                f"{above} matches {len(matches[above])} of the four searches, and you put it "
                f"before {below}, which matches {len(matches[below])}."
            )
            rows = [Row(it, ", ".join(matches[it]), "too low" * (it == below)) for it in paths]
            return Finding("files-ranked-wrongly", words, Comparison("your order", "matches", rows))
    return None


def _shortlist_fault(package: Package, paths: list[str]) -> Finding | None:
    loop = next(each.leads.file for each in FRAMEWORKS if each.package == package.name)
    if loop in paths[:SHORTLIST]:
        return None
    words = (
        f"Your first files are {brief(paths[:SHORTLIST], 160)}. Expected {loop} among them: it "
        "matches all four searches, and it holds the loop."
    )
    return Finding("files-ranked-wrongly" if loop in paths else "search-misses-files", words)


PART = Part(
    "find_loop",
    [
        Check(name, 1, cases, search, judge, basic=True)
        for name, cases in {
            "finds every file that matches": [two_files, two_files_edited, every_kind_of_file],
            "sorts the files by how many searches they match": [loud_and_broad_files],
            "finds the loop in a real package": [langchain],
        }.items()
    ],
)
