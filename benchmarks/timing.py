"""Measuring, and the unit that everything is measured in: the time to import the SDK."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


def seconds(action: Callable[[], object], repeats: int = 3) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def python(*arguments: object, cwd: Path | None = None, allow: tuple[int, ...] = (0,)) -> str:
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode not in allow:
        raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def loopcourse(*arguments: object, cwd: Path | None = None) -> str:
    return python("-m", "autograder", *arguments, cwd=cwd)


def import_time() -> float:
    return seconds(lambda: python("-c", "import anthropic"))


def cell(time: float, unit: float) -> str:
    return f"{time * 1000:,.0f} ms ({time / unit:.2f})"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))
