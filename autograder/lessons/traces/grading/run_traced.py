"""`run_traced`: the plain loop, and the trace that it leaves."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.diagnosis.comparison import compare_values
from autograder.diagnosis.endings import crash
from autograder.diagnosis.wording import plural, show_call
from autograder.lessons.loops import recipes as r
from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.checks import LoopChecks
from autograder.lessons.loops.generator import Generator
from autograder.lessons.loops.judging import judge_case, whole
from autograder.lessons.loops.running import run_case
from autograder.lessons.loops.shop_tools import CourierDown, ShopTools, nested
from autograder.lessons.loops.trace_file import MASK, TraceCheck
from autograder.lessons.shop import tool
from autograder.lessons.spec import Part
from autograder.loop_contract.contract import Contract
from autograder.loop_contract.replay import ExpectedRun
from autograder.model.script import Call, Outage, Reply, Think
from autograder.record import Record
from autograder.result import Finding
from autograder.traces.event_lines import BadLine, parse_events

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

API_KEY = "scripted-key-7f3a9c41d2e8"
REFUSED = 403
_PIN = "7~4"  # a short secret, which no id or number holds by chance
_DETAILS = " Please try again later." * 250
_LOG = (
    "KeyError: 8251 was mended on Monday.\n",
    "Error: none",
    "Traceback (most recent call last): nothing since Monday",
    '{"error": "none", "is_error": true}',
    "\n  1 parcel failed, and was not found.\t ",
)


@dataclass(kw_only=True)
class TracedCase(LoopCase):
    secrets: list[str] = field(default_factory=list)
    after_secrets: bool = False  # its words were an earlier run's secrets
    path: str = ""  # runs that give the same one share a file; if none, it has a new file
    earlier_text: str = ""  # what the file holds already
    watched: bool = False  # whether the file is read as each model call and tool run begins


G = Generator[TracedCase, ShopTools]


def after_an_earlier_run(g: G) -> list[TracedCase]:
    """The file first ends with a run that was killed, and then with one that finished."""
    earlier = f'{{"event": "end", "status": "done", "note": "crêpe {g.rng.randrange(10**6)}"}}\n'
    killed = '{"event": "request", "messages": [{"role": "user", "content": "Hello?"}]}\n'
    return [
        g.case(*g.rounds(1), path="both.jsonl", earlier_text=earlier * 20_000 + killed),
        g.case(path="both.jsonl", max_turns=1),
    ]


def tools_that_fail(g: G) -> TracedCase:
    says_error = g.tools.odd_calls(only_strings=True)[0]
    case = g.case(Reply(g.tools.lookup(), *g.tools.failing_calls(), says_error))
    lines = [Call("read_log", line=at) for at in range(len(_LOG))]
    case.replies[0] = Reply(*case.calls, *lines)
    case.tools.append(tool("read_log", "One line of the shop's log.", line="integer"))
    case.functions["read_log"] = lambda line: _LOG[line]  # which works, and only sounds wrong
    return case


def the_api_refuses(g: G) -> TracedCase:
    words = f"Workspace {g.rng.randrange(10**6)} is suspended"
    return g.case(Reply(*g.lookups(2)), Outage(REFUSED), error_message=words, watched=True)


def an_unusual_error(g: G) -> TracedCase:
    """It is an APIError, but neither a refusal nor a lost connection."""
    return g.case(offline_after=0, bare_error=True, error_message="could not be read")


def _secret(g: G, prefix: str) -> str:
    return f"{prefix}{g.rng.randrange(16**11, 16**12):x}"


def _with_secrets(g: G, password: str, key: str, *then: Outage, **fields: Any) -> TracedCase:
    def log_in(account: dict[str, Any]) -> str:
        return f"Signed in with {account['factors'][0]}. Tried:\n{account['factors'][0] * 70}"

    def book_courier() -> str:
        raise CourierDown(f"401 for /book?auth=Bearer%20{key}")  # in the middle of a word

    depot = _secret(g, "d")  # in a tool's name
    keys = nested({key: "courier", f"old {key}.": [[7, None, [password]]]})
    account = {"factors": [password], "keys": keys, "id": key, "name": password}
    calls = Call("log_in", account=account), Call(f"book_{depot}")
    asks = Reply(Think(f"The key is {key}."), f"Trying {password}.", *calls)
    task = (
        f"My password is {password}. Book a collection with {key}, not {key.upper()}. PIN {_PIN}."
    )
    case = g.case(*then, task=task, secrets=[password, key, _PIN, depot], **fields)
    case.replies[:0] = [asks, *([] if then else [Reply(f"Please change {password} soon.")])]
    case.tools += [tool("log_in", "Sign in.", account="object"), tool(calls[1].name, "Book one.")]
    case.functions |= {"log_in": log_in, calls[1].name: book_courier}
    return case


def plain_secrets(g: G) -> list[TracedCase]:
    """In the second run, the same words are no secret."""
    case = _with_secrets(g, _secret(g, "pw-"), _secret(g, "ck_"), watched=True)
    return [case, g.case(task=case.task, after_secrets=True)]


def awkward_secrets(g: G) -> TracedCase:
    """JSON spells one with escapes, a pattern would misread the other, and the API repeats it."""
    password, key = _secret(g, 'crê"pe\\-'), _secret(g, "ck+$")
    words = f"The key {key} may not be sent here"
    return _with_secrets(g, password, key, Outage(REFUSED), error_message=words)


def secret_at_the_cap(g: G) -> TracedCase:
    password = _secret(g, "pw-")
    rounds = g.rounds(1, f"Looking for {password}.")
    return g.case(*rounds, endless=True, task=password, secrets=[password], max_turns=1)


def run_each(harness: "Harness", cases: list[TracedCase]) -> None:
    for number, case in enumerate(cases):
        path = harness.folder / (case.path or f"trace {number}.jsonl")
        if case.earlier_text:
            path.write_text(case.earlier_text, encoding="utf-8")
        _run_once(harness, case, path)


def _run_once(harness: "Harness", case: TracedCase, path: Path) -> None:
    def read() -> str:
        return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""

    before, glimpses = read(), list[tuple[str, str]]()
    secrets = {"secrets": list(case.secrets)} if case.secrets else {}
    with harness.legacy_encoding():
        run_case(
            harness,
            case,
            lambda given: given.to(harness.fn, path, **secrets),
            connect=lambda model: model.client(api_key=API_KEY, max_retries=0),
            watch=lambda moment: glimpses.extend([(moment, read())] if case.watched else []),
        )
    after = read()
    if before and after.startswith(before):  # which may be long, so only its end is sent on
        before, after = before[-100:], after[len(before) - len(before[-100:]) :]
    harness.observe(before=before[-100:], trace=after, glimpses=glimpses)


def judge(cases: list[TracedCase], records: list[Record]) -> Finding | None:
    for number, (case, record) in enumerate(zip(cases, records, strict=True)):
        run = ExpectedRun(Contract(), case, whole(record))
        trace = TraceCheck(run, record.seen["before"], [*case.secrets, API_KEY], case.error_message)
        finding = (
            _loop_fault(case, run)
            or trace.fault(record.seen["trace"])
            or _output_changed(trace)
            or _if_killed(case, trace)
        )
        if finding:
            finding.message = (
                f"This is run {number + 1} in one process. " * bool(number) + finding.message
            )
            return finding
    return None


def _loop_fault(case: TracedCase, run: ExpectedRun) -> Finding | None:
    record = run.record
    live = [each.request for each in record.exchanges], [each.input for each in record.tool_runs]
    if case.after_secrets and MASK in record.seen["trace"]:
        words = f"This run has no secrets, but its trace has {MASK} for those of the run before."
        return Finding("state-shared-between-runs", words)
    if case.secrets and MASK in str((live, record.value)):
        words = f"{MASK} reached the model, a tool or the caller. Only the file may be changed."
        return Finding("redaction-changes-run", words)
    if sum(not exchange.ok for exchange in run.exchanges) > 1 and case.outages:
        words = (
            "The API refused a request, and your code sent it again. Record the error, then raise."
        )
        return Finding("traced-error-swallowed", words, place=run.exchanges[-1].place)
    raised = record.raised
    if (
        raised
        and raised.during
        and raised.during.is_a("APIStatusError")
        and raised.is_a("APIError")
    ):
        words = "Your code raised a new exception in place of the API's own. Use a bare `raise`."
        return Finding("traced-error-swallowed", words, place=raised.place)
    finding = judge_case(case, run)
    if finding and finding.bug == "history-not-serialisable":
        finding.bug = "trace-not-json"
    if finding and finding.bug == "traced-error-swallowed" and record.raised:
        by_a_slip = any(map(record.raised.is_a, ("AttributeError", "TypeError", "KeyError")))
        finding.bug = "trace-lost-on-error" if by_a_slip else finding.bug
        finding.message = (
            crashed.message if by_a_slip and (crashed := crash(record)) else finding.message
        )
    return finding


def _output_changed(trace: TraceCheck) -> Finding | None:
    """A tool event's text is the result's own, to the last space."""
    events = parse_events(trace.run.record.seen["trace"].removeprefix(trace.earlier))
    due = {each["id"]: each for each in trace.events_due() if each["event"] == "tool"}
    for event in [] if isinstance(events, BadLine) else (each.raw for each in events):
        if event["event"] != "tool" or not (wanted := due.get(event.get("id"))):
            continue
        got, sent = event.get("output"), wanted["output"]["sent"]
        if sent and isinstance(got, str) and got not in (sent, wanted["output"]["returned"]):
            words = (
                f'The "output" of {show_call(wanted["name"], wanted["input"])} in your trace is '
                'not exactly the text that the model got. Write `result["content"]` as it is.'
            )
            shown = compare_values(repr(got), repr(sent), "your trace")
            return Finding("trace-misreports-run", words, shown)
    return None


def _if_killed(case: TracedCase, trace: TraceCheck) -> Finding | None:
    """Was the file whole, and free of secrets, whenever a model call or a tool run began?"""
    if not case.watched:
        return None
    starts = [at for at, event in enumerate(trace.events_due()) if event["event"] == "request"]
    turn = 0
    for what, text in trace.run.record.seen["glimpses"]:
        turn += what == "model"
        moment = f"request {turn}" if what == "model" else f"a tool of turn {turn}"
        killed = f"If the process had been killed during {moment}"
        events, needed = parse_events(text), starts[turn - 1] + (1 if what == "model" else 2)
        held = events.line - 1 if isinstance(events, BadLine) else len(events)
        if held < needed and not case.secrets:  # being late costs one point, not this one too
            words = f"the file would have held {held} of the {plural(needed, 'event')} so far."
            return Finding("trace-lost-on-error", f"{killed}, {words}")
        if leak := trace.leak(text):
            leak.message = f"{killed}, a secret would have stayed on disk. {leak.message}"
            return leak
    return None


check = LoopChecks(judge, run_each, case_type=TracedCase)

PART = Part(
    "run_traced",
    [
        check("records a run as it was", 1, *r.PLAIN_LOOP, r.no_words, basic=True),
        check("adds to an earlier trace", 1, after_an_earlier_run),
        check("marks a failed tool", 1, tools_that_fail),
        check(
            "records everything up to a crash",
            1,
            the_api_refuses,
            r.offline(error_message="Connection lost after 512 bytes"),
            an_unusual_error,
            r.outage(529, error_message=f"Overloaded for now.{_DETAILS} Ticket 4417."),
            r.endless(max_turns=2),
            r.endless(),
            r.answers_on_turn(2),
        ),
        check(
            "keeps secrets out of the file",
            1,
            plain_secrets,
            awkward_secrets,
            secret_at_the_cap,
            stretch=True,
        ),
    ],
)
