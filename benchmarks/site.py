"""Time a built site in Chromium, on Linux: python -m benchmarks.site DIR"""

import gzip
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import Page

from autograder.material import lesson_named
from benchmarks.timing import heading, row
from tools.site.chromium import launch_chromium
from tools.site.hosting import Host, hosted

LESSON = lesson_named(1)
_IS_READY = """path => { const open = window.jupyterapp?.shell.currentWidget;
    return open?.context?.path === path
        && open.sessionContext.session?.kernel?.status === 'idle' }"""
_OPEN = "path => { jupyterapp.commands.execute('docmanager:open', { path }) }"
_RUN = """async ([id, source]) => { const notebook = jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = notebook.widgets.findIndex((cell) => cell.model.id === id);
    if (source) notebook.activeCell.model.sharedModel.setSource(source);
    await jupyterapp.commands.execute('notebook:run-cell');
    return JSON.stringify(notebook.activeCell.model.toJSON().outputs) }"""


def _processor_seconds() -> dict[tuple[int, bool], float]:
    """For each thread of the browser, by its id and whether it runs Python."""
    used = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError):
            for thread in process.threads():
                name = Path(f"/proc/{thread.id}/comm").read_text()
                used[thread.id, "DedicatedWorker" in name] = thread.user_time + thread.system_time
    return used


@contextmanager
def _measured(what: str, host: Host) -> Iterator[None]:
    host.sent.clear()
    before, start = _processor_seconds(), time.perf_counter()
    yield
    wall = time.perf_counter() - start
    used = {key: now - before.get(key, 0) for key, now in _processor_seconds().items()}
    python = sum(seconds for (_, is_python), seconds in used.items() if is_python)
    sent = sum(len(gzip.compress(path.read_bytes(), 6)) for path in host.sent if path.is_file())
    row(what, f"{sent / 1e6:.1f} MB", *(f"{it:.1f} s" for it in (wall, sum(used.values()), python)))


def _first_output(page: Page, path: str) -> None:
    page.wait_for_function(_IS_READY, arg=path, polling=200)
    assert "error" not in page.evaluate(_RUN, ["given", None])


def _verdict(page: Page) -> None:
    assert "passed" in page.evaluate(_RUN, ["check-run_agent", None])


def main(site: Path) -> None:
    heading("Step", "Download", "Wall", "Processor", "Python's share")
    path = "exercises/01_loop/01_loop.ipynb"
    answer = next(cell.source for cell in LESSON.solution if cell.grade_id == "run_agent")
    with hosted(site) as host, launch_chromium() as browser:
        profile = browser.new_context()
        profile.set_default_timeout(600_000)
        for visit in ("First", "Second"):
            page = profile.new_page()
            with _measured(f"{visit} visit, to the first output", host):
                page.goto(f"{host.url}lite/lab/index.html?path={path}")
                _first_output(page, path)
            with _measured("From there to the first verdict", host):
                page.evaluate(_RUN, ["run_agent", answer])
                _verdict(page)
            with _measured("Another check, after an edit", host):
                page.evaluate(_RUN, ["run_agent", f"{answer}\nedited = True"])
                _verdict(page)
            if visit == "First":
                page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
                page.close()
        other = "exercises/02_tool_contract/02_tool_contract.ipynb"
        with _measured("Another notebook, to its first output", host):
            page.evaluate(_OPEN, other)
            _first_output(page, other)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
