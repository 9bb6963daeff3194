"""Lesson 1's loop, written correctly in several ways and broken in several more."""

import json
from collections.abc import Callable
from typing import Any

from autograder.messages import Json
from autograder.model.models import MODEL

RIGHT = {
    "plain": "is written just like `plain_loop`",
    "system prompt": "adds a system prompt",
    "reverses results": "sends a reply's results in another order than its calls",
    "no spaces": "puts nothing between the answer's text blocks",
    "more spaces": "puts a space, a tab and Windows line ends between the answer's text blocks",
    "skips the last tools": "does not run the tools of reply number max_turns",
}
BROKEN = {
    "forgets the reply": "sends results without the reply that asked for them",
    "one round only": "takes its second reply for the answer, even if that asks for a tool",
    "first call only": "answers only the first call of a reply",
    "splits results": "sends each result in a message of its own",
    "runs twice": "runs every call twice",
    "swaps outputs": "answers each call of a reply with the output of another",
    "joins outputs": "answers each call of a reply with the outputs of all its calls",
    "drops text": "leaves the text beside a call out of the conversation",
    "first text only": "returns only the first text block of the answer",
    "last text only": "returns only the last text block of the answer",
    "returns at the limit": "returns, and does not raise, when its turns run out",
    "one turn over": "makes one request more than max_turns",
    "one turn short": "gives up one request before max_turns",
    "another exception": "raises ValueError, and not RuntimeError, when its turns run out",
    "ignores max_turns": "always allows 10 turns, whatever max_turns says",
}


def make_loop(quirk: str = "plain") -> Callable[..., str]:
    """A `run_agent` that differs from the plain one in one way."""
    if quirk not in RIGHT | BROKEN:
        raise ValueError(f"There is no loop {quirk!r}. Choose from {[*RIGHT, *BROKEN]}.")

    def answer(blocks: list[Any]) -> str:
        texts = [block.text for block in blocks if block.type == "text"]
        texts = {"first text only": texts[:1], "last text only": texts[-1:]}.get(quirk, texts)
        return {"no spaces": "", "more spaces": " \t\r\n\r\n"}.get(quirk, "\n").join(texts)

    def results_for(blocks: list[Any], functions: Json) -> list[Json]:
        calls = [block for block in blocks if block.type == "tool_use"]
        calls = calls[:1] if quirk == "first call only" else calls
        if quirk == "runs twice":
            for call in calls:
                functions[call.name](**call.input)
        outputs = [functions[call.name](**call.input) for call in calls]
        texts = [each if isinstance(each, str) else json.dumps(each) for each in outputs]
        texts = texts[1:] + texts[:1] if quirk == "swaps outputs" else texts
        texts = ["\n".join(texts)] * len(texts) if quirk == "joins outputs" else texts
        results = [
            {"type": "tool_result", "tool_use_id": call.id, "content": text}
            for call, text in zip(calls, texts, strict=True)
        ]
        return results[::-1] if quirk == "reverses results" else results

    def run_agent(
        client: Any, task: str, tools: list[Json], functions: Json, max_turns: int = 10
    ) -> str:
        messages: list[Json] = [{"role": "user", "content": task}]
        request = {"model": MODEL, "max_tokens": 1024, "tools": tools, "messages": messages}
        request |= {"system": "Be brief."} if quirk == "system prompt" else {}
        turns = max_turns + (quirk == "one turn over") - (quirk == "one turn short")
        turns = 10 if quirk == "ignores max_turns" else turns
        for turn in range(1, turns + 1):
            reply = client.messages.create(**request)
            blocks = reply.content
            if reply.stop_reason != "tool_use" or (quirk == "one round only" and turn == 2):
                return answer(blocks)
            if quirk == "skips the last tools" and turn == max_turns:
                break
            kept = [b for b in blocks if quirk != "drops text" or b.type != "text"]
            if quirk != "forgets the reply":
                messages.append({"role": "assistant", "content": kept})
            results = results_for(blocks, functions)
            groups = [[each] for each in results] if quirk == "splits results" else [results]
            messages += [{"role": "user", "content": group} for group in groups]
        if quirk == "returns at the limit":
            return answer(blocks)
        raise (ValueError if quirk == "another exception" else RuntimeError)("The turns ran out")

    return run_agent


plain_loop = make_loop()
