"""Auditing the small agents in this folder, and others that a test writes."""

import shutil
import sys
from pathlib import Path

import pytest

from autograder.audit.auditing import audit
from autograder.audit.options import Options
from autograder.audit.tools import NamedTool

AGENT = Path(__file__).with_name("agent.py")
PYTHON = [sys.executable, "-S"]
JAVASCRIPT = "node", AGENT.with_suffix(".mjs")
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")


def audited(*command, tools=("get_order",), **options):
    named = [NamedTool.parse(tool) for tool in tools]
    return audit(Options(command=list(map(str, command)), tools=named, **options))


def changed(folder, *replacements):
    """The command of a copy of agent.py with each old text replaced by the new one after it."""
    source = AGENT.read_text(encoding="utf-8")
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in source
        source = source.replace(old, new)
    (folder / "agent.py").write_text(source, encoding="utf-8")
    return [*PYTHON, folder / "agent.py", "messages"]


def bugs(findings):
    return [finding.bug for finding in findings]
