import re

import pytest

from autograder.cli import COMMANDS
from autograder.material import ROOT
from tools.bug_page import PAGE, page

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_bug_page_is_the_catalogue():
    assert PAGE.read_text(encoding="utf-8") == page()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8"))
    assert [link for link in links if not (path.parent / link).exists()] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_documented(command, loopcourse):
    usage = loopcourse(command, "--help").stdout.partition("\n\n")[0]
    text = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    assert f"loopcourse {command}" in usage and f"loopcourse {command}" in text
    assert [option for option in re.findall(r"--[\w-]+", usage) if option not in text] == []
