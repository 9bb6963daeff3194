"""`tool_schema`: the schema for a generated function is tried on inputs, however it is written."""

import json
import linecache
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from random import Random
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import crash, show_returned
from autograder.diagnosis.wording import brief, show_value
from autograder.lessons.awkward_text import awkward_line
from autograder.lessons.series import call_each, first_fault
from autograder.lessons.shop import TOWNS
from autograder.lessons.spec import Check, Part
from autograder.lessons.to_json import to_json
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
from autograder.model.failures import Rejection
from autograder.model.rules.tools import check_tools
from autograder.record import Record
from autograder.result import Comparison, Finding, Row

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

BUG = "schema-mismatch"
_HINTS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}
# Some are also keys of a definition or of a schema.
_NAMES = ["order", "item", "shelf", "box", "type", "name", "items", "required", "title", "dayNo"]


@dataclass
class Function:
    name: str
    docstring: str
    schemas: dict[str, Json]  # by parameter
    defaults: Json = field(default_factory=dict)
    keyword_only: str = ""  # the first parameter that is
    returns: str = ""

    @property
    def heading(self) -> str:
        parameters = [
            f"{'*, ' * (name == self.keyword_only)}{name}: {_hint(schema)}"
            + (f" = {self.defaults[name]!r}" if name in self.defaults else "")
            for name, schema in self.schemas.items()
        ]
        return f"{self.name}({', '.join(parameters)}){self.returns}"


def _hint(schema: Json) -> str:
    if "enum" in schema:
        return f"Literal{schema['enum']!r}"
    return f"list[{_hint(schema['items'])}]" if "items" in schema else _HINTS[schema["type"]]


def _function(rng: Random, verb: str, *schemas: Json, defaults: tuple[Any, ...] = ()) -> Function:
    town, names = rng.choice(TOWNS), rng.sample(_NAMES, len(schemas))
    return Function(
        f"{verb}_{town}",
        f"{verb.title()} in the {town} shop. It costs {rng.randrange(10, 99)}.50.",
        dict(zip(names, schemas, strict=True)),
        dict(zip(reversed(names), reversed(defaults), strict=False)),
    )


def one_string(rng: Random) -> list[Function]:
    """Its name is always the same, so a second case shows what was remembered from the first."""
    function = _function(rng, "count", STRING)
    function.name, function.schemas = "count_stock", {f"shelf{rng.randrange(100)}": STRING}
    return [function]


def plain_hints(rng: Random) -> list[Function]:
    refund = _function(rng, "refund", *rng.sample([STRING, INTEGER, NUMBER, BOOLEAN], 4))
    refund.docstring = f"{awkward_line(rng)}\n\n    The amount is in pounds.\n    "
    refund.returns = " -> str"
    namesake = replace(_function(rng, "count", BOOLEAN, STRING), name="count_stock")
    return [refund, _function(rng, "open"), refund, namesake]


def with_defaults(rng: Random) -> list[Function]:
    book = _function(rng, "book", STRING, INTEGER, STRING, BOOLEAN)
    _, second, book.keyword_only, last = book.schemas
    book.defaults = {second: 2, last: True}
    return [
        _function(rng, "search", STRING, INTEGER, defaults=(rng.randrange(2, 9),)),
        _function(rng, "browse", INTEGER, BOOLEAN, STRING, NUMBER, defaults=(0, False, "", 0)),
        _function(rng, "send", INTEGER, STRING, defaults=(None,)),
        book,
    ]


def lists_and_literals(rng: Random) -> list[Function]:
    days = {"enum": rng.sample(["mon", "tue", "wed", "thu", "fri"], 3)}
    odd = {"enum": ["gift, wrapped", "", "it's [1]", "2"]}
    return [
        _function(rng, "pack", list_of(STRING), list_of(NUMBER), defaults=([],)),
        _function(rng, "ship", days, odd, {"enum": ["only"]}, defaults=("only",)),
        _function(rng, "rate", {"enum": [-1, 1, rng.randrange(2, 9)]}, list_of(BOOLEAN)),
        _function(rng, "plan", list_of(days), list_of(list_of(INTEGER))),
        _function(rng, "stack", list_of(list_of(list_of({"enum": [0, 1]})))),
    ]


class Trial(NamedTuple):
    input: Json
    fits: bool
    parameter: str = ""  # the one that is changed or left out


def _trials(function: Function) -> Iterator[Trial]:
    """A right input, and then each way to change one argument of it."""
    whole = {name: fitting(schema)[0] for name, schema in function.schemas.items()}
    yield Trial(whole, True)
    for name in whole:
        rest = {key: whole[key] for key in whole if key != name}
        yield Trial(rest, name in function.defaults, name)
    least = {name: whole[name] for name in whole if name not in function.defaults}
    for name, schema in function.schemas.items():
        nulls = [] if function.defaults.get(name, 0) is None else [None]
        for fits, values in ((True, fitting(schema)[1:]), (False, unfitting(schema) + nulls)):
            yield from (Trial(least | {name: value}, fits, name) for value in values)


def _defined(function: Function) -> Callable[..., Any]:
    """A real function, whose source `inspect` can find."""
    source = f"def {function.heading}:\n    {function.docstring!r}\n    not_a_parameter = 0\n"
    filename = f"<{function.name}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    namespace: Json = {"Literal": Literal, "__name__": __name__}
    exec(compile(source, filename, "exec"), namespace)
    defined: Callable[..., Any] = namespace[function.name]
    defined.__qualname__ = f"make_tools.<locals>.{function.name}"  # as a nested function has
    return defined


