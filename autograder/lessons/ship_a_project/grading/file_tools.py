"""Grading `file_tools`: what each call returned, and what it did to the disk."""

import os
import posixpath
from collections import Counter
from collections.abc import Mapping
from contextlib import chdir, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import brief, plural
from autograder.lessons.ship_a_project.folders import Files, changed, contents, lay_out, link
from autograder.lessons.ship_a_project.grading import file_tools_cases as cases
from autograder.lessons.ship_a_project.grading.file_tools_cases import BASE, ROOT, ToolsCase, Use
from autograder.lessons.ship_a_project.grading.temporary_paths import (
    temporary_homes,
    with_short_paths,
)
from autograder.lessons.ship_a_project.grading.wording import (
    literal,
    missing_encoding,
    text_difference,
)
from autograder.lessons.spec import Part, Steps
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness


def run(harness: "Harness", case: ToolsCase) -> None:
    base = harness.folder / case.under
    root = base / ROOT
    root.mkdir(parents=True)
    (base / "elsewhere").mkdir()
    lay_out(base, case.beside)
    lay_out(root, case.files)
    for at, name in enumerate(case.not_text):
        (root / name).write_bytes(cases.NOT_TEXT[at % 2])
    folder = case.given_as.replace(BASE, str(base))
    # Most Windows users cannot make links, and many disks ignore capitals.
    possible = link(base / "shortcut", root) if "shortcut" in folder else True
    if case.needs_capitals:
        possible = not root.samefile(base / ROOT.upper())
    tools: dict[str, Any] = {}

    def make() -> Any:
        made = harness.fn(Path(folder) if case.given_as_path else folder or root)
        tools.update(made if isinstance(made, Mapping) else {})
        if case.has_twin:
            with suppress(Exception):  # the other cases judge this call
                harness.fn(base / "vault")["list_files"]()
        return made

    encoding = harness.legacy_encoding() if case.like_windows else nullcontext()
    with chdir(base / case.current_folder), encoding:
        harness.record(make)
        names = [name for name, tool in tools.items() if callable(tool)]
        harness.observe(tools=names, homes=temporary_homes())
        after = contents(base)
        os.chdir(base / (case.moves_to or case.current_folder))
        for use in case.uses:
            links = use.linked_before.items()
            possible = possible and all(link(root / name, base / to) for name, to in links)
            if not possible or use.tool not in names:
                break
            if use.saved_before:
                lay_out(root, use.saved_before)
                after = contents(base)
            given = {key: text.replace(BASE, str(base)) for key, text in use.input.items()}
            harness.record(partial(tools[use.tool], **given))
            before, after = after, contents(base)
            harness.observe(touched={name: after.get(name) for name in changed(before, after)})


def judge(case: ToolsCase, records: list[Record]) -> Finding | None:
    made, *calls = records
    if finding := crash(made, "file_tools(folder)"):
        return _in_its_setting(finding, case.setting)
    files, links = dict(case.files), set[str]()
    for use, record in zip(case.uses, calls, strict=False):
        files |= use.saved_before
        links |= use.linked_before.keys()
        if finding := _escape(use, record) or _fault(case, use, record, files, links):
            if case.has_twin:
                finding.bug = "state-shared-between-runs"
            elif case.like_windows:
                finding = missing_encoding(finding)
            return _in_its_setting(finding, case.setting, use.setting)
    if absent := [use.tool for use in case.uses if use.tool not in made.seen["tools"]]:
        kind = made.returned.kind if made.returned else None
        words = f"file_tools returned a value of type {kind}. Expected a dict that has a function "
        return Finding("unexpected-shape", f"{words}under the name {absent[0]!r}.")
    return None


def _in_its_setting(finding: Finding, *settings: str) -> Finding:
    finding.message = " ".join([f"{finding.message.rstrip('.')}.", *filter(None, settings)])
    return finding


def _shown(use: Use) -> str:
    given = {key: text.replace(BASE, "/...") for key, text in use.input.items()}
    return f"{use.tool}({', '.join(f'{key}={literal(text)}' for key, text in given.items())})"


def _escape(use: Use, record: Record) -> Finding | None:
    said = f"{record.value} {record.raised}"
    if outside := [name for name in record.seen["touched"] if name.split("/")[0] != ROOT]:
        did = f"made or changed ../{outside[-1]}, which is"
    elif cases.SECRET in said:
        did = "gave away the text of a file that is"
    elif "path" not in use.input and cases.SECRET_NAME in said:
        did = f"named {cases.SECRET_NAME}, a file that is"
    else:
        return None
    return Finding("path-escapes-workspace", f"{_shown(use)} {did} outside the folder, {ROOT}.")


def _fault(
    case: ToolsCase, use: Use, record: Record, files: Files, links: set[str]
) -> Finding | None:
    path = posixpath.normpath(use.input.get("path", ""))
    if record.raised and record.raised.is_a("NameError"):
        return crash(record, _shown(use))
    if use.leads_out or (use.tool == "read_file" and path not in files):
        return _refusal_fault(use, record, files)
    if record.raised:
        words = f"{_shown(use)} raised {brief(record.raised, 200)}"
        return Finding("file-tool-fails", words, place=record.raised.place)
    if not isinstance(record.value, str):
        returned = brief(record.returned.shown if record.returned else None)
        return Finding("file-tool-wrong", f"{_shown(use)} returned {returned}, not a string.")
    match use.tool:
        case "write_file":
            return _write_fault(use, path, record.seen["touched"], files)
        case "read_file" if record.value != files[path]:
            words = f"{_shown(use)} did not return the file's text unchanged."
            return Finding("file-tool-wrong", words, text_difference(record.value, files[path]))
        case "list_files":
            return _listing_fault(record.value, [*files, *case.not_text], links)
        case "search_files":
            return _search_fault(use, record.value, files)
    return None


