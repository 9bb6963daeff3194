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
def catalogue() -> dict[str, Bug]:
    return {
        name: Bug(name, int(path.name[:2]), **entry)
        for path in sorted((Path(__file__).parent / "bugs").glob("*.toml"))
        for name, entry in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }


def bug(name: str) -> Bug:
    return catalogue()[name]
