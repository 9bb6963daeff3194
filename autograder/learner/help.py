"""Hints, one more each time, and our solution, which is shown after a pass or when asked twice."""

import re
from collections import Counter
from contextlib import suppress

import msgspec

from autograder.diagnosis.catalogue import bug_of
from autograder.files import write_whole
from autograder.learner.workspace import Workspace
from autograder.material import Lesson
from autograder.result import Help, PartResult

_WHY = re.compile(r"^ *# Why: (.*\n(?: *#(?!##).*\n)*)", re.MULTILINE)
_MARKER = re.compile(r"^ *### (?:BEGIN|END) SOLUTION\n?", re.MULTILINE)
_asked_without_workspace: Counter[str] = Counter()


def _times_asked(workspace: Workspace | None, question: str) -> int:
    """Count this request, and return how many there have been."""
    if workspace is None:
        _asked_without_workspace[question] += 1
        return _asked_without_workspace[question]
    path, asked = workspace.own / "asked.json", {}
    with suppress(OSError, msgspec.DecodeError):
        asked = msgspec.json.decode(path.read_bytes(), type=dict[str, int])
    asked[question] = asked.get(question, 0) + 1
    write_whole(path, msgspec.json.encode(asked))
    return asked[question]


def ways_out(lesson: Lesson, part: str, *, in_notebook: bool = False) -> str:
    """What to tell a learner who is stuck."""
    solution, reset = f"loopcourse solution {part}", f"loopcourse reset {lesson.number}"
    if in_notebook:
        solution, reset = f'autograder.solution("{part}")', f"autograder.reset({lesson.number})"
    return (
        f"Are you stuck? `{solution}` shows our solution. `{reset}` gives you a fresh copy of "
        "the whole exercise, and keeps your work in the folder `kept`."
    )


def next_hint(
    workspace: Workspace | None, lesson: Lesson, part: PartResult, *, in_notebook: bool = False
) -> Help:
    if part.status == "passed":
        return Help(part.name, [f"{part.name} passes, so there is nothing to hint at."])
    if part.error:
        return Help(part.name, [part.error, *part.notes])
    if not part.findings:
        words = (
            f"{part.name} is not attempted yet. Write a first try in exercise {lesson.number}, "
            "however rough, and save it. A hint is for the bug that you have."
        )
        stuck = ways_out(lesson, part.name, in_notebook=in_notebook)
        return Help(part.name, [words, *part.notes, stuck])
    finding = part.findings[0]
    known = bug_of(finding)
    shown = known.hints[: _times_asked(workspace, f"hint {part.name} {known.name}")]
    paragraphs = [finding.message, *(f"Hint {at}: {hint}" for at, hint in enumerate(shown, 1))]
    if len(shown) < len(known.hints):
        paragraphs.append("Ask again for the next hint.")
    else:
        background = f" Background: {known.background}." if known.background else ""
        paragraphs.append(f"That was the last hint.{background}")
        paragraphs.append(ways_out(lesson, part.name, in_notebook=in_notebook))
    return Help(f"{part.name}: {known.name}", paragraphs)


def reference(workspace: Workspace | None, lesson: Lesson, parts: list[PartResult]) -> list[Help]:
    """Our solution of each part. For a part that has not passed, the learner must ask twice."""
    waiting = [
        part.name
        for part in parts
        if part.status != "passed" and _times_asked(workspace, f"solution {part.name}") < 2
    ]
    shown = [_explained(lesson, part.name) for part in parts if part.name not in waiting]
    words = (
        "Yours has not passed yet, and you will remember more from finding the bug than from "
        "reading our code. Try a hint first. If you still want the solution, ask once more."
    )
    return shown + ([Help(", ".join(waiting), [words])] if waiting else [])


def _explained(lesson: Lesson, part: str) -> Help:
    source = next(cell.source for cell in lesson.solution if cell.grade_id == part)
    whys = [
        " ".join(line.lstrip(" #") for line in why.splitlines()) for why in _WHY.findall(source)
    ]
    code = _MARKER.sub("", _WHY.sub("", source)).rstrip()
    return Help(f"{part}: our solution", [f"Why: {why}" for why in whys], code)
