"""Who handed a file in, read from its place in a folder or from the name that an LMS gave it."""

import hashlib
import os
import re
import unicodedata
from pathlib import PurePosixPath

from msgspec import Struct

from autograder.views.text import one_line

_ID = r"[1-9]\d*"  # never a leading zero, which tells an id from the 01 of 01_loop.ipynb
_CANVAS = re.compile(
    rf"(?P<name>\S*?)(?P<late>_LATE|_late)?_(?P<id>{_ID})_(?:{_ID}_|(?=(?:text|link)\.html$))(?P<file>.+)"
)
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)_(?:\d+_)?(?P<file>.+)")
_MOODLE = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
# Formgrader puts ids into pages, scripts, addresses and file patterns without escaping them.
_UNSAFE_IN_AN_ID = re.compile(r"""[<>"&`\\/:|*?\[\]{}%#]|^[-=+@. ]""")
_MAX_ID_BYTES = 100
_LETTERS_IN_COMMON = 4


class Student(Struct, frozen=True):
    name: str
    lms: str = ""  # "canvas" or "moodle", where the LMS gave an id
    lms_id: str = ""
    filed_as: str = ""  # the id that they were first given, which outlasts a change of name

    @property
    def id(self) -> str:
        """The name in nbgrader's gradebook and folders."""
        return self.filed_as or safe_name(self.name)

    @property
    def person(self) -> str:
        """The name without the LMS's id."""
        return self.name.removesuffix(f"_{self.lms_id}") if self.lms else self.name


class Owner(Struct):
    student: Student
    file: tuple[str, ...]  # the path within the student's own upload
    late: bool | None = None  # None where nothing says


def safe_name(name: str) -> str:
    """The name itself where it can do no harm, or else a likeness that no other name shares."""
    if name and not _UNSAFE_IN_AN_ID.search(name) and len(name.encode()) <= _MAX_ID_BYTES:
        return name
    likeness = _UNSAFE_IN_AN_ID.sub("_", name[: _MAX_ID_BYTES // 5]) or "_"
    return f"{likeness}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def are_alike(one: str, other: str) -> bool:
    """Whether two names could be one person's: they share a word, a start or an end."""
    words, other_words = _words(one), _words(other)
    if any(len(word) > 1 for word in set(words) & set(other_words)):
        return True
    letters = ["".join(words), "".join(other_words)]  # Canvas runs the words together
    ends = os.path.commonprefix(letters), os.path.commonprefix([each[::-1] for each in letters])
    return letters[0] == letters[1] or max(map(len, ends)) >= _LETTERS_IN_COMMON


def _words(name: str) -> list[str]:
    """Without case or accents."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+", "".join(letters).casefold())


def owner_of(path: tuple[str, ...], is_folder: bool = False) -> Owner | None:
    """None for a loose file that is nobody's, such as a README beside the students' folders."""
    first, *inner = (one_line(unicodedata.normalize("NFC", name)) for name in path)
    if found := _MOODLE.fullmatch(first):
        student = Student(f"{found['name']}_{found['id']}", "moodle", found["id"])
        return Owner(student, tuple(filter(None, (found["file"], *inner))))
    if inner or is_folder:
        return Owner(Student(first), tuple(inner))
    if found := _CANVAS_ANONYMOUS.fullmatch(first):
        return Owner(Student(found["name"]), (found["file"],), bool(found["late"]))
    if found := _CANVAS.fullmatch(first):
        student = Student(f"{found['name']}_{found['id']}", "canvas", found["id"])
        return Owner(student, (found["file"],), bool(found["late"]))
    loose = PurePosixPath(first)
    if loose.suffix.lower() in (".ipynb", ".zip"):
        return Owner(Student(loose.stem), (first,))
    return None


def has_lms_name(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (_MOODLE, _CANVAS, _CANVAS_ANONYMOUS))
