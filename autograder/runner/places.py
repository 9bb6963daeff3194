"""Finding the learner's own line in a stack or a traceback."""

import dis
import linecache
import re
import traceback
from types import FrameType, TracebackType

from autograder.lessons.to_json import plain_text
from autograder.record import Place, Raised, place_in
from autograder.runner.protocol import Alive

_CELL = re.compile(r"<cell (\d+)>")

stub_lines: set[tuple[int, int]] = set()  # the cell and line of each stub that is still there


def register(cell: int, code: str) -> str:
    """Give a cell a file name under which `inspect` and tracebacks find its lines."""
    name = f"<cell {cell}>"
    linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
    return name


def place_at(filename: str, line: int) -> Place | None:
    match = _CELL.fullmatch(filename)
    return match and place_in(int(match[1]), "".join(linecache.getlines(filename)), line)


def is_learners(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<cell ")


def is_ours(frame: FrameType) -> bool:
    """Whether a frame is in this package, as those of a case's tools are."""
    module = frame.f_globals.get("__name__")
    return isinstance(module, str) and module.startswith("autograder.")


def tracebacks(error: BaseException) -> list[TracebackType]:
    """Each step of an error's traceback, innermost last."""
    steps, step = [], error.__traceback__
    while step:
        steps.append(step)
        step = step.tb_next
    return steps


def is_raised_on_purpose(error: BaseException) -> bool:
    """Whether a `raise` in the learner's code or in a case made the error, and not the system."""
    if not (steps := tracebacks(error)):
        return True
    frame, at = steps[-1].tb_frame, steps[-1].tb_lasti
    is_raise = dis.opname[frame.f_code.co_code[at]] == "RAISE_VARARGS"
    return is_raise and (is_learners(frame) or is_ours(frame))


def _place(frame: FrameType, line: int | None) -> Place | None:
    return place_at(frame.f_code.co_filename, line or frame.f_code.co_firstlineno)


def place_of_frame(frame: FrameType | None) -> Place | None:
    """Of the innermost frame that is the learner's. `walk_stack` would work out every line."""
    while frame and not is_learners(frame):
        frame = frame.f_back
    return frame and _place(frame, frame.f_lineno)


def alive_at(frame: FrameType) -> Alive:
    files = [each.f_code.co_filename for each, _ in traceback.walk_stack(frame)]
    return Alive(place_of_frame(frame), "<frozen importlib._bootstrap>" in files)


def describe(error: BaseException) -> Raised:
    raised = _describe_one(error)
    raised.during = _describe_one(error.__context__) if error.__context__ else None
    return raised


def _describe_one(error: BaseException) -> Raised:
    own = [step for step in tracebacks(error) if is_learners(step.tb_frame)]
    place = _place(own[-1].tb_frame, own[-1].tb_lineno) if own else None
    try:
        message = str(error)
    except Exception:  # a learner's own __str__
        message = ""
    if isinstance(error, SyntaxError) and (at := place_at(error.filename or "", error.lineno or 1)):
        place, message = at, error.msg
    types = [kind.__name__ for kind in type(error).__mro__]
    is_stub = place is not None and (place.cell, place.line) in stub_lines
    return Raised(types, plain_text(message[:2000]), place, stub=is_stub)
