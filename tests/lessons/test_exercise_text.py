"""An exercise's examples are true, and its steps are the steps of its checks."""

import asyncio
import doctest
import re

import pytest

from autograder.lessons.frameworks.demo_evidence import EVIDENCE, show_evidence
from autograder.lessons.frameworks.failures import TITLES
from autograder.lessons.spec import exercise_of
from autograder.material import lessons

each_lesson = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.stem)


def sections(lesson):
    """The text under each part's heading, by the part's name."""
    text = "\n".join(cell.source for cell in lesson.exercise if not cell.grade_id)
    return dict(re.findall(r"(?ms)^## Part \d: `(\w+)`(.*?)(?=^## )", text))


@each_lesson
def test_examples_show_what_the_solution_does(lesson, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"asyncio": asyncio}
    for cell in lesson.solution:
        if cell.grade_id.startswith("given") or cell.grade_id in lesson.parts:
            exec(cell.source, names)
    text = "\n".join(sections(lesson).values()).replace("```", "\n")
    text = re.sub(r">>> await (.*)", r">>> asyncio.run(\1)", text)
    test = doctest.DocTestParser().get_doctest(text, names, lesson.stem, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, tried = runner.run(test)
    assert not failed and tried >= len(lesson.parts)


@each_lesson
def test_each_part_has_an_example_and_then_the_steps_of_its_check(lesson):
    for part in exercise_of(lesson).parts:
        text = sections(lesson)[part.name]
        assert "```" in text.partition("**Step 1")[0], part.name
        assert text.partition("\n")[0].endswith("stretch)") == part.stretch, part.name
        if len(part.checks) > 1 and part.name != "case_files":
            assert re.findall(r"\*\*Step (\d+): (.*?)\.?\*\*( \(stretch\))?", text) == [
                (str(number), check.name, " (stretch)" * check.stretch)
                for number, check in enumerate(part.checks, 1)
            ]


@pytest.mark.parametrize("failure", EVIDENCE)
def test_there_is_evidence_on_every_framework(failure, capsys):
    show_evidence(failure)
    shown = capsys.readouterr().out
    assert all(name in shown for name in TITLES)
    assert len(re.findall(r"\.py\n *\d+  ", shown)) == sum(map(len, EVIDENCE[failure].values()))
