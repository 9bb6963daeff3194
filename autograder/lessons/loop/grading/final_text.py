"""`final_text`: the text of a reply, whatever else it holds."""

from random import Random
from typing import TYPE_CHECKING

from msgspec.structs import replace

from autograder.diagnosis.endings import crash
from autograder.lessons.awkward_text import awkward_text
from autograder.lessons.spec import Check, Part
from autograder.loop_contract.ending_rules import is_text_of
from autograder.loop_contract.naming.crashes import explained, found_no_block
from autograder.loop_contract.naming.texts import wrong_text
from autograder.model.script import Block, Call, Reply, Think
from autograder.record import Record
from autograder.result import Finding

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness


def one_text(rng: Random) -> list[Reply]:
    """Listed twice, so that the second case shows what was remembered from the first."""
    return [Reply(f"Order {rng.randrange(1000, 9000)} has shipped.")]


def replies(rng: Random) -> list[Reply]:
    first, second = f"Order {rng.randrange(1000, 9000)} has shipped.", awkward_text(rng)
    call = Call("get_order", id=rng.randrange(1000, 9000))
    search = {"type": "server_tool_use", "name": "web_search", "input": {"query": first}}
    source = {"type": "char_location", "cited_text": first, "document_index": 0}
    return [
        Reply(Think("The order has shipped."), second),
        Reply(second, first, second),
        Reply(first, {"type": "text", "text": "shipped", "citations": [source]}, ".", "0"),
        Reply(first, call, second),
        Reply(Think(redacted=True), call),
        Reply(first, search, second * 200, stop_reason="max_tokens"),
        Reply(),
    ]


def read_each(harness: "Harness", cases: list[Reply]) -> None:
    for reply in cases:
        harness.call(harness.reply(reply))


def judge(cases: list[Reply], records: list[Record]) -> Finding | None:
    for reply, record in zip(cases, records, strict=True):
        described = f"a reply of [{', '.join(map(_kind, reply.blocks))}]"
        if (finding := crash(record, f"Given {described}, your code")) and record.raised:
            if found_no_block(record.raised):
                return replace(finding, bug="first-block-assumed-text")
            return explained(finding, record.raised)
        texts = [_text(block) for block in reply.blocks if _kind(block) == "text"]
        if record.returned and not is_text_of(record.value, texts):
            finding = wrong_text(texts, record.value, record.returned.kind, described)
            looked_at_first = record.value == "" and not isinstance(reply.blocks[0], str)
            return replace(finding, bug="first-block-assumed-text") if looked_at_first else finding
    return None


def _text(block: Block) -> str:
    return str(block["text"] if isinstance(block, dict) else block)


def _kind(block: Block) -> str:
    if isinstance(block, Think):
        return "redacted_thinking" if block.redacted else "thinking"
    if isinstance(block, dict):
        return str(block["type"])
    return "tool_use" if isinstance(block, Call) else "text"


PART = Part(
    "final_text", [Check("reads any reply", 1, [one_text, one_text, replies], read_each, judge)]
)
