"""Cases for `run_evals`: suites of evals, in each of which our agent behaves in a known way."""

from dataclasses import dataclass, field, replace
from random import Random

from autograder.lessons.ship_a_project.folders import Files
from autograder.messages import Json

ODD_NAMES = ["open 24/7", "", "..", "{name}: 50% → “done”", "very " * 60 + "long"]
ODD_TASKS = [
    'Draft a "reply" to Zoë, who isn\'t happy.',
    "Fill in {name} and {0} at 20%s.",
    "  Two lines,\nwith spaces at both ends. ",
    "- tidy C:\\new\\table; echo $HOME",
]
ODD_FILES = {
    "notes/may 2027/a.md": "\n  A note, with no line break at the end",
    "notes/empty.txt": "",
    ".settings": "{rate} = 20%\n\n",
    "trace.jsonl": "One of the case's own files.\n",
}


@dataclass(frozen=True)
class Behaviour:
    """What our agent and the eval's check do."""

    story: str  # completes "In the case X, ..."
    passes: bool = False
    status: int | None = 0
    right: bool = True  # whether the check is true
    prints: bool = True
    turns: int = 1
    last_stop: str = "end_turn"  # of the run's last reply
    always_traces: bool = False  # even with no turns
    api_fails: bool = False  # after those turns
    agent_raises: type[Exception] | None = None
    check_raises: type[Exception] | None = None
    check_gives_bool: bool = True


class ShopError(Exception):
    """An exception of the agent's own, which no list of built-in ones can name."""


ANSWERS = Behaviour("the agent returned 0 and the check was true", passes=True)
WORKS_LONGER = Behaviour(ANSWERS.story, passes=True, turns=3)
SILENT = Behaviour(
    "the agent printed nothing and returned 0, and the check was true", passes=True, prints=False
)
FREE = Behaviour(
    "the agent made no trace and returned 0, and the check was true", passes=True, turns=0
)
MATCHES = Behaviour(
    "the agent returned 0 and the check gave 2, which Python counts as true",
    passes=True,
    check_gives_bool=False,
)
ERRS = Behaviour("the agent returned 0 but the check was false", right=False)
NO_MATCH = Behaviour(
    "the check gave 0, which Python counts as false",
    right=False,
    check_gives_bool=False,
)
CRASHES = Behaviour("the agent raised after two replies", turns=2, agent_raises=ShopError)
CRASHES_AT_ONCE = Behaviour(
    "the agent raised before it had made its trace file", turns=0, agent_raises=StopIteration
)
CHECK_ASSERTS = Behaviour("the check raised AssertionError", check_raises=AssertionError)
CHECK_CRASHES = Behaviour("the check raised FileNotFoundError", check_raises=FileNotFoundError)


def _returns(status: int | None, last_stop: str = "") -> Behaviour:
    """With no `last_stop`, the API fails before the first reply."""
    return Behaviour(
        f"the agent printed the right words but returned {status}",
        status=status,
        turns=int(bool(last_stop)),
        last_stop=last_stop,
        api_fails=not last_stop,
    )


@dataclass
class Eval:
    name: str
    task: str
    files: Files
    answer: str
    behaviour: Behaviour
    usages: list[Json]  # of each reply


@dataclass
class EvalsCase:
    evals: list[Eval] = field(default_factory=list)
    calls: int = 1  # of run_evals, each time with the same list
    like_windows: bool = False


def _usage(rng: Random) -> Json:
    """Its cost has seven decimal places, so rounding shows."""
    return {
        "input_tokens": rng.randrange(500, 9000),
        "output_tokens": rng.randrange(50, 900),
        "cache_creation_input_tokens": rng.choice([None, 2 * rng.randrange(500, 900)]),
        "cache_read_input_tokens": 10 * rng.randrange(200, 900) + 1,
    }


def _suite(rng: Random, *behaviours: Behaviour) -> EvalsCase:
    case = EvalsCase()
    for at, behaviour in enumerate(behaviours):
        name = f"{'zyxwvut'[at]}-{rng.randrange(1000, 9000)}"
        usages = [_usage(rng) for _ in range(behaviour.turns)]
        files, answer = {"faq.md": f"About {name}.\n"}, f"{at + 1}{rng.randrange(10, 99)} Days"
        case.evals.append(Eval(name, f"Sum up {name}.", files, answer, behaviour, usages))
    return case


def some_pass(rng: Random) -> EvalsCase:
    case = _suite(rng, WORKS_LONGER, ERRS, ANSWERS)
    case.evals[0].usages[0]["cache_creation_input_tokens"] = 700
    case.evals[0].usages[1] = case.evals[0].usages[0]  # so two lines of its trace are the same
    return case


def odd_files_and_tasks(rng: Random) -> EvalsCase:
    case = _suite(rng, ANSWERS, ERRS, SILENT, ANSWERS, ANSWERS)
    for each, task in zip(case.evals, [*ODD_TASKS, ODD_TASKS[1]], strict=True):
        each.task = task
        # Requests are slow, and the other cases judge the cost.
        each.behaviour, each.usages = replace(each.behaviour, turns=0, always_traces=True), []
    case.evals[0].files |= ODD_FILES
    case.evals[2].files = {}
    case.evals[3].files["menu.md"] = "Crêpes → 9 €\n"
    return case


def odd_names(rng: Random) -> EvalsCase:
    case = _suite(rng, ERRS, NO_MATCH, MATCHES, ERRS, ANSWERS)
    for each, name in zip(case.evals, ODD_NAMES, strict=True):
        each.name = name
    return case


def one_case_twice(rng: Random) -> EvalsCase:
    return EvalsCase(_suite(rng, ANSWERS).evals, calls=2)


def files_like_windows(rng: Random) -> EvalsCase:
    case = EvalsCase(_suite(rng, ANSWERS).evals, like_windows=True)
    case.evals[0].files["menu.md"] = "Crêpes → 9 €\n"
    return case


def some_do_not_finish(rng: Random) -> EvalsCase:
    return _suite(
        rng,
        _returns(1, "max_tokens"),
        ANSWERS,
        _returns(2),
        _returns(None, "end_turn"),
        _returns(-9),
    )


def none_passes(rng: Random) -> EvalsCase:
    return EvalsCase(_suite(rng, _returns(130, "refusal")).evals, calls=2)


def some_crash(rng: Random) -> EvalsCase:
    return _suite(rng, ANSWERS, CRASHES, CRASHES_AT_ONCE, ERRS, CHECK_CRASHES, CHECK_ASSERTS)


def first_crashes(rng: Random) -> EvalsCase:
    return _suite(rng, CRASHES_AT_ONCE, FREE, ANSWERS)
