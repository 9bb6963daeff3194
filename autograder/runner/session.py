"""One submission in a child: load it, try cases on it, and carry on when the child is lost."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from autograder.errors import UnusableInput
from autograder.lessons.spec import Exercise
from autograder.record import (
    Exchange,
    Place,
    Raised,
    Record,
    Returned,
    Stopped,
    Swallowed,
    ToolRun,
    place_in,
)
from autograder.runner.errors import GraderError
from autograder.runner.protocol import (
    Began,
    CellFailed,
    Channel,
    Done,
    Entering,
    Launcher,
    Load,
    Loaded,
    Observed,
    Position,
    Shortage,
    Try,
    TryCase,
)
from autograder.runner.submission import Submission

LOAD_SECONDS = 2.0  # for one top-level statement
_HANGS_BEFORE_SKIPPING_DEMOS = 3
_HANGS_BEFORE_GIVING_UP = 8
_MAX_FAILURES_KEPT = 1000
_OUR_IMPORTS = re.compile(r"^from (autograder\.[\w.]+) import", re.MULTILINE)


@dataclass
class Loading:
    """How running the cells went."""

    functions: list[str] = field(default_factory=list)
    failures: list[CellFailed] = field(default_factory=list)
    abandoned: list[Place] = field(default_factory=list)  # statements that hung or ended Python


class Session:
    def __init__(self, submission: Submission, exercise: Exercise, worker: Launcher) -> None:
        self._lesson, self._exercise, self._worker = submission.lesson, exercise, worker
        self._program = submission.program()
        given_imports = _OUR_IMPORTS.findall("\n".join(self._program.given))
        self._exercise_module = f"autograder.lessons.{self._lesson.slug}.exercise"
        self._modules = [*exercise.preload, self._exercise_module, *given_imports]
        self._channel: Channel | None = None
        self._skip: list[Position] = []
        self._stand_ins: list[str] = []
        self._started: TryCase | None = None  # a case that the child has before it is asked for
        self.is_our_solution = False
        self.shortage = ""  # what the machine has run short of since the cells were last run

    def close(self) -> None:
        self._started = None
        if self._channel:
            self._channel.close()

    def for_our_solution(self) -> "Session":
        """The same on our solution. A worker may allow only one child, so this one's is ended."""
        self.close()
        ours = Session(
            Submission(self._lesson, self._lesson.solution), self._exercise, self._worker
        )
        ours.is_our_solution = True
        return ours

    def load(self, stand_ins: list[str]) -> Loading:
        """Run the cells afresh. A statement that hangs or ends Python is left out from then on."""
        self._stand_ins, self.shortage = stand_ins, ""
        if self._started:
            self.close()
        loading = None
        while loading is None and len(self._skip) < _HANGS_BEFORE_GIVING_UP:
            loading = self._load_once()
        if loading is None:  # refuse, since a 0 here could be wrong
            raise UnusableInput("the cells could not be run: they kept hanging or ending Python")
        code = {each.cell: each.code for each in self._program.cells}
        loading.abandoned = [place_in(at, code.get(at, ""), line) for at, line, _ in self._skip]
        return loading

    def mentioned_beside(self, part: str, names: list[str]) -> list[str]:
        """Those of `names` that are called in the code from the part's definition on."""
        code = "".join(cell.code.partition(f"def {part}(")[2] for cell in self._program.cells)
        return [name for name in names if f"{name}(" in code]

    def reload(self) -> None:
        self.load(self._stand_ins)

    def try_case(self, part: str, check: int, case: int) -> tuple[list[Record], Raised | None]:
        """The records of one case, and what the case itself raised, if anything."""
        return self._records(TryCase(self._exercise_module, part, check, case))

    def start_case(self, part: str, check: int, case: int) -> None:
        """Let the child run the next case while the last is judged. Then try it, or load again."""
        if self._worker.has_a_core_to_spare and self._channel and self._channel.open:
            self._started = TryCase(self._exercise_module, part, check, case)
            self._channel.send(self._started)

    def attempt(
        self, part: str, make: Callable[..., Any], run: Callable[..., Any], seed: str
    ) -> tuple[list[Record], Raised | None]:
        """The same for a case that is in no exercise. Both functions must be importable."""
        return self._records(Try(part, _path(make), _path(run), seed))

    def _records(self, command: TryCase | Try) -> tuple[list[Record], Raised | None]:
        if not (self._channel and self._channel.open) or self._started not in (None, command):
            self.reload()
        channel = self._connected()
        if not self._started:
            channel.send(command)
        self._started = None
        records: list[Record] = []
        for event in channel.events(self._exercise.seconds):
            if isinstance(event, Done):
                return records, event.trouble
            if isinstance(event, Shortage):
                self.shortage = event.what
                continue
            if isinstance(event, Began) or not records:
                records.append(Record())
            _add(records[-1], event)
        return records, None

    def _connected(self) -> Channel:
        if not (self._channel and self._channel.open):
            self._channel = self._worker.connect(self._modules)
            self._channel.send(self._program)
        return self._channel

    def _load_once(self) -> Loading | None:
        channel = self._connected()
        careful = len(self._skip) >= _HANGS_BEFORE_SKIPPING_DEMOS
        channel.send(Load(self._skip, careful, self._stand_ins, self._reference()))
        loading, position = Loading(), None
        for event in channel.events(LOAD_SECONDS):
            if isinstance(event, Entering):
                position = event.position
            elif isinstance(event, CellFailed) and len(loading.failures) < _MAX_FAILURES_KEPT:
                loading.failures.append(event)
            elif isinstance(event, Shortage):
                self.shortage = event.what
            elif isinstance(event, Done):
                channel.close()
                raise GraderError(self.shortage or f"its own code raised {event.trouble}")
            elif isinstance(event, Loaded):
                loading.functions = event.functions
                return loading
        channel.close()
        if position is None:  # none of the learner's code had run
            raise GraderError(self.shortage or "the exercise's given cells did not finish")
        self._skip.append(position)
        return None

    def _reference(self) -> list[str]:
        """Our answer cells, as far as the last one that stands in and no further."""
        if not self._stand_ins:
            return []
        wanted = self._lesson.parts[: self._lesson.parts.index(self._stand_ins[-1]) + 1]
        return [cell.source for cell in self._lesson.solution if cell.grade_id in wanted]


def _path(function: Callable[..., Any]) -> str:
    return f"{function.__module__}:{function.__qualname__}"


def _add(record: Record, event: object) -> None:
    match event:
        case Exchange():
            record.exchanges.append(event)
        case ToolRun():
            record.tool_runs.append(event)
        case Returned():
            record.returned = event
        case Raised():
            record.raised = event
            record.swallowed = [it for it in record.swallowed if it.raised != event]  # raised again
        case Swallowed():
            record.swallowed.append(event)
        case Stopped():
            record.stopped = record.stopped or event
        case Observed():
            record.seen.update(event.facts)
