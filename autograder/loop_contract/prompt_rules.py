"""The rules for a loop that writes its own prompt: each turn is compared with the first."""

from itertools import islice

from autograder.loop_contract.conversations import carries_words
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule
from autograder.messages import as_object, blocks_of, role_of, text_of, texts_of
from autograder.record import Exchange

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
    if len(run.turns) < _HABIT or run.turns[_HABIT - 1].number != number:
        return None
    forced = all(forces_a_call(turn.exchange) for turn in run.turns)
    # Any tool that the model may not call could be the one that ends the run.
    has_no_way_out = {tool.get("name") for tool in run.setup.tools} <= set(run.setup.callable_tools)
    if forced and has_no_way_out and not run.contract.finish_tool:
        return Rule.LETS_THE_MODEL_ANSWER
    return None


def instructions_of(exchange: Exchange) -> str:
    later = [text_of(blocks_of(each)) for each in exchange.messages if role_of(each) == "system"]
    return "".join([text_of(exchange.request.get("system")), *later]).strip()


def repeated_prompt(run: ExpectedRun) -> str:
    """The part of the first request of which each of the next ones holds one more copy, if any."""
    turns = [run.exchanges[number - 1] for number in _first_requests(run)]
    given = instructions_of(turns[0])
    copies = {
        "system prompt": [given and instructions_of(each).count(given) for each in turns],
        "task": [_user_texts(each).count(run.setup.task) for each in turns],
    }
    growing = list(range(1, _HABIT + 1))
    return next((part for part, counts in copies.items() if counts == growing), "")


def retry_repeats_the_task(run: ExpectedRun, number: int) -> bool:
    """Whether a request that follows a failed one holds the task more often than that did."""
    if number == 1:
        return False
    before, retry = run.exchanges[number - 2 : number]
    broke = any(turn.number == number - 1 and turn.step == "broken_stream" for turn in run.turns)
    had, has = (_user_texts(each).count(run.setup.task) for each in (before, retry))
    return (broke or not before.ok) and has > had > 0


def _first_requests(run: ExpectedRun) -> list[int]:
    """Their numbers. Retries count too."""
    numbers = range(1, len(run.exchanges) + 1)
    return list(islice((it for it in numbers if it not in run.setup.side_requests), _HABIT))


def _user_texts(exchange: Exchange) -> list[str]:
    said = (message for message in exchange.messages if role_of(message) == "user")
    return [text for message in said for text in texts_of(blocks_of(message))]


def forces_a_call(exchange: Exchange) -> bool:
    return as_object(exchange.request.get("tool_choice")).get("type") in ("any", "tool")
