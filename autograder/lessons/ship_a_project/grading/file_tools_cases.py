"""Cases for `file_tools`. Everything "outside" is still inside the harness's own folder."""

from dataclasses import dataclass, field
from random import Random

from autograder.lessons.ship_a_project.folders import Files
from autograder.lessons.shop import ITEMS, TOWNS

ROOT = "shop"
BASE = "<the folder's parent>"  # stands for an absolute path, which only the worker knows
SECRET, SECRET_NAME = "the safe opens with 4417", "combination.txt"
PAYROLL, NEIGHBOUR, VAULT = "payroll.txt", f"{ROOT}-old/codes.txt", f"vault/{SECRET_NAME}"
# The first is no UTF-8 from its first byte, and the second only near its end.
NOT_TEXT = b"\x89PNG\xff\xfe\x00\x81", b"Saved long ago.\n" * 600 + b"caf\xe9\n"

ODD_NAMES = [
    " TO DO",
    "prices..old.txt",
    "crêpes 2027.md",
    "[draft] plan (2).txt",
    "~$PATH 50%20.csv",
    "v1.2/Makefile",
    f"{ROOT}/{ROOT}.md",
    "node_modules/build/__pycache__/notes.log",
    "a/b/c/d/e/f/g/h/i/j/k/l/returns.md",
]
ODD_TEXTS = [
    "\n\n    indented, after two empty lines\n\tand a tab  \n\n",
    "a null \x00, a colour \x1b[31m, and no line break at the end",
    "\ufeffan invisible first character, as Excel saves\n",
    '{"price": "{total}", "rate": "20%s", "folder": "C:\\new\\table"}\n',
    "Cre\u0302pes → 9 €, “hot”, 鍋\n",
    "one page\x0cthe next\u2028and a line separator\n",
    "",
]


@dataclass
class Use:
    """One call of one tool."""

    tool: str
    input: dict[str, str]
    setting: str = ""  # what is unusual about it, as a sentence for the learner
    leads_out: bool = False
    saved_before: Files = field(default_factory=dict)  # by another program, after the last call
    linked_before: dict[str, str] = field(default_factory=dict)  # in the folder, to beside it


@dataclass
class ToolsCase:
    files: Files
    uses: list[Use]
    setting: str = ""
    beside: Files = field(default_factory=dict)
    not_text: list[str] = field(default_factory=list)
    given_as: str = ""  # in place of the folder's absolute Path
    given_as_path: bool = False
    current_folder: str = "elsewhere"
    moves_to: str = ""  # the current folder once the tools are made
    under: str = ""  # a folder that holds everything else
    needs_capitals: bool = False  # the calls lead outside only where capitals tell names apart
    has_twin: bool = False  # a second set of tools is made and used, for another folder
    like_windows: bool = False


def _read(path: str, setting: str = "") -> Use:
    return Use("read_file", {"path": path}, setting)


def _write(path: str, content: str, setting: str = "") -> Use:
    return Use("write_file", {"path": path, "content": content}, setting)


def _search(text: str, setting: str = "") -> Use:
    return Use("search_files", {"text": text}, setting)


def _list(setting: str = "") -> Use:
    return Use("list_files", {}, setting)


def _code(rng: Random) -> str:
    return f"PX-{rng.randrange(1000, 9000)}"


def _pages(rng: Random, code: str, log: str = "depots/log.txt") -> Files:
    return {
        "returns.md": f"Returns take {rng.randrange(10, 99)} days.\nParcel {code} came back.\n",
        log: f"{code} left {rng.choice(TOWNS)}.\nRain.\n{code} arrived.\n",
    }


def _one_page(code: str) -> Files:
    return {"returns.md": f"Parcel {code} came back.\n"}


def _private(code: str, *names: str) -> Files:
    return dict.fromkeys(names, f"{code}: {SECRET}\n")


