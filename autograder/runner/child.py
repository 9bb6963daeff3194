"""The process in which learner code runs. It obeys commands until it is killed."""

import gc
import os
import pkgutil
import random
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from random import Random
from typing import Any, BinaryIO, NoReturn

import msgspec

import autograder
from autograder.lessons.harness import Harness
from autograder.messages import Json
from autograder.runner.cells import Cells, do_nothing
from autograder.runner.protocol import (
    Command,
    Done,
    Load,
    Loaded,
    Program,
    Shortage,
    Try,
    TryCase,
    seed_of,
)
from autograder.runner.recorder import Recorder

_decode = msgspec.json.Decoder(Command).decode


def settle_in(folder: str) -> None:
    """Give the child its own folder, and nothing to read from or print to."""
    os.chdir(folder)
    tempfile.tempdir = folder
    os.environ.update(HOME=folder, USERPROFILE=folder, TMPDIR=folder)
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    os.close(null)
    sys.argv = ["submission"]


def obey(commands: BinaryIO, events: BinaryIO) -> NoReturn:
    gc.set_threshold(50_000)  # a check is short, and the usual 700 costs a twentieth of it
    gc.enable()
    recorder = Recorder(events)
    recorder.install()
    for name in autograder.__all__:  # a learner's own calls of check() must not start a grader
        setattr(autograder, name, do_nothing)
    namespace: Json = {}
    try:
        for line in commands:
            match _decode(line):
                case Program() as program:
                    cells = Cells(program, recorder)
                case Load() as load:
                    namespace = cells.load(load)
                    recorder.emit(Loaded([name for name, it in namespace.items() if callable(it)]))
                case TryCase() | Try() as attempt:
                    recorder.emit(_try(attempt, namespace, recorder))
    except BaseException as error:  # from a given cell or from this package
        recorder.emit(Done(recorder.describe(error)))
    finally:
        os._exit(0)  # without waiting for threads that learner code left running


def _look_up(attempt: TryCase | Try) -> tuple[Callable[..., Any], Callable[..., Any], str]:
    """The function that makes the case, the one that runs it, and the seed."""
    if isinstance(attempt, Try):
        return pkgutil.resolve_name(attempt.make), pkgutil.resolve_name(attempt.run), attempt.seed
    parts = import_module(attempt.module).EXERCISE.parts
    check = next(part for part in parts if part.name == attempt.part).checks[attempt.check]
    return check.cases[attempt.case], check.run, seed_of(attempt.part, attempt.check, attempt.case)


def _try(attempt: TryCase | Try, namespace: Json, recorder: Recorder) -> Done:
    done = Done()
    try:
        make, run, seed = _look_up(attempt)
        random.seed(f"learner {seed}")  # so that the same code always gets the same score
        run(Harness(recorder, namespace, attempt.part), make(Random(seed)))
    except BaseException as error:
        done = Done(recorder.describe(error))
    if what := recorder.shortages.full_disk():
        recorder.emit(Shortage(what))
    return done
