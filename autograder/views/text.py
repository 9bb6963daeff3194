"""Terminal text: colour only where it is wanted, and other people's text made harmless."""

import os
import re
import shutil
import sys
import textwrap

# Control characters, lone surrogates, and the marks that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}


def harmless(text: str) -> str:
    """The text with every character that could drive a terminal written as an escape."""
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return harmless(" ".join(text.splitlines()))


def terminal_width() -> int:
    """The columns of the terminal. Output that goes to a file or a pipe has no limit."""
    return max(40, shutil.get_terminal_size((sys.maxsize, 1)).columns)


def fitted(line: str, indent: int, width: int) -> list[str]:
    """The line, broken if it is wider than `width`, with its later pieces indented."""
    if len(line) <= width:
        return [line]
    return textwrap.wrap(line, width, subsequent_indent=" " * indent, break_on_hyphens=False)


def paint(text: str, style: str) -> str:
    wanted = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    if wanted and os.environ.get("TERM") != "dumb":
        return f"\x1b[{_CODES[style]}m{text}\x1b[0m"
    return text
