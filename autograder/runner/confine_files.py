"""Which files confined code may touch: it reads Python and its libraries, and owns one folder."""

import mimetypes
import site
import ssl
import sys
import sysconfig
import zoneinfo
from collections.abc import Iterator
from pathlib import Path

from landlockpy import AccessFS, Ruleset

from autograder.material import ROOT

_PACKAGE = Path(__file__).resolve().parents[1]
_SECRETS = (
    *("_material/solutions", "learner/ship"),  # `ship` has our version of ten parts
    *("lessons/*/grading", "lessons/*/exercise.py", "lessons/*/__pycache__"),
)
_SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache"),
    *("/etc/localtime", "/usr/share/ca-certificates", "/dev/urandom", "/dev/zero"),
)
_OWN_FOLDER = (
    AccessFS.READ_FILE
    | AccessFS.READ_DIR
    | AccessFS.WRITE_FILE
    | AccessFS.TRUNCATE
    | AccessFS.MAKE_REG
    | AccessFS.MAKE_DIR
    | AccessFS.MAKE_SYM
    | AccessFS.MAKE_FIFO
    | AccessFS.REMOVE_FILE
    | AccessFS.REMOVE_DIR
    | AccessFS.REFER
)


class FileRules:
    def __init__(self) -> None:
        # Never all of sys.path: an editable install puts the checkout there.
        sites = [Path(entry) for entry in sys.path if entry.endswith("-packages")]
        handed_out = [ROOT / "course", ROOT / "exercises"]  # `lessons.so_far` reads them
        roots = _outermost([_PACKAGE, *handed_out, *sites, *_python_folders(), *_system_files()])
        secrets = {path for pattern in _SECRETS for path in _PACKAGE.glob(pattern)}
        other_installs = {(folder / _PACKAGE.name).resolve() for folder in sites + _base_sites()}
        secrets |= {path for path in other_installs - {_PACKAGE} if path.exists()}
        secrets |= {ROOT / "solutions", ROOT / "tests"}
        holders = {parent for secret in secrets for parent in secret.parents}
        self._rules = [
            *((str(root), AccessFS.READ_DIR) for root in roots if root.is_dir()),
            *((str(p), AccessFS.READ_FILE) for r in roots for p in _around(r, secrets, holders)),
            ("/dev/null", AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE),
        ]

    def enforce(self, folder: Path) -> None:
        with Ruleset() as ruleset:
            for path, access in self._rules:
                try:
                    ruleset.allow_path(path, access)
                except (FileNotFoundError, PermissionError):  # gone since, or closed to us too
                    continue
            ruleset.allow_path(folder, _OWN_FOLDER)
            ruleset.restrict()


def _python_folders() -> list[Path]:
    """The standard library, and the shared libraries that were installed with it."""
    folders = [sysconfig.get_path("stdlib"), sysconfig.get_config_var("DESTSHARED")]
    return [Path(sys.base_prefix, "lib"), *(Path(folder) for folder in folders if folder)]


def _base_sites() -> list[Path]:
    return [Path(folder) for folder in site.getsitepackages([sys.base_prefix])]


def _system_files() -> list[Path]:
    certificates = ssl.get_default_verify_paths()
    names = [*_SYSTEM, *mimetypes.knownfiles, *zoneinfo.TZPATH]
    return [Path(name) for name in (*names, certificates.cafile, certificates.capath) if name]


def _outermost(paths: list[Path]) -> list[Path]:
    real = {path.resolve() for path in paths if _exists(path)}
    return sorted(path for path in real if real.isdisjoint(path.parents))


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except PermissionError:
        return False


def _around(path: Path, secrets: set[Path], holders: set[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder that holds a secret is granted entry by entry."""
    if path in secrets or path.is_symlink():  # a rule on a link would open what it points to
        return
    if path not in holders:
        yield path
        return
    for entry in path.iterdir():
        yield from _around(entry, secrets, holders)
