"""`run_tool`: its steps, and how one call is put to it."""

import copy
from typing import TYPE_CHECKING, Any

from autograder.lessons.series import call_each
from autograder.lessons.spec import Part, Steps
from autograder.lessons.tool_contract.grading import run_tool_cases as cases
from autograder.lessons.tool_contract.grading.run_tool_cases import ToolCall
from autograder.lessons.tool_contract.grading.run_tool_judge import judge

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness


def run_calls(harness: "Harness", calls: list[ToolCall]) -> None:
    """As in an agent, the calls share one list of tools, and a repeated call is the same object."""
    from anthropic.types import ToolUseBlock

    schemas = copy.deepcopy(calls[0].schemas)
    tools = [
        {"name": name, "description": "One of the shop's tools.", "input_schema": schema}
        for name, schema in schemas.items()
    ]
    blocks = {
        call.id: ToolUseBlock(type="tool_use", id=call.id, name=call.name, input=call.input)
        for call in calls
    }
    outcome = None

    def act(*arguments: Any, **input: Any) -> Any:
        """Takes any input, so that only the schema keeps a bad call from running."""
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    functions = harness.functions(dict.fromkeys(reversed(schemas), act))

    def run(call: ToolCall) -> Any:
        nonlocal outcome
        outcome = call.outcome
        limit = {} if call.max_chars is None else {"max_chars": call.max_chars}
        return harness.call(blocks[call.id], tools, functions, **limit)

    call_each(harness, calls, run)


def warm_up() -> None:
    """Both libraries build much of themselves on first use."""
    import jsonschema
    from anthropic.types import ToolUseBlock

    ToolUseBlock(type="tool_use", id="", name="", input={})
    jsonschema.validate({}, cases.SCHEMAS["read_log"])


_step = Steps(run_calls, judge)


PART = Part(
    "run_tool",
    [
        _step(
            "runs a call and sends its string back",
            *(cases.one_string, cases.one_string, cases.strings),
            basic=True,
        ),
        _step("sends any other value as JSON", cases.other_values),
        _step("reports an exception, and does not catch Ctrl+C", cases.exceptions),
        _step("answers a call of an unknown tool", cases.unknown_tools),
        _step("refuses input that breaks the schema", cases.broken_inputs),
        _step(
            "follows every detail of the schema",
            *(cases.nearly_right_inputs, cases.unusual_inputs, cases.other_tools_of_the_same_names),
        ),
        _step("cuts long content to max_chars", cases.long_contents),
    ],
)
