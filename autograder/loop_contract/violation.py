"""A broken rule, as data."""

from dataclasses import dataclass
from enum import Enum, auto

from autograder.loop_contract.calls import CallOutcome, ReplyCalls
from autograder.messages import Json


class Rule(Enum):
    # Judged from requests alone.
    USES_THE_CLIENT = auto()
    STARTS_RIGHT = auto()
    KEEPS_THE_CONVERSATION = auto()
    KEEPS_THE_WORDS = auto()
    DECODES_UTF_8 = auto()
    JOINS_ONLY_TEXT = auto()
    KEEPS_REPLIES_APART = auto()
    KEEPS_FINISHED_WORK = auto()
    SENDS_THE_TASK = auto()
    SENDS_THE_GIVEN_TASK = auto()
    USES_ITS_ARGUMENT = auto()
    FILLS_ITS_TEMPLATES = auto()
    KEEPS_WHAT_IT_CACHES = auto()
    SHOWS_WHAT_TO_CONTINUE = auto()
    OFFERS_THE_TOOLS = auto()
    SENDS_THE_INSTRUCTIONS = auto()
    REPEATS_NO_PROMPT = auto()
    LETS_THE_MODEL_ANSWER = auto()
    SHOWS_HOW_IT_ENDS = auto()
    SENDS_VALID_REQUESTS = auto()
    STOPS_WHEN_DUE = auto()
    WAITS_AS_TOLD = auto()
    BACKS_OFF = auto()
    RETRIES_NO_BAD_REQUEST = auto()
    CHANGES_A_CUT_OFF_REQUEST = auto()
    GIVES_UP = auto()
    ALLOWS_SLOW_REPLIES = auto()
    ALLOWS_ANY_REPLY = auto()
    HAS_A_TIMEOUT = auto()
    SENDS_NO_EMPTY_MESSAGE = auto()
    # Judged from the functions that ran.
    RUNS_NO_UNUSABLE_CALL = auto()
    ASKS_FIRST = auto()
    LEAVES_FINISH_ALONE = auto()
    RUNS_NOTHING_MORE = auto()
    RUNS_EVERY_CALL = auto()
    FLAGS_ERRORS = auto()
    EXPLAINS_ERRORS = auto()
    SENDS_THE_OUTPUT = auto()
    # Inferred from results, where the functions are out of sight.
    RUNS_NO_OTHER_TOOL = auto()
    KNOWS_ITS_TOOLS = auto()
    PASSES_THE_ARGUMENTS = auto()
    AWAITS_THE_TOOL = auto()
    REUSES_NO_OTHER_RESULT = auto()
    FLAGS_NO_SUCCESS = auto()
    SAYS_WHAT_IT_CUT = auto()
    SAYS_SOMETHING = auto()
    EXPLAINS_BAD_JSON = auto()
    CHECKS_THE_ARGUMENTS = auto()
    # Judged from what was returned or raised.
    GOES_ON_UNTIL_DUE = auto()
    LEAVES_RETRIES_ON = auto()
    REPORTS_THE_ENDING = auto()
    GIVES_THE_ANSWER = auto()
    RETURNS_THE_CONVERSATION = auto()
    # Judged from how a process ended.
    ENDS = auto()
    EXITS_SOON = auto()
    STOPS_WAITING = auto()
    DOES_NOT_CRASH = auto()
    EXITS_WITH_A_FAILURE = auto()
    SAYS_WHY_IT_FAILED = auto()
    ALLOWS_ENOUGH_TURNS = auto()
    # Judged from what a process printed.
    PRINTS_THE_ANSWER = auto()
    PRINTS_ALL_THE_TEXT = auto()
    PRINTS_WHAT_WAS_CONTINUED = auto()
    PRINTS_NO_BLOCKS = auto()
    PRINTS_NO_KEY = auto()
    PRINTS_EACH_PIECE_ONCE = auto()
    PRINTS_THE_ANSWER_ONCE = auto()
    PRINTS_NO_BROKEN_STREAM = auto()
    ANSWERS_ON_STDOUT = auto()
    KEEPS_THE_SPACES = auto()
    KEEPS_THINKING_APART = auto()
    SETS_THE_ANSWER_APART = auto()


@dataclass
class Violation:
    rule: Rule
    request: int = 0  # the request that shows it, counted from 1
    calls: ReplyCalls | None = None
    call: CallOutcome | None = None
    result: Json | None = None