def describe_each(harness: "Harness", functions: list[Function]) -> None:
    """The schema is tried here, under the time limit, because trying one can take any time."""
    from jsonschema import Draft202012Validator
    from referencing import Registry

    defined = {function.name: _defined(function) for function in functions}

    def describe(function: Function) -> Any:
        tool = harness.call(defined[function.name])
        try:
            validator = Draft202012Validator(to_json(tool["input_schema"]), registry=Registry())
            errors = [next(validator.iter_errors(it.input), None) for it in _trials(function)]
            harness.observe(errors=[it and f"{it.json_path}: {it.message}" for it in errors])
        except Exception as error:
            harness.observe(unusable=brief(error, 200))
        return tool

    call_each(harness, functions, describe)


def judge(functions: list[Function], records: list[Record]) -> Finding | None:
    return first_fault(functions, records, _fault)


def _fault(function: Function, record: Record) -> Finding | None:
    given = f"Given `def {function.heading}`,"
    if record.raised and (crashed := crash(record, f"{given} your code")):
        is_simplest = list(function.schemas.values()) == [STRING]
        if record.raised.is_a("KeyError") or not (is_simplest or record.raised.is_a("NameError")):
            crashed.bug = BUG  # this function's hints set it off
        return crashed
    if finding := _definition_fault(function, record) or _schema_fault(function, record):
        finding.message = f"{given} {finding.message}"
    return finding


def _definition_fault(function: Function, record: Record) -> Finding | None:
    tool, first_line = record.value, function.docstring.splitlines()[0]
    if not isinstance(tool, dict):
        return Finding(BUG, f"your code returned {show_returned(record)}. It must return a dict.")
    for key in ("name", "description", "input_schema"):
        if tool.get(key) is None:
            return Finding(BUG, f"your dict has no `{key}`. Its keys are {brief(list(tool), 100)}.")
    if tool["name"] != function.name:
        return Finding(BUG, f"your `name` is {brief(show_value(tool['name']))}.")
    if refusal := _refusal(tool):
        words = f"the API would refuse your definition. {_refused_part(tool)}"
        return Finding(BUG, words, api_error=f"400: {brief(refusal, 300)}")
    if " ".join(first_line.split()) not in " ".join(tool["description"].split()):
        shown = compare_values(tool["description"], first_line, "your description")
        return Finding(BUG, "your description lacks the docstring's whole first line.", shown)
    return None


def _refusal(tool: Json) -> Rejection | None:
    try:
        check_tools([tool])
    except Rejection as refusal:
        return refusal
    return None


def _refused_part(tool: Json) -> str:
    """The API does not say which part of a schema is wrong."""
    match tool["input_schema"]:
        case {"properties": dict(properties)}:
            for name, schema in properties.items():
                alone = {"type": "object", "properties": {name: schema}}
                if _refusal({"name": "any", "input_schema": alone}):
                    return (
                        f"The schema for `{name}` is {brief(show_value(schema), 120)}. A schema "
                        'is a dict, and its "type" is a JSON name such as "string" or "integer".'
                    )
    return f"It is {brief(show_value(tool), 400)}"


def _schema_fault(function: Function, record: Record) -> Finding | None:
    if "errors" not in record.seen:
        return Finding(BUG, f"your schema cannot be used: {record.seen['unusable']}")
    schema = record.value["input_schema"]
    for trial, error in zip(_trials(function), record.seen["errors"], strict=True):
        if trial.fits == (error is None):
            continue
        did, due = ("refuses", "accepted") if trial.fits else ("accepts", "refused")
        lines = [f"{key}: {json.dumps(part)}" for key, part in schema.get("properties", {}).items()]
        lines = [*lines[:11], f"required: {json.dumps(schema.get('required', []))}"]
        rows = [Row(brief(line, 160), "") for line in lines]
        rows[0].right = json.dumps(trial.input)
        shown = Comparison("your schema", f"must be {due}", rows)
        why = f" ({brief(error.removeprefix('$: '), 100)})" if error else ""
        if trial.parameter not in ("", *schema.get("properties", {})):
            why += f". It has no `{trial.parameter}` under `properties`"
        return Finding(BUG, f"your schema {did} {_about(trial, function)}{why}.", shown)
    for name in schema.get("properties", {}):
        if name not in function.schemas:
            words = f"your schema offers the argument `{name}`, which the function does not have."
            return Finding(BUG, words)
    return None


def _about(trial: Trial, function: Function) -> str:
    name = trial.parameter
    if name in trial.input:
        return f"{trial.input[name]!r} for `{name}: {_hint(function.schemas[name])}`"
    if name in function.defaults:
        return f"an input without `{name}`, which has the default {function.defaults[name]!r}"
    if name:
        return f"an input without `{name}`, which has no default and so is required"
    return "an input in which every argument fits its hint"


PART = Part(
    "tool_schema",
    [
        Check(name, 1, cases, describe_each, judge, stretch=lists_and_literals in cases)
        for name, cases in {
            "describes str, int, float and bool": [one_string, one_string, plain_hints],
            "requires only what has no default": [with_defaults],
            "describes lists and literals": [lists_and_literals],
        }.items()
    ],
)
