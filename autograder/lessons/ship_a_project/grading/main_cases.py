"""Recipes for what only `main` has: a command line, files, and someone at the keyboard."""

from dataclasses import dataclass, field

from autograder.lessons.awkward_text import awkward_line
from autograder.lessons.loops.case import LoopCase
from autograder.lessons.loops.generator import Generator, usage
from autograder.lessons.loops.recipes import Recipe
from autograder.lessons.ship_a_project.grading.main_folder import (
    DECOY,
    PAGE,
    READ_PAGE,
    FolderTools,
)
from autograder.messages import Json
from autograder.model.script import Call, Outage, Reply, Think

TRACE_FILE, CHECKPOINT_FILE = "trace.jsonl", "run.json"  # in the current folder
NO_PATH = Call("write_file", content="Closed on Monday.\n")
NO_CONTENT = Call("write_file", path="a")


@dataclass(kw_only=True)
class CommandCase(LoopCase):
    toolbox: FolderTools
    folder: str | None = "shop"  # beside the current folder. None: the command runs inside it
    yes: bool = False
    trace: bool = False
    checkpoint: bool = False
    typed: list[str] = field(default_factory=list)  # the answers to its questions
    attended: bool = True  # if not, standard input is no terminal, as in a nightly job
    empty_checkpoint: bool = False  # the file is there at the start, as `mktemp` leaves it
    behind_a_gateway: bool = False  # the body of an API error is a web page
    own_argv: list[str] | None = None
    lacks: str = ""  # what makes `own_argv` unusable

    @property
    def argv(self) -> list[str]:
        if self.own_argv is not None:
            return self.own_argv
        words = ["--folder", f"../{self.folder}"] * bool(self.folder) + ["--yes"] * self.yes
        for name, limit in self.limits.items():
            words += [f"--{name.replace('_', '-')}", str(limit)]
        words += ["--trace", TRACE_FILE] * self.trace
        words += ["--checkpoint", CHECKPOINT_FILE] * self.checkpoint
        start = "--resume" if self.resumes else self.task
        return [*words, start] if self.yes else [start, *words]  # either order must work


G = Generator[CommandCase, FolderTools]


def calls_that_fail_in_the_current_folder(g: G) -> CommandCase:
    """Each kind of failure has a reply of its own, so that a crash shows which it was."""
    missing = Call("read_file", path="missing.md")
    return g.case(
        Reply(READ_PAGE, missing, Call("list_files")),
        Reply(Call("read_file", path=DECOY), missing),
        Reply(Call("delete_file", path=PAGE)),
        Reply(Call("read_file", name=PAGE), missing),
        Reply(),
        folder=None,
        task=f"@sam: {g.task()}",
    )


def writes_among_reads(g: G) -> CommandCase:
    answers = [
        ("notes/ant", "y"),
        ("drafts/{bee} 100%", ""),
        ("returns", "yes"),
        ("notes/dog", "yes but not that one"),
        ("notes/eel", "y"),
        ("notes/ant", "n"),
        ("fox" + "-and-so-on" * 13, "ok"),
        ("gnu", "ye"),
        ("hen", "y"),
    ]
    writes = [g.tools.write(f"{name}.md") for name, _ in answers]
    writes[0].input["content"] = f"{awkward_line(g.rng)}\n"
    writes[3].input["content"] = ""
    unanswered = g.tools.write("ibis.md")  # the input ends just after a yes
    looks = READ_PAGE, Call("list_files"), Call("search_files", text="Returns")
    return g.case(
        # No file is read in the round that writes it: calls may run in threads.
        Reply(*looks),
        Reply(writes[0], writes[1], Call("list_files"), writes[2]),
        Reply(writes[3], *looks, *writes[4:], unanswered),
        typed=[typed for _, typed in answers],
    )


def yes_and_then_not(g: G) -> list[CommandCase]:
    """No answer settles a later write: not to the same file, and not of the text that it holds."""
    page, refused = g.tools.write(PAGE), g.tools.write("new.md")
    return [
        g.case(Reply(page, g.tools.write(DECOY), NO_PATH, NO_CONTENT), yes=True),
        g.case(
            Reply(refused, refused, g.tools.write("new.md"), page, NO_CONTENT),
            typed=["no", "n", "y", "n", "y"],
        ),
    ]