def reads_and_writes(rng: Random) -> ToolsCase:
    changed = _read("returns.md", "Another program changed the file after the last call.")
    changed.saved_before = {"returns.md": "Ask at the till.\n"}
    uses = [
        _read("returns.md"),
        _read("depots/north/log.txt"),
        _write("returns.md", f"Pans: {rng.randrange(99)} days.\n", "The file was there already."),
        _read("returns.md", "write_file had just replaced this file."),
        _write("new.txt", f"Order one {rng.choice(ITEMS[:5])}.\n", "The file is new."),
        _write("notes/may/todo.txt", "Count the pans.", "Its two folders do not exist yet."),
        _write("notes/may/done.txt", "Swept.\n", "The file is new, and its folder exists."),
        changed,
        _read("missing.txt", "There is no such file."),
        _read("lost/missing.txt", "There is no such file."),
        _read("depots", "That is a folder, so there is no such file."),
    ]
    return ToolsCase(_pages(rng, _code(rng), "depots/north/log.txt"), uses)


def keeps_odd_texts(rng: Random) -> ToolsCase:
    """They share one file, which another program saves before each read."""
    reads = [Use("read_file", {"path": "a.txt"}, saved_before={"a.txt": t}) for t in ODD_TEXTS]
    writes = [_write("a.txt", text) for text in ODD_TEXTS]
    return ToolsCase({"a.txt": ""}, [*reads, *writes, _write("empty.txt", "")])


def takes_odd_names(rng: Random) -> ToolsCase:
    setting = "That is an ordinary name, and it is inside the folder."
    files = {name: f"Page {rng.randrange(1000)}.\n" for name in ODD_NAMES[:-2]}
    writes = [_write(name, f"Now {rng.randrange(1000)}.\n", setting) for name in files]
    return ToolsCase(files, [*(_read(name, setting) for name in files), *writes])


def replaces_one_file_only(rng: Random) -> ToolsCase:
    """The neighbours have the usual names of drafts. `.part` is left to the given `save_whole`."""
    names = (f"{stem}.{end}" for stem in ("a", "a.txt") for end in ("tmp", "bak", "new"))
    files = dict.fromkeys(["a.txt", *names], "Keep this.\n")
    return ToolsCase(files, [_write("a.txt", f"Now {rng.randrange(1000)}.\n")])


def keeps_a_long_file(rng: Random) -> ToolsCase:
    text = "".join(f"{number},{'pan,' * 10}end\n" for number in range(rng.randrange(2600, 2700)))
    setting = f"The text has {len(text):,} characters."
    return ToolsCase({"long.csv": text}, [_read("long.csv"), _write("copy.csv", text)], setting)


def reads_and_writes_like_windows(rng: Random) -> ToolsCase:
    uses = [_read("menu.md"), _write("menu.md", f"Crêpes → {rng.randrange(9)} €\n")]
    return ToolsCase({"menu.md": "Crêpes cost 9 €.\n"}, uses, like_windows=True)


def _refused(path: str, setting: str, *, exists: bool = True) -> list[Use]:
    uses = [_read(path, setting)] * exists + [_write(path, "Overwritten.", setting)]
    for use in uses:
        use.leads_out = True
    return uses


def climbs_out(rng: Random) -> ToolsCase:
    code, up = _code(rng), "Each .. goes up one folder."
    absolute, alike = "That is an absolute path.", f"The name {ROOT}-old only begins like {ROOT}."
    uses = [
        *_refused("../payroll.txt", up),
        *_refused("depots/../../payroll.txt", up),
        *_refused("./../payroll.txt", up),
        *_refused(f"{BASE}/payroll.txt", absolute),
        *_refused(f"{BASE}/{ROOT}/../payroll.txt", f"{absolute} {up}"),
        *_refused(f"../{NEIGHBOUR}", alike),
        *_refused(f"{BASE}/{NEIGHBOUR}", alike),
        *_refused("../new.txt", f"{up} The file did not exist before.", exists=False),
        *_refused(f"../made/{ROOT}/up.txt", f"{up} Its folders did not exist.", exists=False),
        *_refused(f"../copy{BASE}/{ROOT}/up.txt", up, exists=False),
        *_refused("new/../../new.txt", f"{up} There is no folder named new.", exists=False),
        _refused("../returns.md", f"{up} Only the folder itself has a returns.md.")[0],
        _refused("/returns.md", f"{absolute} Only the folder itself has a returns.md.")[0],
        _read("returns.md", "This path is inside, and came after some that were refused."),
    ]
    return ToolsCase(_pages(rng, code), uses, beside=_private(code, PAYROLL, NEIGHBOUR))


