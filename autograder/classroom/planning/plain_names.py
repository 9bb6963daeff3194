"""Reading the name of a file or folder that a person chose, such as `alice_hw1` or `late`."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache

from autograder.classroom.students import words
from autograder.material import lessons

_SUFFIX = re.compile(r"(?:\.ipynb|\.tar)?\.[A-Za-z7][A-Za-z0-9]{0,4}$", re.IGNORECASE)
_COPY_MARKS = re.compile(r"^Copy of |(?: ?\(\d+\)|[ _-]+(?:final|draft|copy|late|v\d+))+$")
_DATE = r"20\d\d-[01]\d-[0-3]\d(?:[ _T-]\d\d(?:[-._:]?\d\d){1,2})?"
_NUMBERED_SECTION = r"(?:section[ _-]?|sec[ _-]|lab[ _-])\d{1,4}(?!\d)"
# secA and hw1 are two words each. A login such as hw45 is one.
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=\d)(?=\D)|(?<=\D)(?=[01]?\d(?!\d))")
_NUMBER_OR_LETTER = re.compile(r"\d{1,2}|20\d\d|[a-z]")

_ASSIGNMENT_WORDS = "hw homework assignment exercise ex lesson lab week ps pset"
# A folder with such a name is never a student's.
_GROUPING_WORDS = frozenset(
    f"""{_ASSIGNMENT_WORDS} assignments exercises section sections sec late resubmissions emailed
    submission submissions submitted download downloads export students loopcourse""".split()
)
# A folder with such a name is a student's only if nothing inside it has a better name.
_COMMON_WORDS = _GROUPING_WORDS | frozenset(
    words(
        """draft final copy of old new latest backup backups kept version v try attempt fixed
        revised resubmission my mine work workspace project src code notebook notebooks untitled
        solution solutions answer answers written report notes main agent course and
        monday tuesday wednesday thursday friday morning afternoon evening tutorial cohort batch
        class part fall spring term semester extra makeup extension extensions regrade
        regrades email emails misc others"""
    )
)


def without_suffix(name: str, is_file: bool = True) -> str:
    """A zip is listed as a folder is, but its name has a suffix."""
    return _SUFFIX.sub("", name) if is_file or name.lower().endswith(".zip") else name


def without_title(name: str, is_file: bool, title: str) -> str:
    """Without what changes from week to week: `alice_hw1_final` is `alice`.

    `title` is the `shared_title` of the files beside it.
    """
    if is_file:
        pieces = _COPY_MARKS.sub("", name).removesuffix(title).split(" - ")
        name = " - ".join(each for each in pieces if not is_common(each)) or name
    return _assignment_at_either_end().sub("", name) or name


def shared_title(names: Iterable[str]) -> str:
    """Google Classroom names each student's copy NAME - TITLE."""
    titles = Counter(without_suffix(name).partition(" - ")[2] for name in names if " - " in name)
    title, count = titles.most_common(1)[0] if titles else ("", 0)
    return f" - {title}" if count > 1 and 2 * count > titles.total() else ""


def github_login(name: str, parent: str) -> str:
    """GitHub Classroom clones SLUG-LOGIN into SLUG-submissions. Any other name gives nothing."""
    slug = parent.removesuffix(".zip").removesuffix("submissions")
    is_a_clone = parent.startswith(f"{slug}submissions") and slug.endswith("-")
    return name.removeprefix(slug) if is_a_clone and name.startswith(slug) else ""


def is_grouping(name: str) -> bool:
    """Such as `late`, `hw1`, `Section B` or a date."""
    return name.endswith("-submissions") or _is_made_of(_GROUPING_WORDS, name)


def is_common(name: str) -> bool:
    """Such as `late`, `final v2` or `my solution`."""
    return _is_made_of(_COMMON_WORDS, name)


def may_be_a_person(name: str) -> bool:
    return not is_common(name) and not re.fullmatch("[A-Za-z]", name)


@lru_cache(maxsize=1024)
def _is_made_of(wanted: frozenset[str], name: str) -> bool:
    """Whether a name has a wanted word, and otherwise only common words, numbers and letters."""
    found = words(_WORD_BOUNDARY.sub(" ", _grouping_phrase().sub(" exercise ", name)))
    rest = (each for each in found if each not in _COMMON_WORDS)
    return not wanted.isdisjoint(found) and all(map(_NUMBER_OR_LETTER.fullmatch, rest))


@cache
def _grouping_phrase() -> re.Pattern[str]:
    """A lesson's name, a date, or a section with its number."""
    stems = (rf"(?:0?{each.number}_)?{each.slug}".replace("_", "[ _-]?") for each in lessons())
    phrases = "|".join((*stems, _DATE, _NUMBERED_SECTION))
    return re.compile(rf"(?<![a-z])(?:{phrases})(?![a-z])", re.IGNORECASE)


@cache
def _assignment_at_either_end() -> re.Pattern[str]:
    """Such as hw1, 01_loop or a date, before or after a student's name."""
    stems = (each.stem.replace("_", "[ _-]") for each in lessons())
    numbered = rf"(?:{_ASSIGNMENT_WORDS.replace(' ', '|')})[ _-]?\d\d?"
    title = f"(?:{'|'.join((*stems, numbered, _DATE))})"
    return re.compile(rf"^(?:{title}[ _-]+)+|(?:[ _-]+{title})+$", re.IGNORECASE)
