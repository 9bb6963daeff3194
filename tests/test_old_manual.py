"""The commands and examples in release 0.2.0's manual, run on today's product.

The work is that release's own: its notebooks, with its solutions typed in.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from contextlib import contextmanager

import anthropic
import nbformat
import pytest
from nbclient import NotebookClient

from autograder.cli import COMMANDS
from autograder.material import lesson_named
from autograder.model.models import MODEL
from autograder.runner import confine
from tests.browser.lab import jupyter
from tests.classroom.helpers import NAME, STEM, grades, mark, write_files, write_zip
from tests.release import WORKSPACE, old_python

slow = pytest.mark.slow


def examples(release, page, language):
    text = (release / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def typed(tmp_path):
    """Run a command line, check its exit status, and give what it printed."""

    def run(line, status=0, where=".", **options):
        done = subprocess.run(
            shlex.split(line), cwd=tmp_path / where, capture_output=True, text=True, **options
        )
        assert done.returncode == status, f"{line}\n{done.stdout}{done.stderr}"
        return done.stdout

    return run


@pytest.fixture
def workspace(tmp_path):
    with tarfile.open(WORKSPACE) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "workspace"


@contextmanager
def served():
    command = ["loopcourse", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


def test_the_python_examples(release):
    names = {"__name__": __name__}
    exec("\n".join(examples(release, "scripted-model.md", "python")), names)
    exec(
        """
import asyncio, time
from autograder.model.openai_chat import openai_client
from autograder.model.script import Outage, Think

def script(prompt):
    return Reply(Think(), "Hi.", {"type": "text", "text": "!"}, usage={"output_tokens": 900})

