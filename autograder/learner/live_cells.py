"""The notebook as a live kernel knows it: the saved file, overlaid with the cells run since."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from autograder.errors import UnusableInput
from autograder.material import Lesson
from autograder.notebook import Cell, Notebook, read_notebook
from autograder.runner.submission import recognise
from autograder.runner.worker import shared_worker


@dataclass
class _Run:
    source: str
    when: float


_runs: dict[str, _Run] = {}  # the latest run of each cell, by its id
_deleted: dict[str, float] = {}
_before_watching: list[str] = []
_first_folder = Path.cwd()


def watch() -> None:
    shell = get_ipython()
    if shell is None:
        return
    _before_watching.extend(shell.user_ns.get("In", [])[1:-1])
    shell.events.register("pre_run_cell", _note_run)
    if "exercises" in _first_folder.parts[-2:]:
        shared_worker()  # warm by the time of the first check


def _note_run(info: Any) -> None:
    now = time.time()
    request = getattr(get_ipython(), "parent_header", None) or {}
    _deleted.update(dict.fromkeys(request.get("metadata", {}).get("deletedCells") or [], now))
    id = info.cell_id or f"run {len(_runs)}"
    _deleted.pop(id, None)
    _runs[id] = _Run(info.raw_cell, now)


def current_notebook(lesson: Lesson) -> tuple[Notebook, bool]:
    """The cells to check, and whether any of them is unsaved."""
    path = notebook_path(lesson)
    saved, saved_at = (read_notebook(path), path.stat().st_mtime) if path else ([], 0.0)
    if path and os.getenv("NBGRADER_EXECUTION"):
        return saved, False
    newer = {id: run.source for id, run in _runs.items() if run.when > saved_at}
    cells = [
        replace(cell, kind="code", source=newer.pop(cell.id)) if cell.id in newer else cell
        for cell in saved
    ]
    known = {cell.source.strip() for cell in cells}
    added = [Cell(0, "code", code, id) for id, code in newer.items() if code.strip() not in known]
    # When these ran is not known, so what is saved outranks them unless it is older than them all.
    early = [Cell(0, "code", code) for code in _before_watching if code.strip() not in known]
    if early and saved_at < _kernel_start():
        early, added = [], early + added
    extra = [replace(cell, number=at) for at, cell in enumerate(early + added, len(saved) + 1)]
    cells = extra[: len(early)] + cells + extra[len(early) :]
    cells = [cell for cell in cells if _deleted.get(cell.id, 0) <= saved_at]
    return cells, path is not None and cells != saved


def _kernel_start() -> float:
    import psutil

    return psutil.Process().create_time()


def notebook_path(lesson: Lesson) -> Path | None:
    """The file that this kernel is running: as the editor says, or else by what is in it."""
    shell = get_ipython()
    names = shell.user_ns if shell else {}
    if not os.getenv("NBGRADER_EXECUTION"):
        said = names.get("__vsc_ipynb_file__") or names.get("__session__")
        name = said or os.getenv("JPY_SESSION_NAME") or ""
        for path in (_first_folder / name, _first_folder / Path(name).name):
            if path.suffix == ".ipynb" and path.is_file():
                return path
    ran = {source.strip() for source in [*_before_watching, *(r.source for r in _runs.values())]}
    fit: dict[Path, tuple[int, bool]] = {}
    for path in sorted(_first_folder.glob("*.ipynb")):
        with suppress(UnusableInput):
            notebook = read_notebook(path)
            if recognise(notebook) == lesson:
                shared = len(ran & {cell.source.strip() for cell in notebook})
                fit[path] = shared, path.stem == lesson.stem
    return max(fit, key=lambda path: fit[path], default=None)
