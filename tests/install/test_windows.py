"""A learner's path on Windows, from the README's command on. All output is redirected, and so is
in the old encoding cp1252.
"""

import csv
import json
import re
import subprocess
from contextlib import contextmanager
from functools import partial

import pytest
from playwright.sync_api import expect

from autograder.material import ROOT, lesson_named, lessons
from autograder.runner.grading import grade
from benchmarks.install import readme_command
from tests.answers import answers, reference, submission, write_notebook
from tests.browser.lab import JUPYTER_SETTINGS, Lab, chromium
from tests.install.wine import new_windows, on_windows

pytestmark = pytest.mark.slow

FIRST, SIXTH = lesson_named(1), lesson_named(6)
FORGETFUL = next(answer.code for answer in answers(FIRST) if answer.name == "no append")
ENDLESS = "def final_text(reply):\n    while True: pass"
AGENT = """
import anthropic
from autograder.lessons.shop import FUNCTIONS, TOOLS
from autograder.lessons.so_far import lesson1
print(lesson1.agent(anthropic.Anthropic(), "Where is order 8213?", TOOLS, FUNCTIONS))
"""
ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+(?=\s)")
each_lesson = pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.stem)


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    it = new_windows(tmp_path_factory.mktemp("windows"))
    with it.started("cmd"):  # Wine would otherwise boot again for each command
        yield it


@pytest.fixture(scope="module")
def scripts(windows):
    clone = windows.folder / "mon café"
    subprocess.run(["git", "clone", "-q", ROOT, clone], check=True)
    *install, start = readme_command("powershell").split("; ")
    for step in [*install, f"{start} --no-launch"]:
        program, *arguments = step.split()
        windows.run(windows.python if program == "py" else program, *arguments, cwd=clone)
    assert FIRST.exercise_in(clone / "workspace").exists()
    return clone / ".venv" / "Scripts"


@pytest.fixture
def workspace(windows, scripts, tmp_path):
    windows.run(scripts / "loopcourse", "start", tmp_path / "mon café", "--no-launch")
    windows.activated = [scripts]
    return tmp_path / "mon café"


@pytest.fixture
def loopcourse(windows, scripts, workspace):
    return partial(windows.run, scripts / "loopcourse", cwd=workspace)


@contextmanager
def scripted_model(windows, scripts):
    with windows.started(scripts / "loopcourse", "serve", "--port", 0) as server:
        yield server.wait_for(ADDRESS)[0]


@each_lesson
def test_a_solution_earns_full_marks(lesson, loopcourse):
    result = json.loads(loopcourse("check", lesson.solution_path, "--json"))
    assert result["score"] == result["max_score"] > 0


@each_lesson
def test_a_wrong_answer_to_each_part_is_named_as_on_linux(lesson, loopcourse, workspace):
    cells = {answer.part: answer.code for answer in reversed(answers(lesson)) if answer.bug}
    write_notebook(lesson.exercise_in(workspace), lesson, cells)
    there = json.loads(loopcourse("check", lesson.number, "--json", status=1))["parts"]
    here = grade(submission(lesson, cells)).parts
    assert [(it["score"], it["findings"][0]["bug"]) for it in there] == [
        (it.score, it.findings[0].bug) for it in here
    ]


def test_an_endless_loop_is_stopped_and_leaves_nothing(loopcourse, workspace, windows):
    write_notebook(FIRST.exercise_in(workspace), FIRST, reference(FIRST) | {"final_text": ENDLESS})
    assert "never-finishes" in loopcourse("check", status=1)
    assert list(windows.folder.glob("prefix/drive_c/users/*/**/Temp/loopcourse-*")) == []


def test_pytest_hint_progress_and_reset(loopcourse, workspace, windows, scripts):
    cells = reference(FIRST) | {"run_agent": f"{FORGETFUL}\n# Leeds → Dundee"}
    write_notebook(FIRST.exercise_in(workspace), FIRST, cells)
    tested = windows.run(scripts / "pytest", "exercises/01_loop", cwd=workspace, status=1)
    assert "forgot-tool-use" in tested and " passed" in tested
    assert "forgot-tool-use" in loopcourse("hint")
    assert "def final_text" in loopcourse("solution", "final_text")
    assert " of 10" in loopcourse("progress")
    loopcourse("reset", 1)
    (kept,) = (workspace / "kept").iterdir()
    assert "Leeds → Dundee" in str(json.loads(kept.read_bytes()))
    assert "not attempted" in loopcourse("check", status=1)


def test_watch_checks_a_save(windows, scripts, workspace):
    with windows.started(scripts / "loopcourse", "check", "--watch", cwd=workspace) as watch:
        watch.wait_for(re.compile("not attempted"))
        write_notebook(FIRST.exercise_in(workspace), FIRST, reference(FIRST))
        watch.wait_for(re.compile("10 of 10"))


