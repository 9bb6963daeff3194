"""Findings for a run that crashed or had to be stopped."""

import re

from autograder.diagnosis.comparison import compare_conversations
from autograder.diagnosis.requests import request_fault
from autograder.diagnosis.wording import brief, plural
from autograder.messages import blocks_of
from autograder.record import Raised, Record
from autograder.result import Comparison, Finding, Row

_WRONG_KIND_OF_BLOCK = re.compile(
    r"'\w*Block(\[\w+\])?' object has no attribute '(text|name|input|id)'"
)

_BAD_TEMPLATE = re.compile(
    "format (string|character|spec)|in field name|expected '}'"
    "|INVALID_PROMPT_INPUT|f-string template"
)

# Errors whose own words do not tell a newcomer to the SDK what to change.
_EXPLANATIONS = {
    r"(Block|Message|Usage)(\[\w+\])?' object (is not subscriptable|has no attribute 'get')": (
        'What the SDK returns is an object, not a dict: write `.name`, not `["name"]`.'
    ),
    r"'dict' object has no attribute '(role|content|type|text|id|name|input|tool_use_id)'": (
        'That is a plain dict, not an SDK object: write `["name"]`, not `.name`.'
    ),
    r"Missing required arguments; Expected either \('max_tokens'|create\(\) takes 1 argument": (
        "Every request needs `model=`, `max_tokens=` and `messages=`, each given by name."
    ),
    r"Error' object has no attribute '(model_dump|to_dict)'|type \w+Error is not JSON": (
        "An exception cannot be written as JSON. `str(error)` gives its text."
    ),
    r"'NoneType' object has no attribute 'append'": (
        "`append` changes a list and returns None, so look for `x = x.append(...)`."
    ),
    r"^name '(agent|calls_in|text_in|tool_result|tool_error|run_tool|user|tokens_used)' is not": (
        "If that name is from the lesson, copy its definition: an exercise does not share them."
    ),
}


def crash(record: Record, doing: str = "") -> Finding | None:
    """The finding for an exception that the exercise does not call for. `doing` names the call."""
    raised = record.raised
    if raised is None:
        return None
    where = f"After reply {len(record.replies)}, your code" if record.replies else "Your code"
    words = f"{doing or where} raised {brief(raised, 240)}"
    bug = "code-raised"
    if raised.stub:
        bug, words = (
            "stub-left-in",
            "Your code reached a `raise NotImplementedError()` that marks a gap.",
        )
    elif raised.is_a("UnicodeError") and raised.message.startswith("'charmap'"):
        bug, words = "encoding-not-given", f"{words}. This check uses Windows's default encoding."
    elif _is_about_a_template(raised):
        bug = "text-used-as-template"
        words += ". A text that you were given has { } or % in it, and was used as a template."
    elif _WRONG_KIND_OF_BLOCK.search(raised.message):
        bug = "first-block-assumed-text"
    elif why := [said for error, said in _EXPLANATIONS.items() if re.search(error, raised.message)]:
        words = f"{words.rstrip('.')}. {why[0]}"
    return Finding(bug, words, last_exchange(record), place=raised.place)


def _is_about_a_template(raised: Raised) -> bool:
    code = raised.place.code if raised.place else ""
    in_format = ".format(" in code and (raised.is_a("KeyError") or raised.is_a("IndexError"))
    return in_format or bool(_BAD_TEMPLATE.search(raised.message))


def show_returned(record: Record) -> str:
    return brief(record.returned.shown) if record.returned else "nothing"


def last_exchange(record: Record) -> Comparison | None:
    """The last request beside its reply: what the code had in hand when it went wrong."""
    if not record.exchanges or not record.exchanges[-1].ok:
        return None
    exchange = record.exchanges[-1]
    reply = {"role": "assistant", "content": blocks_of(exchange.response)}
    sent = [row.left for row in compare_conversations(exchange.messages, exchange.messages).rows]
    got = [row.left[3:] for row in compare_conversations([reply], []).rows]
    got.append(f"stop_reason: {exchange.response.get('stop_reason')}")
    rows = [Row(line, "") for line in sent[:-1]] + [Row(sent[-1], got[0])]
    rows += [Row("", line) for line in got[1:]]
    return Comparison(f"request {len(record.exchanges)}", "the model replied", rows)


def stoppage(record: Record) -> Finding | None:
    """The finding for a run that did not end by itself."""
    stopped = record.stopped
    if stopped is None:
        return None
    calls = plural(len(record.exchanges), "request")
    if stopped.why == "other-client":
        words = "Your code talks to another client, or to the network, and not to its `client`."
        return Finding("ignores-given-client", words, place=stopped.place)
    if fault := request_fault(record.exchanges, whole_history=False):
        return fault  # the cause, where an `except` has turned an error into an endless retry
    bug, words = {
        "runaway": ("no-turn-cap", f"Your code was still going after {calls}, and was stopped."),
        "timeout": ("never-finishes", f"Your code made {calls}, then ran on until it was stopped."),
        "slept": ("never-finishes", f"Your code made {calls}, then slept until it was stopped."),
        "spun": ("never-finishes", f"Your code made {calls}, then ran tools again and again."),
        "flooded": ("never-finishes", "Your code sent or returned far more than the task needs."),
        "died": ("code-raised", "Your code ended Python itself, or ran out of memory."),
    }[stopped.why]
    return Finding(bug, words, last_exchange(record), place=stopped.place)
