"""Keeping the grader's temporary folders, whose names differ on every run, out of the feedback."""

import os
import re
import tempfile
from collections.abc import Callable

from msgspec.json import decode, encode

from autograder.lessons.spec import Case
from autograder.record import Record
from autograder.result import Finding

Judge = Callable[[Case, list[Record]], Finding | None]
_SEPARATOR = r"(?:/|(?:\\\\)+)"  # as JSON writes it
_RANDOM_NAME = r"[\w-]*\w{8}"  # as tempfile makes it


def temporary_homes() -> list[str]:
    """In the worker: where temporary folders are made, with and without symlinks followed."""
    return [os.path.realpath(tempfile.gettempdir()), tempfile.gettempdir()]


def with_short_paths(judge: Judge[Case]) -> Judge[Case]:
    """The same judge, but a path in its finding starts at the case's folder: .../shop/faq.md."""

    def judge_and_shorten(case: Case, records: list[Record]) -> Finding | None:
        # The records are shortened, not the finding, where a path may have been cut in half.
        finding = judge(case, records)
        return finding and (judge(case, _shortened(records)) or finding)

    return judge_and_shorten


def _shortened(records: list[Record]) -> list[Record]:
    text = encode(records).decode()
    for home in records[0].seen["homes"]:
        steps = map(re.escape, re.split(r"[/\\]", home))
        path = f"{_SEPARATOR.join(steps)}(?:{_SEPARATOR}{_RANDOM_NAME})?"
        # Joined on to another path, it keeps its slash, or it would seem to be somewhere else.
        text = re.sub(path, "...", re.sub(rf"(?<=\w)(?<!\\n){path}", "/...", text))
    return decode(text, type=list[Record])
