"""Running `run_evals` in the child, on an agent and checks of ours."""

import json
import sys
from argparse import ArgumentParser
from contextlib import chdir, nullcontext
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from autograder.lessons.ship_a_project.folders import contents, lay_out
from autograder.lessons.ship_a_project.grading.run_evals_cases import Eval, EvalsCase
from autograder.lessons.ship_a_project.grading.temporary_paths import temporary_homes
from autograder.messages import Json
from autograder.model.models import MODEL
from autograder.model.script import Prompt, Reply

if TYPE_CHECKING:
    from autograder.lessons.harness import Harness

ASIDE = "(a remark on standard error)"
REPORT = "report.md"  # which our agent leaves in the folder


@cache
def _parser() -> ArgumentParser:
    parser = ArgumentParser()
    parser.add_argument("task")
    for option in ("--folder", "--trace", "--checkpoint"):
        parser.add_argument(option, type=Path)
    for option in ("--max-turns", "--token-budget"):
        parser.add_argument(option, type=int)
    parser.add_argument("--yes", action="store_true")
    return parser


def warm_up() -> None:
    """argparse imports `locale` and compiles its patterns on first use."""
    _parser().parse_args(["task", "--folder", ".", "--yes", "--max-turns", "1"])


def printed_by(each: Eval) -> str:
    looking = "Let me look → “faq.md”.\n" * (1 if each.behaviour.turns < 3 else 2500)
    return f"{looking}\n  It says: {each.answer}.\nDone.\n" * each.behaviour.prints


class _Suite:
    """Our agent and our checks, which note down what they are given."""

    def __init__(self, evals: list[Eval]) -> None:
        self._evals = evals
        self.runs: list[Json] = []
        self.checks: list[Json] = []

    def cases(self) -> list[Json]:
        return [
            {"name": each.name, "task": each.task, "files": dict(each.files)}
            | {"check": partial(self._check, at)}
            for at, each in enumerate(self._evals)
        ]

    def script(self, prompt: Prompt) -> Reply:
        at, turn = map(int, prompt.task.split())
        each = self._evals[at]
        reason = each.behaviour.last_stop if turn == len(each.usages) - 1 else "tool_use"
        return Reply("Done.", stop_reason=reason, usage=each.usages[turn])

    def agent(self, argv: list[str], client: Any) -> int | None:
        self.runs.append(seen := {"argv": repr(argv), "has_client": hasattr(client, "messages")})
        if isinstance(argv, str) or not all(isinstance(word, str) for word in argv):
            raise TypeError("argv must be a list of strings")
        args = _parser().parse_args(argv)
        folder, trace = args.folder or Path.cwd(), args.trace
        at = self._meant(args.task, files := contents(folder))
        each = self._evals[at]
        seen.update(at=at, task=args.task, files=files, yes=args.yes)
        seen.update(has_folder=bool(args.folder), exists=folder.is_dir(), has_trace=bool(trace))
        if trace:
            seen["inside"] = trace.resolve().is_relative_to(folder.resolve())
            seen["writable"] = trace.parent.is_dir() and not trace.is_dir()
            seen["old_trace"] = trace.is_file() and trace.stat().st_size > 0
        self._call_the_model(client, at, trace)
        lay_out(folder, {REPORT: each.answer})
        print(printed_by(each), end="")
        print(ASIDE, file=sys.stderr)
        if each.behaviour.agent_raises:
            raise each.behaviour.agent_raises("the agent has a bug")
        return each.behaviour.status

    def _meant(self, task: str, files: dict[str, str]) -> int:
        """The eval that this run fits best. Two may have the same task."""
        ran = [run.get("at") for run in self.runs]
        misfits = [
            (each.task != task, each.files.get("faq.md") != files.get("faq.md"), at in ran, at)
            for at, each in enumerate(self._evals)
        ]
        return min(misfits)[-1]

    def _call_the_model(self, client: Any, at: int, trace: Path | None) -> None:
        behaviour, events = self._evals[at].behaviour, list[Json]()
        for turn in range(behaviour.turns):
            messages = [{"role": "user", "content": f"{at} {turn}"}]
            reply = client.messages.create(model=MODEL, max_tokens=1024, messages=messages)
            said = {key: value for key, value in reply.to_dict().items() if key != "id"}
            looks_like_a_reply = {"event": "reply", "usage": said["usage"]}
            tool = {"id": "toolu_1", "name": "reply", "input": looks_like_a_reply}
            events += [
                {"event": "request", "messages": messages},
                {"event": "reply", **said},
                {"event": "tool", **tool, "output": 'No "usage".', "is_error": turn == 1},
            ]
        if behaviour.api_fails:
            events += [{"event": "request", "messages": []}, {"event": "error", "message": "Busy."}]
        if trace and (events or behaviour.always_traces):
            if not behaviour.agent_raises:
                events.append({"event": "end", "status": "stopped" if behaviour.status else "done"})
            with trace.open("a", encoding="utf-8") as file:
                file.writelines(f"{json.dumps(event)}\n" for event in events)

    def _check(self, at: int, output: Any, folder: Any) -> object:
        each = self._evals[at]
        files = contents(folder) if isinstance(folder, Path) else None
        kind = type(folder).__name__
        self.checks.append({"at": at, "output": output, "files": files, "kind": kind})
        if each.behaviour.check_raises:
            raise each.behaviour.check_raises("the check did not find what it looked for")
        right = each.behaviour.right
        return right if each.behaviour.check_gives_bool else 2 * right


def run(harness: "Harness", case: EvalsCase) -> None:
    suite = _Suite(case.evals)
    client, given = harness.client(suite.script), suite.cases()
    with chdir(harness.folder), harness.legacy_encoding() if case.like_windows else nullcontext():
        for _ in range(case.calls):
            suite.runs, suite.checks = [], []
            harness.call(suite.agent, client, given)
            harness.observe(runs=suite.runs, checks=suite.checks, homes=temporary_homes())
