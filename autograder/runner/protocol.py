"""What the grader and the process that runs learner code say to each other, as JSON lines."""

from msgspec import Struct

from autograder.messages import Json
from autograder.record import Exchange, Place, Raised, Returned, Stopped, ToolRun

Position = tuple[int, int, int]  # a top-level statement's cell, line and column


class Opening(Struct):
    """What a new child needs before it reads anything else."""

    folder: str
    modules: list[str]


class Source(Struct, frozen=True):
    cell: int
    code: str


class Program(Struct, tag=True):
    """The submission. Sent once."""

    given: list[str]
    cells: list[Source]
    stubs: list[str]  # a part's untouched stub does not count as its definition
    parts: list[str]


class Load(Struct, tag=True):
    """Run the cells in a new namespace, then put our version of each of `stand_ins` in it."""

    skip: list[Position]
    skip_demos: bool  # leave out every statement that looks like a trial run
    stand_ins: list[str]
    reference: list[str]


class Try(Struct, tag=True):
    """Run one case. `make` and `run` are `module:function`."""

    part: str
    make: str
    run: str
    seed: str


class Entering(Struct, tag=True):
    position: Position


class CellFailed(Struct, tag=True):
    """A statement that raised, or a cell that did not parse, and the names it would have bound."""

    raised: Raised
    names: list[str]


class Loaded(Struct, tag=True):
    functions: list[str]


class Began(Struct, tag=True):
    """A new record starts."""


class Observed(Struct, tag=True):
    facts: Json


class Alive(Struct, tag=True):
    """Sent now and then, so that a killed run can still be placed."""

    place: Place | None
    importing: bool


class Done(Struct, tag=True):
    trouble: Raised | None = None  # what the scenario itself raised


Command = Program | Load | Try
Event = (
    Entering
    | CellFailed
    | Loaded
    | Began
    | Exchange
    | ToolRun
    | Returned
    | Raised
    | Stopped
    | Observed
    | Alive
    | Done
)
