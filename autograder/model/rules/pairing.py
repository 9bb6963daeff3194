"""Rules that span turns. Their paths count merged turns, as the API's do."""

from autograder.messages import Json, Turn, of_type
from autograder.model.failures import Rejection
from autograder.model.models import Traits
from autograder.model.rules.fields import reject

WAIT_TOOL = "wait_20261101"


def check_pairing(turns: list[Turn], tools: list[Json]) -> None:
    """Every call has one result at the start of the next turn, and every result has a call."""
    asked: dict[str, None] = {}  # a set that keeps its order
    running: set[str] = set()  # calls that may get further results in any later turn
    for index, turn in enumerate(turns):
        answered = _check_results(turn, index, asked, running) if turn.role == "user" else set()
        _check_answered(asked, answered, index - 1)
        if running and not of_type(tools, WAIT_TOOL):
            reject(f"messages.{index}", f"a `running` result needs the `{WAIT_TOOL}` tool")
        asked = _calls(turn, index) if turn.role == "assistant" else {}
    _check_answered(asked, set(), len(turns) - 1)


def check_ending(turns: list[Turn], traits: Traits) -> None:
    """A request ends on an assistant turn only to resume one that the server paused."""
    last = turns[-1]
    if last.role != "assistant" or traits.prefill:
        return
    if not of_type(last.blocks, "server_tool_use", "compaction"):
        raise Rejection(
            "This model does not support assistant message prefill. "
            "The conversation must end with a user message."
        )


def _calls(turn: Turn, index: int) -> dict[str, None]:
    ids: dict[str, None] = {}
    for at, block in enumerate(turn.blocks):
        if block["type"] == "tool_use":
            if block["id"] in ids:
                reject(f"messages.{index}.content.{at}", "`tool_use` ids must be unique")
            ids[block["id"]] = None
    return ids


def _check_results(turn: Turn, index: int, asked: dict[str, None], running: set[str]) -> set[str]:
    """Return the calls that this turn answers before it says anything else."""
    seen: set[str] = set()
    leading: set[str] = set()
    interrupted = False
    for at, block in enumerate(turn.blocks):
        if block["type"] != "tool_result":
            interrupted = True
            continue
        call = block["tool_use_id"]
        if call in running:
            running.remove(call)
        elif call not in asked:
            reject(
                f"messages.{index}.content.{at}",
                f"unexpected `tool_use_id` found in `tool_result` blocks: {call}. Each "
                "`tool_result` block must have a corresponding `tool_use` block in the previous "
                "message.",
            )
        elif call in seen:
            reject(
                f"messages.{index}.content.{at}",
                "each tool_use must have a single result. "
                f"Found multiple `tool_result` blocks with id: {call}",
            )
        seen.add(call)
        if not interrupted:
            leading.add(call)
        if block.get("status") == "running":
            running.add(call)
    return leading


def _check_answered(asked: dict[str, None], answered: set[str], index: int) -> None:
    if asked and (missing := [call for call in asked if call not in answered]):
        reject(
            f"messages.{index}",
            "`tool_use` ids were found without `tool_result` blocks immediately after: "
            f"{', '.join(missing)}. Each `tool_use` block must have a corresponding `tool_result` "
            "block in the next message.",
        )
