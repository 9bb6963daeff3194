"""A Gradescope autograder: the zip that is uploaded, and the main that it runs."""

import io
import json
import sys
import zipfile
from collections.abc import Iterator
from importlib.metadata import requires
from pathlib import Path

from autograder.classroom.assess import assess
from autograder.classroom.papers import read_papers
from autograder.classroom.pool import require_confinement
from autograder.classroom.scope import Scope
from autograder.classroom.students import Student
from autograder.classroom.uploads import upload_in
from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.material import Lesson, lesson_named, lessons
from autograder.messages import Json
from autograder.runner.worker import Worker
from autograder.views.html import part_html

_PACKAGE = Path(__file__).resolve().parents[1]
_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
apt-get update
apt-get install -y libseccomp2 python3-venv
# The base image's own Python may be older than the course needs.
python3 -m venv uv
uv/bin/pip install uv
uv/bin/uv venv --python 3.11 venv
uv/bin/uv pip install --compile-bytecode --python venv/bin/python -r requirements.txt
"""
_RUN = """\
#!/usr/bin/env bash
set -euo pipefail
cd "${{AUTOGRADER_ROOT:-/autograder}}/source"
exec venv/bin/python -m autograder.classroom.gradescope {lesson} {mode} ../submission ../results
"""


def autograder_zip(lesson: Lesson, confined: bool) -> bytes:
    needed = [each for each in requires("loopcourse") or [] if "extra ==" not in each]
    scripts = {
        "setup.sh": _SETUP,
        "run_autograder": _RUN.format(
            lesson=lesson.number, mode="confined" if confined else "unconfined"
        ),
    }
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, script in scripts.items():
            member = zipfile.ZipInfo(name)
            member.create_system, member.external_attr = 3, 0o100755 << 16  # Unix, executable
            archive.writestr(member, script)
        archive.writestr("requirements.txt", "\n".join(needed) + "\n")
        for path, name in _course_files():
            archive.write(path, f"{_PACKAGE.name}/{name}")
    return data.getvalue()


def _course_files() -> Iterator[tuple[Path, str]]:
    for path in sorted(_PACKAGE.rglob("*")):
        inner = path.relative_to(_PACKAGE)
        if path.is_file() and {"__pycache__", "_material"}.isdisjoint(inner.parts):
            yield path, inner.as_posix()
    for lesson in lessons():
        for path in (lesson.exercise_path, lesson.solution_path):
            yield path, "/".join(("_material", *path.parts[-3:]))


def results(lesson: Lesson, submission: Path, confined: bool) -> Json:
    if confined:
        require_confinement("export the autograder with --unconfined")
    student, scope = Student("student"), Scope({lesson.number}, only=True)
    with Worker(confined) as worker:
        papers = read_papers(upload_in(submission, student), {})
        outcome = assess(student, papers, worker, scope)[0].outcome
    if not outcome.result:
        out_of = sum(lesson.points.values())
        failure = {"name": "Reading your notebook", "score": 0, "max_score": out_of}
        return {"tests": [failure | {"status": "failed", "output": outcome.status}]}
    tests = [
        {
            "name": part.name,
            "score": part.score,
            "max_score": part.max_score,
            "status": "passed" if part.status == "passed" else "failed",
            "output": str(part_html(part)),
            "output_format": "html",
        }
        for part in outcome.result.parts
    ]
    return {"score": outcome.result.score, "tests": tests}


def main(lesson: str, mode: str, submission: str, folder: str) -> None:
    try:
        found = results(lesson_named(lesson), Path(submission), mode == "confined")
    except UnusableInput as error:  # with no results, Gradescope shows a failure and not a score
        sys.exit(str(error))
    write_whole(Path(folder, "results.json"), json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
