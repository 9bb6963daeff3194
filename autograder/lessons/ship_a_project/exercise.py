"""Exercise 6's parts and points."""

from collections.abc import Callable
from random import Random

from autograder.lessons.ship_a_project import command_scenarios as c
from autograder.lessons.ship_a_project import eval_scenarios as e
from autograder.lessons.ship_a_project import tool_scenarios as t
from autograder.lessons.ship_a_project.jobs import Job, run_job
from autograder.lessons.ship_a_project.judge_command import judge_job, judge_unusable
from autograder.lessons.ship_a_project.judge_evals import judge_suite
from autograder.lessons.ship_a_project.judge_tools import judge_visit
from autograder.lessons.ship_a_project.temporary_paths import with_short_paths
from autograder.lessons.spec import Check, Exercise, Part


def _visits(name: str, *cases: Callable[[Random], t.Visit], basic: bool = False) -> Check[t.Visit]:
    return Check(name, 1, cases, t.run_visit, with_short_paths(judge_visit), basic)


def _jobs(name: str, *cases: Callable[[Random], Job], basic: bool = False) -> Check[Job]:
    return Check(name, 1, cases, run_job, with_short_paths(judge_job), basic)


def _suite(
    name: str, case: Callable[[Random], list[e.Trial]], basic: bool = False
) -> Check[list[e.Trial]]:
    return Check(name, 1, [case], e.run_suite, with_short_paths(judge_suite), basic)


FILE_TOOLS = Part(
    "file_tools",
    [
        _visits("reads and writes", t.reads_and_writes, basic=True),
        _visits(
            "refuses .., absolute paths and look-alike folders", t.climbs_out, t.changes_a_capital
        ),
        _visits(
            "lists and searches, however the folder is given",
            t.lists_and_searches,
            t.searches_past_a_picture,
            t.holds_a_long_file,
            t.given_a_relative_path,
            t.given_a_link,
            t.under_an_odd_name,
            t.beside_another_set,
            basic=True,
        ),
        _visits("follows no symlink out", t.follows_links, t.follows_a_broken_link),
    ],
)
MAIN = Part(
    "main",
    [
        _jobs(
            "answers from the folder",
            c.question,
            c.calls_that_fail_in_the_current_folder,
            c.ends_without_a_word,
            basic=True,
        ),
        _jobs(
            "asks before each write",
            c.one_write_refused,
            c.writes_among_reads,
            c.nobody_at_the_keyboard,
            c.approved_in_advance,
        ),
        _jobs(
            "stops at its limits, with status 1",
            c.endless_with_a_cap,
            c.endless_with_the_default_limits,
            c.answers_on_the_last_turn,
            c.spends_its_budget,
            c.spends_its_budget_exactly,
            c.spends_through_the_cache,
            basic=True,
        ),
        _jobs(
            "returns 1 when the model or the API fails",
            c.answer_cut_off,
            c.write_cut_off,
            c.refusal,
            c.rare_stop_reason,
            c.paused,
            c.meets_a_stop_sequence,
            c.window_full,
            c.outage,
            c.offline,
            basic=True,
        ),
        _jobs(
            "leaves a trace, however it ends",
            c.traced,
            c.traced_to_a_brake,
            c.traced_to_an_outage,
            c.traced_to_a_kill_and_again,
        ),
        _jobs(
            "resumes without repeating a write",
            c.killed_and_resumed,
            c.braked_and_resumed,
            c.spent_and_resumed,
            c.killed_twice,
            c.killed_and_started_afresh,
        ),
        Check(
            "returns 2 for a command line that it cannot use",
            1,
            [c.unusable_command_lines],
            run_job,
            with_short_paths(judge_unusable),
        ),
    ],
)
RUN_EVALS = Part(
    "run_evals",
    [
        _suite("reports pass rate and cost", e.some_pass, basic=True),
        _suite("fails a run that did not finish", e.one_is_braked),
        _suite("carries on after a crash", e.some_crash),
    ],
)

EXERCISE = Exercise([FILE_TOOLS, MAIN, RUN_EVALS], preload=["argparse", "difflib"])
