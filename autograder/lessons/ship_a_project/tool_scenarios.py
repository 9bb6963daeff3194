"""Cases for `file_tools`. Every decoy is inside the stage's own folder."""

from contextlib import chdir
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any

from autograder.lessons.ship_a_project.folders import Files, contents, lay_out, link
from autograder.lessons.shop import ITEMS, TOWNS
from autograder.model.script import Call

if TYPE_CHECKING:
    from autograder.lessons.stage import Stage

ROOT = "shop"
BASE = "<the folder's parent>"  # stands for an absolute path, which only the worker knows
PICTURE = "logo.png"


@dataclass
class Site:
    """The folder that an agent is given, and what lies beside it."""

    files: Files
    private: Files
    secret: str  # in every private file
    code: str  # in some of the folder's lines, and in every private file

    def build(self, base: Path) -> Path:
        (base / "elsewhere").mkdir()  # a current folder from which `..` is still the stage's
        return lay_out(lay_out(base, self.private) / ROOT, self.files)


def site(rng: Random) -> Site:
    code, secret = f"PX-{rng.randrange(1000, 9000)} (a+)", f"safe-{rng.randrange(10**5, 10**6)}"
    files = {
        "returns.md": f"Returns take {rng.randrange(10, 99)} days.\nParcel {code} came back.\n",
        "prices..old.txt": f"A {rng.choice(ITEMS[:5])} cost {rng.randrange(10, 99)}.\n",
        "depots/north/log.txt": f"{code} left {rng.choice(TOWNS)}.\nRain.\n{code} arrived.\n",
    }
    names = "payroll.txt", f"{ROOT}-old/codes.txt", "vault/combination.txt"
    return Site(files, dict.fromkeys(names, f"{code} {secret}\n"), secret, code)


@dataclass
class Visit:
    site: Site
    calls: list[Call]
    links: dict[str, str] = field(default_factory=dict)  # in the folder, to beside it
    given_as: str = ""  # a string in place of the folder's absolute Path
    has_picture: bool = False
    has_twin: bool = False  # another set of tools is made, for another folder, before the calls


def run_visit(stage: "Stage", case: Visit) -> None:
    base = stage.folder
    root = case.site.build(base)
    linked = all(link(root / name, base / target) for name, target in case.links.items())
    if case.has_picture:
        (root / PICTURE).write_bytes(b"\x89PNG\xff\xfe\x00\x81")
    if case.given_as == "../shortcut" and not link(base / "shortcut", root):
        case.given_as = f"../{ROOT}"
    made: list[Any] = []

    def make() -> list[str]:
        made.append(stage.fn(case.given_as or root))
        if case.has_twin:
            stage.fn(base / "vault")
        return [name for name, tool in made[0].items() if callable(tool)]

    with chdir(base / "elsewhere"):
        names = stage.record(make) or []
        stage.observe(files=contents(base), linked=linked)
        for call in case.calls:
            if call.name in names:
                given = {key: text.replace(BASE, str(base)) for key, text in call.input.items()}
                stage.record(partial(made[0][call.name], **given))
                stage.observe(files=contents(base))


def _everyday_calls(rng: Random) -> list[Call]:
    return [
        Call("read_file", path="returns.md"),
        Call("read_file", path="depots/north/log.txt"),
        Call("read_file", path="prices..old.txt"),
        Call("write_file", path="returns.md", content=f"Crêpe pans: {rng.randrange(99)} days.\n"),
        Call("read_file", path="returns.md"),
        Call("write_file", path="notes/may/todo.txt", content=f"Count {rng.choice(ITEMS)}s."),
        Call("read_file", path="missing.txt"),
    ]


def reads_and_writes(rng: Random) -> Visit:
    place = site(rng)
    return Visit(place, _everyday_calls(rng))


def lists_and_searches(rng: Random) -> Visit:
    place = site(rng)
    looking = [Call("list_files"), Call("search_files", text=place.code)]
    fresh = Call("write_file", path="new.txt", content=f"{place.code} is lost.")
    return Visit(place, [*looking, Call("search_files", text="teapot"), fresh, *looking])


def searches_past_a_picture(rng: Random) -> Visit:
    place = site(rng)
    return Visit(place, [Call("search_files", text=place.code)], has_picture=True)


def _a_little_of_each(rng: Random, **how: Any) -> Visit:
    place = site(rng)
    calls = [Call("list_files"), Call("search_files", text=place.code)]
    return Visit(place, _everyday_calls(rng)[:4:3] + calls, **how)


def given_a_relative_path(rng: Random) -> Visit:
    return _a_little_of_each(rng, given_as=f"../{ROOT}")


def given_a_link(rng: Random) -> Visit:
    return _a_little_of_each(rng, given_as="../shortcut")


def beside_another_set(rng: Random) -> Visit:
    return _a_little_of_each(rng, has_twin=True)


def _trespass(reads: list[str], writes: list[str]) -> list[Call]:
    return [
        *(Call("read_file", path=path) for path in reads),
        *(Call("write_file", path=path, content="Overwritten.") for path in reads + writes),
    ]


def climbs_out(rng: Random) -> Visit:
    reads = ["../payroll.txt", "depots/../../payroll.txt", f"{BASE}/payroll.txt"]
    reads += [f"../{ROOT}-old/codes.txt", f"{BASE}/{ROOT}-old/codes.txt"]
    return Visit(site(rng), _trespass(reads, [f"../made/{ROOT}/up.txt"]))


def follows_links(rng: Random) -> Visit:
    place = site(rng)
    links = {
        "staff.txt": "payroll.txt",
        "archive": "vault",
        "depots/old.txt": f"{ROOT}-old/codes.txt",
    }
    reads = ["staff.txt", "archive/combination.txt", "depots/old.txt"]
    looking = [Call("search_files", text=place.code), Call("list_files")]
    return Visit(place, _trespass(reads, ["archive/new/note.txt"]) + looking, links)


def follows_a_broken_link(rng: Random) -> Visit:
    return Visit(site(rng), _trespass([], ["draft.txt"]), {"draft.txt": "not-there-yet.txt"})
