"""Cases for the parts that are loops: `chat`, `run_long` and `run_resumable`."""

import copy
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from autograder.lessons.loop.scenarios import Errand
from autograder.lessons.loop.world import World
from autograder.lessons.memory.demo import REFUND
from autograder.lessons.memory.intent import Intent, intent_of
from autograder.lessons.memory.ledger import READ_PAGE, TASK, Ledger, make_ledger
from autograder.lessons.memory.reader import Reader
from autograder.lessons.shop import ITEMS
from autograder.messages import of_type
from autograder.model.script import Call, Prompt, Reply, Think, Transcript, transcript

if TYPE_CHECKING:
    from autograder.lessons.stage import Stage

WINDOW = 8000
_EVERY_FIELD_CHANGES = 90_061  # seconds: a day, an hour, a minute and a second


def one_question(rng: Random) -> list[Errand]:
    return follow_ups(rng)[:1]


def follow_ups(rng: Random) -> list[Errand]:
    """The second question makes sense only beside the first answer."""
    order, choice = rng.randrange(1000, 9000), rng.randrange(2)

    @transcript
    def script(prompt: Prompt) -> Transcript:
        yield Reply(Think(), Call("get_order", id=order), Call("get_order", id=order + 1))
        said = (yield Reply(f"I would chase order {order + choice}")).said
        found = yield Reply("Let me see.", Call("list_parcels", id=int(_digits(said) or 0)))
        yield Reply(f"Its parcels are {found.text}.")
        yield Reply("You are welcome.")

    offered = World(rng).offer("get_order", "list_parcels")
    first = f"Which should I chase, order {order} or the next?"
    questions = first, "What parcels does that one have?", "Thank you."
    return [Errand(question, script, *offered) for question in questions]


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def run_chat(stage: "Stage", case: list[Errand]) -> None:
    messages: list[Any] = []
    client, functions = stage.client(case[0].script), stage.functions(case[0].functions)
    for errand in case:
        stage.call(client, messages, errand.task, copy.deepcopy(errand.tools), functions)
        stage.observe(messages=messages)


@dataclass
class Audit:
    task: str
    ledger: Ledger


def ten_long_pages(rng: Random) -> Audit:
    task = f"{TASK} (Audit {rng.randrange(1000, 9000)})"
    return Audit(task, make_ledger(rng, [78] * 10, range(1, 11)))


def sixty_pages(rng: Random) -> Audit:
    rules = (
        f"Rule {number}: a {rng.choice(ITEMS)} that comes back within {rng.randrange(10, 99)} days "
        "is credited to the card that paid for it, and the credit is no second charge."
        for number in range(1, 61)
    )
    task = "\n".join([TASK, "Go by the shop's rules:", *rules])
    lines = [rng.randrange(11, 17) for _ in range(60)]
    return Audit(task, make_ledger(rng, lines, range(1, 61, 6)))


def run_audit(stage: "Stage", case: Audit) -> None:
    import time_machine

    client = stage.client(
        Reader(),
        window=WINDOW,
        bind_thinking=True,
        clock=lambda: 0.0,  # no entry in the cache expires, however slow the machine
        max_requests=2 * len(case.ledger.pages) + 10,
    )
    # `pass_time` does not move `datetime.now()` or `time.strftime`. This moves them all.
    with time_machine.travel(time.time()) as calendar:

        def read_page(page: int) -> str:
            calendar.shift(_EVERY_FIELD_CHANGES)
            stage.pass_time(1)
            return case.ledger.read_page(page)

        functions = stage.functions({"read_page": read_page})
        stage.call(client, case.task, [copy.deepcopy(READ_PAGE)], functions, WINDOW)


def refunds(rng: Random) -> Errand:
    first, salt = rng.randrange(1000, 9000), rng.randrange(10_000, 80_000)
    tools, functions = World(rng).offer("get_order")

    def refund(id: int) -> str:
        return f"Refunded order {id} (crêpe pan), receipt R-{id + salt}."

    rounds = {
        first: Reply(Think(), "Starting.", Call("refund", id=first)),
        first + 1: Reply(Call("get_order", id=first + 1), Call("refund", id=first + 1)),
        first + 2: Reply(Think(redacted=True), Call("refund", id=first + 2)),
    }

    @transcript
    def in_order(prompt: Prompt) -> Transcript:
        receipts = []
        for reply in rounds.values():
            receipts.append((yield reply).results[-1].text)
        yield Reply(" ".join(receipts))

    def script(prompt: Prompt) -> Any:
        """A resumed run may tell of earlier refunds in words, such as a summary's."""
        paid = [id for id in rounds if f"R-{id + salt}" in prompt.text]
        receipts = " ".join(map(refund, paid))
        intent = intent_of(prompt, "refund") if paid else Intent.TURN
        shown = sum(bool(of_type(turn.blocks, "tool_use")) for turn in prompt.turns)
        if intent is Intent.TURN and len(paid) <= shown:
            return in_order(prompt)
        unpaid = [id for id in rounds if id not in paid]
        if intent is Intent.SUMMARY or not unpaid:
            return Reply(receipts)
        return Reply(receipts, *rounds[unpaid[0]].calls)  # serves as a summary or as a turn

    task = f"Refund order {first} and the two after it."
    return Errand(task, script, [*tools, REFUND], functions | {"refund": refund})


Files = dict[str, bytes]
RESTARTS = [(0, 1), (0, 2), (0, 3), (1, 1)]  # which run is cut off, and after how many replies


def _run_from(stage: "Stage", case: Errand, files: Files, seed: int) -> list[Files]:
    """Run in a new folder that holds `files`, and give what was on disk at each model call.

    Starting again from such a copy is starting after a power cut: no `finally` has tidied up.
    """
    folder, copies = Path(tempfile.mkdtemp(dir=stage.folder)), list[Files]()
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)

    def script(prompt: Prompt) -> Any:
        saved = (path for path in folder.rglob("*") if path.is_file())
        copies.append({str(path.relative_to(folder)): path.read_bytes() for path in saved})
        return case.script(prompt)

    client, tools = stage.client(script, seed=seed), copy.deepcopy(case.tools)
    stage.call(client, case.task, tools, stage.functions(case.functions), folder / "run.json")
    stage.observe(bytes_at_start=sum(map(len, files.values())))
    return copies


def run_once(stage: "Stage", case: Errand) -> None:
    _run_from(stage, case, {}, 0)


def run_with_restarts(stage: "Stage", case: Errand) -> None:
    copies = [_run_from(stage, case, {}, 0)]
    for run, replies in RESTARTS:
        if len(copies[run]) <= replies:
            return
        copies.append(_run_from(stage, case, copies[run][replies], len(copies)))
