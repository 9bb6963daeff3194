"""Cases for `run_tool`: one call at a time, to tools that return or raise what the case says."""

from dataclasses import dataclass, replace
from random import Random
from typing import Any

from autograder.lessons.awkward_text import awkward_line, awkward_text
from autograder.lessons.shop import ITEMS, TOWNS
from autograder.lessons.tool_contract.grading.schemas import (
    BOOLEAN,
    INTEGER,
    NUMBER,
    STRING,
    fitting,
    list_of,
    unfitting,
)
from autograder.messages import Json

ROOMY = 100_000


def _object(properties: Json, **rules: Any) -> Json:
    return {"type": "object", "properties": properties, **rules}


# An argument that a case breaks is never named by a word that an error could hold by chance.
SCHEMAS = {
    "find_order": _object({"order_no": INTEGER}, required=["order_no"]),
    "pay_refund": _object(
        {
            "order_no": INTEGER,
            "pounds": NUMBER,
            "pay_by": STRING | {"enum": ["card", "voucher"]},
            "send_email": BOOLEAN,
            "memo": STRING,
        },
        required=["order_no", "pounds", "pay_by"],
        additionalProperties=False,
    ),
    "plan_route": _object(
        {
            "stop_nos": list_of(INTEGER),
            "urgency": {"enum": [0, 1, 2]},
            "weekdays": list_of({"enum": ["mon", "fri"]}),
            "crates": list_of(list_of(STRING)),
        },
        required=["stop_nos"],
        additionalProperties=True,
    ),
    "read_log": _object({"page_no": INTEGER | {"default": 1, "description": "From 1."}}),
    "ring_bell": _object({}, additionalProperties=False),
}


class CarrierDown(Exception):
    """An exception of a tool's own, which no list of built-in ones will catch."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    input: Json
    schemas: Json  # by the tool's name
    outcome: Any = "Done."  # what the function returns or, if it is an exception, raises
    broken: str = ""  # the argument that breaks the schema
    max_chars: int | None = None  # None: the argument is left out


def _number(rng: Random) -> int:
    return rng.randrange(1000, 9000)


def _call(rng: Random, name: str, changes: Json, schemas: Json = SCHEMAS, **rest: Any) -> ToolCall:
    """The tool's required arguments with `changes`, in any order."""
    schema = schemas.get(name, {})
    input = {key: fitting(schema["properties"][key])[0] for key in schema.get("required", [])}
    shuffled = dict(rng.sample([*(input | changes).items()], len(input | changes)))
    return ToolCall(f"toolu_01{rng.randbytes(6).hex()}", name, shuffled, schemas, **rest)


def _lookup(rng: Random, outcome: Any) -> ToolCall:
    return _call(rng, "find_order", {"order_no": _number(rng)}, outcome=outcome)


def _breaking(rng: Random, name: str, key: str, value: Any, schemas: Json = SCHEMAS) -> ToolCall:
    return _call(rng, name, {key: value}, schemas, broken=key)


def _lacking(rng: Random, name: str, key: str) -> ToolCall:
    call = _call(rng, name, {}, broken=key)
    del call.input[key]
    return call


def one_string(rng: Random) -> list[ToolCall]:
    """Always the same call, so a second case shows what was remembered from the first."""
    output = f"A {rng.choice(ITEMS)}, in parcel PX-{_number(rng)}"
    return [ToolCall("toolu_01", "find_order", {"order_no": 8213}, SCHEMAS, output)]


def strings(rng: Random) -> list[ToolCall]:
    refund = _call(rng, "pay_refund", {"memo": f" {awkward_text(rng)} ", "send_email": True})
    outputs = [
        f"\ufeff{awkward_text(rng)}\u2028 \n",
        " indented",
        "",
        f"Error {_number(rng)} means: descale the kettle.",
    ]
    outputs += [f'{{"total":{_number(rng)}.50}}', "None"]
    return [refund, refund, *(_lookup(rng, output) for output in outputs)]


def other_values(rng: Random) -> list[ToolCall]:
    invoice = {"item": "crêpe pan", "total": _number(rng) / 7, "paid": True, "note": None}
    values = [invoice, rng.sample(TOWNS, 2), _number(rng), 0, False, None, [], {}]
    values += [{"error": "none", "is_error": True, "content": [awkward_text(rng)]}]
    return [_lookup(rng, value) for value in [*values, [{"type": "text", "text": "A review."}]]]


