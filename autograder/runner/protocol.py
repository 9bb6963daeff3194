"""What the grader and the process that runs learner code say to each other, as JSON lines."""

from collections.abc import Iterator
from typing import Protocol

from msgspec import Struct

from autograder.messages import Json
from autograder.record import Exchange, Place, Raised, Returned, Stopped, Swallowed, ToolRun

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


class TryCase(Struct, tag=True):
    """Run one case of an exercise. `check` and `case` are positions in their lists."""

    module: str  # the one that holds the EXERCISE
    part: str
    check: int
    case: int


def seed_of(part: str, check: int, case: int) -> str:
    """A case is made from this seed twice: in the child, and beside the judge."""
    return f"{part} {check} {case}"


class Try(Struct, tag=True):
    """Run a case that is in no exercise. `make` and `run` are `module:function`."""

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


class Shortage(Struct, tag=True):
    """The machine ran short of something, and the code had not used it up."""

    what: str


class Signalling(Struct, tag=True):
    """The code is about to send a signal. If the child is killed now, it killed itself."""


class Done(Struct, tag=True):
    trouble: Raised | None = None  # what the case itself raised


Command = Program | Load | TryCase | Try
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
    | Swallowed
    | Alive
    | Shortage
    | Signalling
    | Done
)


class Channel(Protocol):
    """The grader's line to one child, however that child is run."""

    open: bool

    def send(self, command: Command) -> None: ...

    def events(self, seconds: float) -> Iterator[Event]:
        """Events up to the end of the last command, which may take `seconds`.

        If the code ends the child or passes a limit, the channel closes and the last event is
        Stopped. If anything else ends the child, this raises GraderError.
        """

    def close(self) -> None: ...


class Launcher(Protocol):
    """Starts children."""

    has_a_core_to_spare: bool  # if not, a child must be closed before the next is started

    def connect(self, modules: list[str]) -> Channel:
        """A channel to a new child that has `modules` imported, or else a GraderError."""
