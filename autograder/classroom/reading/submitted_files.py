"""What each file of a download is, judged by what is in it."""

import re
import sys
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal

import msgspec

from autograder.classroom.assignment import Assignment
from autograder.classroom.cpu_limit import CpuLimitExceeded, cpu_limit
from autograder.classroom.grades import UNKNOWN_LESSON
from autograder.classroom.reading.download import READ_ERRORS, File, why_unreadable
from autograder.classroom.reading.student_work import work_reader
from autograder.digests import digest
from autograder.errors import UnusableInput
from autograder.material import lessons
from autograder.notebook import Notebook, notebook_in
from autograder.runner.submission import recognise

STATUS_FILE = "not-graded.txt"  # in submitted/, it holds the status of files that were not copied
EXCHANGE_FILES = ("timestamp.txt", "submission_secret.txt")  # release_feedback needs both

_OPENING_BYTES = 2000
_LIKE_A_NOTEBOOK = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|nbformat\w*|metadata)"\s*:')
_A_LESSON = re.compile(rb'[^#]*"# Lesson \d+: ')
_A_DOCUMENT = re.compile(
    r".*\.(?:ipynb|py|pdf|html?|docx?|odt|rtf|txt|md|json|tar|t?gz|xz|bz2|7z|rar)", re.IGNORECASE
)
# What comes with a repository, a download or a workspace, and is nobody's answer.
_NOT_AN_ANSWER = re.compile(
    r"(?:readme|licen[cs]e|requirements|glossary|roster|index|submission_metadata)(?:\.\w+)?"
    r"|.*\.(?:csv|xlsx|toml|lock|ini|cfg|ya?ml|svg|css|log)"
    r"|timestamp\.txt|submission_secret\.txt|.*_[^\W\d_]+_[\d-]{19}\.txt",  # Blackboard's
    re.IGNORECASE,
)

Kind = Literal["exercise", "damaged", "other", "no work"]


class SubmittedFile(msgspec.Struct):
    """`damaged` seems meant as a notebook. `other` is no exercise, but may hold work."""

    file: File
    kind: Kind
    problem: str = ""  # why it is no exercise
    lesson: int = UNKNOWN_LESSON  # the exercise that it answers, or seems meant for
    name: str = ""  # its path within the student's own upload, once that is known
    notebook: Notebook = []
    has_code: bool = False
    written: str = ""
    work: str = ""  # a digest of the cells, which outputs and metadata do not change
    workspace: str = ""
    # What the download says about the attempt that it is part of. A higher number is a later one.
    attempt: int = 0
    time: datetime | None = None
    late: bool | None = None

    @property
    def is_worked(self) -> bool:
        return self.has_code or bool(self.written)

    @property
    def may_be_work(self) -> bool:
        """Whether it could hold an answer, and so must not be passed over in silence."""
        is_document = bool(_A_DOCUMENT.fullmatch(self.file.path[-1]))
        return self.is_worked or self.kind == "damaged" or (self.kind == "other" and is_document)

    @property
    def may_be_a_submission(self) -> bool:
        """A blank exercise with a student's name on it is one too."""
        return self.kind == "exercise" or self.may_be_work

    @property
    def is_set_aside(self) -> bool:
        """`loopcourse reset` and course updates put a workspace's earlier work in kept/."""
        return "kept" in self.file.path[:-1]

    @property
    def is_status_file(self) -> bool:
        """Whether it is the note that is kept in place of files that could not be copied."""
        return self.file.path[-1] == STATUS_FILE


def read_file(file: File, assignments: Mapping[int, Assignment]) -> SubmittedFile:
    name, data = file.path[-1], b""
    if file.is_folder:
        return SubmittedFile(file, "no work")
    is_notebook = name.lower().endswith((".ipynb", ".zip")) or bool(file.problem)
    try:
        with file.open() as opened:
            data = opened.read(_OPENING_BYTES)
        if name == STATUS_FILE:
            status = why_unreadable(UnusableInput(data.decode(errors="replace")))
            return _unused(file, "damaged" if status.startswith("unreadable") else "other", status)
        is_notebook |= bool(_LIKE_A_NOTEBOOK.match(data)) and bool(re.search(b'cells"|nbf', data))
        if not is_notebook:
            kind: Kind = "no work" if _NOT_AN_ANSWER.fullmatch(name) else "other"
            return _unused(file, kind, "not a notebook")
        if not (data := file.read()):
            raise UnusableInput("the file is empty")
        notebook = notebook_in(data, "notebook")  # whatever its own name says that it is
    except READ_ERRORS as error:
        why = why_unreadable(error).removeprefix("notebook: ")
        return _unused(file, "damaged" if is_notebook else "other", why, data)
    try:
        with cpu_limit():
            try:
                assignment = assignments[recognise(notebook).number]
            except UnusableInput as error:
                return _unused(file, "no work" if _A_LESSON.match(data) else "other", str(error))
            return _exercise(file, data, notebook, assignment)
    except CpuLimitExceeded as error:
        return _unused(file, "damaged", str(error), data)


def work_digest(notebook: Notebook) -> str:
    return digest(*(f"{cell.kind} {cell.source}".encode(errors="replace") for cell in notebook))


def _exercise(file: File, data: bytes, notebook: Notebook, assignment: Assignment) -> SubmittedFile:
    reader = work_reader(assignment)
    # Most of the text is the same in every notebook, and is held only once.
    cells = [replace(c, source=sys.intern(c.source)) for c in reader.without_our_edits(notebook)]
    return SubmittedFile(
        file,
        "exercise",
        lesson=assignment.lesson.number,
        notebook=cells,
        has_code=reader.has_code(cells),
        written=reader.written_answer(cells),
        work=work_digest(notebook),
        workspace=_workspace_id(data),
    )


def _unused(file: File, kind: Kind, problem: str, data: bytes = b"") -> SubmittedFile:
    heading = re.search(rb"# Exercise (\d+): ", data)
    path = file.full_path.lower()
    by_heading = [each for each in lessons() if heading and b"%d" % each.number == heading[1]]
    meant_for = by_heading or [each for each in lessons() if each.stem in path]
    return SubmittedFile(file, kind, problem, meant_for[0].number if meant_for else UNKNOWN_LESSON)


class _Stamped(msgspec.Struct):
    metadata: Any = None


def _workspace_id(data: bytes) -> str:
    """`loopcourse start` stamps each exercise with one. Older notebooks have none."""
    try:
        metadata = msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=_Stamped).metadata
        return str(metadata["loopcourse"]["workspace"] or "")[:100]
    except (ValueError, RecursionError, KeyError, TypeError):
        return ""
