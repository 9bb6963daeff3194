"""What both of OpenAI's APIs share: errors, function tools, and the settings of a request."""

import re
from typing import NoReturn

from msgspec.json import encode

from autograder.messages import Json, as_object, results_in
from autograder.model.failures import Rejection
from autograder.model.rules.fields import BOOLEAN, OBJECT, STRING, Shape, or_null
from autograder.model.rules.tools import subschemas

FUNCTION = {
    "description": or_null(STRING),
    "parameters": or_null(OBJECT),
    "strict": or_null(BOOLEAN),
}
_NO_LIMIT = 128_000  # a limit on output is optional here, and required in the Messages API
_NAME = re.compile(r"[a-zA-Z0-9_-]+")
_KINDS = {429: ("requests", "rate_limit_exceeded"), 401: (None, "invalid_api_key")}
_WORDS = {
    429: "Rate limit reached for requests per minute.",
    503: "The server is overloaded. Please try again later.",
}


class OpenAIRejection(Rejection):
    def __init__(self, message: str, param: str | None, code: str | None, status: int) -> None:
        super().__init__(message, status, code)
        self.param = param


def refuse(
    message: str, param: str | None = None, code: str | None = None, status: int = 400
) -> NoReturn:
    raise OpenAIRejection(message, param, code, status)


def error_of(rejection: Rejection) -> tuple[int, Json]:
    """The status and the body with which OpenAI would refuse."""
    status = 503 if rejection.status == 529 else rejection.status
    kind, code = _KINDS.get(status, ("server_error" if status >= 500 else None, None))
    error = {
        "message": _WORDS.get(status, str(rejection)),
        "type": kind or "invalid_request_error",
        "param": rejection.param if isinstance(rejection, OpenAIRejection) else None,
        "code": rejection.code or code,
    }
    return status, {"error": error}


def check_shape(shape: Shape, value: object, path: str = "") -> None:
    if not (error := shape.first_error(value)):
        return
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    param = (path + "".join(steps)).lstrip(".")
    if error["type"] == "missing":
        refuse(f"Missing required parameter: '{param}'.", param, "missing_required_parameter")
    if error["type"] == "extra_forbidden":
        refuse(f"Unknown parameter: '{param}'.", param, "unknown_parameter")
    what = "type" if error["type"].endswith("_type") else "value"
    refuse(f"Invalid {what} for '{param}': {error['msg']}.", param, f"invalid_{what}")


def check_function(function: Json, path: str) -> None:
    name, schema = function["name"], function.get("parameters") or {"type": "object"}
    if not _NAME.fullmatch(name):
        words = f"Invalid '{path}.name': it does not match the pattern '^{_NAME.pattern}$'."
        refuse(words, f"{path}.name", "invalid_value")
    if problem := _schema_problem(schema, strict=bool(function.get("strict"))):
        words = f"Invalid schema for function '{name}': {problem}."
        refuse(words, f"{path}.parameters", "invalid_function_parameters")


def _schema_problem(schema: Json, *, strict: bool) -> str:
    if schema.get("type", "object") != "object":
        return "schema must be a JSON Schema of 'type: \"object\"'"
    for part in subschemas(schema) if strict else ():
        if part.get("type") != "object":
            continue
        if part.get("additionalProperties") is not False:
            return "'additionalProperties' is required to be supplied and to be false"
        required = part.get("required")
        for key in as_object(part.get("properties")):
            if not isinstance(required, list) or key not in required:
                return f"'required' must include every key in properties. Missing '{key}'"
    return ""


def as_messages_request(
    body: Json, messages: list[Json], functions: list[Json], limit: int | None, format: Json
) -> Json:
    """The request in the Messages API's shape. `format` is the one that the answer must have."""
    request: Json = {"model": body["model"], "max_tokens": limit or _NO_LIMIT, "messages": []}
    request |= {"stream": True} if body.get("stream") else {}
    kept = request["messages"]
    for message in messages:
        if message["role"] == "system":
            request.setdefault("system", []).extend(message["content"])
        elif kept and results_in(message) and results_in(kept[-1]):
            kept[-1]["content"] += message["content"]  # a message for each result becomes one
        else:
            kept.append(message)
    if functions:
        request["tools"] = [_tool(function) for function in functions]
        if body.get("tool_choice") == "none":
            request["tool_choice"] = {"type": "none"}
        elif _must_call(body.get("tool_choice")):
            request["tool_choice"] = {"type": "any"}
        if body.get("parallel_tool_calls") is False:
            request.setdefault("tool_choice", {"type": "auto"})["disable_parallel_tool_use"] = True
    if format.get("type") in ("json_schema", "json_object"):
        schema = as_object(format.get("json_schema", format)).get("schema") or {"type": "object"}
        request["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
    return request


def _must_call(choice: object) -> bool:
    return choice == "required" or as_object(choice).get("type") == "function"


def _tool(function: Json) -> Json:
    return {
        "name": function["name"],
        "description": function.get("description") or "",
        "input_schema": function.get("parameters") or {"type": "object"},
    } | ({"strict": True} if function.get("strict") else {})


def arguments_of(call: Json) -> str:
    """A script gives a string as a call's input to have it sent as it is, valid JSON or not."""
    return call["input"] if isinstance(call["input"], str) else encode(call["input"]).decode()
