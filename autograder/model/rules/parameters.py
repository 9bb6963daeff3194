"""Rules for a request's top-level parameters."""

from autograder.messages import Json
from autograder.model.failures import Rejection
from autograder.model.models import TRAITS, Traits
from autograder.model.rules.fields import (
    NULL,
    Kind,
    Shape,
    check_choice,
    check_marker,
    check_tagged,
    reject,
)

MIN_TASK_BUDGET = 20_000

_REQUIRED: dict[str, Kind] = {"model": str, "messages": list}
_PROMPT: dict[str, Kind] = {
    "system": (list, str),
    "tools": list,
    **dict.fromkeys(("tool_choice", "thinking", "output_config", "cache_control"), object),
    # Accepted, and without effect here.
    **dict.fromkeys(("billing_policy", "compaction", "context_management"), object),
    **dict.fromkeys(("mcp_servers", "resumption", "speed"), object),
}
_REPLY: dict[str, Kind] = {
    "stream": bool,
    "stop_sequences": list,
    "thread": object,
    "metadata": (dict, NULL),
    **dict.fromkeys(("container", "diagnostics", "fallback_credit_token", "fallbacks"), object),
    **dict.fromkeys(("inference_geo", "server_timeout_minutes", "service_tier"), object),
}
COUNT = Shape(_REQUIRED, _PROMPT)
CREATE = Shape({**_REQUIRED, "max_tokens": int}, {**_PROMPT, **_REPLY})

_SERIAL = {"disable_parallel_tool_use": bool}
_TOOL_CHOICES = {
    "auto": Shape(optional=_SERIAL),
    "any": Shape(optional=_SERIAL),
    "tool": Shape({"name": str}, _SERIAL),
    "none": Shape(),
}
_THINKING = {
    "adaptive": Shape(open=True),
    "enabled": Shape({"budget_tokens": int}, open=True),
    "disabled": Shape(open=True),
    "between_tools": Shape(open=True),
}
_OUTPUT = Shape(optional={"effort": (str, NULL), "format": (dict, NULL)}, open=True)
_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_TASK_BUDGET = {"tokens": Shape({"total": int}, {"remaining": (int, NULL)})}


def check_parameters(request: Json, shape: Shape) -> Traits:
    """Check all but the content of `system`, `messages` and `tools`; return the model's traits."""
    shape.check(request, "")
    traits = TRAITS.get(request["model"])
    if traits is None:
        raise Rejection(f"model: {request['model']}", 404)
    if request.get("max_tokens", 0) < 0:
        reject("max_tokens", "Input should be greater than or equal to 0")
    for index, sequence in enumerate(request.get("stop_sequences", ())):
        if not isinstance(sequence, str):
            reject(f"stop_sequences.{index}", "Input should be a valid string")
    check_marker(request.get("cache_control"), "cache_control")
    if "tool_choice" in request:
        choice = check_tagged(request["tool_choice"], _TOOL_CHOICES, "tool_choice")
        if choice in ("any", "tool") and not traits.forced_tool_choice:
            reject("tool_choice", 'type "tool" and "any" are not supported for this model.')
    if "thinking" in request:
        mode = check_tagged(request["thinking"], _THINKING, "thinking")
        if mode in traits.refused_thinking:
            raise Rejection(f'"thinking.type.{mode}" is not supported for this model.')
    if "output_config" in request:
        _check_output(request["output_config"])
    return traits


def _check_output(config: Json) -> None:
    _OUTPUT.check(config, "output_config")
    if config.get("effort") is not None:
        check_choice(config["effort"], _EFFORTS, "output_config.effort")
    if (budget := config.get("task_budget")) is not None:
        check_tagged(budget, _TASK_BUDGET, "output_config.task_budget")
        if budget["total"] < MIN_TASK_BUDGET:
            reject(
                "output_config.task_budget.total",
                f"Input should be greater than or equal to {MIN_TASK_BUDGET}",
            )
