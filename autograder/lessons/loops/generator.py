"""The one generator of loop cases. Its seed is the same on every run of the grader."""

from dataclasses import dataclass, replace
from random import Random
from typing import Any, Generic, TypeVar

from autograder.lessons.awkward_text import awkward_line
from autograder.lessons.loops.case import LoopCase, Toolbox
from autograder.lessons.shop import ITEMS, TOWNS
from autograder.loop_contract.contract import LIMITS, TOKEN_FIELDS
from autograder.messages import Json
from autograder.model.script import Block, Call, Outage, Reply, Think

Case = TypeVar("Case", bound=LoopCase)
Tools = TypeVar("Tools", bound=Toolbox)
_ENDLESS = 26  # replies, which is more than a run is allowed


@dataclass(frozen=True)
class Situations:
    """What an exercise's text allows the model and the tools to do."""

    several_calls: bool = True
    the_same_call_again: bool = True
    only_strings: bool = False
    thinking_beside_calls: bool = True
    extra_tools: tuple[Json, ...] = ()


@dataclass
class Generator(Generic[Case, Tools]):
    rng: Random
    tools: Tools
    situations: Situations
    case_type: type[Case]

    def case(self, *replies: Reply | Outage, **fields: Any) -> Case:
        """A model that gives `replies` in order, and then answers or, if `endless`, asks on.

        `fields` are the case's own, or its limits.
        """
        endless = fields.pop("endless", False)
        rest = self.rounds(_ENDLESS, "Not that one.") if endless else [Reply(self.sentence())]
        given = [part for reply in replies for part in self._allowed(reply)] + rest
        called = {call.name for each in given if isinstance(each, Reply) for call in each.calls}
        statuses = [s for each in given if isinstance(each, Reply) for s in each.fails_first]
        tools = self.tools.definitions(called)
        return self.case_type(
            task=fields.pop("task", None) or self.task(),
            tools=[*tools, *self.situations.extra_tools],
            functions=self.tools.functions(tools),
            toolbox=self.tools,
            replies=given,
            outages=[each.status for each in given if isinstance(each, Outage)],
            passing_outages=statuses,
            limits={name: fields.pop(name) for name in LIMITS if name in fields},
            **fields,
        )

    def with_other_tools(self) -> "Generator[Case, Tools]":
        return replace(self, tools=self.tools.renewed())

    def task(self) -> str:
        return f"Please sort out ticket {self.rng.randrange(10_000, 100_000)}."

    def awkward_task(self) -> str:
        return f"  {self.task()}\n\n{awkward_line(self.rng)}\n{'It is URGENT. ' * 150}Thank you. "

    def sentence(self) -> str:
        item, town = self.rng.choice(ITEMS), self.rng.choice(TOWNS)
        return f"Your {item} is at {town}, in bay {self.rng.randrange(1000, 9000)}."

    def awkward_answer(self) -> Reply:
        """Blocks that are said twice, are part of another, or are only a mark, after thinking."""
        twice = self.sentence()
        details = "".join(f"\nLine {at} is paid." for at in range(300))
        long = f"Error: none.\n\n  {awkward_line(self.rng)} {'And so on. ' * 20}{details}"
        return Reply(Think(), Think(redacted=True), twice, long, twice, "paid", "…")

    def lookups(self, how_many: int) -> list[Call]:
        return [self.tools.lookup() for _ in range(how_many)]

    def rounds(self, how_many: int, *before: Block, usage: Json | None = None) -> list[Reply]:
        return [Reply(*before, call, usage=usage) for call in self.lookups(how_many)]

    def _allowed(self, reply: Reply | Outage) -> list[Reply | Outage]:
        """The reply, without whatever the exercise promises will not happen."""
        if isinstance(reply, Outage) or reply.stop_reason != "tool_use":
            return [reply]
        if not self.situations.thinking_beside_calls:
            reply.blocks = tuple(each for each in reply.blocks if not isinstance(each, Think))
        if self.situations.several_calls:
            return [reply]
        first = reply.blocks.index(reply.calls[0])
        kept = (b for at, b in enumerate(reply.blocks) if at == first or not isinstance(b, Call))
        return [Reply(*kept), *map(Reply, reply.calls[1:])]


def usage(input: int, output: int, written: int | None = 0, read: int | None = 0) -> Json:
    return dict(zip(TOKEN_FIELDS, (input, output, written, read), strict=True))
