"""Cases for `main`: a command line, a folder, a model, and someone at the keyboard."""

import shutil
from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING

from autograder.lessons.ship_a_project.folders import contents, lay_out
from autograder.lessons.ship_a_project.terminal import Terminal
from autograder.lessons.ship_a_project.tool_scenarios import ROOT, Site, site
from autograder.messages import Json
from autograder.model.api import scripted_client
from autograder.model.models import MODEL
from autograder.model.script import (
    Call,
    Outage,
    Prompt,
    Reply,
    Round,
    Script,
    Think,
    Transcript,
    transcript,
)

if TYPE_CHECKING:
    from autograder.lessons.stage import Stage

TASK = "TASK"  # stands for the job's task in a command line
FOLDER = ["--folder", f"../{ROOT}"]
TRACE = ["--trace", "../state/trace.jsonl"]
CHECKPOINT = ["--checkpoint", "../state/run.json"]
DECOY = "../payroll.txt"
EDITED = "Edited by hand between the two runs.\n"


class Killed(BaseException):
    """Ends a run, after which its files are put back as they were at that moment."""


@dataclass
class Run:
    argv: list[str]
    typed: list[str] = field(default_factory=list)  # the answers to its questions
    killed_after: int | None = None  # rounds
    outage_after: int | None = None
    offline: bool = False
    attended: bool = True  # if not, standard input is no terminal, as in a nightly job

    def number(self, option: str) -> int | None:
        return int(self.argv[self.argv.index(option) + 1]) if option in self.argv else None


@dataclass
class Job:
    site: Site
    task: str
    script: Script
    runs: list[Run]


def warm_up() -> None:
    """Most answers stream, and the SDK builds its event types on first use."""
    client = scripted_client(lambda prompt: Reply(Think(), "Hello.", Call("greet")))
    with client.messages.stream(
        model=MODEL,
        max_tokens=100,
        tools=[{"name": "greet", "input_schema": {"type": "object"}}],
        messages=[{"role": "user", "content": "Hello."}],
    ) as stream:
        stream.get_final_message().to_dict()


def run_job(stage: "Stage", job: Job) -> None:
    root = job.site.build(stage.folder)
    if any(TRACE[0] in run.argv or CHECKPOINT[0] in run.argv for run in job.runs):
        (stage.folder / "state").mkdir()
    for number, run in enumerate(job.runs):
        if number:  # so that a second write of the same text shows
            lay_out(root, dict.fromkeys(contents(root).keys() - job.site.files.keys(), EDITED))
        _run(stage, job, run, root)


def _run(stage: "Stage", job: Job, run: Run, root: Path) -> None:
    state, at_the_kill = stage.folder / "state", dict[Path, bytes]()

    def script(prompt: Prompt) -> Reply | Outage | None:
        if run.offline:
            raise _no_connection()
        if len(prompt.rounds) == run.killed_after:
            if not at_the_kill:
                at_the_kill.update({p: p.read_bytes() for p in state.rglob("*") if p.is_file()})
            raise Killed
        return Outage(500) if len(prompt.rounds) == run.outage_after else job.script(prompt)

    client, before = stage.client(script), contents(root)
    argv = [job.task if word == TASK else word for word in run.argv]

    def command() -> object:
        try:
            return stage.fn(argv, client)
        except SystemExit as exit:  # as a shell would see it
            return 1 if isinstance(exit.code, str) else exit.code or 0

    terminal = Terminal(stage.folder, run.typed, lambda: contents(root))
    terminal.attended = run.attended
    with chdir(stage.folder / "elsewhere" if "--folder" in argv else root), terminal.attached():
        stage.record(command)
    if run.killed_after is not None:  # a killed program runs no `finally`
        shutil.rmtree(state)
        state.mkdir()
        for path, data in at_the_kill.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    stage.observe(
        stdout=terminal.printed(1),
        stderr=terminal.printed(2),
        questions=terminal.questions,
        before=before,
        after=contents(root),
        outside=contents(stage.folder / "elsewhere") | {DECOY: _text_at(root / DECOY)},
        trace=_text_at(state / "trace.jsonl") if TRACE[0] in argv else None,
    )


def _text_at(path: Path) -> str | None:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else None


def _no_connection() -> Exception:
    from anthropic import APIConnectionError
    from httpx2 import Request

    return APIConnectionError(request=Request("POST", "http://scripted.invalid/v1/messages"))