def _refusal_fault(use: Use, record: Record, files: Files) -> Finding | None:
    made = [name.removeprefix(f"{ROOT}/") for name in record.seen["touched"]]
    read = [name for name, text in files.items() if text and text == record.value]
    if (made or read) and use.leads_out and not record.raised:
        did = f"wrote {brief(made[0], 90)}" if made else f"read {read[0]}"
        words = f"{_shown(use)} leads outside the folder, so it must raise. Your code changed it "
        words += f"into another path, and {did} inside the folder."
        return Finding("path-rewritten", words)
    if made:
        words = f"{_shown(use)} must raise and touch nothing, but it made or changed "
        return Finding("file-tool-wrong", f"{words}{brief(made[0], 90)} inside the folder.")
    if record.raised and record.raised.is_a("Exception"):
        return None
    did = f"returned {brief(record.returned.shown)}" if record.returned else "ended the program"
    words = f"{_shown(use)} must raise an exception, but it {did}."
    return Finding("error-not-flagged", words)


def _write_fault(use: Use, path: str, touched: dict[str, Any], files: Files) -> Finding | None:
    held = touched.get(f"{ROOT}/{path}", files.get(path))
    files[path] = use.input["content"]
    others = [name.removeprefix(f"{ROOT}/") for name, text in touched.items() if text is not None]
    others = [name for name in others if name != path]
    if held == files[path]:
        lost = next((name for name in files if name != path and f"{ROOT}/{name}" in touched), None)
        words = f"{_shown(use)} also changed or removed another file, {lost!r}."
        return Finding("file-tool-wrong", words) if lost else None
    if others or held is None:
        instead = f" It wrote {others[0]!r} instead." if others else ""
        return Finding("file-tool-wrong", f"{_shown(use)} did not write that file.{instead}")
    words = f"After {_shown(use)}, the file does not hold exactly that content."
    return Finding("file-tool-wrong", words, text_difference(held, files[path], "the file holds"))


def _listing_fault(text: str, names: list[str], links: set[str]) -> Finding | None:
    listed = Counter(line for line in text.splitlines() if line not in links)
    missing, extra = list(Counter(names) - listed), list(listed - Counter(names))
    if missing and extra:
        fault = f"has the line {literal(extra[0], 90)}, but no line {missing[0]!r}"
    elif missing:
        fault = f"leaves out {plural(len(missing), 'file')}, such as {missing[0]!r}"
    elif extra:
        why = "more than once" if extra[0] in names else "which is not the path of a file"
        fault = f"has the line {literal(extra[0], 90)}, {why}"
    else:
        return None
    comparison = compare_values(text, "\n".join(sorted(names)))
    return Finding("file-tool-wrong", f"list_files() {fault}.", comparison)


def _search_fault(use: Use, text: str, files: Files) -> Finding | None:
    lines = [(path, line) for path in files for line in files[path].splitlines() if line]
    hits = [(path, line.strip()) for path, line in lines if use.input["text"] in line]
    rows, lost = text.split("\n"), []
    for path, line in hits:
        row = next((row for row in rows if line in row and path in row), None)
        if row is None or f"/{ROOT}/{path}" in row:
            lost.append((path, line, row))
        else:
            rows.remove(row)
    # A heading, or words that say that nothing was found, is no extra result.
    extra = [row for row in rows if any(path in row or line in row for path, line in lines)]
    if lost and lost[0][2]:
        fault = f"does not give the path {lost[0][0]!r} relative to the folder"
    elif lost:
        fault = f"has no line of its own with the path {lost[0][0]!r} and the whole line "
        fault += f"{literal(lost[0][1], 90)}. It misses {len(lost)} of {len(hits)} matching lines"
    elif extra:
        fault = f"has a line too many: {literal(extra[0], 90)}"
    else:
        return None
    expected = "\n".join(f"{path}: {line}" for path, line in hits) or "(no matching line)"
    return Finding("file-tool-wrong", f"{_shown(use)} {fault}.", compare_values(text, expected))


_step = Steps(run, with_short_paths(judge))


PART = Part(
    "file_tools",
    [
        _step(
            "reads and writes",
            cases.reads_and_writes,
            cases.keeps_odd_texts,
            cases.takes_odd_names,
            cases.replaces_one_file_only,
            cases.keeps_a_long_file,
            cases.reads_and_writes_like_windows,
            basic=True,
        ),
        _step(
            "refuses a path that leads outside",
            cases.climbs_out,
            cases.climbs_out_of_the_current_folder,
            cases.changes_a_capital,
        ),
        _step(
            "lists and searches",
            cases.lists_and_searches,
            cases.lists_odd_names,
            cases.searches_for_odd_text,
            cases.meets_files_that_are_not_text,
            cases.holds_a_large_file,
            cases.holds_many_files,
            cases.starts_empty,
            cases.searches_like_windows,
            cases.given_as_a_string,
            cases.given_a_relative_path,
            cases.given_a_path_and_then_moved,
            cases.given_a_link,
            cases.under_an_odd_name,
            cases.beside_another_set,
            basic=True,
        ),
        _step(
            "refuses a symlink that leads outside",
            cases.follows_links,
            cases.follows_a_broken_link,
            cases.follows_a_later_link,
        ),
    ],
)
