"""The 400s that editing a history, or caching one, can earn."""

from autograder.diagnosis.conversation import conversation_faults
from autograder.diagnosis.wording import brief
from autograder.pairing import pairings
from autograder.record import Exchange
from autograder.result import Finding

STALE = "bound to a different conversation"
_CAUSES = {
    "prompt is too long": ("compaction-too-late", "does not fit in the window"),
    STALE: (
        "stale-thinking-kept",
        "keeps a thinking block although the tools, system prompt or messages before it changed",
    ),
    "cache_control": ("cache-breakpoints-mismanaged", "has cache markers that the API refuses"),
}


def memory_refusal(exchange: Exchange, request: str = "Its request") -> Finding | None:
    if exchange.ok:
        return None
    bug, words = "malformed-request", "was refused"
    if cause := next((cause for sign, cause in _CAUSES.items() if sign in exchange.error), None):
        bug, words = cause
    elif orphans := [each for it in pairings(exchange.messages) for each in it.orphans]:
        orphan = brief(orphans[0].get("tool_use_id"))
        bug, words = "trim-orphans-result", f"holds the result of {orphan} without its call"
    elif fault := next(conversation_faults(exchange.messages, sent=True), None):
        bug, words = fault.bug, f"was refused: m{fault.message[1:-1]}"
    error = f"{exchange.status}: {brief(exchange.error, 300)}"
    return Finding(bug, f"{request} {words}.", api_error=error, place=exchange.place)
