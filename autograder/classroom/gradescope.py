"""A Gradescope autograder: the zip that is uploaded, and the main that it runs."""

import io
import json
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import requires
from pathlib import Path

from autograder.classroom.assignment import Assignment
from autograder.classroom.folder import ClassFolder
from autograder.classroom.planning.selection import choices
from autograder.classroom.planning.uploads import Upload
from autograder.classroom.reading.download import list_files
from autograder.classroom.reading.submitted_files import read_file
from autograder.classroom.running.assess import GRADER_ERROR, assess
from autograder.classroom.running.autograded import card
from autograder.classroom.running.pool import require_confinement
from autograder.classroom.students import Student
from autograder.errors import UnusableInput
from autograder.files import write_whole
from autograder.material import ROOT, Lesson, lesson_named, lessons
from autograder.messages import Json
from autograder.runner.worker import Worker

_PACKAGE = Path(__file__).resolve().parents[1]
_CLASS = "class"  # in the zip, the class's own version of the exercise
_DEFAULT_MEMORY = 768 * 10**6
_MEMORY_FOR_THE_GRADER = 150 * 10**6
_SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"
apt-get update
apt-get install -y libseccomp2 python3-venv
# The course runs on Python 3.11 to 3.14. Only the newest reads every student's syntax.
python3 -m venv uv
uv/bin/pip install uv
uv/bin/uv venv --python 3.14 venv
uv/bin/uv pip install --compile-bytecode --python venv/bin/python -r requirements.txt
"""
_RUN = """\
#!/usr/bin/env bash
set -euo pipefail
cd "${{AUTOGRADER_ROOT:-/autograder}}/source"
exec venv/bin/python -m autograder.classroom.gradescope {lesson} {mode} ../submission ../results
"""


def autograder_zip(assignment: Assignment, confined: bool) -> bytes:
    lesson, inside = assignment.lesson, ClassFolder(Path(_CLASS))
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
        for step, path in (("source", assignment.source), ("release", assignment.release)):
            archive.write(path, inside.notebook(step, "", lesson).as_posix())
        for path, name in _course_files():
            archive.write(path, f"{_PACKAGE.name}/{name}")
    return data.getvalue()


def _course_files() -> Iterator[tuple[Path, str]]:
    for path in sorted(_PACKAGE.rglob("*")):
        inner = path.relative_to(_PACKAGE)
        if path.is_file() and {"__pycache__", "_material"}.isdisjoint(inner.parts):
            yield path, inner.as_posix()
    for lesson in lessons():
        for path in lesson.paths:
            yield path, f"_material/{path.relative_to(ROOT).as_posix()}"


def results(lesson: Lesson, submission: Path, confined: bool) -> Json:
    if confined:
        require_confinement("export the autograder with --unconfined")
    assignments = ClassFolder(_PACKAGE.parent / _CLASS).assignments()
    files = [read_file(file, assignments) for file in list_files(submission)]
    for file in files:
        file.name = file.file.full_path
    (choice,) = choices(Upload(Student("student"), files), {lesson.number}, only=True)
    assignment = assignments[lesson.number]
    with Worker(confined) as worker:
        result = assess(choice, assignment, worker)
    if result.status.startswith(GRADER_ERROR):
        raise UnusableInput(result.status)
    cells = [cell for cell in assignment.cells if cell.kind == "test"]
    if not result.file:
        out_of = sum(cell.points for cell in cells)
        failure = {"name": "Reading your notebook", "score": 0, "max_score": out_of}
        return {"tests": [failure | {"status": "failed", "output": result.status}]}
    tests = [
        {
            "name": cell.part or cell.name,
            "score": test.score,
            "max_score": test.points,
            "status": "passed" if test.score == test.points else "failed",
            "output": str(card(cell, test)),
            "output_format": "html",
        }
        for cell, test in ((cell, result.tests[cell.name]) for cell in cells)
    ]
    return {"score": sum(test.score for test in result.tests.values()), "tests": tests}


def _fit_in_the_container() -> None:
    """Make code that takes too much memory fail its own case, and not have the container killed."""
    import resource

    memory = _DEFAULT_MEMORY
    with suppress(OSError, ValueError):
        memory = int(Path("/sys/fs/cgroup/memory.max").read_text())
    limit = memory - _MEMORY_FOR_THE_GRADER  # which confinement keeps, where it is the lower
    with suppress(ValueError):  # it is lower already
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


def main(lesson: str, mode: str, submission: str, folder: str) -> None:
    _fit_in_the_container()
    try:
        found = results(lesson_named(lesson), Path(submission), mode == "confined")
    except UnusableInput as error:  # with no results, Gradescope shows a failure and not a score
        sys.exit(str(error))
    write_whole(Path(folder, "results.json"), json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
