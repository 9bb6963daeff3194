"""What a loop promises, and what one run of it was given. Both are data."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol

from autograder.messages import Json

if TYPE_CHECKING:
    from autograder.loop_contract.violation import Rule

# What a loop should do after a reply with each stop reason. Any other reason is "unexpected".
STEPS = {
    "end_turn": "done",
    "stop_sequence": "done",
    "tool_use": "run_calls",
    "pause_turn": "call_again",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
}
TOKEN_FIELDS = (
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
)
LIMITS = "max_turns", "token_budget", "time_limit"
APPROVE = "approve"  # questions to the gate are recorded among the tool runs, which keeps the order
UNKNOWN_TOOL = "audit_no_such_tool"  # like no real name, which a forgiving loop might call instead
NO_RESPONSE, KILLED = 0, -1  # the status of an exchange that never got a response

Approver = Callable[[str, Json], bool]


@dataclass(frozen=True)
class Contract:
    """The rules of one loop. The defaults are those of exercise 1's `run_agent`."""

    # "text": it returns the answer, or raises. "outcome": it returns a status, a text and the
    # conversation. "exit_status": it returns 0 or 1, and prints the answer. "process": it is a
    # command of any kind, of which only the requests, the output and the exit status are seen.
    reports: Literal["text", "outcome", "exit_status", "process"] = "text"
    limits: Mapping[str, float | None] = field(default_factory=lambda: {"max_turns": 10})
    cap_errors: Sequence[str] = ("RuntimeError",)
    steps: Mapping[str, str] = field(default_factory=lambda: STEPS)
    stops_when_stuck: bool = False
    finish_tool: str | None = None
    sees_tool_runs: bool = True  # if not, results are judged only on their form
    may_shorten_conversation: bool = False
    may_reword_tools: bool = False  # a framework writes each schema in its own way
    may_vary_tools: bool = False  # any tools will do, so long as there are some
    keeps_first_turns: int = 0  # a conversation of fewer turns has no need of shortening
    lowest_cap: int | None = None  # it may have any cap from this one up to `max_turns`
    # How many more requests may follow replies that call for each of these steps.
    further_tries: Mapping[str, int] = field(default_factory=dict)
    most_attempts: int | None = None  # failed requests, after which it must have given up
    needs_exit_status: Collection[str] = ()  # endings for which printed words are not enough
    waived: Collection["Rule"] = ()  # good practice that a sound loop may do without

    def step_after(self, stop_reason: str) -> str:
        return self.steps.get(stop_reason, "unexpected")


@dataclass(kw_only=True)
class Setup:
    """What one run was given."""

    task: str
    tools: list[Json]
    limits: Json = field(default_factory=dict)  # those left out keep the contract's defaults
    approver: Approver | None = None
    model_seconds: float = 0
    tool_seconds: float = 0
    outages: Sequence[int] = ()  # error statuses that are no fault of the request's
    passing_outages: Sequence[int] = ()  # those of them that the SDK's own retries get past
    # The conversation that the run must start from, and its questions. None: it may be any.
    earlier_messages: list[Any] | None = field(default_factory=list)
    earlier_questions: Sequence[str] = ()
    other_tasks: Sequence[str] = ()  # of earlier runs, which this one must know nothing of
    side_requests: Collection[
        int
    ] = ()  # the numbers of those that are no turn, such as a summary's
    resumes: bool = False  # it carries on from a checkpoint
    about: str = ""  # the limit that the run puts to the test, where an ending does not say
    # What is known of a process, in place of its tool runs and its return value.
    command: Sequence[str] = ()
    answer: str = ""
    callable_tools: Collection[str] = ()  # the names of those that the model may call
    usual: "UsualRun | None" = None
    is_javascript: bool = False
    has_error_flag: bool = True  # OpenAI's APIs have no `is_error`
    refused_bodies: Mapping[int, bytes] = field(default_factory=dict)  # as sent, by number
    probes: "Probes | None" = None
    key: str = ""
    request_timeout: float | None = None  # seconds; infinite if the client has none
    retry_after: float = 0  # the seconds that a 429 asked for
    waits: Mapping[int, float] = field(default_factory=dict)  # seconds that it chose to wait
    waited_in_vain: float | None = None  # it was stopped after so many seconds with no reply
    seconds_to_exit: float = 0  # after the last reply


@dataclass
class UsualRun:
    """A run of the same process in which nothing went wrong."""

    output: str
    calls: list[Json]  # those that got a result
    results: dict[str, Json]  # by `call_key`
    remarks: list[str]  # what the model said beside its calls


class Probes(Protocol):
    """Questions that are answered by running the same process again, from its start."""

    def takes_an_answer(self) -> bool:
        """Whether it succeeds when the first reply is the answer."""

    def goes_on_after(self, blocks: Sequence[Json]) -> bool:
        """Whether it sends another request when the first reply has these blocks."""

    def leaves_a_promise(self, blocks: Sequence[Json]) -> bool:
        """Whether it goes on after these blocks once Node.js only warns of a rejected promise."""

    def shares_a_result(self, first: Json, second: Json, text: str) -> bool:
        """Whether these calls both get `text`, and share another result once swapped."""

    def inherits_a_result(self, first: Json, second: Json, text: str) -> bool:
        """Whether the second call gets `text` after the first, but not after itself."""

    def answers(self, call: Json) -> bool:
        """Whether it sends a result when the first reply is this call."""

    def result_if_unspoiled(self, call: Json) -> str | None:
        """The result of the valid call that was spoiled to make this one, if there is one."""

    def retries(self, status: int) -> bool: ...


def call_key(call: Json) -> str:
    return repr((call["name"], call["input"]))


def total_tokens(usage: Json) -> int:
    return sum(usage.get(name) or 0 for name in TOKEN_FIELDS)
