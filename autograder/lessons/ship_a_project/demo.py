"""The model that lesson 6, its exercise and a shipped agent talk to, and a folder to work in.

It works on any folder. It knows `Change OLD to NEW`, `Write TEXT to FILE`, and questions, which
it answers with the line that shares the most words with the question.
"""

import atexit
import json
import re
import shutil
import tempfile
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.lessons.client import lesson_client
from autograder.lessons.ship_a_project.folders import Files, lay_out, link
from autograder.model.script import Call, Prompt, Reply, Result, Round, Transcript, transcript

if TYPE_CHECKING:
    import anthropic

HANDBOOK = {
    "returns.md": "# Returns\nReturns are accepted within 30 days.\nKnives go back in their box.\n",
    "faq.md": "# Questions\nWrong size of pan? Swap it within 30 days.\n",
    "shop/hours.md": "# Hours\nOn Saturday we open from 9 to 4.\nOn Sunday we are closed.\n",
}
MAX_FILES = 5  # so that a change fits in the default ten turns

_PATH = r"[\w./\\~:-]*\w\.[A-Za-z]\w*"
_CHANGE = re.compile(
    rf"^\s*(?:change|replace) (.+?) (?:to|with) (.+?)(?: in ({_PATH}.*?)| everywhere)?\.?\s*$",
    re.IGNORECASE | re.MULTILINE,
)
_WRITE = re.compile(rf"^\s*write (.+) (?:to|in) ({_PATH})\.?\s*$", re.IGNORECASE | re.MULTILINE)
_FILLER = {"what", "when", "where", "which", "does", "have", "with", "that", "this", "says"}


@transcript
def script(prompt: Prompt) -> Transcript:
    offered = {tool.get("name") for tool in prompt.tools}
    if not {"read_file", "write_file"} <= offered:
        return
    if asked := _WRITE.search(prompt.task):
        yield from _write({asked[2]: _unquoted(asked[1]) + "\n"})
    elif asked := _CHANGE.search(prompt.task):
        old, new = _unquoted(asked[1]), _unquoted(asked[2])
        paths = re.findall(_PATH, asked[3] or "")
        if not paths and {"list_files", "search_files"} <= offered:
            looking = Call("list_files"), Call("search_files", text=old)
            listed, found = (yield Reply(f"I'll look for {old}.\n", *looking)).results
            paths = [path for path in _text(listed).splitlines() if path and path in _text(found)]
        yield from _change(paths[:MAX_FILES], old, new)
    else:
        paths = re.findall(_PATH, prompt.task)
        if not paths and "list_files" in offered:
            (listed,) = (yield Reply("I'll see what is here.\n", Call("list_files"))).results
            paths = [] if listed.is_error else list(filter(None, _text(listed).splitlines()))
            paths.sort(key=lambda path: -_overlap(prompt.task, path))
        yield from _answer(prompt.task, paths[:MAX_FILES])


def _read(paths: list[str]) -> Generator[Reply, Round, dict[str, Result]]:
    if not paths:
        return {}
    reads = (Call("read_file", path=path) for path in paths)
    heard = yield Reply(f"I'll read {', '.join(paths)}.\n", *reads)
    return dict(zip(paths, heard.results, strict=True))


def _answer(task: str, paths: list[str]) -> Transcript:
    read = yield from _read(paths)
    lines = [
        (path, line)
        for path, result in read.items()
        if not result.is_error
        for line in _text(result).splitlines()
        if line.strip() and not line.startswith("#")
    ]
    question = re.sub(_PATH, "", task)
    best = max(lines, key=lambda found: _overlap(question, found[1]), default=None)
    if best and (best[0] in task or _overlap(question, best[1])):
        yield Reply(f"{best[0]} says: {best[1].strip()}")
    elif read and all(result.is_error for result in read.values()):
        yield Reply(f"I could not read {paths[0]}. {read[paths[0]].text}")
    else:
        yield Reply("I found nothing about that in the files that I could read.")


def _change(paths: list[str], old: str, new: str) -> Transcript:
    read = yield from _read(paths)
    # Writing back a result that was cut short would lose the rest of the file.
    whole = {
        path: _text(result)
        for path, result in read.items()
        if not result.is_error and "truncated" not in result.text.lower()
    }
    if edits := {path: text.replace(old, new) for path, text in whole.items() if old in text}:
        yield from _write(edits)
    else:
        yield Reply(f"I found {old} in no file that I could read whole, so I changed nothing.")


def _write(files: Files) -> Transcript:
    report = []
    for path, content in files.items():
        heard = yield Reply(Call("write_file", path=path, content=content))
        report.append(f"I could not write {path}." if heard.failed else f"I wrote {path}.")
    yield Reply(" ".join(report))


def _text(result: Result) -> str:
    """A result's text, also from an agent that sends strings as JSON."""
    if result.text.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(result.text))
    return result.text


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] and text[0] in "\"'" else text


def _overlap(question: str, text: str) -> int:
    words = set(re.findall(r"\w{4,}", question.lower())) - _FILLER
    return sum(word[:5] in text.lower() for word in words)


def folder_client() -> "anthropic.Anthropic":
    return lesson_client(script)


def sample_folder() -> Path:
    """A new copy of the shop's handbook, between neighbours that are none of an agent's business.

    It is made among the system's temporary files, and removed when Python ends.
    """
    base = Path(tempfile.mkdtemp()).resolve()
    atexit.register(shutil.rmtree, base, ignore_errors=True)
    private = {"payroll.txt": "The manager earns 41,000.\n", "handbook-old/safe.md": "Code 4417.\n"}
    folder = lay_out(lay_out(base, private) / "handbook", HANDBOOK)
    link(folder / "staff.txt", base / "payroll.txt")
    return folder
