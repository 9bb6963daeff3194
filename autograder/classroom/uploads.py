"""Listing what each student handed in. A zip is read where it lies and is never unpacked."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO

from autograder.classroom.students import Student, has_lms_name, owner_of
from autograder.errors import UnusableInput
from autograder.views.text import one_line

MAX_ZIP_BYTES = 4 * 10**9
MAX_ZIP_ENTRIES = 100_000

ZIP_ERRORS = (zipfile.BadZipFile, NotImplementedError, ValueError, EOFError, zlib.error)
_NOT_WORK = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "$RECYCLE.BIN"}
_IN_A_WORKSPACE = re.compile(r"exercises|course|workspace|0\d_\w+")


@dataclass(frozen=True)
class Entry:
    """A file, or with `index` a member of a zip."""

    name: str
    size: int
    path: str
    index: int | None = None
    problem: str = ""  # why it must not be read

    def open(self) -> IO[bytes]:
        if self.index is None:
            return open(self.path, "rb")
        archive = _opened(self.path, os.getpid(), os.stat(self.path).st_mtime_ns)
        return archive.open(archive.infolist()[self.index])


@dataclass
class Upload:
    student: Student
    entries: list[Entry] = field(default_factory=list)
    late: bool | None = None
    is_from_lms: bool = False


@dataclass
class Found:
    """A file or an empty folder, before it is known whose it is."""

    parts: tuple[str, ...]
    size: int = 0
    index: int | None = None
    problem: str = ""
    is_folder: bool = False


def collect(source: Path, class_folder: Path) -> list[Upload]:
    if source.is_dir():
        found = list(_in_folder(source, str(class_folder.resolve())))
    elif source.is_file():
        found = _in_download(source)
    else:
        raise UnusableInput(f"{source}: no such folder or zip")
    skipped = _wrappers(found, source)
    uploads: dict[str, Upload] = {}
    for each in sorted(found, key=lambda each: each.parts):
        inner = each.parts[skipped:]
        if not inner or not (owner := owner_of(inner, each.is_folder or bool(each.problem))):
            continue
        is_from_lms = bool(owner.student.lms) or owner.late is not None
        first = Upload(owner.student, [], owner.late, is_from_lms)
        upload = uploads.setdefault(owner.student.id, first)
        if not each.is_folder:
            path = source.joinpath(*each.parts) if each.index is None else source
            name = "/".join(owner.file) or owner.student.name
            upload.entries.append(Entry(name, each.size, str(path), each.index, each.problem))
    if not uploads:
        raise UnusableInput(
            f"{source}: no submissions; expected a folder for each student, "
            "or a Canvas or Moodle download"
        )
    return list(uploads.values())


def upload_in(folder: Path, student: Student) -> Upload:
    """A folder that is all one student's."""
    files = sorted((f for f in _in_folder(folder, "") if not f.is_folder), key=lambda f: f.parts)
    entries = [
        Entry(one_line("/".join(f.parts)), f.size, str(folder.joinpath(*f.parts)), None, f.problem)
        for f in files
    ]
    return Upload(student, entries)


def open_zip(file: Path | io.BytesIO) -> zipfile.ZipFile:
    """macOS and Canvas write names in UTF-8 without saying so."""
    try:
        return zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(file)


def in_zip(archive: zipfile.ZipFile) -> Iterator[Found]:
    for index, member in enumerate(archive.infolist()):
        parts = tuple(n for n in re.split(r"[/\\]", member.filename) if n not in ("", ".", ".."))
        if parts and not any(map(_is_passed_over, parts)):
            is_folder = member.filename.endswith(("/", "\\"))
            yield Found(parts, member.file_size, index, _zip_problem(member), is_folder)


def _zip_problem(member: zipfile.ZipInfo) -> str:
    if ".." in re.split(r"[/\\]", member.filename) or member.filename.startswith(("/", "\\")):
        return "its path leads out of the zip"
    if stat.S_ISLNK(member.external_attr >> 16):
        return "a link, which is not followed"
    if member.flag_bits & 1:
        return "locked with a password"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "not compressed with deflate"  # zipfile unpacks other kinds without a bound
    return ""


@lru_cache(maxsize=1)
def _opened(path: str, pid: int, version: int) -> zipfile.ZipFile:
    """One for each process: a forked copy would share its position in the file."""
    return open_zip(Path(path))


def _in_download(path: Path) -> list[Found]:
    if path.stat().st_size > MAX_ZIP_BYTES:
        raise UnusableInput(f"{path}: larger than the limit of {MAX_ZIP_BYTES // 10**9} GB")
    try:
        with open_zip(path) as archive:
            if len(archive.infolist()) > MAX_ZIP_ENTRIES:
                raise UnusableInput(f"{path}: more than the limit of {MAX_ZIP_ENTRIES:,} entries")
            return list(in_zip(archive))
    except ZIP_ERRORS:
        raise UnusableInput(f"{path}: not a folder or a whole zip file") from None


def _in_folder(root: Path, class_folder: str) -> Iterator[Found]:
    folders: list[tuple[str, ...]] = [()]
    root = root.resolve()
    while folders:
        here = folders.pop()
        try:
            entries = [e for e in os.scandir(root.joinpath(*here)) if not _is_passed_over(e.name)]
        except OSError as error:
            if not here:
                raise
            yield Found(here, problem=str(error.strerror))
            continue
        if not entries:
            yield Found(here, is_folder=True)
        for entry in entries:
            parts = (*here, entry.name)
            if entry.is_symlink():  # it could lead to a solution, or to another student's work
                yield Found(parts, problem="a link, which is not followed")
            elif entry.is_file():
                yield Found(parts, entry.stat().st_size)
            elif entry.is_dir() and entry.path != class_folder:
                folders.append(parts)


def _is_passed_over(name: str) -> bool:
    """Editors keep their backups in hidden folders, or under a name that ends in a tilde."""
    return name.startswith(".") or name.endswith("~") or name in _NOT_WORK


def _wrappers(found: list[Found], source: Path) -> int:
    """How many folders stand around the whole class, as when a folder was zipped or unzipped."""
    depth = 0
    while True:
        # A README or a desktop.ini beside the folder does not make the folder a student.
        paths = [
            path
            for each in found
            if (path := each.parts[depth:]) and (path[1:] or owner_of(path, each.is_folder))
        ]
        inside = {path[1] for path in paths if len(path) > 1}
        if len({path[0] for path in paths}) != 1 or not inside or has_lms_name(paths[0][0]):
            return depth
        folders = {path[1] for path in paths if len(path) > 2}
        is_class = paths[0][0].lower() in ("submissions", "submitted") or (
            source.is_file() and (len(folders) > 1 or (folders and paths[0][0] == source.stem))
        )
        if any(map(_IN_A_WORKSPACE.fullmatch, folders)):
            return depth
        if not is_class and 2 * sum(map(has_lms_name, inside)) <= len(inside):
            return depth
        depth += 1
