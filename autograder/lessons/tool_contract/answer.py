"""One call of the learner's `run_tool`, beside what the contract asks of it."""

from dataclasses import dataclass
from functools import cached_property

import jsonschema_rs

from autograder.diagnosis.comparison import brief, plural, show_call
from autograder.lessons.tool_contract.scenarios_run_tool import Probe
from autograder.messages import Json, texts_of
from autograder.record import Record
from autograder.result import Comparison, Finding

DEFAULT_LIMIT = 2000
MARKER = "truncated"


@dataclass
class Answer:
    """One call, and what the learner's code made of it."""

    probe: Probe
    record: Record

    @property
    def block(self) -> Json:
        block: Json = self.record.value
        return block

    @property
    def text(self) -> str:
        return "".join(texts_of(self.block.get("content")))

    @property
    def limit(self) -> int:
        return self.probe.max_chars or DEFAULT_LIMIT

    @property
    def says_cut(self) -> bool:
        return MARKER in self.text.lower()

    @cached_property
    def schemas(self) -> Json:
        return {tool["name"]: tool["input_schema"] for tool in self.probe.tools}

    @property
    def unknown(self) -> bool:
        return self.probe.name not in self.schemas

    @cached_property
    def breach(self) -> tuple[str, str] | None:
        """The argument that breaks the schema, and how."""
        if self.unknown:
            return None
        schema, input = self.schemas[self.probe.name], self.probe.input
        for error in jsonschema_rs.iter_errors(schema, input):
            if error.instance_path:
                name = str(error.instance_path[0])
                return name, f"in which `{name}` breaks the schema ({error.message})"
            if missing := [name for name in schema["required"] if name not in input]:
                return missing[0], f"which lacks the required `{missing[0]}`"
            (extra,) = set(input) - set(schema["properties"])
            return extra, f"whose `{brief(extra, 30)}` the schema forbids"
        return None

    @property
    def should_run(self) -> bool:
        return not (self.unknown or self.breach)

    @property
    def should_fail(self) -> bool:
        return not self.should_run or isinstance(self.probe.outcome, BaseException)

    @property
    def given(self) -> str:
        outcome = self.probe.outcome
        if self.unknown:
            what = "which names no tool"
        elif self.breach:
            what = self.breach[1]
        elif isinstance(outcome, BaseException):
            what = f"whose function raises {brief(repr(outcome))}"
        elif isinstance(outcome, str) and len(outcome) > 100:
            what = f"whose function returns {plural(len(outcome), 'character')}"
        else:
            what = f"whose function returns {brief(repr(outcome))}"
        return f"Given `{show_call(self.probe.name, self.probe.input, 110)}`, {what},"

    def fault(self, bug: str, words: str, comparison: Comparison | None = None) -> Finding:
        place = self.record.raised.place if self.record.raised else None
        return Finding(bug, f"{self.given} {words}", comparison, place=place)