@each_lesson
def test_a_lesson_runs_to_its_end(lesson, windows, scripts, workspace):
    path = workspace / lesson.lesson_path.relative_to(ROOT)
    windows.run(scripts / "jupyter-execute", "--inplace", "--startup_timeout=600", path)
    cells = json.loads(path.read_bytes())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert outputs and [output for output in outputs if output.get("name") == "stderr"] == []


def test_the_shipped_agent(loopcourse, workspace, windows, scripts):
    write_notebook(SIXTH.exercise_in(workspace), SIXTH, reference(SIXTH))
    loopcourse("ship", "helper")
    run = partial(windows.run, cwd=workspace / "helper")
    run(scripts / "uv", "pip", "install", "-p", scripts.parent, ".")
    run(scripts / "pytest")
    run(scripts / "python", "-m", "helper.practice", "practice")
    practice = workspace / "helper" / "practice"
    (practice / "route.md").write_text("Parcels go Leeds → Dundee.", encoding="utf-8")
    with scripted_model(windows, scripts) as url:
        run = partial(run, ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="none")
        for command in ("helper", "helper-basic"):
            assert "→" in run(scripts / command, "What does route.md say?", "--folder", "practice")
        mend = "Mend the failing test", "--folder", "practice", "--test", "python -m pytest"
        assert "The tests pass." in run(scripts / "helper", *mend, typed="y\r\n" * 5)
    assert "amount >= 50" in (practice / "shop.py").read_text(encoding="utf-8")


def test_the_relay_and_its_trace(loopcourse, workspace, windows, scripts):
    with scripted_model(windows, scripts) as url:
        live = scripts / "loopcourse", "serve", "--live", "--port", 0, "--base-url", url
        with windows.started(*live, cwd=workspace) as relay:
            relay.wait_for(re.compile(r"ANTHROPIC_API_KEY=\S+\s"))
            variables = dict(re.findall(r"(ANTHROPIC_\w+)=(\S+)", relay.output))
            assert "8213" in windows.run(scripts / "python", "-c", AGENT, **variables)
    (trace,) = (workspace / "traces").iterdir()
    assert "get_order" in loopcourse("trace", trace)
    loopcourse("trace", trace, "--html", "run.html")
    assert "get_order" in (workspace / "run.html").read_text(encoding="utf-8")


def test_an_agent_is_audited(loopcourse, workspace):
    audit = "audit", "--tool", "get_order", "--only", "rounds", "--timeout", 600
    (workspace / "agent.py").write_text(AGENT)
    # The made-up id is of no order, and lesson 1's agent does not catch the error.
    assert "tool-exception-escapes" in loopcourse(*audit, "--", "python", "agent.py", status=1)


def test_a_class_is_graded(loopcourse, tmp_path):
    for name, change in {"zoë": {}, "bo": {"final_text": ENDLESS}}.items():
        write_notebook(tmp_path / "in" / name / "01_loop.ipynb", FIRST, reference(FIRST) | change)
    command = "grade", tmp_path / "in", "--class", tmp_path / "class"
    assert "--unconfined" in loopcourse(*command, status=2)
    loopcourse(*command, "--unconfined")
    with (tmp_path / "class" / "grades.csv").open(encoding="utf-8-sig") as file:
        scores = {row["student"]: float(row["code_score"]) for row in csv.DictReader(file)}
    assert 0 < scores["bo"] < scores["zoë"] == 10


def test_jupyterlab(windows, scripts, workspace, tmp_path):
    """The server and the kernel run on Windows, and the browser on Linux."""
    (tmp_path / "jupyter_server_config.py").write_text(JUPYTER_SETTINGS)
    start = scripts / "loopcourse", "start", workspace
    with (
        windows.started(*start, JUPYTER_CONFIG_DIR=on_windows(tmp_path)) as server,
        chromium() as browser,
    ):
        url = server.wait_for(re.compile(r"http://127\S+token=\w+(?=\s)"))[0]
        lab = Lab(browser, url)
        lab.page.set_default_timeout(600_000)  # a kernel starts slowly under Wine
        lab.page.get_by_role("link", name="Begin lesson 1").click()
        lab.wait_for("course/01_loop.ipynb")
        lab.run_all()
        lab.notebook.get_by_role("link", name="Exercise 1").click()
        lab.wait_for("exercises/01_loop/01_loop.ipynb")
        lab.run("given")
        for code, verdict in (
            (FORGETFUL, "forgot-tool-use"),
            (reference(FIRST)["run_agent"], "passed"),
        ):
            lab.type("run_agent", code)
            expect(lab.run("check-run_agent").locator(".lc-verdict")).to_have_text(
                verdict, timeout=600_000
            )
        lab.save()
        lab.page.goto(f"{lab.base}/loopcourse")
        expect(lab.page.locator("tbody tr").first).to_contain_text("6 of 10")
