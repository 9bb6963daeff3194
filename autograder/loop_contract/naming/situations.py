"""Words for where a run stood when it was due to end."""

from autograder.diagnosis.wording import brief, plural, quoted
from autograder.loop_contract.calls import CallOutcome
from autograder.loop_contract.contract import LIMITS, NO_RESPONSE, total_tokens
from autograder.loop_contract.conversations import results_by_id
from autograder.loop_contract.replay import ExpectedRun
from autograder.messages import text_of
from autograder.pairing import REPEATS, WINDOW, repeated

_UNITS = {"max_turns": "turn", "token_budget": "token", "time_limit": "second"}


def situation(run: ExpectedRun) -> str:
    """Why the run was due to end."""
    due, reply = run.due[0], f"Reply {len(run.turns)}"
    if due in LIMITS:
        return meter(run, due)
    if due == "stuck":
        call = _repeats(run)[0]
        what = (
            "been denied" if call.denied else f"had the same {'error' if call.raised else 'result'}"
        )
        return (
            f"After {reply.lower()}, {call} had {what} {REPEATS} times in the last {WINDOW} calls"
        )
    if due == "api_error" or not run.last:
        status = run.exchanges[-1].status
        return "The connection failed" if status == NO_RESPONSE else f"The API answered {status}"
    if due == "done" and (finish := run.last.calls.finish):
        return f"{reply} calls finish with the answer {quoted(finish.call['input']['answer'], 40)}"
    if due != "done":
        return f'{reply} stopped with "{run.last.reply["stop_reason"]}"'
    words = "" if text_of(run.last.reply["content"]) else ", although it has no text"
    if run.used["max_turns"] == run.limits.get("max_turns"):
        words += f", and {_setting(run, 'max_turns')} allows it"
    return f'{reply} stopped with "{run.last.reply["stop_reason"]}". It is the answer{words}'


def expectation(run: ExpectedRun) -> str:
    """To follow "your code should"."""
    due = run.due[0]
    if run.contract.reports == "outcome":
        return f"return an Outcome with the status {due!r}"
    if run.contract.reports == "exit_status":
        return "return 0" if due == "done" else "return 1"
    errors = {"max_turns": "raise RuntimeError", "api_error": "let the same exception through"}
    return errors.get(due, "return its text")


def meter(run: ExpectedRun, name: str) -> str:
    used = plural(run.used[name], _UNITS[name])
    if name == "max_turns" and any(turn.step == "call_again" for turn in run.turns):
        used += ", paused ones included"
    if name == "token_budget" and len(run.turns) > 1:
        used += f" ({brief(' + '.join(str(total_tokens(t.reply['usage'])) for t in run.turns))})"
    if name == "token_budget" and any(
        t.reply["usage"]["cache_read_input_tokens"] for t in run.turns
    ):
        used += ", cached ones included"
    if name == "time_limit":
        used += " by `clock`"
    others = [_setting(run, other) for other in run.setup.limits if other != name]
    beside = f" (and {', '.join(others)})" if others else ""
    return f"With {_setting(run, name)}{beside}, the run had used {used}"


def _setting(run: ExpectedRun, name: str) -> str:
    if name not in run.limits:
        return f"no limit on {_UNITS[name]}s"
    return f"{name}={run.limits[name]}{'' if name in run.setup.limits else ' (the default)'}"


def reworded(run: ExpectedRun) -> bool:
    """Whether the repeating call's results went back in different words: with its id, say."""
    results = results_by_id(run.record.exchanges[-1].messages)
    sent = [results[id] for each in _repeats(run) if (id := each.call["id"]) in results]
    return len({text_of(result.get("content")) for result in sent}) > 1


def _repeats(run: ExpectedRun) -> list[CallOutcome]:
    culprit = repeated(run.call_log)
    return [o for o, entry in zip(run.outcomes, run.call_log, strict=True) if entry == culprit]