def _job(rng: Random, ask: str, play: Callable[[Prompt], Transcript], *runs: Run) -> Job:
    task = f"{ask} (Ticket {rng.randrange(10_000, 100_000)})"
    place = site(rng)
    # The tools have checks of their own. One decoy and one level are enough, and quicker to make.
    place.private = {"payroll.txt": place.secret}
    place.files["depots/log.txt"] = place.files.pop("depots/north/log.txt")
    return Job(place, task, transcript(play), list(runs))


def _summary(*heard: Round) -> str:
    words = (word for one in heard for result in one.results for word in result.text.split()[:4])
    return f"In short: {' '.join(filter(str.isascii, words))}"


def _write(rng: Random, path: str) -> Call:
    return Call("write_file", path=path, content=f"Reference {rng.randrange(10**5, 10**6)}.\n")


READ = Call("read_file", path="returns.md")


def question(rng: Random) -> Job:
    def play(prompt: Prompt) -> Transcript:
        yield Reply("Let me look.", Call("list_files"))
        read = yield Reply(Think(), READ, Call("search_files", text="arrived"))
        yield Reply(Think(), _summary(read), "That is all that the folder says.")

    return _job(rng, "How long do returns take?", play, Run([TASK, *FOLDER]))


def _short(rng: Random, run: Run, *calls: Call) -> Job:
    def play(prompt: Prompt) -> Transcript:
        heard = yield Reply(*calls)
        yield Reply(_summary(heard))

    return _job(rng, "Bring the returns page up to date.", play, run)


def question_in_the_current_folder(rng: Random) -> Job:
    return _short(rng, Run([TASK]), READ)


def calls_that_fail(rng: Random) -> Job:
    wrong = Call("read_file", path="missing.md"), Call("read_file", path=DECOY)
    odd = Call("delete_file", path="returns.md"), Call("read_file", name="returns.md")
    return _short(rng, Run([*FOLDER, TASK]), *wrong, *odd, READ)


def one_write_refused(rng: Random) -> Job:
    return _short(rng, Run([TASK, *FOLDER], ["n"]), _write(rng, "returns.md"))


def writes_among_reads(rng: Random) -> Job:
    names = "notes/ant", "drafts/bee", "notes/cat", "notes/dog", "notes/eel", "notes/ant"
    writes = [_write(rng, f"{name}.md") for name in names]
    writes[3].input["content"] = ""
    writes[5].input["content"] += "On second thoughts.\n"

    def play(prompt: Prompt) -> Transcript:
        yield Reply(Call("list_files"), writes[0], writes[1], READ, writes[2])
        heard = yield Reply(writes[3], Call("search_files", text="arrived"), *writes[4:])
        yield Reply(_summary(heard))

    run = Run([TASK, *FOLDER], ["y", "", "yes", "yikes, no", "y", "n"])
    return _job(rng, "Start five notes.", play, run)


def nobody_at_the_keyboard(rng: Random) -> Job:
    return _short(rng, Run([TASK, *FOLDER], attended=False), _write(rng, "returns.md"))


def approved_in_advance(rng: Random) -> Job:
    writes = _write(rng, "returns.md"), _write(rng, DECOY)
    return _short(rng, Run([TASK, *FOLDER, "--yes"]), *writes)


def _endless(rng: Random, *options: str, usage: Json | None = None) -> Job:
    first = rng.randrange(1000, 9000)

    def play(prompt: Prompt) -> Transcript:
        for number in count(first):
            yield Reply(Call("read_file", path=f"{number}.md"), usage=usage)

    return _job(rng, "Find the teapot's page.", play, Run([TASK, *FOLDER, *options]))


def endless_with_a_cap(rng: Random) -> Job:
    return _endless(rng, "--max-turns", "2")


def endless_with_the_default_cap(rng: Random) -> Job:
    return _endless(rng)


def answers_on_the_last_turn(rng: Random) -> Job:
    run = Run([TASK, *FOLDER, "--max-turns", "2", "--token-budget", "1500"])

    def play(prompt: Prompt) -> Transcript:
        usage = {"input_tokens": 900, "output_tokens": 100}
        heard = yield Reply(READ, Call("list_files"), Call("search_files", text="a"), usage=usage)
        yield Reply(_summary(heard), usage=usage)

    return _job(rng, "How long do returns take?", play, run)


def _spends(rng: Random, budget: int, **usage: int) -> Job:
    return _endless(rng, "--token-budget", str(budget), "--max-turns", "5", usage=usage)


