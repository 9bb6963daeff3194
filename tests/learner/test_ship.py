"""`loopcourse ship`: what it refuses, what it keeps, and the project at work on its own."""

import ast
import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
from contextlib import contextmanager

import pytest

from autograder.cli import main
from autograder.learner.ship.package.connection import connect
from autograder.learner.ship.selection import needed
from autograder.learner.ship.statements import statements_of
from autograder.learner.workspace import Workspace
from autograder.lessons.ship_a_project.demo import HANDBOOK
from autograder.lessons.ship_a_project.folders import contents, lay_out
from autograder.lessons.ship_a_project.practice import FILES
from autograder.material import lesson_named, lesson_with_part
from tests.answers import Answer, answers, grade_answer, reference, write_notebook

LESSON = lesson_named(6)
REFERENCE = reference(LESSON)
SAMPLES = {answer.name: answer.code for answer in reversed(answers(LESSON))}


@pytest.fixture
def ship(tmp_path, monkeypatch, capsys):
    """Ship from a workspace whose exercise holds the reference, but for `cells`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, earlier=None, **cells):
        workspace = Workspace(tmp_path / "workspace")
        workspace.own.mkdir(parents=True, exist_ok=True)
        for lesson, changes in (earlier or {}).items():
            write_notebook(workspace.exercise(lesson), lesson, reference(lesson) | changes)
        write_notebook(workspace.exercise(LESSON), LESSON, REFERENCE | cells)
        status = main(["ship", *(arguments or ["my-agent"])])
        return status, " ".join("".join(capsys.readouterr()).split())

    return run


def test_a_part_that_fails_or_is_unwritten_is_named(ship, tmp_path):
    status, said = ship(main=SAMPLES["never asks"], file_tools="")
    assert status == 1 and "file_tools, main" in said and "write-without-approval" in said
    assert not (tmp_path / "my-agent").exists()


@pytest.mark.parametrize(
    ("folder", "cause"),
    [
        ("mine", "has files in it"),
        ("mine/.notes", "is a file"),
        ("json", "already uses"),
        ("pydantic", "already uses"),
        ("2nd", "cannot name a project"),
        ('a"b', "cannot name a project"),
    ],
)
def test_an_unusable_folder_is_refused_and_left_alone(ship, tmp_path, folder, cause):
    lay_out(tmp_path / "mine", {".notes": "Keep me."})
    status, said = ship(folder)
    assert status == 2 and cause in said
    assert contents(tmp_path / "mine") == {".notes": "Keep me."}
    assert {path.name for path in tmp_path.iterdir()} == {"mine", "workspace"}


@pytest.mark.parametrize(
    ("before", "cause"),
    [
        ("def note(): return sample_folder()", "`sample_folder` from the course"),
        ("def note(): display('Working')", "only a notebook has"),
        ("def note(): return 'sk-ant-made-up-for-a-test'", "holds an API key"),
        ("def note(): pass\nnote.limit = 1 / 0", "raises ZeroDivisionError"),
        ("exec('def note(): pass')", "file_tools passes among your cells, but not without"),
    ],
)
def test_code_that_passes_only_in_the_exercise_is_refused(ship, tmp_path, before, cause):
    tools = REFERENCE["file_tools"].replace("    root =", "    assert note\n    root =")
    status, said = ship(file_tools=f"{before}\n{tools}")
    assert status == 1 and cause in said
    assert not (tmp_path / "my-agent").exists()


def test_a_messy_notebook_becomes_a_tidy_project_whose_tests_pass(ship, tmp_path):
    scratch = (
        "\n%pip install nothing\nimport os, random\nfolder = sample_folder()\n"
        "os.environ['NOTE'] = 'private'\nprint(main(['Hello', '--folder', str(folder)], client))\n"
    )
    helper = (
        "import jsonschema  # to check the tools\n"
        "# Café: one more turn than we need.\nSPARE = 1  # enough; really\n"
        "def checked():\n    jsonschema.validate(SPARE, {})\n    # That is all.\n"
    )
    command = SAMPLES["one long function"].replace("    p = ", "    checked()\n    p = ")
    status, said = ship(
        "My Agent", main=helper + command + scratch, file_tools=SAMPLES["with os.path"]
    )
    assert status == 0 and "folder = sample_folder()" in said
    project = tmp_path / "My Agent"
    code = (project / "src/my_agent/agent.py").read_text(encoding="utf-8")
    assert [line for line in helper.splitlines() if line not in code.splitlines()] == []
    unwanted = "autograder", "sample_folder", "random", "private", "Hello", "printable", "ipython"
    assert [word for word in unwanted if word in code] == []
    assert code.count("import os\n") == 1
    settings = tomllib.loads((project / "pyproject.toml").read_text())["project"]
    assert [each.split(">")[0] for each in settings["dependencies"]] == ["anthropic", "jsonschema"]
    tested = subprocess.run([sys.executable, "-m", "pytest"], cwd=project, capture_output=True)
    assert tested.returncode == 0, tested.stdout.decode()


@pytest.mark.slow
def test_passing_parts_of_earlier_exercises_are_used_and_the_rest_are_marked(ship, tmp_path):
    contract, brakes, memory, traces = map(lesson_named, range(2, 6))
    needs_the_course = reference(brakes)["next_step"].replace("    return", "    Shop\n    return")
    earlier = {
        contract: {},
        brakes: {"is_stuck": "def is_stuck(calls): return False", "next_step": needs_the_course},
        memory: {},
        traces: {},
    }
    status, said = ship(earlier=earlier, edit_file="", run_evals="")
    assert status == 0 and "your is_stuck. It does not pass yet." in said
    assert "`Shop` from the course" in said and "until you write them: edit_file, run_evals" in said
    project = tmp_path / "my-agent"
    ours = (project / "src/my_agent/from_the_course.py").read_text(encoding="utf-8")
    assert re.findall(r"(?m)^def (\w+)", ours) == [
        "is_stuck",
        "next_step",
        "edit_file",
        "run_evals",
    ]
    readme = (project / "README.md").read_text(encoding="utf-8")
    assert "| `compact` | 4 | me |" in readme and "| `is_stuck` | 3 | the course |" in readme
    tested = subprocess.run([sys.executable, "-m", "pytest"], cwd=project, capture_output=True)
    assert tested.returncode == 0, tested.stdout.decode()


@pytest.mark.parametrize(
    "part", ["run_tool", "tokens_used", "is_stuck", "next_step", "edit_file", "make_run_tests"]
)
def test_our_version_of_a_part_passes_its_checks(part):
    code = f"from autograder.learner.ship.package.from_the_course import {part}"
    result = grade_answer(Answer(lesson_with_part(part), part, "ours", code, None))
    assert result.status == "passed", result.findings


def test_a_part_that_passes_only_with_our_stand_in_is_not_shipped(ship):
    broken = {lesson_named(4): {"trim": "def trim(messages, keep_last): return messages"}}
    status, said = ship(earlier=broken)
    assert status == 0 and "in place of your compact. It uses your trim" in said


@pytest.mark.parametrize(
    "cell",
    [
        "-x = 1\nx = 2\ndef main(): return x\n-print(x)",
        "x = 1\nx += 1\nx = [x]\nx.append(3)\n-x.count(3)\ndef main(): return x",
        "-client = 1\ndef main(client): return client",
        "-def main(): return 1\ndef main(): return 2\n-if __name__ == '__main__': main()",
        "def f(): return 1\ny = f()\ndef f(): return 2\ndef main(): return y + f()",
        "n = 1\ndef f(): return n\ny = f()\nn = 2\ndef main(): return y",
        "T = {}\ndef tool(f): T[f] = f\n@tool\ndef extra(): pass\ndef main(): return T",
        "def setup():\n    global N\n    N = 3\nsetup()\ndef main(): return N",
        "LOG = []\ndef main(): LOG.append(1)\n-main()",
        "T = {}\nfor name in 'ab':\n    T[name] = 1\ndef main(): return T",
        "import os.path\nimport os\n-import re\n-os.environ['A'] = 'b'\ndef main(): return os",
        "from __future__ import annotations\nfrom math import *\ndef main(): return pi",
        "class A: pass\nclass B(A):\n    size = 1\nB.size = 2\ndef main(): return B()",
        "P = Parser()\ngroup = P.add_group()\ngroup.add_argument('task')\ndef main(): return P",
        "P = Parser()\nP.add_group().add_argument('task')\ndef main(): return P",
        "P = Parser()\nadd = P.add_argument\nadd('task')\ndef main(): return P",
        "T = [{}]\nfirst = T[0]\nfirst['strict'] = True\ndef main(): return T",
        "T = {}\nfor tool in T.values():\n    tool['strict'] = True\ndef main(): return T",
        "T = []\ndef grow(n, to): to.append(n)\ngrow(1, T)\n-grow(T, [])\ndef main(): return T",
        "P = Parser()\n-args = P.parse_args([])\n-args.yes = True\ndef main(): return P",
        "T = []\n-mine = [T]\n-mine.append(1)\ndef main(): return T",
    ],
)
def test_only_what_a_part_needs_is_kept(cell):
    """A line that begins with a minus sign is scratch."""
    lines = cell.splitlines()
    statements = list(statements_of("\n".join(line.removeprefix("-") for line in lines), 1))
    kept = "\n".join(statement.text for statement in needed(statements, ["main"]))
    assert kept.splitlines() == [line for line in lines if not line.startswith("-")]


def test_statements_that_share_a_line_are_parted():
    found = list(statements_of("é = 'é'; print(é)  # look\n", 1))
    assert [each.text for each in found] == ["é = 'é'", "print(é)  # look"]
    assert all(ast.parse(each.text) for each in found)


@contextmanager
def started(*command, **options):
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(command, stderr=subprocess.STDOUT, **pipes, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, ending):
    said = b""
    while not said.endswith(ending):
        byte = process.stdout.read(1)
        assert byte, said.decode()
        said += byte
    return said.decode()


@pytest.mark.slow
def test_the_shipped_reference_works_in_an_environment_without_the_course(tmp_path):
    project, scripts = (
        tmp_path / "helper",
        tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin"),
    )
    assert main(["ship", str(project), "--from", str(LESSON.solution_path)]) == 0
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, scripts.parent], check=True)
    install = ["uv", "pip", "install", "-q", "--python", scripts.parent, f"{project}[test]"]
    subprocess.run(install, check=True)
    # No key or settings of the user's; and bytecode, so that only the first start is slow.
    env = {k: v for k, v in os.environ.items() if not k.startswith(("ANTHROPIC", "PYTHON"))}
    env |= dict.fromkeys(["HOME", "APPDATA", "XDG_CONFIG_HOME"], str(tmp_path))
    env["NO_PROXY"] = "127.0.0.1"
    env["PATH"] = f"{scripts}{os.pathsep}{env['PATH']}"
    folder = lay_out(tmp_path / "handbook", HANDBOOK)

    def run(program, *arguments, cwd=folder, typed=""):
        command = [scripts / program, *arguments]
        return subprocess.run(
            command, input=typed, cwd=cwd, env=env, capture_output=True, encoding="utf-8"
        )

    assert "No module named 'autograder'" in run("python", "-c", "import autograder").stderr
    assert run("pytest", cwd=project).returncode == 0

    with started(sys.executable, "-m", "autograder", "serve", "--port", "0") as server:
        env["ANTHROPIC_BASE_URL"] = read_until(server, b" for any key").split()[-4]
        keyless = run("helper", "Hello")
        assert keyless.returncode == 2 and "Set ANTHROPIC_API_KEY" in keyless.stderr
        env["ANTHROPIC_API_KEY"] = "none"

        answered = run("helper", "When do you open on Saturday?")
        assert answered.returncode == 0 and "from 9 to 4" in answered.stdout

        readme = (project / "README.md").read_text()
        lines = readme.partition("## Try it with no key")[2].partition("\n## ")[0].splitlines()
        walk = [shlex.split(line) for line in lines if line.startswith(("python ", "helper "))]
        _, mended, _, asked, _ = ran = [run(*words, cwd=project, typed="y\n" * 5) for words in walk]
        assert [each.returncode for each in ran] == [0] * 5, [each.stderr for each in ran]
        assert "+    if amount > 49:" in mended.stderr and "The tests pass." in mended.stdout
        assert "returns.md says: Returns take 30 days." in asked.stdout
        assert len(FILES["shop.py"]) > 40_000
        assert contents(project / "practice") == FILES | {
            "shop.py": FILES["shop.py"].replace("amount > 50", "amount >= 50"),
            "returns.md": "Returns take 60 days.\n",
        }
        assert "Pass rate: 100%" in run("python", "-m", "helper.evals").stdout

        # As in JupyterLab's terminal, with the output redirected as on Windows.
        env |= {"ANTHROPIC_PROFILE": "other", "PYTHONIOENCODING": "cp1252"}
        (folder / "route.md").write_text("Parcels go Leeds → Dundee.", encoding="utf-8")
        for command in ("helper", "helper-basic"):
            arrow = run(command, "What does route.md say?")
            assert "→" in arrow.stdout and "precedence" not in arrow.stderr
            unknown = run(command, "Add type hints to every function")
            assert unknown.returncode == 1 and "Stopped: " in unknown.stderr
        (folder / "route.md").unlink()

        state = ["--checkpoint", "../run.json", "--trace", "../trace.jsonl"]
        task = "Change 30 days to 60 days"
        with started(scripts / "helper", task, *state, cwd=folder, env=env) as agent:
            assert "Change faq.md" in read_until(agent, b"[y/N]")
            assert contents(folder) == HANDBOOK
            os.write(agent.stdin.fileno(), b"y\n")
            assert "Change returns.md" in read_until(agent, b"[y/N]")
        assert "60 days" in contents(folder)["faq.md"]  # and it was killed at its second question

        (folder / "faq.md").write_text("Edited since.")
        resumed = run("helper", "--resume", *state, typed="y\n")
    assert resumed.returncode == 0 and "I wrote faq.md. I wrote returns.md." in resumed.stdout
    assert contents(folder)["faq.md"] == "Edited since."
    assert "60 days" in contents(folder)["returns.md"]
    events = [json.loads(line) for line in (tmp_path / "trace.jsonl").read_text().splitlines()]
    assert [e["input"]["path"] for e in events if e.get("name") == "edit_file"] == [
        "faq.md",
        "returns.md",
    ]
    assert main(["trace", str(tmp_path / "trace.jsonl")]) == 0


def test_file_tools_with_no_encoding_ship_with_utf8(ship, tmp_path):
    bare = REFERENCE["file_tools"].replace(', encoding="utf-8"', "").replace('encoding="utf-8"', "")
    assert bare != REFERENCE["file_tools"]
    status, said = ship(file_tools=bare)
    assert status == 0 and 'has encoding="utf-8"' in said
    (module,) = (tmp_path / "my-agent").rglob("agent.py")
    assert 'write_text(content, encoding="utf-8")' in module.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("key", "url", "sent"),
    [
        ("sk-ant-real", "http://127.0.0.1:1", "none"),
        ("sk-ant-real", "https://api.anthropic.com", "sk-ant-real"),
        ("sk-ant-real", None, "sk-ant-real"),
        ("the-servers-own", "http://127.0.0.1:1", "the-servers-own"),
    ],
)
def test_anthropics_key_is_not_given_to_another_server(monkeypatch, key, url, sent):
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    assert connect(url).api_key == sent
