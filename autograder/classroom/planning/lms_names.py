"""Reading the names that an LMS gives to the files and folders of a download."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from autograder.classroom.planning.plain_names import is_grouping
from autograder.classroom.reading.download import READ_ERRORS, File
from autograder.classroom.students import Student, from_lms
from autograder.errors import UnusableInput
from autograder.views.text import one_line

Place = tuple[str, ...]  # the path of a file or a folder within the download

_ID = r"[1-9]\d*"  # never a leading zero, which tells an id from the 01 of 01_loop.ipynb
_CANVAS = re.compile(
    rf"(?P<name>\S*?)(?P<late>_LATE|_late)?_(?P<id>{_ID})_"
    rf"(?:(?P<attachment>{_ID})_|(?=(?:text|link)\.html$))(?P<file>.+)"
)
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)_(?:\d+_)?(?P<file>.+)")
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
_BLACKBOARD = re.compile(
    r"(?P<head>.[^_]*_.+?)_(?P<word>[^\W\d_]+)_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>[^-]*\d{4}[^-]*?\d[^-]*?)(?: - (?P<file>.+))?"
)


class Owner(Struct):
    """What the name of a file or folder says about the work in it."""

    student: Student
    file: str = ""  # what the student called the file, if the name holds that
    late: bool | None = None  # None where nothing says
    time: datetime | None = None  # in UTC
    attachment: int = 0  # Canvas numbers the files in the order in which they were uploaded
    scheme: str = ""  # the LMS whose name it is
    other_names: tuple[str, ...] = ()  # other readings, to be used if the class has such a student


Owners = Iterator[tuple[Place, Owner]]


def owners(scheme: str, files: list[File]) -> dict[Place, list[Owner]]:
    """Every file and folder that has a name of the scheme's. A group's work has several owners."""
    places: dict[Place, File | None] = {
        file.path[:end]: None for file in files for end in range(1, len(file.path))
    }
    places |= {file.path: None if file.is_folder else file for file in files}
    found = defaultdict(list)
    for place, owner in SCHEMES[scheme](places):
        owner.scheme = scheme
        found[place].append(owner)
    return dict(found)


def in_any_scheme(files: list[File]) -> dict[Place, list[Owner]]:
    """Canvas's names are easily made by chance, so they count only if the download fits them."""
    found: dict[Place, list[Owner]] = {}
    for scheme in SCHEMES:
        named = owners(scheme, files)
        if scheme != "canvas" or _fits_canvas([each[0] for each in named.values()]):
            found |= named
    return found


def _fits_canvas(found: list[Owner]) -> bool:
    """Canvas gives each id one name, in small letters, and each attachment one file."""
    named = [owner for owner in found if owner.student.lms]
    names_of_id = Counter(student.lms_id for student in {owner.student for owner in named})
    files_of = Counter(key for key, _ in {((o.attachment, o.student), o.file) for o in named})
    misfits = sum(
        names_of_id[owner.student.lms_id] > 1
        or (owner.attachment > 0 and files_of[owner.attachment, owner.student] > 1)
        or owner.student.person != owner.student.person.lower()
        or is_grouping(owner.student.person)
        for owner in named
    )
    names = {owner.student.person for owner in named}
    has_one_name = len(names) == 1 and len(named) > 1
    is_a_course_title = has_one_name and (len(names_of_id) > 2 or min(names)[-1:].isdigit())
    return 2 * misfits <= len(named) and not is_a_course_title


def _canvas(places: dict[Place, File | None]) -> Owners:
    for place, file in places.items():
        if not file and not place[-1].lower().endswith(".zip"):  # Canvas makes no folders
            continue
        if found := _CANVAS_ANONYMOUS.fullmatch(place[-1]):
            yield place, Owner(Student(found["name"]), found["file"], bool(found["late"]))
        elif found := _CANVAS.fullmatch(place[-1]):
            student = from_lms(found["name"], "canvas", found["id"])
            attachment = int((found["attachment"] or "0")[:18])
            yield place, Owner(student, found["file"], bool(found["late"]), None, attachment)


def canvas_attempt(owner: Owner, in_the_folder: list[Owner]) -> int:
    """A download has one attempt of a student's. The same file twice shows that two were mixed."""
    names = {re.sub(r"-\d+(?=\.\w+$)", "", each.file) for each in in_the_folder}
    is_one_attempt = len(names) == len(in_the_folder)
    return max(each.attachment for each in in_the_folder) if is_one_attempt else owner.attachment


