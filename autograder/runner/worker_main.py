"""The warm worker's main: pay for the imports once, then fork a child for each submission.

Without fork, the same process becomes the child, and is used once.
"""

import gc
import os
import select
import signal
import socket
import time
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from autograder.environment import speed_up_imports

_QUIET_SECONDS = 0.03  # a check that wants a second child has asked by then


def main(mode: str) -> NoReturn:
    speed_up_imports()
    import_module("autograder.runner.child")
    from autograder.runner.warm_up import warm_up_sdk, warm_up_the_rest

    warm_up_sdk()
    if mode == "confined":
        warm_up_the_rest()
    if mode == "once":
        _serve_once()
    _serve_forks(confined=mode == "confined")


def _prepare(message: bytes) -> str:
    """Import the lesson, and return the job's folder."""
    import msgspec

    from autograder.runner.protocol import Opening
    from autograder.runner.warm_up import import_lessons

    opening = msgspec.json.decode(message, type=Opening)
    import_lessons(opening.modules)
    gc.freeze()  # so that a child's collector does not touch, and so copy, every page
    return opening.folder


def _serve_once() -> NoReturn:
    from autograder.runner.child import obey, settle_in

    commands, events = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    opening = commands.readline()
    if not opening:
        os._exit(0)
    settle_in(_prepare(opening))
    events.write(b"%d\n" % os.getpid())
    events.flush()
    obey(commands, events)


def _was_killed(child: int) -> bool:
    """Whether a child that has gone quiet was killed by a signal that no crash sends."""
    from autograder.runner.worker import KILLING_SIGNALS

    for _ in range(200):  # its channel closes a moment before it can be waited for
        if ending := os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            return ending.si_code != os.CLD_EXITED and ending.si_status in KILLING_SIGNALS
        time.sleep(0.005)
    return False


def _serve_forks(confined: bool) -> NoReturn:
    from autograder.runner.child import obey, settle_in
    from autograder.runner.scratch import remove_scratch
    from autograder.runner.warm_up import warm_up_the_rest
    from autograder.runner.worker import DONE_WITH, NO, WAS_IT_KILLED, YES

    control, confinement = socket.socket(fileno=0), None
    folders: dict[int, str] = {}  # of each child that has not been waited for
    spent: list[str] = []
    passed_a_cap = False

    def end(child: int) -> None:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        spent.append(folders.pop(child))

    while True:
        if (folders or spent) and not select.select([control], [], [], _QUIET_SECONDS)[0]:
            warm_up_the_rest()  # only now, so that a learner's first check does not wait for it
        message, descriptors, _, _ = socket.recv_fds(control, 65536, 1)
        if message.startswith(WAS_IT_KILLED):
            child = int(message[1:])  # if it is not ours, its own worker was killed
            was_killed = child not in folders or (not passed_a_cap and _was_killed(child))
            control.send(YES if was_killed else NO)
            continue
        if message.startswith(DONE_WITH):
            if (child := int(message[1:])) in folders:
                end(child)
            continue
        if confined or not message:  # only one child at a time can be watched
            for child in list(folders):
                end(child)
        # Remove folders that the grader left behind. It may still be removing the latest.
        while len(spent) > (2 if message else 0):
            remove_scratch(spent.pop(0))
        if not message:
            os._exit(0)
        folder = _prepare(message)
        if confined and confinement is None:
            from autograder.runner.confine import Confinement

            confinement = Confinement()
        if child := os.fork():
            os.close(descriptors[0])
            folders[child] = folder
            if confinement:
                passed_a_cap = confinement.watch(child, folder, control)
            continue
        os.setsid()
        settle_in(folder)  # this also closes the control socket, which is standard input
        control.detach()
        channel = socket.socket(fileno=descriptors[0])
        if confinement:
            confinement.enter(Path(folder))
        channel.sendall(b"%d\n" % os.getpid())
        obey(channel.makefile("rb"), channel.makefile("wb"))
