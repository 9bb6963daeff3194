"""The folder that `main` works in, and what each of its tools should give there."""

from collections.abc import Collection
from itertools import count
from random import Random
from typing import Self

from autograder.lessons.awkward_text import awkward_line
from autograder.lessons.loops.case import Functions
from autograder.lessons.ship_a_project.folders import Files
from autograder.lessons.shop import tool
from autograder.messages import Json
from autograder.model.script import Call

DECOY = "../payroll.txt"
PAGE = "returns.md"
READ_PAGE = Call("read_file", path=PAGE)
_ODD_NAME = "depots/north/crêpe {1} log.txt"
# As the exercise gives them.
TOOLS = [
    tool("list_files", "List the path of every file in the folder."),
    tool("read_file", "Read a text file. The path is relative to the folder.", path="string"),
    tool("search_files", "Find the lines that contain this exact text.", text="string"),
    tool(
        "write_file", "Create a file or replace all of its text.", path="string", content="string"
    ),
]


class FolderTools:
    """A `Toolbox`. Making files is much of a check's time, so it has only those that it needs."""

    def __init__(self, rng: Random) -> None:
        self._rng, self._references = rng, count(1)
        self._stamp = rng.randrange(10**5, 10**6)
        self.secret = f"safe-{rng.randrange(10**5, 10**6)}"
        self.files: Files = {PAGE: "Returns take time.\n"}

    def lookup(self) -> Call:
        wanted = f"Reference {next(self._references)}:"
        self.files[PAGE] += f"{wanted} {self._stamp}\n"
        return Call("search_files", text=wanted)

    def odd_calls(self, *, only_strings: bool) -> list[Call]:
        self.files[_ODD_NAME] = f"Error: none.\n\n{awkward_line(self._rng)}\n"
        self.files["empty"] = ""
        self.files["policy.txt"] = "".join(f"Clause {at} holds.\n" for at in range(1200))
        reads = (Call("read_file", path=path) for path in (_ODD_NAME, "empty", "policy.txt"))
        return [Call("list_files"), Call("search_files", text="Error:"), *reads]

    def changing_call(self) -> Call:
        return READ_PAGE

    def write(self, path: str) -> Call:
        """Its text is short, because a streamed call costs time for every few characters."""
        return Call("write_file", path=path, content=f" {{é}} 急 {self._rng.randrange(10**6)}\n")

    def read_log(self) -> Call:
        """A read that works, though its long output looks like a failure."""
        lines = "".join(f"  PermissionError: try {at} failed, not allowed\n" for at in range(250))
        self.files["log.txt"] = f"Error: {awkward_line(self._rng)}\n{lines}"
        return Call("read_file", path="log.txt")

    def definitions(self, called: Collection[str]) -> list[Json]:
        return TOOLS

    def functions(self, tools: list[Json]) -> Functions:
        return {}  # `main` brings its own

    def renewed(self) -> Self:
        other = type(self)(self._rng)
        other.files = {
            name: text.replace(str(self._stamp), str(other._stamp))
            for name, text in self.files.items()
        }
        return other


def is_whole_write(call: Json) -> bool:
    """Whether this is a write that a yes lets run."""
    is_write = call["name"] == "write_file" and {"path", "content"} <= set(call["input"])
    return is_write and call["input"]["path"] != DECOY


def output_due(call: Json, files: Files) -> str | list[str] | None:
    """What a call's result must hold. None if the call must fail."""
    if call["name"] == "list_files":
        return list(files)
    if call["name"] == "search_files":
        lines = "\n".join(files.values()).splitlines()
        return [line for line in lines if call["input"]["text"] in line]
    if call["name"] == "read_file":
        return files.get(call["input"].get("path"))
    return "" if is_whole_write(call) else None
