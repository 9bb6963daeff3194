"""The course's own versions of the parts that this project's author had not finished."""

import contextlib
import inspect
import io
import json
import os
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_type_hints

import anthropic
import jsonschema
from anthropic.types import Message, ToolUseBlock, Usage

from autograder.learner.ship.package.cost import MODEL, dollars
from autograder.learner.ship.package.terminal import diff
from autograder.lessons.ship_a_project.processes import SECRET_NAME

Json = dict[str, Any]


def tool_schema(fn: Callable[..., Any]) -> Json:
    """The definition of a tool whose arguments are strings, numbers or booleans."""
    hints, parameters = get_type_hints(fn), inspect.signature(fn).parameters
    types = {str: "string", int: "integer", float: "number", bool: "boolean"}
    schema = {
        "type": "object",
        "properties": {name: {"type": types[hints[name]]} for name in parameters},
        "required": [name for name, each in parameters.items() if each.default is each.empty],
        "additionalProperties": False,
    }
    return {"name": fn.__name__, "description": inspect.getdoc(fn), "input_schema": schema}


def run_tool(
    call: ToolUseBlock,
    tools: list[Json],
    functions: Mapping[str, Callable[..., Any]],
    max_chars: int = 2000,
) -> Json:
    """The tool result for one call. Its arguments are checked before the function runs."""
    schemas = {tool["name"]: tool["input_schema"] for tool in tools}
    try:
        if call.name not in schemas:
            raise LookupError(f"There is no tool {call.name}. The tools are {', '.join(schemas)}.")
        for fault in jsonschema.Draft202012Validator(schemas[call.name]).iter_errors(call.input):
            raise ValueError(f"{fault.json_path}: {fault.message}")
        output = functions[call.name](**call.input)
        text, failed = output if isinstance(output, str) else json.dumps(output), False
    except Exception as error:
        text, failed = f"{type(error).__name__}: {error}", True
    if len(text) > max_chars:
        notice = "\n[truncated]"
        text = text[: max_chars - len(notice)] + notice
    return {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": failed}


def tokens_used(usage: Usage) -> int:
    """Every token that one request and its reply used."""
    cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
    return usage.input_tokens + usage.output_tokens + cached


def is_stuck(calls: list[tuple[str, Json, str]], repeats: int = 3, window: int = 10) -> bool:
    """Whether the same call has lately had the same result too often."""
    recent = calls[-window:]
    return any(recent.count(call) >= repeats for call in recent)


def next_step(reply: Message) -> str:
    """What to do with this reply, in a word."""
    match reply.stop_reason:
        case "end_turn" | "stop_sequence":
            return "done"
        case "tool_use":
            return "run_calls"
        case "pause_turn":
            return "call_again"
        case "max_tokens" | "model_context_window_exceeded":
            return "truncated"
        case "refusal":
            return "refused"
    return "unexpected"


def _blocks(message: Json, kind: str) -> list[Json]:
    content = message["content"]
    return [] if isinstance(content, str) else [b for b in content if b["type"] == kind]


def _without_thinking(message: Json) -> Json:
    stale = _blocks(message, "thinking") + _blocks(message, "redacted_thinking")
    if not stale:
        return message
    return message | {"content": [block for block in message["content"] if block not in stale]}


def compact(
    client: anthropic.Anthropic, messages: list[Json], tools: list[Any], keep_last: int = 2
) -> list[Json]:
    """The task, a summary of the old rounds, and the latest ones. Blocks must be dicts."""
    cut = max(1, len(messages) - keep_last)
    while cut < len(messages) and _blocks(messages[cut], "tool_result"):
        cut += 1
    if cut == 1:
        return list(messages)
    plain: list[Any] = [_without_thinking(message) for message in messages]
    ask = "Summarise the work so far. Keep every request of mine, and every finding and number."
    reply = client.messages.create(
        model=MODEL,
        max_tokens=4096,
        tools=tools,
        tool_choice={"type": "none"},
        messages=[*plain[:cut], {"role": "user", "content": ask}],
    )
    summary = "\n".join(block.text for block in reply.content if block.type == "text")
    return [plain[0], {"role": "user", "content": f"Your notes so far:\n{summary}"}, *plain[cut:]]


def find_fault(messages: list[Json]) -> tuple[str, int] | None:
    """The first place where tool calls and their results do not match, as (kind, index)."""
    waiting: set[str] = set()
    for index, message in enumerate(messages):
        answered = {result["tool_use_id"] for result in _blocks(message, "tool_result")}
        if waiting - answered:
            return "unanswered-call", index - 1
        if answered - waiting:
            return "orphan-result", index
        waiting = {call["id"] for call in _blocks(message, "tool_use")}
    return None


def edit_file(file: Path, old: str, new: str, approve: Callable[[str], bool]) -> str:
    """Replace the one place where `old` is in the file with `new`, if the user agrees."""
    before = file.read_bytes().decode()
    if not old:
        raise ValueError("old is empty. Give the exact text to replace.")
    if old not in before:
        raise ValueError(f"old was not found in {file.name}. Read it again, and copy exactly.")
    if (count := before.count(old)) > 1:
        raise ValueError(f"old was found {count} times. Include more of the text around it.")
    after = before.replace(old, new)
    if not approve(diff(file.name, before, after)):
        raise PermissionError("the user did not allow this edit")
    file.write_bytes(after.encode())
    return f"Edited {file.name}."


def make_run_tests(
    command: list[str],
    folder: Path,
    approve: Callable[[str], bool],
    run: Callable[[Sequence[str], Path, dict[str, str], float], tuple[int, str]],
    seconds: float = 60,
    max_chars: int = 4000,
) -> Callable[[], str]:
    """The tool that runs this one command in this folder."""

    def run_tests() -> str:
        if not approve(f"Run {' '.join(command)}?"):
            raise PermissionError("the user did not allow the tests to run")
        env = {name: value for name, value in os.environ.items() if not SECRET_NAME.search(name)}
        status, output = run(command, folder, env, seconds)
        notice = "[truncated]\n" if len(output) > max_chars else ""
        return f"exit status {status}\n{notice}{output[-max_chars:]}"

    return run_tests


def run_evals(
    agent: Callable[[list[str], anthropic.Anthropic], int],
    client: anthropic.Anthropic,
    cases: list[Json],
) -> Json:
    """Run each case in a folder of its own, and report the pass rate, the cost and the failures."""
    failed, spent = [], 0.0
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            folder, trace = Path(scratch, "folder"), Path(scratch, "trace.jsonl")
            folder.mkdir()
            trace.touch()
            for name, text in case["files"].items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(text.encode())
            argv = [case["task"], "--folder", str(folder), "--yes", "--trace", str(trace)]
            try:
                with contextlib.redirect_stdout(io.StringIO()) as output:
                    status = agent(argv, client)
                if status != 0 or not case["check"](output.getvalue(), folder):
                    failed.append(case["name"])
            except Exception as error:
                print(f"{case['name']}: {error!r}", file=sys.stderr)
                failed.append(case["name"])
            for event in map(json.loads, trace.read_bytes().splitlines()):
                if event["event"] == "reply":
                    spent += dollars(event["usage"], MODEL) or 0
    return {"pass_rate": 1 - len(failed) / len(cases), "dollars": spent, "failed": failed}
