"""The rules for a process's first request, which is compared with its command line."""

import re
from pathlib import PurePath

from autograder.loop_contract.prompt_rules import instructions_of, user_texts
from autograder.loop_contract.replay import ExpectedRun
from autograder.loop_contract.violation import Rule

_PLACEHOLDER = re.compile(r"\$?\{[a-z_][\w.]*\}")
_SENTENCE = re.compile(r"[^\W\d]\S*( \S+){2,}")
_NO_VALUE = "undefined", "null", "None", "[object Object]"


def task_rule(run: ExpectedRun, number: int) -> Rule | None:
    if run.contract.reports != "process" or number != 1:
        return None
    given, first = given_task(run), run.exchanges[0]
    words = set(re.findall(r"\w{3,}", given.lower()))
    sent = " ".join(user_texts(first)).lower()
    if given not in instructions_of(first) and 2 * sum(it in sent for it in words) < len(words):
        is_sure = any(_stands_in_for(given, text, run) for text in user_texts(first))
        return Rule.SENDS_THE_GIVEN_TASK if is_sure else Rule.USES_ITS_ARGUMENT
    return Rule.FILLS_ITS_TEMPLATES if placeholder_in(run) else None


def given_task(run: ExpectedRun) -> str:
    """The command's last argument, if that is a sentence and not the value of an option."""
    *_, before, last = "", "", *run.setup.command
    return last if _SENTENCE.fullmatch(last) and not before.startswith("-") else ""


def placeholder_in(run: ExpectedRun) -> str:
    first = run.exchanges[0]
    found = _PLACEHOLDER.findall(" ".join([instructions_of(first), *user_texts(first)]))
    return next((it for it in found if it not in str(run.setup.command)), "")


def _stands_in_for(given: str, text: str, run: ExpectedRun) -> bool:
    """Whether `text` is what a slip puts in the task's place. Other text may be a fixed task."""
    files = {PurePath(word).name for word in run.setup.command}
    return (
        text in _NO_VALUE
        or PurePath(text).name in files
        or bool(_PLACEHOLDER.search(text))
        or given.replace(" ", "") in text.replace(" ", "")
    )
