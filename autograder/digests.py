"""Digests, by which a result is remembered until the work or the grader changes."""

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

from autograder.material import lessons

_PACKAGE = Path(__file__).resolve().parent


def digest(*things: object) -> str:
    """Of plain data, whose `repr` is the same on every run."""
    data = (each if isinstance(each, bytes) else repr(each).encode() for each in things)
    return hashlib.sha256(b"\0".join(data)).hexdigest()[:32]


@cache
def grader_digest() -> str:
    """A digest of all that decides a result: our code and material, Python, and its packages."""
    paths = [path for each in lessons() for path in each.paths]
    for folder, inside, names in os.walk(_PACKAGE):
        inside[:] = sorted(set(inside) - {"__pycache__", "_material", "learner"})
        paths += [Path(folder, name) for name in sorted(names)]
    sites = [entry for entry in sys.path if entry.endswith("-packages") and os.path.isdir(entry)]
    packages = sorted(n for site in sites for n in os.listdir(site) if n.endswith(".dist-info"))
    return digest(sys.version, packages, *(path.read_bytes() for path in paths))
