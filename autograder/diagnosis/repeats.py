"""A stuck loop: the same call, with the same result, again and again."""

import json
from collections.abc import Sequence

from autograder.diagnosis.wording import quoted, show_call
from autograder.messages import content_blocks, of_type, text_of
from autograder.pairing import WINDOW, Answered, repeated
from autograder.result import Finding


def stuck_calls(calls: Sequence[Answered]) -> list[int]:
    """Every place of the first call that makes a conversation stuck."""
    keys = [_key(answered) or at for at, answered in enumerate(calls)]
    for at, key in enumerate(keys):
        start = max(at + 1 - WINDOW, 0)
        if repeated(keys[start : at + 1]):
            return [each for each in range(start, len(keys)) if keys[each] == key]
    return []


def _key(answered: Answered) -> str | None:
    call, result = answered
    if result is None:
        return None
    content = result.get("content")
    blocks = content_blocks(content)
    only_text = content is None or (blocks and blocks == of_type(blocks, "text"))
    said = text_of(content) if only_text else content
    return json.dumps([call.get("name"), call.get("input"), said], sort_keys=True)


def stuck_finding(answered: Answered, places: list[int]) -> Finding:
    numbers = [at + 1 for at in places]
    call, result = answered.call, answered.result or {}
    named = [str(number) for number in numbers[:6]]
    last = f"{len(numbers) - 6:,} more" if len(numbers) > 6 else named.pop()
    return Finding(
        "stuck-loop",
        f"Calls {', '.join(named)} and {last} are all "
        f"{show_call(call.get('name'), call.get('input'), 80)}, and each got the same result: "
        f"{quoted(text_of(result.get('content')), 100)}.",
    )
