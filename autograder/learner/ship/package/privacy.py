"""What the agent may not read, and what a trace may not hold."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import PurePath
from typing import Any

from autograder.lessons.ship_a_project.processes import SECRET_NAME

KEY = re.compile(
    r"\b(?:sk-(?=[\w-]{0,40}\d)[\w-]{30,}|sk-ant-[\w-]{8,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|AKIA[A-Z0-9]{16})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----[^-]*"
)
PRIVATE_NAMES = [
    ".*",  # such as .env, .git and .ssh
    *("*.env", "*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "credentials", "credentials.json"),
    *("secrets.json", "secrets.toml", "secrets.yaml", "secrets.yml"),
]
SHORTEST_SECRET = 8  # a shorter value, such as the placeholder "none", is also an ordinary word


def is_private(path: PurePath) -> bool:
    """Whether any name in this path, which is relative to the folder, is private."""
    return any(fnmatchcase(name.lower(), each) for name in path.parts for each in PRIVATE_NAMES)


def secrets() -> list[str]:
    """The keys in this program's environment, longest first, since one may hold another."""
    values = (value for name, value in os.environ.items() if SECRET_NAME.search(name))
    return sorted((each for each in values if len(each) >= SHORTEST_SECRET), key=len, reverse=True)


def redacted(value: Any, known: list[str]) -> Any:
    """A copy of JSON data without the known secrets, or anything that looks like a key."""
    if isinstance(value, dict):
        return {redacted(key, known): redacted(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [redacted(item, known) for item in value]
    if isinstance(value, str):
        for secret in known:
            value = value.replace(secret, "[redacted]")
        return KEY.sub("[redacted]", value)
    return value
