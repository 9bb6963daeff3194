"""A process and a warm worker for each core."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from autograder.errors import UnusableInput
from autograder.runner import confine
from autograder.runner.worker import Worker

_STUDENTS_WORTH_A_PROCESS = 4

_task: Callable[[Any], Any] | None = None  # in a process of the pool

Job = TypeVar("Job")
Done = TypeVar("Done")


def require_confinement(way_out: str) -> None:
    if reason := confine.why_not():
        raise UnusableInput(
            f"cannot confine students' code: {reason}. To run it with all your rights, {way_out}"
        )


@contextmanager
def graded_in_parallel(
    task: Callable[[Job, Worker], Done], jobs: list[Job], confined: bool, most: int | None
) -> Iterator[Iterator[Done]]:
    """Gives the results as they come. The workers start at once, and not at all for no jobs."""
    count = min(len(jobs), most or min(_cores(), -(-len(jobs) // _STUDENTS_WORTH_A_PROCESS)))
    if count == 0:
        yield iter([])
    elif count == 1:
        with Worker(confined) as worker:
            yield (task(job, worker) for job in jobs)
    else:
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        pool = ProcessPoolExecutor(count, context, _start_grader, (task, confined))
        try:
            futures = as_completed([pool.submit(_do, job) for job in jobs])
            yield (future.result() for future in futures)
        except BrokenProcessPool as error:
            words = "a grading process stopped; what was graded is saved, so run this again"
            raise UnusableInput(words) from error
        finally:
            pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _start_grader(task: Callable[..., Any], confined: bool) -> None:
    global _task
    if sys.platform == "linux":
        with suppress(OSError):  # so that a message from a child does not preempt the child
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    _task = partial(task, worker=Worker(confined))
    signal.signal(signal.SIGINT, lambda *_: os._exit(1))
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    """A pool's processes would wait for ever for a parent that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(job: Any) -> Any:
    assert _task
    return _task(job)
