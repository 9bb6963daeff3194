"""Habits that pass here and are risky on the real API. They earn a note, never a finding."""

from collections.abc import Iterator

from autograder.messages import of_type, turns_of
from autograder.record import Record


def risky_habits(record: Record) -> Iterator[str]:
    last = next((each for each in reversed(record.exchanges) if each.ok), None)
    if last is None:
        return
    messages = last.messages
    # A request that is no turn of a loop, such as one for a summary, has to say what it wants.
    may_call = last.request.get("tools") and last.request.get("tool_choice") != {"type": "none"}
    is_turn = may_call and record.tool_runs
    if any(isinstance(message, dict) and "stop_reason" in message for message in messages):
        yield (
            "You append the whole response object, with its id and usage. The API documents only "
            'role and content: append {"role": "assistant", "content": reply.content}.'
        )
    for turn in turns_of(messages):
        if turn.role == "assistant" and any(None in block.values() for block in turn.blocks):
            yield (
                "Your replies go back with null fields, as plain model_dump() writes them. Some "
                "servers refuse those. Appending reply.content as it is avoids them."
            )
        if is_turn and of_type(turn.blocks, "tool_result") and of_type(turn.blocks, "text"):
            yield (
                "You add text after tool results. That is valid, but a real model sometimes "
                "answers it with an empty reply. Standing instructions belong in the system prompt."
            )
