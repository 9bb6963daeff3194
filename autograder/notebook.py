"""Reading a notebook's cells. nbformat takes longer to import than a whole check takes to run."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from autograder.errors import UnusableInput

MAX_FILE_BYTES = 50_000_000
MAX_CODE_BYTES = 1_000_000


@dataclass(frozen=True)
class Cell:
    number: int  # from 1, counting cells of every type; 0 for the whole of a .py file
    kind: str
    source: str
    id: str = ""
    grade_id: str = ""
    points: Any = None


Notebook = list[Cell]


class _SavedCell(msgspec.Struct):
    cell_type: str
    source: str | list[str] | None = None
    id: Any = ""
    metadata: Any = None


class _SavedNotebook(msgspec.Struct):
    cells: list[_SavedCell]


def read_text(path: Path) -> str:
    return _as_text(_read_bytes(path), str(path))


def read_notebook(path: Path) -> Notebook:
    return notebook_in(_read_bytes(path), str(path))


def notebook_in(data: bytes, name: str) -> Notebook:
    """The cells of a notebook, or a .py file as a notebook of one cell."""
    text = _as_text(data, name)
    is_python = name.lower().endswith(".py")
    cells = [Cell(0, "code", text)] if is_python else parse_notebook(text, name)
    if sum(len(cell.source) for cell in cells if cell.kind == "code") > MAX_CODE_BYTES:
        raise UnusableInput(f"{name}: more than the limit of {MAX_CODE_BYTES // 10**6} MB of code")
    return cells


def _read_bytes(path: Path) -> bytes:
    if not path.is_file():
        raise UnusableInput(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UnusableInput(f"{path}: larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    return path.read_bytes()


def _as_text(data: bytes, name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise UnusableInput(f"{name}: not UTF-8 text; save it as UTF-8") from None


def parse_notebook(text: str, name: str) -> Notebook:
    try:
        saved = _decode(text)
    except msgspec.ValidationError as error:
        raise UnusableInput(f"{name}: not a Jupyter notebook ({error})") from None
    except (ValueError, RecursionError) as error:
        raise UnusableInput(f"{name}: damaged, or not a Jupyter notebook ({error})") from None
    return [
        Cell(number, cell.cell_type, _source(cell), str(cell.id), *_grading(cell.metadata))
        for number, cell in enumerate(saved.cells, 1)
    ]


def _decode(text: str) -> _SavedNotebook:
    try:
        return msgspec.json.decode(text, type=_SavedNotebook)  # which never builds the outputs
    except ValueError:  # only the json module takes the NaN and half characters that they may hold
        return msgspec.convert(json.loads(text), _SavedNotebook)


def _source(cell: _SavedCell) -> str:
    return "".join(cell.source or "").replace("\r\n", "\n").encode(errors="replace").decode()


def _grading(metadata: Any) -> tuple[str, Any]:
    nbgrader = metadata.get("nbgrader") if isinstance(metadata, dict) else None
    if not isinstance(nbgrader, dict):
        return "", None
    return str(nbgrader.get("grade_id", "")), nbgrader.get("points")
