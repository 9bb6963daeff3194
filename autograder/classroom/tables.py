"""Writing CSV in which other people's text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence


def as_text(value: str) -> str:
    """A spreadsheet would take a cell that starts with one of these signs for a formula."""
    is_formula = value.lstrip()[:1] in ("=", "+", "-", "@") and len(value.strip()) > 1
    return f"'{value}" if is_formula else value


def to_csv(rows: Iterable[Sequence[str]], delimiter: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()
