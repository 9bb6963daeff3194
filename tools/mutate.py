"""Grade every mutant of the reference solutions. One that passes must be explained.

python -m tools.mutate [01_loop ...] [--part NAME] [--diff]

Explanations are in tools/survivors/STEM.toml: each [[survivor]] has a `part`, its `mutants` by
name, and `why` they behave as the exercise asks. A survivor that does not needs a better case.
"""

import argparse
import ast
import difflib
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

from autograder.material import Lesson, lesson_named, lessons
from autograder.runner.grading import grade
from autograder.runner.submission import Submission
from tools.mutants import mutants


def explained(lesson: Lesson, part: str) -> set[str]:
    path = Path(__file__).parent / "survivors" / f"{lesson.stem}.toml"
    entries = tomllib.loads(path.read_text(encoding="utf-8"))["survivor"] if path.exists() else []
    ours = [entry for entry in entries if entry["part"] == part and entry["why"]]
    return {name for entry in ours for name in entry["mutants"]}


def passes(lesson: Lesson, part: str, code: str) -> bool:
    cells = [replace(c, source=code) if c.grade_id == part else c for c in lesson.solution]
    return grade(Submission(lesson, cells), only=part).passed


def try_part(lesson: Lesson, part: str, show_diff: bool) -> bool:
    source = next(cell.source for cell in lesson.solution if cell.grade_id == part)
    original = ast.unparse(ast.parse(source))
    if not passes(lesson, part, original):
        sys.exit(f"{part}: the reference itself fails, so its mutants prove nothing")
    made = mutants(source)
    survivors = {name for name, code in made.items() if passes(lesson, part, code)}
    known = explained(lesson, part)
    counts = f"{len(made)} mutants, {len(made) - len(survivors)} caught"
    print(f"{lesson.stem} {part}: {counts}, {len(survivors & known)} explained", flush=True)
    for name in sorted(survivors - known):
        print(f"  SURVIVED: {name}")
        if show_diff:
            diff = difflib.unified_diff(original.splitlines(), made[name].splitlines(), n=0)
            print("\n".join(f"      {line}" for line in list(diff)[3:]))
    for name in sorted(known - survivors):
        print(f"  explained, but no longer a survivor: {name}")
    return survivors == known


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lessons", nargs="*", type=lesson_named)
    parser.add_argument("--part")
    parser.add_argument("--diff", action="store_true", help="show what each survivor changes")
    args = parser.parse_args()
    parts = [(lesson, part) for lesson in args.lessons or lessons() for part in lesson.parts]
    sound = [try_part(*each, args.diff) for each in parts if args.part in (None, each[1])]
    return 0 if sound and all(sound) else 1


if __name__ == "__main__":
    sys.exit(main())
