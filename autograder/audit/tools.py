"""The tools that the user lets the model call, and the calls that it makes of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from autograder.audit.arguments import made_up, with_zeros
from autograder.errors import UnusableInput
from autograder.loop_contract.contract import UNKNOWN_TOOL, call_key
from autograder.messages import Json, as_object

_MOST_CALLS = 4  # in one reply


@dataclass(frozen=True)
class NamedTool:
    name: str
    arguments: Json | None = None  # None: the model makes them up

    @classmethod
    def parse(cls, text: str) -> "NamedTool":
        name, has_arguments, given = text.partition("=")
        if not has_arguments:
            return cls(name.strip())
        try:
            arguments = json.loads(given)
        except ValueError:
            arguments = None
        if not isinstance(arguments, dict):
            example = f"""'{name}={{"id": 1}}'"""
            raise UnusableInput(f"the arguments of {name} must be a JSON object, as in {example}")
        return cls(name.strip(), arguments)


class Calls:
    """Calls of the named tools that one request offers. Each is a `tool_use` block."""

    def __init__(self, named: Sequence[NamedTool], offered: Sequence[Json]) -> None:
        self.offered = {tool["name"]: tool for tool in offered if "name" in tool}
        self.named = [tool for tool in named if tool.name in self.offered]

    def valid(self, number: int) -> Json:
        """The named tools take turns, from number 1."""
        return self._call(self.named[(number - 1) % len(self.named)], number)

    def of_first_tool(self, number: int) -> Json:
        return self._call(self.named[0], number)

    def unknown(self, number: int) -> Json:
        """It has a real tool's arguments, since an agent may check those before the name."""
        arguments = self.valid(number)["input"] or {"id": number}
        return {"type": "tool_use", "name": UNKNOWN_TOOL, "input": arguments}

    def unlikely(self) -> list[Json]:
        """Calls that fit the schema but probably fail. The user's own values never change."""
        calls: list[Json] = []
        for tool in (tool for tool in self.named if tool.arguments is None):
            call = self._call(tool, 987_654)
            zeros = call | {"input": with_zeros(self._schema(tool), call["input"])}
            calls += [call, zeros] if zeros != call else [call]
        return [call for call in calls if call["input"]][:_MOST_CALLS]

    def mistyped(self) -> list[Json]:
        """A call with an object where an argument should be, which most tools cannot use."""
        return [_mistyped(call, required[0]) for call, required in self._loose() if required][:1]

    def incomplete(self) -> list[Json]:
        """Calls that lack a required argument. Each tool may do its own checking."""
        loose = [(call, required) for call, required in self._loose() if required]
        # A tool's first argument is often looked up, so that only a later one goes unchecked.
        calls = [_without(call, required[0]) for call, required in loose[:1]]
        last_of_each = {call["name"]: _without(call, required[-1]) for call, required in loose}
        return (calls + [it for it in last_of_each.values() if it not in calls])[:_MOST_CALLS]

    def unspoiled(self, spoiled: Json) -> Json | None:
        """The valid call from which a mistyped or an incomplete one was made."""
        for call, required in self._loose():
            copies = (spoil(call, key) for key in required for spoil in (_mistyped, _without))
            if call_key(spoiled) in map(call_key, copies):
                return call
        return None

    def unparsable(self) -> list[Json]:
        """A call whose arguments are not JSON. Only OpenAI's APIs can send one."""
        return [call | {"input": json.dumps(call["input"])[:-1]} for call, _ in self._loose()][:1]

    def _loose(self) -> list[tuple[Json, list[str]]]:
        """Valid calls and their required arguments. The API keeps a strict tool's calls valid."""
        tools = [tool for tool in self.named if not self.offered[tool.name].get("strict")]
        return [(self._call(tool, 1), list(self._required(tool, 1))) for tool in tools]

    def _required(self, tool: NamedTool, number: int) -> Json:
        return as_object(made_up(self._schema(tool), number))

    def _schema(self, tool: NamedTool) -> Json:
        return as_object(self.offered[tool.name].get("input_schema"))

    def _call(self, tool: NamedTool, number: int) -> Json:
        arguments = self._required(tool, number) | (tool.arguments or {})
        return {"type": "tool_use", "name": tool.name, "input": arguments}


def _mistyped(call: Json, key: str) -> Json:
    wrong = [] if isinstance(call["input"][key], dict) else {"wrong": "type"}
    return call | {"input": call["input"] | {key: wrong}}


def _without(call: Json, key: str) -> Json:
    return call | {"input": {k: v for k, v in call["input"].items() if k != key}}


def check_named(names: Sequence[str], offered: Sequence[str]) -> None:
    """Refuse to go on unless the user has named tools, and the agent has them."""
    listed = ", ".join(offered) or "none"
    if not names:
        raise UnusableInput(
            f"name the tools that the model may call, with --tool NAME. They will really run. "
            f"The agent offers: {listed}"
        )
    for name in names if offered else ():
        if name not in offered:
            guess = "".join(f" Did you mean {it}?" for it in get_close_matches(name, offered, 1))
            raise UnusableInput(f"the agent has no tool named {name}.{guess} It offers: {listed}")
