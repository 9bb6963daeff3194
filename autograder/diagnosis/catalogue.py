"""The bug catalogue: one TOML file a lesson in bugs/, and 00_any.toml for any exercise."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path


@dataclass(frozen=True)
class Bug:
    name: str
    lesson: int  # 0: any lesson
    summary: str
    hints: list[str]  # a question, the idea, the shape of the fix
    section: str = ""  # the heading in the lesson that teaches it

    @property
    def background(self) -> str:
        return f'lesson {self.lesson}, "{self.section}"' if self.section else ""


@cache
def _tellings() -> dict[tuple[str, int], Bug]:
    """A lesson's file may list an earlier lesson's bug again, with hints that fit its own parts."""
    return {
        (name, int(path.name[:2])): Bug(name, int(path.name[:2]), **entry)
        for path in sorted((Path(__file__).parent / "bugs").glob("*.toml"))
        for name, entry in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }


@cache
def catalogue() -> dict[str, Bug]:
    """Each bug as the first lesson to have it tells it."""
    first: dict[str, Bug] = {}
    for each in _tellings().values():
        first.setdefault(each.name, each)
    return first


def bug(name: str, retold_in: int = 0) -> Bug:
    return _tellings().get((name, retold_in)) or catalogue()[name]