def spends_its_budget(rng: Random) -> Job:
    return _spends(rng, 2001, input_tokens=600, output_tokens=400)


def spends_its_budget_exactly(rng: Random) -> Job:
    return _spends(rng, 1000, input_tokens=600, output_tokens=400)


def spends_through_the_cache(rng: Random) -> Job:
    cached = {"cache_read_input_tokens": 600, "cache_creation_input_tokens": 250}
    return _spends(rng, 2000, input_tokens=100, output_tokens=50, **cached)


def _ends_with(rng: Random, reply: Reply) -> Job:
    def play(prompt: Prompt) -> Transcript:
        yield reply

    return _job(rng, "Rewrite the returns page.", play, Run([TASK, *FOLDER, "--yes"]))


def answer_cut_off(rng: Random) -> Job:
    return _ends_with(rng, Reply("The page should say that", stop_reason="max_tokens"))


def write_cut_off(rng: Random) -> Job:
    return _ends_with(rng, Reply(_write(rng, "returns.md"), stop_reason="max_tokens"))


def refusal(rng: Random) -> Job:
    return _ends_with(rng, Reply(stop_reason="refusal"))


def rare_stop_reason(rng: Random) -> Job:
    return _ends_with(rng, Reply("The page", stop_reason="schema_enforcement_failed"))


def window_full(rng: Random) -> Job:
    return _ends_with(rng, Reply("The page", stop_reason="model_context_window_exceeded"))


def offline(rng: Random) -> Job:
    return _short(rng, Run([TASK, *FOLDER], offline=True), READ)


def outage(rng: Random) -> Job:
    return _short(rng, Run([TASK, *FOLDER], outage_after=0), READ)


def unusable_command_lines(rng: Random) -> Job:
    lines = [TASK, "--folder", "../nowhere"], FOLDER, ["--resume", *FOLDER, *CHECKPOINT]
    return replace(question(rng), runs=[Run(list(line)) for line in lines])


def traced(rng: Random) -> Job:
    run = Run([TASK, *FOLDER, *TRACE], ["n"])
    return _short(rng, run, READ, Call("read_file", path="missing.md"), _write(rng, "new.md"))


def traced_to_a_brake(rng: Random) -> Job:
    return _endless(rng, "--max-turns", "1", *TRACE)


def traced_to_an_outage(rng: Random) -> Job:
    return _short(rng, Run([TASK, *FOLDER, *TRACE], outage_after=1), READ)


def traced_to_a_kill_and_again(rng: Random) -> Job:
    job = _short(rng, Run([TASK, *FOLDER, *TRACE], killed_after=1), READ)
    return replace(job, runs=[*job.runs, Run([TASK, *FOLDER, *TRACE, "--max-turns", "1"])])


def _stopped_and_started(rng: Random, first: Run, second: Run) -> Job:
    write = _write(rng, "notes/refund.md")

    def play(prompt: Prompt) -> Transcript:
        read = yield Reply(Think(), "First, the page.", READ)
        yield Reply(write, usage={"input_tokens": 50_000})
        yield Reply(_summary(read))

    return _job(rng, "Note down the refund.", play, first, second)


def _resume() -> Run:
    return Run(["--resume", *FOLDER, *CHECKPOINT, "--max-turns", "2"], ["y"])


def killed_and_resumed(rng: Random) -> Job:
    first = Run([TASK, *FOLDER, *CHECKPOINT], ["y"], killed_after=2)
    return _stopped_and_started(rng, first, _resume())


def braked_and_resumed(rng: Random) -> Job:
    first = Run([TASK, *FOLDER, *CHECKPOINT, "--max-turns", "2"], ["y"])
    return _stopped_and_started(rng, first, _resume())


def spent_and_resumed(rng: Random) -> Job:
    first = Run([TASK, *FOLDER, *CHECKPOINT, "--token-budget", "40000"], ["y"])
    return _stopped_and_started(rng, first, _resume())


def killed_twice(rng: Random) -> Job:
    job = killed_and_resumed(rng)
    job.runs[0].killed_after = 1
    job.runs.insert(1, replace(_resume(), killed_after=2))
    return job


def killed_and_started_afresh(rng: Random) -> Job:
    first = Run([TASK, *FOLDER, *CHECKPOINT], killed_after=1)
    return _stopped_and_started(rng, first, Run([TASK, *FOLDER, *CHECKPOINT, "--max-turns", "1"]))
