"""Every sample gets the installed verdict in the browser, or is told what the browser lacks.

Add `-k 03_brakes` for one exercise, and `--stepwise` to go on from a part that failed.
"""

import json

import pytest

from autograder.browser import LAST_BROWSER_LESSON
from autograder.material import lessons
from tests.answers import answers_to, grade_answer, reference
from tests.browser.lab import chromium
from tests.site.visit import Visitor
from tools.site.hosting import hosted

pytestmark = pytest.mark.slow

PARTS = [(each, part) for each in lessons()[:LAST_BROWSER_LESSON] for part in each.parts]
GRADE = """
import json
from dataclasses import replace
from autograder.material import lesson_with_part
from autograder.runner.grading import grade
from autograder.runner.submission import Submission

def verdict(part, answers):
    lesson = lesson_with_part(part)
    cells = [replace(it, source=answers.get(it.grade_id, it.source)) for it in lesson.exercise]
    (result,) = grade(Submission(lesson, cells), only=part).parts
    bugs = [finding.bug for finding in result.findings[:1]]
    words = result.error or " ".join(finding.message for finding in result.findings[:1])
    print(json.dumps([result.status, result.score, bugs, words]))
"""


@pytest.fixture(scope="module")
def visitor(site):
    with hosted(site) as host, chromium() as browser:
        it = Visitor(browser, host.url)
        it.enter("course/01_loop.ipynb")
        it.evaluate(GRADE)
        yield it


@pytest.mark.parametrize(
    "leftover",
    [
        "",
        "import asyncio; asyncio.get_event_loop().call_later(0.2, print)",
        "from js import Math",
        "builtins.large = bytearray(300_000_000)",
    ],
)
def test_a_check_inherits_nothing_from_the_one_before(visitor, leftover):
    code = f"""
import builtins, os
if not hasattr(builtins, "mark"):
    builtins.mark = "new" if os.listdir() == [] else "stale"
    builtins.files = [open("left", "w") for _ in range(3000)]
    builtins.run = RUN
    {leftover}
assert (builtins.mark, builtins.run) == ("new", RUN)
{reference(lessons()[0])["final_text"]}"""
    for run in "123":
        cells = {"final_text": code.replace("RUN", run)}
        assert json.loads(visitor.evaluate(f"verdict('final_text', {cells!r})"))[0] == "passed"


@pytest.mark.parametrize("lesson, part", PARTS, ids=[f"{a.stem}-{b}" for a, b in PARTS])
def test_samples(visitor, lesson, part):
    samples, different, told = answers_to(lesson, part), [], []
    for answer in samples:
        cells = reference(lesson) | {part: answer.code}
        *there, words = json.loads(visitor.evaluate(f"verdict({part!r}, {cells!r})"))
        here = grade_answer(answer)
        if there[0] == "grader_error" and "a browser does not have" in words:
            told.append(answer.name)
        elif there != [here.status, here.score, [each.bug for each in here.findings[:1]]]:
            different.append(f"{answer.name}: {here.score} {answer.bug}, but {there} {words}")
    print(
        f"{part}: {len(samples)} samples, {len(different)} differ, {len(told)} told: {told}",
        *different,
        sep="\n",
    )
    assert different == []
    assert len(told) <= len(samples) / 5
