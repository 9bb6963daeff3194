"""Tools as frameworks take them: functions that carry their own description."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

from autograder.lessons import shop
from autograder.messages import Json

Function = Callable[..., Any]


def documented(tools: list[Json], functions: Mapping[str, Function]) -> dict[str, Function]:
    """The same functions, each with its tool's description as its docstring."""

    def copy(function: Function, description: str) -> Function:
        @wraps(function)
        def tool(*args: Any, **kwargs: Any) -> Any:
            return function(*args, **kwargs)

        tool.__doc__ = description
        return tool

    return {tool["name"]: copy(functions[tool["name"]], tool["description"]) for tool in tools}


TOOLS = shop.TOOLS
FUNCTIONS = documented(TOOLS, {"get_order": shop.get_order, "track_parcel": shop.track_parcel})
