"""Two things side by side: conversations a block to a row, or a value and what it should be."""

import json
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from autograder.diagnosis.wording import brief, quoted, show_call
from autograder.messages import Json, is_result_text, role_of
from autograder.result import Comparison, Row

_CONTEXT_ROWS = 3
_MATCHED_ROWS = 200


def show_block(block: object) -> str:
    """One block in a few words. A result's content is shown only if it is not text."""
    if not isinstance(block, dict):
        return brief(json.dumps(block), 36)
    match block.get("type"):
        case "text":
            return quoted(block.get("text"), 34)
        case "tool_use":
            return f"tool_use {show_call(block.get('name'), block.get('input'), 34)}"
        case "tool_result":
            content = block.get("content")
            odd = "" if is_result_text(content) else f" {brief(json.dumps(content), 14)}"
            return f"tool_result {brief(block.get('tool_use_id', '(no id)'), 32)}{odd}"
        case str(kind):
            return brief(kind)
    return brief(json.dumps(block), 36)


def compare_values(got: str, expected: str, left: str = "you returned") -> Comparison:
    pairs = zip_longest(_value_lines(got), _value_lines(expected), fillvalue="")
    return Comparison(left, "expected", [Row(mine, theirs) for mine, theirs in pairs])


def _value_lines(text: str) -> list[str]:
    lines = [line if len(line) <= 300 else line[:297] + "..." for line in text.splitlines()]
    return lines if len(lines) <= 12 else [*lines[:11], "..."]


class _Line(NamedTuple):
    key: tuple[str, str]  # role and block
    opens: bool  # whether the block is the first of its message
    text: str


def _lines(messages: Sequence[object]) -> list[_Line]:
    lines = []
    for index, message in enumerate(messages):
        role = role_of(message)
        content = message.get("content") if role and isinstance(message, dict) else message
        if isinstance(content, str):
            content = [{"type": "text", "text": content}]
        label = brief(role or "(no role)", 9)
        blocks = content if isinstance(content, list) else [content]
        for at, block in enumerate(blocks or [[]]):
            shown = show_block(block)
            margin = f"{index:>2} {label:<9}" if at == 0 else " " * 12
            lines.append(_Line((label, shown), at == 0, f"{margin} {shown}"))
    return lines


def compare_conversations(
    sent: Sequence[object],
    needed: Sequence[Json],
    left: str = "you sent",
    right: str = "the API needs",
) -> Comparison:
    mine, theirs = _lines(sent), _lines(needed)
    keys = [line.key for line in mine], [line.key for line in theirs]
    rows: list[Row] = []
    for change, a, a_end, b, b_end in _changes(*keys):
        for one, other in zip_longest(mine[a:a_end], theirs[b:b_end]):
            mark = "differs" if one and other else "extra" if one else "missing"
            texts = one.text if one else "", other.text if other else ""
            # After a missing or an extra block, the next one's place in its message is no news.
            regrouped = one and other and one.opens != other.opens and not _ends_in_a_gap(rows)
            rows.append(Row(*texts, "" if change == "equal" and not regrouped else mark))
    return Comparison(left, right, _without_long_agreement(rows))


def _ends_in_a_gap(rows: list[Row]) -> bool:
    return bool(rows) and rows[-1].mark in ("missing", "extra")


def _changes(
    mine: Sequence[object], theirs: Sequence[object]
) -> list[tuple[str, int, int, int, int]]:
    """Matching is quadratic, so it looks only at the rows from the first difference on."""
    pairs = enumerate(zip_longest(mine, theirs))
    same = next((at for at, (one, other) in pairs if one != other), len(mine))
    rest = mine[same : same + _MATCHED_ROWS], theirs[same : same + _MATCHED_ROWS]
    return [("equal", 0, same, 0, same)] + [
        (change, same + a, same + a_end, same + b, same + b_end)
        for change, a, a_end, b, b_end in SequenceMatcher(None, *rest, autojunk=False).get_opcodes()
    ]


def _without_long_agreement(rows: list[Row]) -> list[Row]:
    marked = [at for at, row in enumerate(rows) if row.mark][:12] or [len(rows) - 1]
    kept: list[Row] = []
    for at, row in enumerate(rows):
        if at == 0 or any(abs(at - mark) <= _CONTEXT_ROWS for mark in marked):
            kept.append(row)
        elif kept[-1].left != "...":
            kept.append(Row("...", "..."))
    return kept
