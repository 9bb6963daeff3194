"""What the tools returned in a run in which the model made no trouble."""

import re
from collections.abc import Sequence

from autograder.loop_contract.call_rules import text_in
from autograder.loop_contract.contract import call_key
from autograder.loop_contract.replay import ExpectedRun
from autograder.messages import Json

_FAILED = re.compile(r"(?i)error|fail|invalid|unknown|not found|no such")
_NEGATIVE = re.compile(r"(?i)\b(no|not|cannot|must|should|expected|missing|bad|denied)\b|n't\b")


def usual_calls(run: ExpectedRun) -> Sequence[Json]:
    return run.setup.usual.calls if run.setup.usual else ()


def usual_results(run: ExpectedRun) -> dict[str, Json]:
    return run.setup.usual.results if run.setup.usual else {}


def usual_result(run: ExpectedRun, call: Json) -> str | None:
    result = usual_results(run).get(call_key(call))
    return None if result is None else text_in(result)


def looks_failed(result: Json) -> bool:
    return bool(result.get("is_error") or _FAILED.search(text_in(result)[:80]))


def may_have_failed(result: Json) -> bool:
    return looks_failed(result) or bool(_NEGATIVE.search(text_in(result)[:200]))