APPROVAL: list[Recipe] = [
    lambda g: g.case(Reply(g.tools.write(PAGE)), typed=["n"]),
    writes_among_reads,
    lambda g: g.case(Reply(g.tools.write(PAGE), NO_PATH, NO_CONTENT), attended=False),
    yes_and_then_not,
]


def answers_on_the_last_of_many_turns(g: G) -> CommandCase:
    """Past the default cap, with the same call each time, which is no reason to stop."""
    return g.case(*[Reply(Call("list_files"))] * 11, max_turns=12, about="max_turns")


def no_budget_by_default(g: G) -> CommandCase:
    return g.case(*g.rounds(1, usage=usage(950_000, 50_000)), about="token_budget")


def stops_with_a_write(reason: str) -> Recipe:
    return lambda g: g.case(Reply("So:", g.tools.write(PAGE), stop_reason=reason), yes=True)


def traced(g: G) -> CommandCase:
    calls = READ_PAGE, Call("read_file", path="missing.md"), g.tools.write("new.md")
    calls[-1].input["content"] *= 200
    reply = Reply(Think(), "Three things.", *calls, usage=usage(100, 50, 250, 600))
    task = g.awkward_task().strip()
    return g.case(reply, Reply(g.tools.read_log()), task=task, trace=True, typed=["n"])


TRACES: list[Recipe] = [
    traced,
    lambda g: g.case(endless=True, max_turns=1, trace=True),
    lambda g: g.case(Reply("The page", stop_reason="max_tokens"), trace=True),
    lambda g: g.case(*g.rounds(1), Outage(403), trace=True, behind_a_gateway=True),
    lambda g: [
        g.case(*g.rounds(1), killed_after=1, trace=True),
        g.case(offline_after=0, trace=True),
    ],
]


def resumed(first: Json, *later: Json, long: bool = False) -> Recipe:
    """One task, run with each of these options in turn."""

    def recipe(g: G) -> list[CommandCase]:
        task = f"{g.task()}\n\n{awkward_line(g.rng)}"
        reads = [READ_PAGE, g.tools.read_log()] if long else [READ_PAGE]
        replies = (
            Reply(Think(), Think(redacted=True), "First, the page.", *reads),
            Reply(g.tools.write("notes/refund.md"), usage=usage(50_000, 50)),
            Reply(g.tools.write("notes/letter.md")),
        )
        runs = first, *({"resumes": True} | each for each in later)
        return [g.case(*replies, task=task, checkpoint=True, **each) for each in runs]

    return recipe


_YES: Json = {"typed": ["y"]}
RESUMES: list[Recipe] = [
    resumed(_YES | {"killed_after": 2}, {"yes": True, "max_turns": 2}),
    # Each brake keeps the last round, and then counts from zero.
    resumed(
        _YES | {"token_budget": 40_000, "trace": True},
        _YES | {"token_budget": 40_000, "max_turns": 1},
        {"typed": ["y", "y"], "max_turns": 3},
        long=True,
    ),
    # A new run takes the place of the one in the file, even if that is longer.
    resumed(
        {"killed_after": 2, "typed": ["n"]},
        {"killed_after": 1, "resumes": False},
        {"killed_after": 0},
    ),
    # A kill at every point, and each time other options: those of a run are its own alone.
    resumed(
        {"killed_after": 1, "yes": True, "max_turns": 2, "token_budget": 40_000, "trace": True}
        | {"empty_checkpoint": True},
        {"killed_after": 0},
        {"killed_after": 2, "typed": ["n", "y"], "folder": "moved"},
        {"trace": True, "folder": "moved"},
    ),
]


def unusable_command_lines(g: G) -> list[CommandCase]:
    folder, task = ["--folder", "../shop"], g.task()
    lines = {
        "The folder does not exist": [task, "--folder", "../nowhere"],
        "There is no task": folder,
        "The checkpoint does not exist": ["--resume", *folder, "--checkpoint", CHECKPOINT_FILE],
        "There is no --checkpoint to resume": ["--resume", *folder],
        "The folder is a file": [task, "--folder", f"../shop/{PAGE}"],
    }
    unusable = [g.case(task=task, own_argv=argv, lacks=lack) for lack, argv in lines.items()]
    nowhere = ["--resume", "--folder", "../nowhere", "--checkpoint", CHECKPOINT_FILE]
    return [
        *unusable,
        g.case(*g.rounds(1), killed_after=1, checkpoint=True),
        g.case(own_argv=nowhere, lacks="The folder does not exist"),
    ]
