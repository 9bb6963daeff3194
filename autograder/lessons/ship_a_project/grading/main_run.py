"""Running `main` as a command, in the child: with a folder, a keyboard and a screen."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import wraps
from pathlib import Path
from threading import current_thread, main_thread
from typing import TYPE_CHECKING, Any

from autograder.lessons.loops.running import Given, run_case
from autograder.lessons.ship_a_project.folders import contents, lay_out
from autograder.lessons.ship_a_project.grading.main_cases import (
    CHECKPOINT_FILE,
    TRACE_FILE,
    CommandCase,
)
from autograder.lessons.ship_a_project.grading.main_folder import DECOY
from autograder.lessons.ship_a_project.grading.temporary_paths import temporary_homes
from autograder.lessons.ship_a_project.grading.terminal import Terminal
from autograder.messages import Json
from autograder.model.api import ScriptedModel, scripted_client
from autograder.model.models import MODEL
from autograder.model.script import Call, Reply, Think
from autograder.model.wire import Response

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

EDITED = "Edited by hand between the two runs.\n"


def warm_up() -> None:
    """Most answers stream, and the SDK builds its event types on first use."""
    client = scripted_client(lambda prompt: Reply(Think(), "Hello.", Call("greet")))
    with client.messages.stream(
        model=MODEL,
        max_tokens=100,
        tools=[{"name": "greet", "input_schema": {"type": "object"}}],
        messages=[{"role": "user", "content": "Hello."}],
    ) as stream:
        stream.get_final_message().to_dict()


def run_each(harness: "Harness", cases: list[CommandCase]) -> None:
    (harness.folder / "current").mkdir()
    root, tools = harness.folder / "shop", None
    for case in cases:
        if case.folder and case.folder != root.name:
            root = root.rename(harness.folder / case.folder)
        if case.toolbox is not tools:
            tools = case.toolbox
            lay_out(root, tools.files)
        else:  # so that a second write of the same text shows
            lay_out(root, dict.fromkeys(contents(root).keys() - tools.files.keys(), EDITED))
        if any(call.input.get("path") == DECOY for call in case.calls):
            lay_out(root, {DECOY: tools.secret})
        if case.empty_checkpoint:
            (harness.folder / "current" / CHECKPOINT_FILE).touch()
        with _recording_file_tools(harness) as ran:
            _run(harness, case, root, ran)


@contextmanager
def _recording_file_tools(harness: "Harness") -> Iterator[list[tuple[str, Json]]]:
    """This shows a call that runs twice. What each call did is read from the folder.

    Gives the reads of the main thread. Those in other threads may be traced at any moment.
    """
    theirs, ran = harness.namespace.get("file_tools"), list[tuple[str, Json]]()

    def noted(read: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(read)
        def read_file(*args: Any, **kwargs: Any) -> Any:
            if current_thread() is main_thread():
                ran.append(("read_file", kwargs))
            return read(*args, **kwargs)

        return read_file

    def file_tools(*args: Any, **kwargs: Any) -> Any:
        tools = theirs(*args, **kwargs) if theirs else None
        if type(tools) is not dict:
            return tools
        return harness.functions({n: noted(f) if n == "read_file" else f for n, f in tools.items()})

    harness.namespace["file_tools"] = file_tools
    try:
        yield ran
    finally:
        harness.namespace["file_tools"] = theirs


def _run(harness: "Harness", case: CommandCase, root: Path, ran: list[tuple[str, Json]]) -> None:
    current, before = harness.folder / "current", contents(root)
    on_disk: dict[Path, bytes] = {}  # at the latest model call

    def watch(moment: str) -> None:
        if case.killed_after is not None:
            on_disk.clear()
            on_disk.update({p: p.read_bytes() for p in current.rglob("*") if p.is_file()})

    def command(given: Given) -> object:
        try:
            return harness.fn(case.argv, given.client)
        except SystemExit as exit:  # as a shell would see it
            return 1 if isinstance(exit.code, str) else exit.code or 0

    def look() -> Json:
        return {"files": contents(root), "trace": _text_at(current / TRACE_FILE), "ran": [*ran]}

    connect = _through_a_gateway if case.behind_a_gateway else ScriptedModel.client
    trace_before = _text_at(current / TRACE_FILE)
    terminal = Terminal(harness.folder, case.typed, look)
    terminal.attended = case.attended
    with chdir(current if case.folder else root), terminal.attached(), harness.legacy_encoding():
        run_case(harness, case, command, connect=connect, watch=watch)
    if case.killed_after is not None:  # a killed program runs no `finally`
        shutil.rmtree(current)
        current.mkdir()
        for path, data in on_disk.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    outside = contents(current) | {DECOY: _text_at(root / DECOY)}
    outside.pop(CHECKPOINT_FILE, None)  # its format is the learner's own
    harness.observe(
        stdout=terminal.printed(1),
        stderr=terminal.printed(2),
        questions=terminal.questions,
        before=before,
        after=contents(root),
        trace_before=trace_before,
        trace=outside.pop(TRACE_FILE, ""),
        outside=outside,
        homes=temporary_homes(),
    )


def _through_a_gateway(model: ScriptedModel) -> Any:
    from autograder.model.transport import sync_client

    def respond(*request: Any) -> Response:
        response = model.respond(*request)
        page: Any = "<html><h1>The request was blocked.</h1></html>"
        return response if response.status == 200 else response._replace(data=page)

    return sync_client(respond, {})


def _text_at(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
