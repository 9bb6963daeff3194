"""Each lesson through each way of checking, on right answers, where every case runs."""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path
from random import Random

from jupyter_client.manager import start_new_kernel

from autograder.files import write_whole
from autograder.learner.workspace import Workspace
from autograder.material import Lesson
from autograder.runner.grading import grade
from autograder.runner.submission import read_submission
from autograder.runner.worker import Worker
from benchmarks.timing import cell, heading, import_time, loopcourse, python, row, seconds


@cache
def right_answers(lesson: Lesson) -> dict[str, str]:
    """A random mix of the sample answers. Some mixes clash, since their helpers share a name."""
    samples, random = import_module("tests.answers"), Random(0)
    right = [answer for answer in samples.answers(lesson) if not answer.bug]
    for _ in range(30):
        mix = {answer.part: answer.code for answer in random.sample(right, len(right))}
        if grade(samples.submission(lesson, mix)).passed:
            return mix
    raise RuntimeError(f"no mix of right answers passes exercise {lesson.number}")


def right_notebook(lesson: Lesson, large: bool) -> str:
    """A large one has 200 scratch cells, with 10 MB of output between them."""
    samples = import_module("tests.answers")
    data = samples.notebook(lesson, right_answers(lesson) | {"written": "Because."})
    output = {"output_type": "stream", "name": "stdout", "text": ["a line of output\n"] * 3000}
    counter = {"cell_type": "code", "id": "edits", "metadata": {}, "source": "EDITS = 1"}
    data["cells"].append(counter | {"outputs": [], "execution_count": None})
    for number in range(200 if large else 0):
        source = f"def try_{number}(x):\n    return [x] * {number}\nprint(try_{number}(1))"
        scratch = {"cell_type": "code", "id": f"s{number}", "metadata": {}, "source": source}
        data["cells"].append(scratch | {"outputs": [output], "execution_count": number})
    return json.dumps(data)


def edited(path: Path) -> bytes:
    """The notebook with a new statement, after which no remembered pass can be used."""
    return path.read_bytes().replace(b"EDITS = 1", b"EDITS = 11", 1)


def warm(path: Path) -> float:
    def check() -> None:
        if not grade(read_submission(path), worker).passed:
            raise RuntimeError(f"{path} should pass")

    with Worker() as worker:
        check()
        return seconds(check, 9)


def in_a_kernel(path: Path, lesson: Lesson) -> float:
    """The slowest test cell, after an edit."""
    environment = os.environ | {"JPY_SESSION_NAME": str(path)}
    manager, client = start_new_kernel(cwd=path.parent, env=environment, stderr=subprocess.DEVNULL)

    def time_cell(code: str) -> float:
        def run() -> None:
            write_whole(path, edited(path))
            reply = client.execute_interactive(code, output_hook=lambda message: None)
            if reply["content"]["status"] != "ok":
                raise RuntimeError(reply["content"])

        run()
        return seconds(run)

    try:
        return max(time_cell(f"import autograder; autograder.check({p!r})") for p in lesson.parts)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def after_a_save(path: Path) -> float:
    command = [sys.executable, "-m", "autograder", "check", "--watch", "--json", str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as watcher:
        assert watcher.stdout
        verdict = watcher.stdout.readline

        def save() -> None:
            write_whole(path, edited(path))
            json.loads(verdict())

        try:
            verdict()
            return seconds(save, 7)
        finally:
            watcher.terminate()


def measure(lesson: Lesson, large: bool, workspace: Workspace) -> None:
    path, unit = workspace.exercise(lesson), import_time()
    path.write_text(right_notebook(lesson, large))
    times = [
        warm(path),
        in_a_kernel(path, lesson),
        after_a_save(path),
        seconds(lambda: loopcourse("check", path)),
        seconds(lambda: python("-m", "pytest", path, cwd=workspace.root)),
        seconds(lambda: python("-m", "nbgrader", "validate", path.name, cwd=path.parent), 1),
    ]
    row(lesson.number, "large" if large else "small", *(cell(time, unit) for time in times))


def report(chosen: list[Lesson]) -> None:
    ways = (
        "warm check",
        "notebook cell",
        "`--watch`",
        "cold `check`",
        "pytest",
        "nbgrader validate",
    )
    heading("Lesson", "Notebook", *ways)
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        workspace.update()
        for lesson in chosen:
            measure(lesson, False, workspace)
            if lesson.number in (1, 6):  # a notebook's size costs the same in every lesson
                measure(lesson, True, workspace)