seen, options = [], {"seed": 1, "window": 9999, "clock": time.monotonic, "bind_thinking": False}
model = ScriptedModel(script, cut_at_max_tokens=False, on_exchange=seen.append, **options)
reply = asyncio.run(model.async_client().messages.create(**ask))
chat = asyncio.run(openai_client(model).chat.completions.create(**ask))
unknown = ScriptedModel(lambda prompt: None).client().messages.create(**ask)
limited = ScriptedModel(lambda prompt: Outage(429)).client()
""",
        names,
    )
    assert [block.type for block in names["reply"].content] == ["thinking", "text", "text"]
    assert names["reply"].usage.output_tokens == 900 and len(names["seen"]) == 2
    assert "Hi." in names["chat"].choices[0].message.content
    assert "no script knows" in names["unknown"].content[0].text
    with pytest.raises(anthropic.RateLimitError):
        names["limited"].messages.create(**names["ask"])


@slow
def test_every_option_is_still_there(release, typed):
    page = (release / "docs" / "commands.md").read_text(encoding="utf-8")
    commands = set(re.findall(r"`loopcourse ([\w-]+)", page))
    assert len(commands) == 12 and commands <= set(COMMANDS)
    for command in commands:
        old = old_python(release, "-m", "autograder", command, "--help").stdout
        new = typed(f"loopcourse {command} --help")
        assert "usage" in old and [it for it in re.findall(r"--[\w-]+", old) if it not in new] == []


@slow
def test_a_learners_commands(workspace, typed, tmp_path):
    exercise = lesson_named(1).exercise_in(workspace)
    assert "with your work in it" in typed("loopcourse start --no-launch")
    assert "10 of 10" in typed("loopcourse progress")
    assert "passed" in typed("loopcourse check --lesson 1 --part run_agent")
    assert "10 of 10" in typed("pytest exercises/01_loop", where="workspace")
    assert "10 of 10" in typed(f"pytest {exercise}")
    for line in ("solution", "solution 1", "solution run_agent", "solution --part run_agent"):
        assert "our solution" in typed(f"loopcourse {line}", where="workspace/course")

    notebook = nbformat.read(exercise, 4)
    calls = ("check('run_agent')", "progress()", "hint('run_agent')", "solution('run_agent')")
    notebook.cells += [nbformat.v4.new_code_cell(f"autograder.{call}") for call in calls]
    nbformat.write(notebook, exercise)
    NotebookClient(notebook, resources={"metadata": {"path": exercise.parent}}).execute()
    shown = [cell.outputs[0].data["text/html"] for cell in notebook.cells[-4:]]
    expected = ("passed", "10 of 10", "nothing to hint at", "our solution")
    assert all(words in html for words, html in zip(expected, shown, strict=True))

    code = next(cell.source for cell in notebook.cells if cell.id == "run_agent")
    (tmp_path / "mine.py").write_text(re.sub(r'.*"role": "assistant".*\n', "", code))
    result = json.loads(typed("loopcourse check mine.py --lesson 1 --part run_agent --json", 1))
    (part,) = result.pop("parts")
    assert result == {"file": "mine.py", "lesson": 1, "score": 0, "max_score": 6}
    assert (part["name"], part["status"], part["score"]) == ("run_agent", "failed", 0)
    assert part["findings"][0]["bug"] == "forgot-tool-use" and part["findings"][0]["message"]
    lines = typed(f"loopcourse check --json nowhere.ipynb {exercise}", 2).splitlines()
    assert ["error" in json.loads(line) for line in lines] == [True, False]

    assert "kept" in typed("loopcourse reset 1") and "kept" in typed("loopcourse reset --lesson 1")
    assert "not attempted" in typed("loopcourse check", 1)
    for line in ("hint", "hint 1", "hint run_agent", "hint --lesson 1 --part run_agent"):
        assert "not attempted" in typed(f"loopcourse {line}")

    typed("loopcourse ship helper")
    sixth = lesson_named(6).exercise_in(workspace)
    assert "Shipped other" in typed(f"loopcourse ship second --from {sixth} --name other")
    assert "passed" in typed("pytest", where="helper", env=os.environ | {"PYTHONPATH": "src"})


@slow
def test_a_project_that_it_shipped_still_runs_against_serve(release, typed, tmp_path):
    source = lesson_named(6).solution_path.relative_to(lesson_named(6).solution_path.parents[2])
    done = old_python(release, "-m", "autograder", "ship", tmp_path / "helper", "--from", source)
    assert done.returncode == 0, done.stdout
    lines = (tmp_path / "helper/README.md").read_text().partition("## With no key")[2].splitlines()
    tasks = [line.removeprefix("helper") for line in lines if line.startswith('helper "')]
    entry = re.search(r'helper = "(.+):(.+)"', (tmp_path / "helper/pyproject.toml").read_text())
    helper = f"{sys.executable} -c 'from {entry[1]} import {entry[2]} as run; exit(run())'"
    (tmp_path / "practice").mkdir()
    with served() as url:
        settings = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none"}
        environment = os.environ | settings | {"PYTHONPATH": "helper/src"}
        said = [typed(helper + task, env=environment, input="y\n" * 3) for task in tasks]
    assert "30 days" in said[1] and "60 days" in (tmp_path / "practice/returns.md").read_text()


@slow
def test_start_with_another_server(tmp_path):
    options = "--max-turns", "5", "--max-dollars", "0.5", "--model", MODEL
    with served() as url:
        command = ["loopcourse", "start", "--live", "--base-url", url, *options]
        with jupyter(command, tmp_path / "scratch", cwd=tmp_path):
            assert (
                "at most 5 model calls and $0.50" in (tmp_path / "scratch/jupyter.log").read_text()
            )


@slow
def test_the_trace_example(release, typed, tmp_path):
    (events,) = examples(release, "traces.md", "json")
    (tmp_path / "run.jsonl").write_text(events)
    old = old_python(release, "-m", "autograder", "trace", tmp_path / "run.jsonl", "--json")
    assert json.loads(typed("loopcourse trace run.jsonl --json")) == json.loads(old.stdout)
    for options in ("", "--turn 1"):
        assert "brass kettle" in typed(f"loopcourse trace run.jsonl {options}")
    typed("loopcourse trace run.jsonl --html run.html")
    assert "brass kettle" in (tmp_path / "run.html").read_text(encoding="utf-8")


@slow
@pytest.mark.skipif(bool(confine.why_not()), reason="needs confinement")
def test_an_instructors_commands(release, workspace, typed, tmp_path):
    folder, work = tmp_path / "class", lesson_named(1).exercise_in(workspace).read_bytes()
    blank = lesson_named(1).exercise_in(release).read_bytes()
    canvas = {f"doejane_12345_1_{NAME}": blank, f"roeal_LATE_6_2_{NAME}": work}
    write_zip(tmp_path / "submissions.zip", canvas)
    sheets = {
        "gradebook.csv": b"Student,ID,Section,Exercise 1 (9),Week one (8)\n"
        b'Points Possible,,,12,12\n"Doe, Jane",12345,A,,\n"Roe, Al",6,A,,\n',
        "worksheet.csv": b"Identifier,Full name,Grade,Maximum grade\n"
        b"Participant 1,Jane Doe,,12\nParticipant 2,Al Roe,,12\n",
    }
    write_files(tmp_path, sheets | {f"late/doejane_12345/{NAME}": work, "late/jane.ipynb": work})
    first, _, exchange = examples(release, "instructors.md", "sh")

    typed("loopcourse init-class class")
    typed(first)
    assert [(row["auto_score"], row["late"]) for row in grades(folder).values()] == [
        ("0", ""),
        ("10", "late"),
    ]
    assert "from 0 to 10" in typed("loopcourse grade late --class class --lesson 1 --jobs 1")
    shutil.rmtree(folder / "submitted" / "jane")
    typed("nbgrader db student remove jane --force", where="class")
    for student in ("doejane_12345", "roeal_6"):
        mark(folder, student, 2)
    typed("loopcourse grade class/submitted --class class --unconfined")
    assert [row["total"] for row in grades(folder).values()] == ["12", "12"]

    for options in (
        "--canvas gradebook.csv",
        "--canvas gradebook.csv --column 'Week one' --code-only --lesson 1 --out filled.csv",
        "--moodle worksheet.csv",
    ):
        assert "Filled in 2 of 2" in typed(f"loopcourse export --class class {options}")
    for options in ("--gradescope --lesson 1", "--gradescope --lesson 1 --unconfined", ""):
        typed(f"loopcourse export --class class {options}")

    release_assignment, *after_handing_in = exchange.splitlines()
    home = {"env": os.environ | {"JUPYTER_DATA_DIR": str(tmp_path / "jupyter")}}
    typed(release_assignment, where="class", **home)
    settings = f"c.Exchange.root = {str(folder / 'exchange')!r}\n"
    settings += "c.CourseDirectory.course_id = 'loopcourse'\n"
    write_files(tmp_path / "student", {"nbgrader_config.py": settings.encode()})
    typed(f"nbgrader fetch_assignment {STEM}", where="student", **home)
    write_files(tmp_path / "student" / STEM, {NAME: work})
    typed(f"nbgrader submit {STEM}", where="student", **home)
    for line in after_handing_in:
        typed(line, where="class", **home)
    assert [row["auto_score"] for row in grades(folder).values()] == ["10"] * 3
    assert grades(folder, "nbgrader.csv", "status").keys() >= {"graded", "not submitted"}
    assert len(list(folder.glob("exchange/*/feedback/*.html"))) == 1
