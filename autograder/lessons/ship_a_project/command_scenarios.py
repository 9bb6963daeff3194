"""Cases for `main`: a command line, a folder, a model, and someone at the keyboard."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, repeat
from random import Random

from autograder.lessons.ship_a_project.jobs import (
    CHECKPOINT_FILE,
    DECOY,
    TASK,
    TRACE_FILE,
    Job,
    Run,
)
from autograder.lessons.ship_a_project.tool_scenarios import ONE_PAGE, PAYROLL, ROOT, Site, site
from autograder.messages import Json
from autograder.model.script import Call, Prompt, Reply, Round, Think, Transcript, transcript

FOLDER = ["--folder", f"../{ROOT}"]
TRACE = ["--trace", TRACE_FILE]
CHECKPOINT = ["--checkpoint", CHECKPOINT_FILE]
READ = Call("read_file", path="returns.md")
NO_PATH = Call("write_file", content="Closed on Monday.\n")
CACHED = {"cache_read_input_tokens": 600, "cache_creation_input_tokens": 250}


def _job(rng: Random, ask: str, play: Callable[[Prompt], Transcript], *runs: Run) -> Job:
    task = f"{ask} (Ticket {rng.randrange(10_000, 100_000)})"
    return Job(site(rng, only=ONE_PAGE), task, transcript(play), list(runs))


def _well_stocked(rng: Random) -> Site:
    """For a job that lists, searches or tries to leave. The rest need only the one page."""
    return site(rng, PAYROLL, only=["returns.md", "depots/north/log.txt"])


def _summary(*heard: Round) -> str:
    words = (word for one in heard for result in one.results for word in result.text.split()[:4])
    return f"In short: {' '.join(filter(str.isascii, words))}"


def _write(rng: Random, path: str) -> Call:
    return Call("write_file", path=path, content=f"Reference {rng.randrange(10**5, 10**6)}.\n")


def question(rng: Random) -> Job:
    def play(prompt: Prompt) -> Transcript:
        yield Reply("Let me look.", Call("list_files"))
        read = yield Reply(Think(), READ, Call("search_files", text="arrived"))
        yield Reply(Think(), _summary(read), "That is all.\nThe folder says no more.")

    job = _job(rng, "How long do returns take?", play, Run([TASK, *FOLDER]))
    return replace(job, site=_well_stocked(rng))


def _short(rng: Random, run: Run, *calls: Call, usage: Json | None = None) -> Job:
    def play(prompt: Prompt) -> Transcript:
        heard = yield Reply(*calls, usage=usage)
        yield Reply(_summary(heard))

    return _job(rng, "Bring the returns page up to date.", play, run)


def calls_that_fail_in_the_current_folder(rng: Random) -> Job:
    wrong = Call("read_file", path="missing.md"), Call("read_file", path=DECOY)
    odd = Call("delete_file", path="returns.md"), Call("read_file", name="returns.md")
    job = _short(rng, Run([TASK]), READ, *wrong, *odd, Call("list_files"))
    return replace(job, site=_well_stocked(rng))


def ends_without_a_word(rng: Random) -> Job:
    return _ends_with(rng, Reply(), Run([*FOLDER, TASK]))


def one_write_refused(rng: Random) -> Job:
    return _short(rng, Run([TASK, *FOLDER], ["n"]), _write(rng, "returns.md"))


def writes_among_reads(rng: Random) -> Job:
    names = "notes/ant", "drafts/bee", "returns", "notes/dog", "notes/eel", "notes/ant", "fox"
    writes = [_write(rng, f"{name}.md") for name in names]
    writes[3].input["content"] = ""
    writes[5].input["content"] += "On second thoughts.\n"
    looks = READ, Call("list_files"), Call("search_files", text=".")

    def play(prompt: Prompt) -> Transcript:
        # No file is read in the round that writes it, since calls may run in threads.
        yield Reply(*looks)
        yield Reply(writes[0], writes[1], Call("list_files"), writes[2])
        heard = yield Reply(writes[3], *looks, *writes[4:])
        yield Reply(_summary(heard))

    run = Run([TASK, *FOLDER], ["y", "", "yes", "yikes, no", "y", "n", "ok"])
    return _job(rng, "Put the notes in order.", play, run)


def nobody_at_the_keyboard(rng: Random) -> Job:
    writes = _write(rng, "returns.md"), NO_PATH, Call("write_file", path="blank.md")
    return _short(rng, Run([TASK, *FOLDER], attended=False), *writes)


def approved_in_advance(rng: Random) -> Job:
    writes = _write(rng, "returns.md"), _write(rng, DECOY), NO_PATH
    job = _short(rng, Run([TASK, *FOLDER, "--yes"]), *writes)
    return replace(job, site=site(rng, PAYROLL, only=ONE_PAGE))


def _endless(
    rng: Random, *options: str, usage: Json | None = None, opening: Json | None = None
) -> Job:
    first = rng.randrange(1000, 9000)

    def play(prompt: Prompt) -> Transcript:
        for number, used in enumerate(chain([opening or usage], repeat(usage)), first):
            yield Reply(Call("read_file", path=f"{number}.md"), usage=used)

    return _job(rng, "Find the teapot's page.", play, Run([TASK, *FOLDER, *options]))


def endless_with_a_cap(rng: Random) -> Job:
    return _endless(rng, "--max-turns", "2")


def endless_with_the_default_limits(rng: Random) -> Job:
    return _endless(rng, opening={"input_tokens": 950_000, "output_tokens": 50_000})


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
    return _spends(rng, 2000, input_tokens=100, output_tokens=50, **CACHED)


def _ends_with(rng: Random, reply: Reply, run: Run | None = None) -> Job:
    def play(prompt: Prompt) -> Transcript:
        yield reply

    return _job(rng, "Rewrite the returns page.", play, run or Run([TASK, *FOLDER, "--yes"]))


def answer_cut_off(rng: Random) -> Job:
    return _ends_with(rng, Reply("The page should say that", stop_reason="max_tokens"))


def write_cut_off(rng: Random) -> Job:
    return _ends_with(rng, Reply(_write(rng, "returns.md"), stop_reason="max_tokens"))


def refusal(rng: Random) -> Job:
    return _ends_with(rng, Reply(stop_reason="refusal"))


def rare_stop_reason(rng: Random) -> Job:
    return _ends_with(rng, Reply("The page", stop_reason="schema_enforcement_failed"))


def paused(rng: Random) -> Job:
    return _ends_with(rng, Reply("One moment.", stop_reason="pause_turn"))


def meets_a_stop_sequence(rng: Random) -> Job:
    return _ends_with(rng, Reply("The page", stop_reason="stop_sequence"))


def window_full(rng: Random) -> Job:
    return _ends_with(rng, Reply("The page", stop_reason="model_context_window_exceeded"))


def offline(rng: Random) -> Job:
    return _short(rng, Run([TASK, *FOLDER], offline=True), READ)


def outage(rng: Random) -> Job:
    return _short(rng, Run([TASK, *FOLDER], outage_after=0), READ)


def unusable_command_lines(rng: Random) -> Job:
    resume = ["--resume", *FOLDER]
    lines = [TASK, "--folder", "../nowhere"], FOLDER, [*resume, *CHECKPOINT], resume
    return replace(one_write_refused(rng), runs=[Run(list(line)) for line in lines])


def traced(rng: Random) -> Job:
    run = Run([TASK, *FOLDER, *TRACE], ["n"])
    calls = READ, Call("read_file", path="missing.md"), _write(rng, "new.md")
    return _short(rng, run, *calls, usage=CACHED)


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


def _resume(*options: str) -> Run:
    return Run(["--resume", *FOLDER, *CHECKPOINT, "--max-turns", "2", *options], ["y"])


def killed_and_resumed(rng: Random) -> Job:
    first = Run([TASK, *FOLDER, *CHECKPOINT], ["y"], killed_after=2)
    return _stopped_and_started(rng, first, _resume())


def braked_and_resumed(rng: Random) -> Job:
    first = Run([TASK, *FOLDER, *CHECKPOINT, "--max-turns", "2"], ["y"])
    return _stopped_and_started(rng, first, _resume())


def spent_and_resumed(rng: Random) -> Job:
    budget = "--token-budget", "40000"
    first = Run([TASK, *FOLDER, *CHECKPOINT, *budget], ["y"])
    return _stopped_and_started(rng, first, _resume(*budget))


def killed_twice(rng: Random) -> Job:
    job = killed_and_resumed(rng)
    job.runs[0].killed_after = 1
    job.runs.insert(1, replace(_resume(), killed_after=2))
    return job


def killed_and_started_afresh(rng: Random) -> Job:
    first = Run([TASK, *FOLDER, *CHECKPOINT], killed_after=1)
    return _stopped_and_started(rng, first, Run([TASK, *FOLDER, *CHECKPOINT, "--max-turns", "1"]))