def exceptions(rng: Random) -> list[ToolCall]:
    chained = RuntimeError(f"Could not fetch order {_number(rng)}.")
    chained.__cause__ = ConnectionError("No route.")
    errors = [
        ValueError(f"Order {_number(rng)} was cancelled."),
        KeyError(_number(rng)),
        TypeError(f"Cannot add a voucher to order {_number(rng)}."),
        CarrierDown(f"{awkward_text(rng)} {_log(rng, 600)}"),
        OSError(5, f"Cannot read shelf {_number(rng)}"),
        chained,
        TimeoutError(),
        KeyboardInterrupt(),
        "Done.",  # a tool that has failed may work the next time
    ]
    return [_lookup(rng, error) for error in errors]


def unknown_tools(rng: Random) -> list[ToolCall]:
    names = "find_ordr", f"phone_{rng.choice(TOWNS).lower()}", "Find_Order", "find", "{name} %s"
    return [_call(rng, name, {"order_no": _number(rng)}) for name in names]


def broken_inputs(rng: Random) -> list[ToolCall]:
    return [
        _lacking(rng, "pay_refund", "pounds"),
        _breaking(rng, "pay_refund", "order_no", str(_number(rng))),
        _breaking(rng, "pay_refund", "pay_by", "cash"),
        _breaking(rng, "pay_refund", "tip_jar", 0),
        _breaking(rng, "read_log", "page_no", awkward_line(rng)),
        _lacking(rng, "find_order", "order_no"),
        _breaking(rng, "ring_bell", "how_loud", 3),
        _call(rng, "pay_refund", {}),
    ]


def nearly_right_inputs(rng: Random) -> list[ToolCall]:
    return [
        _breaking(rng, name, key, value)
        for name in ("pay_refund", "plan_route")
        for key, schema in SCHEMAS[name]["properties"].items()
        for value in unfitting(schema) + [None] * (key in ("pounds", "memo"))
    ]


def unusual_inputs(rng: Random) -> list[ToolCall]:
    """The last value that fits is an empty, false or negative one."""
    route = SCHEMAS["plan_route"]["properties"]
    return [
        _call(rng, "pay_refund", {"pounds": _number(rng), "order_no": -_number(rng)}),
        _call(rng, "pay_refund", {"order_no": 0, "pounds": 0.0, "memo": "", "send_email": False}),
        *(_call(rng, "plan_route", {k: fitting(route[k])[at] for k in route}) for at in (0, 1, 2)),
        _call(rng, "read_log", {}),
        _call(rng, "ring_bell", {}),
        _call(rng, "plan_route", {"tip_jar": None}),
        _call(rng, "find_order", dict.fromkeys(["name", "call", "input", "fn", "max_chars"], 2)),
    ]


def other_tools_of_the_same_names(rng: Random) -> list[ToolCall]:
    schemas = {name: _object({"order_no": STRING}) for name in ("find_order", "ring_depot")}
    return [
        _breaking(rng, "find_order", "order_no", _number(rng), schemas),
        *(_call(rng, name, {"order_no": "A-1"}, schemas) for name in (*schemas, "read_log")),
    ]


def _log(rng: Random, length: int) -> str:
    line = f"{_number(rng)} crêpe pans to {rng.choice(TOWNS)};"
    return " ".join(f"{at}: {line}" for at in range(length // 20))[: length - 1] + "."


def _with_limits(call: ToolCall, *limits: int | None) -> list[ToolCall]:
    """The call with room to spare, which shows the whole content, and then under each limit."""
    return [replace(call, max_chars=limit) for limit in (ROOMY, *limits)]


def long_contents(rng: Random) -> list[ToolCall]:
    rows = [{"parcel": _number(rng), "town": rng.choice(TOWNS)} for _ in range(30)]
    size = rng.randrange(100, 200)
    lines = f"{awkward_text(rng)}\nThe last log was truncated.\n" * 9
    return [
        *_with_limits(_lookup(rng, _log(rng, 12_000)), None, 300, 50, 3000),
        *_with_limits(_lookup(rng, _log(rng, 2001)), None),
        _lookup(rng, _log(rng, 2000)),
        *_with_limits(_lookup(rng, _log(rng, size)), size, size - 1),
        *_with_limits(_lookup(rng, rows), 200),
        *_with_limits(_lookup(rng, lines), size),
        *_with_limits(_lookup(rng, rng.randbytes(200).hex()), 300),  # no space to cut at
        *_with_limits(_lookup(rng, CarrierDown(_log(rng, 2500))), None, 80),
        *_with_limits(_call(rng, "find_the_order_by_its_number", {}), 50),
        *_with_limits(_breaking(rng, "pay_refund", "and_" * 20 + "a_tip", 2), 60),
    ]