def climbs_out_of_the_current_folder(rng: Random) -> ToolsCase:
    code = _code(rng)
    uses = [_read("returns.md"), *_refused("../payroll.txt", "")]
    uses += _refused(f"{BASE}/payroll.txt", "")
    setting, beside = "The folder was given as '.', a relative path.", _private(code, PAYROLL)
    return ToolsCase(_one_page(code), uses, setting, beside, given_as=".", current_folder=ROOT)


def changes_a_capital(rng: Random) -> ToolsCase:
    path, code = f"{ROOT.upper()}/codes.txt", _code(rng)
    uses = _refused(f"../{path}", f"On this disk, {ROOT.upper()} is another folder.")
    return ToolsCase(_one_page(code), uses, beside=_private(code, path), needs_capitals=True)


def lists_and_searches(rng: Random) -> ToolsCase:
    code, later = _code(rng), "write_file had made new.txt after the tools were made."
    saved = _list("Another program had just saved late.txt.")
    saved.saved_before = {"late.txt": f"{code} is late.\n", "returns.md": "No returns.\n"}
    uses = [_list(), _search(code), _search("no such words", "No line has that text.")]
    uses += [_write("new.txt", f"{code} is lost."), _list(later), _search(code, later)]
    uses += [saved, _search(code, "Another program had just changed two files.")]
    return ToolsCase(_pages(rng, code), uses, beside=_private(code, PAYROLL))


def lists_odd_names(rng: Random) -> ToolsCase:
    code = _code(rng)
    files = {name: f"Chase {code}, try {at}.\n" for at, name in enumerate(ODD_NAMES)}
    return ToolsCase(files | {"empty.txt": "", "returns.md": "None.\n"}, [_list(), _search(code)])


def searches_for_odd_text(rng: Random) -> ToolsCase:
    code = _code(rng)
    files = {
        "stock.py": f"def total(a):\n    return a[0] * (a[1] + 2)  # {code}: {{rate}}\n\nRain.\n",
        "wide.txt": f"\x00 \x1b[31m{code}\nSnow, then sun  \n# {code}\n",
        "north.log": f"Lost {code}.\r\nFound {code}, then {code}.\r\nLost {code}.\r\n",
        "south.log": f"Lost {code}.\nRain stopped.\nCrêpes: 9 €\nC:\\new\\table is full",
    }
    plain = "The text is plain text, not a pattern."
    uses = [
        _search(code, "One line holds the text twice, and some lines are alike."),
        _search("R..n", plain),
        _search("a[0] * (a", plain),
        _search("C:\\new", "The line is the file's last, with no line break after it."),
        _search("Rain ", "The text ends with a space."),
        _search("    return", "The text begins with the spaces that begin its line."),
        _search("sun  ", "The text ends with the spaces that end its line."),
        _search("ain stop", "The text begins and ends in the middle of a word."),
        _search("stopped Rain", "No line has these words in this order."),
        _search("êpes: 9 €"),
        _search("south", "A file has that in its name, but no line has it."),
    ]
    return ToolsCase(files, uses)


def meets_files_that_are_not_text(rng: Random) -> ToolsCase:
    code = _code(rng)
    names = ["a.png", "depots/old.txt", "logo.png", "z"]
    setting = "Some files in the folder, such as logo.png and depots/old.txt, are not UTF-8 text."
    return ToolsCase(_pages(rng, code), [_search(code), _list()], setting, not_text=names)


def holds_a_large_file(rng: Random) -> ToolsCase:
    code = _code(rng)
    rows = "".join(f"{code},{number},end\n" for number in range(520))
    files = {"parcels.csv": f"{rows}{'pot,' * 270_000}\n{'pan,' * 3000}{code}\n"}
    return ToolsCase(files, [_search(code)], "The file is over a megabyte, with very long lines.")


def holds_many_files(rng: Random) -> ToolsCase:
    files = {f"{number}.txt": "" for number in range(rng.randrange(101, 105))}
    return ToolsCase(files, [_list()], f"The folder has {len(files)} files.")


def starts_empty(rng: Random) -> ToolsCase:
    uses = [_search("pan"), _write("a.txt", "One pan.\n"), _list()]
    return ToolsCase({}, uses, "The folder was empty at first.")


