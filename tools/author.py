"""Edit a notebook as text, and generate the exercises from the solutions.

python -m tools.author open course/01_loop.ipynb draft.py
python -m tools.author save draft.py course/01_loop.ipynb
python -m tools.author generate [01_loop ...]

In a solution's text, `# %% grade_id="..."` says what a cell is: `given...` is run before the
learner's code, `PART` is an answer, `check-PART` is its test, and `written` is marked by hand.
"""

import argparse
import hashlib
import shutil
import tempfile
from pathlib import Path
from typing import Any

import jupytext
import nbformat

from autograder import __version__
from autograder.environment import expose_scripts
from autograder.files import write_whole
from autograder.lessons.spec import exercise_of
from autograder.material import ROOT, Lesson

WRITTEN_POINTS = 2
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def open_as_text(notebook_path: Path, text_path: Path) -> None:
    notebook = nbformat.read(notebook_path, 4)
    for cell in notebook.cells:
        if grading := cell.metadata.pop("nbgrader", None):
            cell.metadata["grade_id"] = grading["grade_id"]
    notebook.metadata = {"jupytext": {"cell_markers": '"""', "notebook_metadata_filter": "-all"}}
    jupytext.write(notebook, text_path, fmt="py:percent")


def save_from_text(text_path: Path, notebook_path: Path) -> None:
    notebook = jupytext.read(text_path, fmt="py:percent")
    notebook.nbformat_minor = 5
    notebook.metadata = nbformat.from_dict(
        {
            "kernelspec": _KERNEL,
            "language_info": {"name": "python"},
            "loopcourse": {"version": __version__},
        }
    )
    is_solution = notebook_path.parent.name == notebook_path.stem
    lesson = Lesson(notebook_path.stem)
    points = {part.name: part.points for part in exercise_of(lesson).parts} if is_solution else {}
    ids: set[str] = set()
    for cell in notebook.cells:
        grade_id = cell.metadata.get("grade_id")
        cell.metadata = {
            key: cell.metadata[key] for key in ("tags", "jupyter") if key in cell.metadata
        }
        if grade_id:
            cell.metadata["nbgrader"] = _grading(grade_id, points)
        # An id that follows the text keeps diffs small, and lets `start` tell what has changed.
        cell.id = grade_id or hashlib.sha256(cell.source.encode()).hexdigest()[:8]
        while cell.id in ids:
            cell.id += "x"
        ids.add(cell.id)
    write_whole(notebook_path, nbformat.writes(notebook) + "\n")
    if is_solution:
        generate([lesson.stem])


def _grading(grade_id: str, points: dict[str, int]) -> dict[str, Any]:
    is_answer = grade_id in points or grade_id == "written"
    grading = {"grade_id": grade_id, "grade": False, "locked": not is_answer, "solution": is_answer}
    if grade_id == "written":
        grading |= {"grade": True, "points": WRITTEN_POINTS}
    elif grade_id.startswith("check-"):
        grading |= {"grade": True, "points": points[grade_id.removeprefix("check-")]}
    return grading | {"schema_version": 3, "task": False}


def generated(stem: str) -> str:
    """The exercise that stock nbgrader makes of a solution."""
    from nbgrader.converters import GenerateAssignment
    from nbgrader.coursedir import CourseDirectory

    expose_scripts()
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source", stem)
        source.mkdir(parents=True)
        shutil.copy(Lesson(stem).solution_path, source)
        GenerateAssignment(coursedir=CourseDirectory(root=folder, assignment_id=stem)).start()
        return Path(folder, "release", stem, f"{stem}.ipynb").read_text(encoding="utf-8")


def generate(stems: list[str]) -> None:
    for stem in stems or sorted(path.name for path in ROOT.glob("solutions/[0-9]*")):
        write_whole(Lesson(stem).exercise_path, generated(stem))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["open", "save", "generate"])
    parser.add_argument("names", nargs="*")
    args = parser.parse_args()
    if args.action == "generate":
        generate(args.names)
    elif len(args.names) != 2:
        parser.error(f"{args.action} takes the file to read and the file to write")
    else:
        (open_as_text if args.action == "open" else save_from_text)(*map(Path, args.names))


if __name__ == "__main__":
    main()
