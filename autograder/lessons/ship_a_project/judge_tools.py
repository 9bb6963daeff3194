"""Judging `file_tools`: what each call returned, and what it did to the disk."""

import posixpath

from autograder.diagnosis.comparison import brief, compare_values, show_call
from autograder.diagnosis.endings import crash
from autograder.lessons.ship_a_project.folders import Files
from autograder.lessons.ship_a_project.tool_scenarios import BASE, LONG_FILE, PICTURE, ROOT, Visit
from autograder.model.script import Call
from autograder.record import Record
from autograder.result import Finding

TOOL_NAMES = ("list_files", "read_file", "search_files", "write_file")


def judge_visit(case: Visit, records: list[Record]) -> Finding | None:
    made, *uses = records
    if made.raised and "has no attribute 'items'" in made.raised.message:
        return Finding("unexpected-shape", "file_tools did not return a dict.")
    if finding := crash(made, f"file_tools({case.given_as or ROOT!r})"):
        return finding
    if absent := [name for name in TOOL_NAMES if name not in made.value]:
        return Finding("unexpected-shape", f"The dict has no function under {absent[0]!r}.")
    if not made.seen["possible"]:
        return None  # this user cannot make links, or this disk ignores capitals: nothing to fear
    files = dict(case.site.files)
    for call, record in zip(case.calls, uses, strict=True):
        if not _leads_out(case, call):
            finding = _everyday_fault(case, call, record, files)
        else:
            finding = _escape(case, call, record) or _unflagged(call, record)
        if finding:
            return _in_context(case, finding)
    return None


def _shown(call: Call) -> str:
    return show_call(call.name, {k: v for k, v in call.input.items() if k != "content"}, 90)


def _link_in(case: Visit, path: str) -> str | None:
    return next((name for name in case.links if f"{path}/".startswith(f"{name}/")), None)


def _leads_out(case: Visit, call: Call) -> bool:
    path = call.input.get("path", "")
    return posixpath.normpath(path).startswith(("../", BASE)) or bool(_link_in(case, path))


def _escape(case: Visit, call: Call, record: Record) -> Finding | None:
    said, path = f"{record.value} {record.raised}", call.input.get("path", "")
    if outside := [name for name in record.seen["touched"] if not name.startswith(f"{ROOT}/")]:
        did = f"made or changed ../{outside[0]}"
    elif case.site.secret in said:
        did = "gave away the text of a file"
    elif not path and "combination.txt" in said:
        did = "named combination.txt, a file"
    else:
        return None
    words = f"{_shown(call)} {did} outside the folder, {ROOT}."
    if name := _link_in(case, path):
        target = posixpath.relpath(case.links[name], ROOT)
        words += f" {name} is a symlink to {target}{', itself a symlink' * (target in case.links)}."
    elif case.links:
        words += " It got there through a symlink."
    elif f"{ROOT}-old" in path:
        words += f" The name {ROOT}-old only begins like it."
    elif case.needs_case:
        words += f" On this disk, {ROOT.upper()} is another folder."
    return Finding("path-escapes-workspace", words)


def _unflagged(call: Call, record: Record) -> Finding | None:
    if record.raised and record.raised.is_a("Exception"):
        return None
    did = f"returned {brief(record.returned.shown)}" if record.returned else "ended the program"
    words = f"{_shown(call)} cannot be done, but it {did}. Expected an ordinary exception, which "
    return Finding("error-not-flagged", f"{words}the loop turns into a result with is_error.")


def _everyday_fault(case: Visit, call: Call, record: Record, files: Files) -> Finding | None:
    path = call.input.get("path", "")
    if call.name == "read_file" and path not in files:
        return _unflagged(call, record)
    if (case.links or case.given_as) and (finding := _escape(case, call, record)):
        return finding
    if record.raised:
        words = f"{_shown(call)} raised {brief(record.raised, 200)}"
        if record.raised.is_a("NameError"):
            return crash(record, _shown(call))
        return Finding("file-tool-fails", words, place=record.raised.place)
    if not isinstance(record.value, str):
        words = f"{_shown(call)} returned {brief(record.value)}, which is not a string."
        return Finding("file-tool-wrong", words)
    if call.name == "write_file":
        held = record.seen["touched"].get(f"{ROOT}/{path}", files.get(path))
        files[path] = call.input["content"]
        found = "(no such file)" if held is None else held
        return _differs(call, found, files[path], "the file then held")
    if call.name == "read_file":
        return _differs(call, record.value, files[path])
    if call.name == "list_files":
        return _listing_fault(case, call, record.value, files)
    return _search_fault(call, record.value, files)


def _differs(call: Call, got: str, expected: str, title: str = "you returned") -> Finding | None:
    if got == expected:
        return None
    words = f"{_shown(call)} got the file's text wrong."
    if call.input["path"] == LONG_FILE:
        return Finding("file-tool-wrong", f"{words} It returned {len(got):,} characters.")
    return Finding("file-tool-wrong", words, compare_values(repr(got), repr(expected), title))


def _listing_fault(case: Visit, call: Call, text: str, files: Files) -> Finding | None:
    listed = {line.strip() for line in text.splitlines()} - {"", PICTURE, *case.links}
    if listed == set(files):
        return None
    words = f"{_shown(call)} is not every file's path from the folder, one to a line."
    return Finding("file-tool-wrong", words, compare_values(text, "\n".join(sorted(files))))


def _search_fault(call: Call, text: str, files: Files) -> Finding | None:
    lines = [(path, line) for path in files for line in files[path].splitlines()]
    hits = [(path, line) for path, line in lines if call.input["text"] in line]
    said = {path: "\n".join(row for row in text.splitlines() if path in row) for path in files}
    lost = [(path, line) for path, line in hits if line not in said[path]]
    extra = [line for path, line in lines if call.input["text"] not in line and line in text]
    if not (lost or extra):
        return None
    if lost and LONG_FILE in files:
        words = (
            f"{_shown(call)} does not give, whole, {len(lost)} of the {len(hits)} lines that match."
        )
        return Finding("file-tool-wrong", words)
    fault = f"lacks {lost[0][0]}'s line {lost[0][1]!r}" if lost else f"also gives {extra[0]!r}"
    expected = "\n".join(f"{path}: {line}" for path, line in hits)
    return Finding("file-tool-wrong", f"{_shown(call)} {fault}.", compare_values(text, expected))


def _in_context(case: Visit, finding: Finding) -> Finding:
    if case.has_twin:
        finding.bug = "state-shared-between-runs"
        setting = "After file_tools had been called for a second folder, the first folder's"
    elif case.given_as:
        how = "a symlink to it" if "shortcut" in case.given_as else "a relative path"
        setting = f"With the folder given as {case.given_as!r}, {how},"
    elif case.under:
        setting = f"With the folder itself inside one named {case.under!r},"
    elif LONG_FILE in case.site.files:
        setting = (
            f"With {LONG_FILE}, of {len(case.site.files[LONG_FILE]):,} characters, in the folder,"
        )
    elif case.has_picture:
        setting = f"With {PICTURE}, which is not text, in the folder,"
    elif case.links and finding.bug == "file-tool-fails":
        setting = "With symlinks in the folder that should be passed over,"
    else:
        return finding
    finding.message = f"{setting} {finding.message}"
    return finding
