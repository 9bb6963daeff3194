"""The rules for a loop that writes its own prompt: each turn is compared with the first."""

import re
from itertools import islice

from autograder.loop_contract.conversations import carries_words
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule
from autograder.messages import as_object, blocks_of, role_of, text_of, texts_of, turns_of
from autograder.model.prefix import Prefix
from autograder.record import Exchange

_FROM_WHERE_IT_STOPPED = re.compile(r"(?i)where (you|it) (left|stopped|w\w+ cut)")
_HABIT = 3  # turns; what happens on fewer may be meant


def prompt_rule(run: ExpectedRun, number: int) -> Rule | None:
    if run.contract.reports != "process":
        return None
    if _first_requests(run)[_HABIT - 1 :] == [number] and repeated_prompt(run):
        return Rule.REPEATS_NO_PROMPT
    if retry_repeats_the_task(run, number):
        return Rule.REPEATS_NO_PROMPT
    if not run.turns or not run.exchanges[number - 1].ok:
        return None
    first, exchange = run.turns[0].exchange, run.exchanges[number - 1]
    given = instructions_of(first)
    if given and not (instructions_of(exchange) or carries_words(exchange.messages, given)):
        return Rule.SENDS_THE_INSTRUCTIONS
    replies = (each for each in exchange.messages[-3:-1] if role_of(each) == "assistant")
    if run.setup.has_error_flag and not all(each.get("content") for each in replies):
        return Rule.SENDS_NO_EMPTY_MESSAGE
    if _continues_unseen_text(run, number):
        return Rule.SHOWS_WHAT_TO_CONTINUE
    if len(run.turns) < _HABIT or run.turns[_HABIT - 1].number != number:
        return None
    if len({_cached_start(turn.exchange) for turn in run.turns[:_HABIT]}) == _HABIT:
        return Rule.KEEPS_WHAT_IT_CACHES
    if run.contract.finish_tool or not all(forces_a_call(turn.exchange) for turn in run.turns):
        return None
    # Any tool that the model may not call could be the one that ends the run.
    return Rule.SHOWS_HOW_IT_ENDS if unnamed_tools(run) else Rule.LETS_THE_MODEL_ANSWER


def unnamed_tools(run: ExpectedRun) -> list[str]:
    offered = (str(tool.get("name")) for tool in run.setup.tools)
    return [name for name in offered if name not in run.setup.callable_tools]


def instructions_of(exchange: Exchange) -> str:
    later = [text_of(blocks_of(each)) for each in exchange.messages if role_of(each) == "system"]
    return "".join([text_of(exchange.request.get("system")), *later]).strip()


def repeated_prompt(run: ExpectedRun) -> str:
    """The part of the first request of which the next ones hold more copies, if any."""
    turns = [run.exchanges[number - 1] for number in _first_requests(run)]
    given = instructions_of(turns[0])
    if given and all(instructions_of(each).count(given) > 1 for each in turns[1:]):
        return "system prompt"
    # One more copy, at the end of each request, may be a reminder.
    copies = [user_texts(each).count(run.setup.task) for each in turns]
    return "task" if copies == list(range(1, _HABIT + 1)) else ""


def retry_repeats_the_task(run: ExpectedRun, number: int) -> bool:
    """Whether a request that follows a failed one holds the task more often than that did."""
    if number == 1:
        return False
    before, retry = run.exchanges[number - 2 : number]
    broke = any(turn.number == number - 1 and turn.step == "broken_stream" for turn in run.turns)
    had, has = (user_texts(each).count(run.setup.task) for each in (before, retry))
    return (broke or not before.ok) and has > had > 0


def _continues_unseen_text(run: ExpectedRun, number: int) -> bool:
    """Whether the model is told to go on from the end of a reply that is not sent back."""
    cut_off = (it for it in run.turns if it.number == number - 1 and it.step == "truncated")
    texts = [text_of(it.reply["content"]) for it in cut_off if not it.calls.outcomes]
    exchange = run.exchanges[number - 1]
    asks = any(_FROM_WHERE_IT_STOPPED.search(text) for text in user_texts(exchange)[1:][-1:])
    return asks and any(text[-20:] not in str(exchange.messages) for text in texts)


def _cached_start(exchange: Exchange) -> tuple[bytes, ...]:
    """The tools and the system prompt as far as the first cache marker, if there is one."""
    prefix = Prefix(exchange.request, turns_of(exchange.messages))
    marks = [at for at, (_, block) in enumerate(prefix.pieces, 1) if block.get("cache_control")]
    if not (marks or exchange.request.get("cache_control")):
        return ()
    return tuple(prefix.encoded[: min([*marks, prefix.first_message])])


def _first_requests(run: ExpectedRun) -> list[int]:
    """Their numbers. Retries count too."""
    numbers = range(1, len(run.exchanges) + 1)
    return list(islice((it for it in numbers if it not in run.setup.side_requests), _HABIT))


def user_texts(exchange: Exchange) -> list[str]:
    said = (message for message in exchange.messages if role_of(message) == "user")
    return [text for message in said for text in texts_of(blocks_of(message))]


def forces_a_call(exchange: Exchange) -> bool:
    return as_object(exchange.request.get("tool_choice")).get("type") in ("any", "tool")
