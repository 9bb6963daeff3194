"""Judging `find_loop`: which files it found, and in what order."""

import re
from collections.abc import Callable
from functools import wraps
from itertools import pairwise

from autograder.diagnosis.comparison import brief, plural
from autograder.diagnosis.endings import crash
from autograder.lessons.frameworks.names import FRAMEWORKS, SEARCHES
from autograder.lessons.frameworks.packages import Package
from autograder.record import Record
from autograder.result import Comparison, Finding, Row

SHORTLIST = 3


def _on_paths(
    judge: Callable[[Package, list[str]], Finding | None],
) -> Callable[[Package, list[Record]], Finding | None]:
    @wraps(judge)
    def on_records(package: Package, records: list[Record]) -> Finding | None:
        (record,) = records
        if "paths" in record.seen:
            return judge(package, record.seen["paths"])
        got = brief(record.returned.shown, 120) if record.returned else "nothing"
        words = f"Called find_loop on {package.name}, got {got}, expected a list of paths."
        doing = f"On the package {package.name}, your code"
        return crash(record, doing) or Finding("unexpected-shape", words)

    return on_records


def _matches(package: Package) -> dict[str, list[str]]:
    """For each source file, the searches that find something in it."""
    return {
        path: [name for name, pattern in SEARCHES.items() if re.search(pattern, text)]
        for path, text in (package.files or {}).items()
        if path.endswith(".py")
    }


def _wrong_files(package: Package, paths: list[str]) -> Finding | None:
    matches, called = _matches(package), f"Called find_loop on {package.name}"
    for path in paths:
        if path not in (package.files or {}):
            words = f"{called}, got {brief(path)}, which is not the path of a file in that folder."
        elif path not in matches:
            words = f"{called}, got {path}, which is not a .py file."
        elif not matches[path]:
            words = f"{called}, got {path}, in which none of the searches finds anything."
        elif paths.count(path) > 1:
            words = f"{called}, got {path} {paths.count(path)} times, expected each file once."
        else:
            continue
        return Finding("search-lists-wrong-files", words)
    missed = [path for path, found in matches.items() if found and path not in paths]
    if not missed:
        return None
    words = (
        f"{called}, got {plural(len(paths), 'file')}, expected {len(paths) + len(missed)}. One "
        f"that is missing is {missed[0]}, which matches: {', '.join(matches[missed[0]])}."
    )
    if paths and not any("/" in path for path in paths):
        words += " Nothing that you returned is in a subfolder."
    return Finding("search-misses-files", words)


judge_files = _on_paths(_wrong_files)


@_on_paths
def judge_order(package: Package, paths: list[str]) -> Finding | None:
    if not set(paths) <= set(package.files or {}):  # left over from another package, perhaps
        return _wrong_files(package, paths)
    matches = _matches(package)
    ranked = [path for path in paths if matches.get(path)]
    for at, (above, below) in enumerate(pairwise(ranked)):
        if len(matches[above]) < len(matches[below]):
            words = (
                f"{above} matches {len(matches[above])} of the four searches, and you put it "
                f"before {below}, which matches {len(matches[below])}."
            )
            rows = [
                Row(path, ", ".join(matches[path]), "too low" if path == below else "")
                for path in ranked[max(at - 3, 0) : at + 3]
            ]
            return Finding("files-ranked-wrongly", words, Comparison("your order", "matches", rows))
    if any(len(found) == len(SEARCHES) and path not in paths for path, found in matches.items()):
        return _wrong_files(package, paths)
    return None


@_on_paths
def judge_shortlist(package: Package, paths: list[str]) -> Finding | None:
    loop = next(each.leads.file for each in FRAMEWORKS if each.package == package.name)
    if loop in paths[:SHORTLIST]:
        return None
    words = (
        f"Called find_loop on the installed {package.name}, got {brief(paths[:SHORTLIST], 160)} "
        f"first. Expected {loop} among them: it matches all four searches, and holds the loop."
    )
    return Finding("files-ranked-wrongly" if loop in paths else "search-misses-files", words)
