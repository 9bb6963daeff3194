"""Finding the notebooks in one student's upload, by what is in each file."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO

from autograder.classroom.editions import Rewording, reworded
from autograder.classroom.outcome import UNREADABLE
from autograder.classroom.uploads import ZIP_ERRORS, Upload, in_zip, open_zip
from autograder.errors import UnusableInput
from autograder.material import Lesson, lessons
from autograder.notebook import MAX_FILE_BYTES, notebook_in
from autograder.runner.submission import Submission, recognise
from autograder.views.text import one_line

MAX_FILES = 5000  # of any kind, from one student
MAX_NOTEBOOKS = 100
MAX_BYTES = 200 * 10**6  # of notebooks and zips

# In submitted/, in place of files that were not copied: it holds the status that they earned.
STAND_IN = "not-graded.txt"
SET_ASIDE = "kept"  # where `loopcourse reset` and course updates put a workspace's earlier work

_OPENING_BYTES = 2000
_LIKE_A_NOTEBOOK = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"(?:cells|nbformat\w*|metadata)"\s*:')


@dataclass
class Paper:
    """One file. Without a submission, `problem` says why; it is `damaged` if it may hold work."""

    name: str
    data: bytes = b""
    submission: Submission | None = None
    problem: str = ""
    damaged: bool = False

    @property
    def is_stand_in(self) -> bool:
        return self.name in (f"{lesson.stem}/{STAND_IN}" for lesson in lessons())

    @property
    def is_set_aside(self) -> bool:
        return SET_ASIDE in self.name.split("/")[:-1]

    @property
    def lesson(self) -> Lesson | None:
        """The exercise that it answers or, when it cannot be read, that it seems meant for."""
        if self.submission:
            return self.submission.lesson
        heading = re.search(rb"# Exercise (\d+): ", self.data) if self.damaged else None
        by_heading = [each for each in lessons() if heading and b"%d" % each.number == heading[1]]
        by_name = [each for each in lessons() if each.stem in self.name.lower()]
        return next(iter(by_heading or by_name), None)


class _TooMuch(Exception):
    pass


def read_papers(upload: Upload, rewording: Rewording) -> list[Paper]:
    reader = _Reader()
    try:
        papers = [
            paper
            for entry in upload.entries
            for paper in reader.papers(entry.name, entry.size, entry.problem, entry.open)
        ]
    except _TooMuch as limit:
        return [Paper("the upload", problem=f"more than the limit of {limit}", damaged=True)]
    for paper in papers:
        paper.submission = paper.submission and reworded(paper.submission, rewording)
    return papers


def without_misfiled(papers: list[Paper]) -> list[Paper]:
    """In submitted/, a copy that came with another assignment gives way to the assignment's own."""
    stems = {lesson.stem: lesson for lesson in lessons()}
    filed = [(paper, paper.lesson, stems.get(paper.name.partition("/")[0])) for paper in papers]
    at_home = {lesson for _, lesson, folder in filed if lesson == folder}
    return [p for p, lesson, folder in filed if folder in (None, lesson) or lesson not in at_home]


class _Reader:
    def __init__(self) -> None:
        self._files = self._notebooks = self._bytes = 0

    def papers(
        self,
        name: str,
        size: int,
        problem: str,
        opener: Callable[[], IO[bytes]],
        outer: bool = True,
    ) -> Iterator[Paper]:
        self._files += 1
        if self._files > MAX_FILES:
            raise _TooMuch(f"{MAX_FILES:,} files")
        is_zip = outer and name.lower().endswith(".zip")
        wanted = is_zip or name.lower().endswith(".ipynb")
        try:
            if problem:
                raise UnusableInput(problem)
            with opener() as file:
                opening = file.read(_OPENING_BYTES)
                if Paper(name).is_stand_in:
                    status = one_line(opening.decode(errors="replace"))
                    wanted = status.startswith(UNREADABLE)
                    raise UnusableInput(status)
                wanted = wanted or _seems_a_notebook(opening)
                if not wanted:
                    raise UnusableInput("not a notebook")
                data = opening + self._rest(file, size)
            yield from self._unpack(name, data) if is_zip else [_paper(name, data)]
        except (UnusableInput, OSError, *ZIP_ERRORS) as error:
            why = error.strerror if isinstance(error, OSError) else str(error)
            yield Paper(name, problem=why or "damaged", damaged=wanted)

    def _rest(self, file: IO[bytes], size: int) -> bytes:
        if size > MAX_FILE_BYTES:
            raise UnusableInput(f"larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        self._notebooks += 1
        self._bytes += size
        if self._notebooks > MAX_NOTEBOOKS or self._bytes > MAX_BYTES:
            raise _TooMuch(f"{MAX_NOTEBOOKS} notebooks, or {MAX_BYTES // 10**6} MB of them")
        return file.read(size)

    def _unpack(self, name: str, data: bytes) -> Iterator[Paper]:
        if data.count(b"PK\x01\x02") > MAX_FILES:  # before zipfile makes an object of each
            raise _TooMuch(f"{MAX_FILES:,} files")
        with open_zip(io.BytesIO(data)) as archive:
            for found in in_zip(archive):
                if found.index is not None and not found.is_folder:
                    opener = partial(archive.open, archive.infolist()[found.index])
                    inner = one_line("/".join((name, *found.parts)))
                    yield from self.papers(inner, found.size, found.problem, opener, outer=False)


def _seems_a_notebook(opening: bytes) -> bool:
    return bool(_LIKE_A_NOTEBOOK.match(opening)) and (b'"cells"' in opening or b"nbf" in opening)


def _paper(name: str, data: bytes) -> Paper:
    try:
        notebook = notebook_in(data, "notebook")  # whatever its own name says that it is
    except UnusableInput as error:
        why = str(error).removeprefix("notebook: ") if data else "the file is empty"
        return Paper(name, data, problem=one_line(why), damaged=True)
    try:
        return Paper(name, data, Submission(recognise(notebook), notebook))
    except UnusableInput as error:
        return Paper(name, problem=str(error))
