"""A grade sheet as an LMS downloads it, or as a spreadsheet saved it afterwards."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from autograder.classroom.standings import figure
from autograder.classroom.tables import as_text, to_csv
from autograder.errors import UnusableInput
from autograder.notebook import read_text

Row = list[str]


@dataclass
class Sheet:
    path: Path
    header: Row
    rows: list[Row]
    delimiter: str

    def column(self, title: str) -> int | None:
        """The first column with the title, whatever its case and spacing."""
        return next((at for at, it in enumerate(self.header) if plain(it) == plain(title)), None)

    def maximum(self, text: str) -> float:
        """The points that the LMS's assignment is out of."""
        what = f"{self.path}: the maximum grade is {text!r}"
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", plain(text)):
            raise UnusableInput(f"{what}; write it without a separator")
        try:
            number = float(plain(text).replace(",", "."))
        except ValueError:
            number = 0
        if not 0 < number < math.inf:
            raise UnusableInput(f"{what}; it must be a number of points")
        return number

    def text(self, name_columns: int) -> str:
        """As the LMS takes it back: the header first, and students' names kept from being run."""
        rows = [[*map(as_text, row[:name_columns]), *row[name_columns:]] for row in self.rows]
        return to_csv([self.header, *rows], self.delimiter)


def read_sheet(path: Path, find_header: Callable[[list[Row]], int | None], expected: str) -> Sheet:
    text = read_text(path)
    for delimiter in ",;\t":
        try:
            reader = csv.reader(io.StringIO(text), delimiter=delimiter)
            rows = [row for row in reader if any(map(str.strip, row))]
        except csv.Error as error:
            raise UnusableInput(f"{path}: not a CSV file ({error})") from None
        if (start := find_header(rows)) is not None:
            header = [title.strip() for title in rows[start]]
            for row in rows[start + 1 :]:
                if any(map(str.strip, row[len(header) :])):
                    raise UnusableInput(
                        f"{path}: the row of {row[0]!r} has more cells than the header"
                    )
            body = [(row + [""] * len(header))[: len(header)] for row in rows[start + 1 :]]
            return Sheet(path, header, body, delimiter)
    raise UnusableInput(f"{path}: not {expected}")


def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def in_style_of(example: str, score: float) -> str:
    """The score with the decimal sign that the sheet itself uses."""
    return figure(score).replace(".", ",") if "," in example else figure(score)
