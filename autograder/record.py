"""What a run of learner code leaves behind: plain data, for a judge in another process."""

import re
from typing import Any, Literal

from msgspec import Struct

from autograder.messages import Json, messages_of

_FUNCTION = re.compile(r"^(?:async )?def (\w{1,60})", re.MULTILINE)


class Place(Struct, frozen=True):
    """A line of the learner's code. `cell` counts all of a notebook's cells; 0 is a .py file."""

    cell: int
    line: int
    code: str = ""
    cell_name: str = ""

    def __str__(self) -> str:
        return f"line {self.line} of {self.cell_name}" if self.cell_name else f"line {self.line}"


def place_in(cell: int, source: str, line: int) -> Place:
    """A place whose cell is named by what it holds, since no editor shows a cell's position."""
    lines = source.split("\n")
    code = lines[line - 1].strip()[:200] if 0 < line <= len(lines) else ""
    if not cell:
        return Place(cell, line, code)
    if function := _FUNCTION.search(source):
        return Place(cell, line, code, f"the cell that defines `{function[1]}`")
    first = source.strip().partition("\n")[0][:40]
    return Place(cell, line, code, f"the cell that begins `{first}`")


class Exchange(Struct, tag=True):
    """One request for a reply and its response. Headers are never kept: they can hold a key."""

    request: Json
    status: int
    response: Json  # the whole message, also when it was streamed, or the error envelope
    place: Place | None = None

    @property
    def ok(self) -> bool:
        return self.status == 200

    @property
    def messages(self) -> list[Any]:
        return messages_of(self.request)

    @property
    def error(self) -> str:
        error = self.response.get("error")
        return str(error.get("message", "")) if isinstance(error, dict) else ""


class Raised(Struct, tag=True):
    """An exception. `types` names its class and then the bases, as in `__mro__`."""

    types: list[str]
    message: str
    place: Place | None = None
    during: "Raised | None" = None  # the exception that was being handled
    stub: bool = False  # it came from the exercise's own `raise NotImplementedError()` line

    def is_a(self, name: str) -> bool:
        return name in self.types

    def __str__(self) -> str:
        name = self.types[0] if self.types else "Exception"
        return f"{name}: {self.message}" if self.message else name


# A slip is a mistake in the code whatever its input, such as a NameError. Bad input can also cause
# a possible slip. The rest is expected: a failing tool, an API error, a class that `except` names.
SwallowedKind = Literal["slip", "possible-slip", "expected"]


class Swallowed(Struct, tag=True):
    """An exception that the learner's own `except` or `contextlib.suppress` caught."""

    raised: Raised
    caught_at: Place | None
    kind: SwallowedKind


class Returned(Struct, tag=True):
    """A return value as JSON data, with the name of its type and its `repr`."""

    value: Any
    kind: str
    shown: str


class Stopped(Struct, tag=True):
    """A run that did not end by itself."""

    why: Literal["runaway", "timeout", "slept", "spun", "died", "flooded", "other-client"]
    place: Place | None = None


class ToolRun(Struct, tag=True):
    """One run of a tool's function, after `after` exchanges."""

    name: str
    input: Json
    after: int
    output: Any = None
    raised: Raised | None = None


class Record(Struct):
    """One call of the learner's function. `seen` is what the case observed after it."""

    exchanges: list[Exchange] = []
    tool_runs: list[ToolRun] = []
    returned: Returned | None = None
    raised: Raised | None = None
    stopped: Stopped | None = None
    seen: Json = {}
    swallowed: list[Swallowed] = []  # the first of each class from each line

    @property
    def replies(self) -> list[Json]:
        return [exchange.response for exchange in self.exchanges if exchange.ok]

    @property
    def value(self) -> Any:
        return self.returned.value if self.returned else None
