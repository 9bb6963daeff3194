"""Listing the files of a download. A zip is listed as a folder is, and is never unpacked."""

import io
import os
import re
import stat
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from autograder.errors import UnusableInput
from autograder.notebook import MAX_FILE_BYTES
from autograder.views.text import one_line

MAX_ZIP_BYTES = 4 * 10**9
MAX_ZIP_ENTRIES = 100_000
MAX_INNER_ZIP_ENTRIES = 5000
MAX_UNPACKED_BYTES = 200 * 10**6  # or this many times the zip's own size, if that is more:
MAX_COMPRESSION = 100
MAX_ZIP_DEPTH = 3  # a zip of a folder with the LMS's zip in it, and a student's zip in that

READ_ERRORS = (
    *(UnusableInput, OSError, zipfile.BadZipFile, zlib.error),
    *(NotImplementedError, ValueError, EOFError),
)
_LINK = "a link, which is not followed"
_NOT_WORK = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "$RECYCLE.BIN"}
_NOT_WORK |= {"Thumbs.db", "desktop.ini"}


class File(Struct, frozen=True):
    """A file, or an empty folder, which may be all that shows that a student is in the class."""

    path: tuple[str, ...]  # within the download
    on_disk: str
    members: tuple[int, ...] = ()  # its position in each of the zips around it
    size: int = 0
    problem: str = ""  # why it must not be read
    is_folder: bool = False

    @property
    def full_path(self) -> str:
        return "/".join(self.path)

    def inside(self, folder: str) -> "File":
        return replace(self, path=(_clean(folder), *self.path))

    def open(self) -> IO[bytes]:
        if self.problem:
            raise UnusableInput(self.problem)
        if not self.members:
            return open(self.on_disk, "rb")
        version = os.stat(self.on_disk).st_mtime_ns
        archive = _zip_at(self.on_disk, self.members[:-1], os.getpid(), version)
        return archive.open(archive.infolist()[self.members[-1]])

    def read(self) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise UnusableInput(f"larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
        with self.open() as file:
            return file.read(self.size)


def list_files(source: Path, leave_out: Path | None = None) -> list[File]:
    """A notebook, or all in a folder or a zip but backups, hidden files and `leave_out`."""
    if source.is_dir():
        found = list(_in_folder(source.resolve(), leave_out and leave_out.resolve()))
    elif source.is_file() and source.suffix.lower() == ".ipynb":
        found = [File((_clean(source.name),), str(source), size=source.stat().st_size)]
    elif source.is_file():
        try:
            found = _in_zip(File((), str(source), size=source.stat().st_size))
        except UnusableInput as error:
            raise UnusableInput(f"{source}: {error}") from None
        except READ_ERRORS:
            raise UnusableInput(f"{source}: not a folder or a whole zip file") from None
    else:
        raise UnusableInput(f"{source}: no such folder or zip")
    return sorted(found, key=lambda file: file.path)


def why_unreadable(error: BaseException) -> str:
    return one_line((error.strerror if isinstance(error, OSError) else str(error)) or "damaged")


def _in_folder(root: Path, leave_out: Path | None) -> Iterator[File]:
    folders: list[tuple[tuple[str, ...], str]] = [((), str(root))]
    while folders:
        here, on_disk = folders.pop()
        try:
            entries = [entry for entry in os.scandir(on_disk) if not _is_ignored(entry.name)]
        except OSError as error:
            if not here:
                raise
            yield File(here, on_disk, problem=why_unreadable(error))
            continue
        if here and not entries:
            yield File(here, on_disk, is_folder=True)
        for entry in entries:
            path = (*here, _clean(entry.name))
            if entry.is_symlink():  # it could lead to a solution, or to another student's work
                yield File(path, entry.path, problem=_LINK)
            elif entry.is_file():
                yield from _itself_or_members(File(path, entry.path, size=entry.stat().st_size))
            elif entry.is_dir() and entry.path != str(leave_out):
                folders.append((path, entry.path))


def _itself_or_members(file: File) -> list[File]:
    if file.problem or file.is_folder or not file.path[-1].lower().endswith(".zip"):
        return [file]
    try:
        return _in_zip(file) or [replace(file, problem="the zip is empty")]
    except READ_ERRORS as error:
        return [replace(file, problem=why_unreadable(error))]


def _in_zip(file: File) -> list[File]:
    if len(file.members) >= MAX_ZIP_DEPTH:
        raise UnusableInput("a zip inside too many other zips")
    if file.size > MAX_ZIP_BYTES:
        raise UnusableInput(f"larger than the limit of {MAX_ZIP_BYTES // 10**9} GB")
    with _open_zip(file) as archive:
        members = archive.infolist()
    if len(members) > MAX_ZIP_ENTRIES:
        raise UnusableInput(f"more than the limit of {MAX_ZIP_ENTRIES:,} entries")
    found: list[File] = []
    allowed = max(MAX_UNPACKED_BYTES, MAX_COMPRESSION * file.size)
    for index, member in enumerate(members):
        names = [n for n in re.split(r"[/\\]", member.filename) if n not in ("", ".", "..")]
        if names and not any(map(_is_ignored, names)):
            path, place = (*file.path, *map(_clean, names)), (*file.members, index)
            is_folder = member.filename.endswith(("/", "\\"))
            inner = File(path, file.on_disk, place, member.file_size, _problem(member), is_folder)
            unpacked = _itself_or_members(inner)
            found += unpacked
            allowed -= sum(each.size for each in unpacked if each.size <= MAX_FILE_BYTES)
            # One student's zip must not stop the class, so the download itself has no such limit.
            if file.path and (allowed < 0 or len(found) > MAX_ZIP_ENTRIES):
                limit = f"{MAX_UNPACKED_BYTES // 10**6} MB or {MAX_ZIP_ENTRIES:,} files"
                raise UnusableInput(f"unpacks to more than the limit of {limit}")
    return found


def _open_zip(file: File) -> zipfile.ZipFile:
    content: str | io.BytesIO = file.on_disk
    if file.members:
        data = file.read()
        if data.count(b"PK\x01\x02") > MAX_INNER_ZIP_ENTRIES:  # before zipfile lists them all
            raise UnusableInput(f"more than the limit of {MAX_INNER_ZIP_ENTRIES:,} files")
        content = io.BytesIO(data)
    try:  # macOS and Canvas write names in UTF-8 without saying so
        return zipfile.ZipFile(content, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(content)


@lru_cache(maxsize=2 * MAX_ZIP_DEPTH)
def _zip_at(on_disk: str, members: tuple[int, ...], pid: int, version: int) -> zipfile.ZipFile:
    """One for each process: a forked copy would share its position in the file."""
    outer = _zip_at(on_disk, members[:-1], pid, version) if members else None
    size = outer.infolist()[members[-1]].file_size if outer else 0
    return _open_zip(File((), on_disk, members, size))


def _problem(member: zipfile.ZipInfo) -> str:
    if ".." in re.split(r"[/\\]", member.filename) or member.filename.startswith(("/", "\\")):
        return "its path leads out of the zip"
    if stat.S_ISLNK(member.external_attr >> 16):
        return _LINK
    if member.flag_bits & 1:
        return "locked with a password"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "not compressed with deflate"  # zipfile unpacks other kinds without a bound
    return ""


def _clean(name: str) -> str:
    return one_line(unicodedata.normalize("NFC", name))


def _is_ignored(name: str) -> bool:
    """Editors keep their backups in hidden folders, or under a name that ends in a tilde."""
    return name.startswith(".") or name.endswith("~") or name in _NOT_WORK
