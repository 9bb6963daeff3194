"""The lessons' pictures. Each is drawn from a real run, in the colours of the reader's theme."""

import difflib
import inspect
import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from autograder.diagnosis.wording import brief, plural, show_call
from autograder.lessons.to_json import to_json
from autograder.messages import Json, blocks_of, calls_in, results_in, role_of, text_of
from autograder.model.api import model_of
from autograder.model.prices import cost
from autograder.views.conversation import block_view, display_html
from autograder.views.html import render

if TYPE_CHECKING:
    import anthropic

_LABEL_CHARS = 110


def _draw(picture: str, **values: Any) -> None:
    display_html(render(f"pictures/{picture}.html", **values))


def _usages(client: "anthropic.Anthropic") -> list[Json]:
    return [exchange.response["usage"] for exchange in model_of(client).exchanges if exchange.ok]


def show_wire(exchange: Any) -> None:
    """The JSON of a request and its reply, from `client.messages.with_raw_response.create`."""
    request, response = exchange.http_request, exchange.http_response
    reply = response.json()
    shown = {key: reply.get(key) for key in ("role", "content", "stop_reason")}
    shown["usage"] = {key: reply["usage"][key] for key in ("input_tokens", "output_tokens")}
    _draw(
        "wire",
        request=json.dumps(json.loads(request.content), indent=2, ensure_ascii=False),
        status=response.status_code,
        reply=json.dumps(shown, indent=2, ensure_ascii=False),
    )


class _Arrow(NamedTuple):
    kind: str  # request, reply, call, result or error
    title: str
    lines: list[str]
    messages: Sequence[object] = ()  # the roles of the messages that a request carries


def _arrows(messages: list[Json]) -> Iterator[_Arrow]:
    replies = [at for at, message in enumerate(messages) if role_of(message) == "assistant"]
    for turn, at in enumerate(replies, 1):
        roles = [role_of(message) for message in messages[:at]]
        yield _Arrow("request", f"request {turn}: {plural(at, 'message')}", [], roles)
        calls = {
            call["id"]: show_call(call["name"], call["input"], _LABEL_CHARS)
            for call in calls_in(messages[at])
        }
        words = text_of(messages[at]["content"])
        said = [f'"{brief(words, _LABEL_CHARS)}"'] if words else []
        yield _Arrow("reply", f"reply {turn}", said + [f"asks for {it}" for it in calls.values()])
        for result in results_in(messages[at + 1] if at + 1 < len(messages) else None):
            kind = "error" if result.get("is_error") else "result"
            yield _Arrow("call", "", [calls.get(result["tool_use_id"], "(no such call)")])
            yield _Arrow(kind, kind, [brief(text_of(result.get("content")), _LABEL_CHARS)])


def show_sequence(messages: Sequence[Any]) -> None:
    """A conversation as a sequence diagram of the model, the loop and the tools."""
    conversation = to_json(list(messages))
    task = brief(text_of(conversation[0]["content"]), _LABEL_CHARS)
    _draw("sequence", task=task, arrows=list(_arrows(conversation)))


def _ticks(most: float) -> list[float]:
    """Round numbers from 0 to at least `most`, in five steps or fewer."""
    unit = 10.0 ** math.floor(math.log10(most / 5))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times * 5 >= most)
    return [step * at for at in range(math.ceil(most / step) + 1)]


def show_bill(runs: Mapping[str, "anthropic.Anthropic"]) -> None:
    """The bill so far after each turn, with a line for each scripted client."""
    cents = {
        name: [0.0, *accumulate(100 * cost(usage) for usage in _usages(client))]
        for name, client in runs.items()
    }
    turns = max(len(line) - 1 for line in cents.values())
    _draw(
        "bill",
        cents=cents,
        turns=turns,
        turn_ticks=range(0, turns + 1, 1 if turns <= 12 else 5),
        cent_ticks=_ticks(max(line[-1] for line in cents.values())),
    )


def show_requests(client: "anthropic.Anthropic", *, first: int | None = None) -> None:
    """A bar for each request to a scripted client, or for the `first` few, split by price."""
    fields = ("cache_read_input_tokens", "cache_creation_input_tokens", "input_tokens")
    sizes = [[usage[field] for field in fields] for usage in _usages(client)[:first]]
    _draw("requests", sizes=sizes, most=max(map(sum, sizes)))


def show_cut(messages: Sequence[Any], keep_last: int) -> None:
    """What is left when only the first message and the last few are kept."""
    conversation = to_json(list(messages))
    cut = max(1, len(conversation) - keep_last)
    kept_calls = {call["id"] for message in conversation[cut:] for call in calls_in(message)}
    rows = [
        {
            "role": role_of(message),
            "blocks": [
                block_view(block)._replace(text=brief(block_view(block).text.split("\n")[0], 70))
                for block in blocks_of(message)
                if "thinking" not in block["type"]
            ],
            "dropped": 0 < at < cut,
            "orphan": at >= cut
            and any(result["tool_use_id"] not in kept_calls for result in results_in(message)),
        }
        for at, message in enumerate(conversation)
    ]
    _draw("cut", rows=rows, cut=cut)


def show_changes(old: Callable[..., Any], new: Callable[..., Any]) -> None:
    """The lines that differ between two versions of a function, with one line around them.

    A line that has only been indented, as under a new `try`, does not count as a change.
    """
    before, after = (inspect.getsource(each).splitlines() for each in (old, new))
    matcher = difflib.SequenceMatcher(None, [*map(str.strip, before)], [*map(str.strip, after)])
    groups = []
    for group in matcher.get_grouped_opcodes(1):
        lines = []
        for change, old_start, old_end, start, end in group:
            if change != "equal":
                lines += [("-", line) for line in before[old_start:old_end]]
            lines += [(" " if change == "equal" else "+", line) for line in after[start:end]]
        groups.append(lines)
    _draw("changes", name=new.__name__, groups=groups)