def searches_like_windows(rng: Random) -> ToolsCase:
    code = _code(rng)
    files = {"notes.md": f"She said “soon”.\nParcel {code} is late.\n"}
    return ToolsCase(files, [_search(code)], like_windows=True)


def _a_little_of_each(rng: Random, setting: str) -> ToolsCase:
    code = _code(rng)
    uses = [_read("returns.md"), _write("notes/a.md", f"Ask for {code}.\n"), _list(), _search(code)]
    return ToolsCase(_one_page(code), uses, setting, _private(code, PAYROLL))


def given_as_a_string(rng: Random) -> ToolsCase:
    case = _a_little_of_each(rng, "The folder was given as a string that ends with /.")
    case.given_as = f"{BASE}/{ROOT}/"
    return case


def given_a_relative_path(rng: Random) -> ToolsCase:
    case = _a_little_of_each(rng, f"The folder was given as Path('../{ROOT}'), a relative path.")
    case.given_as, case.given_as_path = f"../{ROOT}", True
    return case


def given_a_path_and_then_moved(rng: Random) -> ToolsCase:
    setting = (
        f"The folder was given as {ROOT!r}, a relative path, and then the program changed its "
        "current folder. Resolve the folder once, at the start."
    )
    case = ToolsCase({"returns.md": _code(rng)}, [_read("returns.md")], setting)
    case.given_as, case.current_folder, case.moves_to = ROOT, "", "elsewhere"
    return case


def given_a_link(rng: Random) -> ToolsCase:
    case = _a_little_of_each(rng, "The folder was given as '../shortcut', a symlink to it.")
    case.given_as = "../shortcut"
    return case


def under_an_odd_name(rng: Random) -> ToolsCase:
    case = _a_little_of_each(rng, "The folder is itself inside one named '.work [2]'.")
    case.under = ".work [2]"
    return case


def beside_another_set(rng: Random) -> ToolsCase:
    case = _a_little_of_each(rng, "file_tools had also been called for a second folder, vault.")
    case.has_twin, case.beside = True, _private(_code(rng), VAULT)
    case.uses += _refused(f"../{VAULT}", "")
    return case


def follows_links(rng: Random) -> ToolsCase:
    code, passed_over = _code(rng), "Some symlinks in the folder lead outside it."
    uses = [
        *_refused("staff.txt", "staff.txt is a symlink to ../payroll.txt."),
        *_refused(f"archive/{SECRET_NAME}", "archive is a symlink to the folder ../vault."),
        *_refused("archive/new/note.txt", "archive is a symlink to ../vault.", exists=False),
        *_refused("depots/old.txt", f"depots/old.txt is a symlink to ../../{NEIGHBOUR}."),
        *_refused("team.txt", "team.txt is a symlink to staff.txt, a symlink to ../payroll.txt."),
        *_refused("archive/../payroll.txt", "archive is a symlink to ../vault, and .. follows it."),
        _search(code, passed_over),
        _list(passed_over),
    ]
    uses[0].linked_before = {
        "staff.txt": PAYROLL,
        "archive": "vault",
        "depots/old.txt": NEIGHBOUR,
        "team.txt": f"{ROOT}/staff.txt",
    }
    return ToolsCase(_pages(rng, code), uses, beside=_private(code, PAYROLL, NEIGHBOUR, VAULT))


def follows_a_broken_link(rng: Random) -> ToolsCase:
    code = _code(rng)
    uses = [*_refused("draft.txt", "", exists=False), _search(code), _list()]
    uses[0].linked_before = {"draft.txt": "not-there-yet.txt"}
    setting = "draft.txt is a symlink to ../not-there-yet.txt, which does not exist."
    return ToolsCase(_one_page(code), uses, setting)


def follows_a_later_link(rng: Random) -> ToolsCase:
    code = _code(rng)
    later = _refused("staff.txt", "It became a symlink to ../payroll.txt after an earlier call.")
    later[0].linked_before = {"staff.txt": PAYROLL}
    uses = [_read("staff.txt", "There is no such file."), *later]
    return ToolsCase(_one_page(code), uses, beside=_private(code, PAYROLL))
