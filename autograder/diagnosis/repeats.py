"""A stuck loop: the same call, with the same result, again and again."""

import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from autograder.diagnosis.comparison import quoted, show_call
from autograder.messages import Json, content_blocks, of_type, text_of, turns_of
from autograder.result import Finding

REPEATS, WINDOW = 3, 10


class Answered(NamedTuple):
    call: Json
    result: Json | None


def paired(calls: Iterable[Json], results: Iterable[Json]) -> list[Answered]:
    """One round's calls, each with its result if it has one."""
    by_id = {str(result.get("tool_use_id")): result for result in results}
    return [Answered(call, by_id.pop(str(call.get("id")), None)) for call in calls]


def answered_calls(messages: Sequence[Any]) -> Iterator[Answered]:
    turns = turns_of(messages)
    for at, turn in enumerate(turns):
        after = turns[at + 1].blocks if at + 1 < len(turns) else []
        yield from paired(of_type(turn.blocks, "tool_use"), of_type(after, "tool_result"))


def stuck_loop(calls: Sequence[Answered]) -> Finding | None:
    """The first call to occur, with one result, REPEATS times among the last WINDOW calls."""
    keys = [_key(answered) for answered in calls]
    recent: deque[str | None] = deque(maxlen=WINDOW)
    for at, key in enumerate(keys):
        recent.append(key)
        if key and recent.count(key) >= REPEATS:
            since = range(at + 1 - len(recent), len(keys))
            return _finding(calls[at], [each + 1 for each in since if keys[each] == key])
    return None


def _key(answered: Answered) -> str | None:
    call, result = answered
    if result is None:
        return None
    content = result.get("content")
    blocks = content_blocks(content)
    only_text = content is None or (blocks and blocks == of_type(blocks, "text"))
    said = text_of(content) if only_text else content
    return json.dumps([call.get("name"), call.get("input"), said], sort_keys=True)


def _finding(answered: Answered, numbers: list[int]) -> Finding:
    call, result = answered.call, answered.result or {}
    named = [str(number) for number in numbers[:6]]
    last = f"{len(numbers) - 6:,} more" if len(numbers) > 6 else named.pop()
    return Finding(
        "stuck-loop",
        f"Calls {', '.join(named)} and {last} are all "
        f"{show_call(call.get('name'), call.get('input'), 80)}, and each got the same result: "
        f"{quoted(text_of(result.get('content')), 100)}.",
    )