def _moodle(places: dict[Place, File | None]) -> Owners:
    for place in places:
        if found := _MOODLE.fullmatch(place[-1]):
            yield place, Owner(from_lms(found["name"], "moodle", found["id"]), found["file"])


def _blackboard(places: dict[Place, File | None]) -> Owners:
    """TITLE_USERNAME_attempt_TIME_FILE, where both title and username may hold underscores.

    The receipt that comes with an attempt shows the username, and the word that stands for
    "attempt" in another language. Without one, the title is what the names have in common.
    """
    named = {place: found for place in places if (found := _BLACKBOARD.fullmatch(place[-1]))}
    receipts, attempt_words = {}, {"attempt"}
    for place, found in named.items():
        if not found["file"] and (student := _receipt(places[place], found["head"])):
            receipts[found["head"]] = student
            attempt_words.add(found["word"])
    named = {place: found for place, found in named.items() if found["word"] in attempt_words}
    heads = defaultdict(set)
    for place, found in named.items():
        heads[place[:-1]].add(found["head"])
    titles = sorted({_title(list(each)) for each in heads.values()} - {""}, key=len)
    for place, found in named.items():
        head = found["head"]
        title = next(filter(head.startswith, titles), _title([head]))
        time = in_utc("{}-{}-{} {}:{}:{}".format(*found["time"].split("-")))
        student = receipts.get(head) or Student(head.removeprefix(title))
        starts = [at + 1 for at, sign in enumerate(title) if sign == "_" and head not in receipts]
        longer = tuple(head[start:] for start in starts[:-1])
        yield place, Owner(student, found["file"] or "", time=time, other_names=longer)


def _receipt(file: File | None, head: str) -> Student | None:
    """Its first line is such as "Name: Jane Doe (jdoe)"."""
    try:
        line = file.read()[:300].decode(errors="replace").partition("\n")[0] if file else ""
    except READ_ERRORS:
        return None
    found = re.fullmatch(r"[^:]+: (.*) \((.+)\)\s*", line)
    if found and head.endswith(f"_{found[2]}"):
        return Student(found[2], full_name=one_line(found[1]))
    return None


def _title(heads: list[str]) -> str:
    shared = os.path.commonprefix(heads)
    return shared[: shared.rfind("_") + 1]


def _brightspace(places: dict[Place, File | None]) -> Owners:
    for place in places:
        if found := _BRIGHTSPACE.fullmatch(place[-1]):
            text = found["time"].removesuffix(".zip")
            time = in_utc(re.sub(r"(\d{4},? \d\d?)[_.]?(\d\d)\b", r"\1:\2", text))
            student = from_lms(found["name"], "brightspace", found["id"])
            yield place, Owner(student, found["file"] or "", None, time)


def _gradescope(places: dict[Place, File | None]) -> Owners:
    """The folders have only numbers. A file beside them says whose each is."""
    for place, file in places.items():
        if file and place[-1] == "submission_metadata.yml":
            try:
                yield from _gradescope_submitters(file, places)
            except (*READ_ERRORS, KeyError, TypeError, AttributeError):
                raise UnusableInput(f"{'/'.join(place)}: not as Gradescope writes it") from None


def _gradescope_submitters(file: File, places: dict[Place, File | None]) -> Owners:
    import yaml

    try:
        metadata: Any = yaml.load(file.read(), getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError from error
    for name, about in metadata.items():
        if (place := (*file.path[:-1], name)) in places:
            for person in about[":submitters"]:
                full_name, sid, email = (
                    one_line(person.get(key, "")) for key in (":name", ":sid", ":email")
                )
                aliases = tuple(filter(None, (sid, email)))
                student = Student(email or sid or full_name, full_name=full_name, aliases=aliases)
                yield place, Owner(student, time=in_utc(about.get(":created_at", "")))


def in_utc(text: str) -> datetime | None:
    """A time with no zone is taken to be in this computer's."""
    from dateutil import parser

    try:
        return parser.parse(text).astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None


SCHEMES: dict[str, Callable[[dict[Place, File | None]], Owners]] = {
    "canvas": _canvas,  # first, so that each of the others, which are unmistakable, overrides it
    "moodle": _moodle,
    "blackboard": _blackboard,
    "brightspace": _brightspace,
    "gradescope": _gradescope,
}
