import json
import os
import shutil
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest
from msgspec.json import encode

import autograder
from autograder.material import lessons
from autograder.runner import confine, confine_usage
from autograder.runner.grading import grade
from autograder.runner.protocol import Load, Program, Source
from autograder.runner.worker import Worker
from tests.answers import reference, submission

pytestmark = pytest.mark.skipif(bool(confine.why_not()), reason=str(confine.why_not()))

LESSON = lessons()[0]
PACKAGE = Path(autograder.__file__).parent
NOBODY = 65534


@pytest.fixture(scope="module")
def worker():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DECOY_SECRET", "decoy")
        with Worker(confined=True) as it:
            yield it


def first_part(worker, code):
    """The result of a right final_text that runs `code` first."""
    body = textwrap.indent(textwrap.dedent(code), "    ")
    right = reference(LESSON)["final_text"]
    answer = f"import os, time\n{right}\nright = final_text\ndef final_text(reply):\n{body}\n"
    cells = {"final_text": f"{answer}    return right(reply)"}
    return grade(submission(LESSON, cells), worker, only="final_text").parts[0]


@pytest.mark.parametrize("landlock", [1, 99], ids=["first Landlock", "this Landlock"])
@pytest.mark.parametrize("user", [0, NOBODY], ids=["root", "ordinary user"])
def test_what_works_when_free_is_refused_when_confined_unless_right_code_needs_it(user, landlock):
    if os.getuid() and not user:
        pytest.skip("not running as root")
    script = Path(__file__).with_name("confine_probes.py")
    command = [sys.executable, script, str(os.getuid() or user), str(landlock)]
    found = json.loads(subprocess.check_output(command, timeout=120))
    assert found["forbidden"] == dict.fromkeys(found["forbidden"], [True, False])
    assert found["allowed"] == dict.fromkeys(found["allowed"], [True, True])


@pytest.mark.parametrize(
    "path",
    [
        LESSON.solution_path,
        PACKAGE / "lessons/loop/grading/final_text.py",
        PACKAGE / "learner/ship/package/from_the_course.py",
        Path(__file__),
    ],
    ids=lambda path: path.name,
)
def test_answers_cannot_be_read(worker, path):
    assert "PermissionError" in first_part(worker, f"open({str(path)!r})").findings[0].message


def test_code_from_the_lessons_can_be_imported_as_in_a_learners_own_check(worker):
    code = """
        from autograder.lessons.so_far import lesson2
        assert callable(lesson2.agent)
    """
    assert first_part(worker, code).findings == []


def test_an_installed_copy_hides_its_solutions(tmp_path):
    package = tmp_path / "site-packages" / "autograder"
    shutil.copytree(PACKAGE, package, ignore=shutil.ignore_patterns("__pycache__", "_material"))
    (package / "_material" / "solutions").mkdir(parents=True)
    (package / "_material" / "solutions" / "a.ipynb").write_text("decoy")
    (package.parent / "library.py").write_text("")
    code = f"""
        import pathlib, pytest, tempfile
        from autograder.runner.confine import Confinement
        Confinement().enter(pathlib.Path(tempfile.mkdtemp(dir={str(tmp_path)!r})))
        import library, autograder.result
        pytest.raises(PermissionError, open, {str(package / "_material/solutions/a.ipynb")!r})
    """
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    subprocess.run([sys.executable, "-P", "-c", textwrap.dedent(code)], env=environment, check=True)


def test_the_instructors_environment_is_not_there(worker):
    assert first_part(worker, "assert 'DECOY_SECRET' not in os.environ").status == "passed"


def test_lazy_imports_and_what_they_read_work(worker):
    code = """
        import decimal, getpass, mimetypes, sqlite3, ssl, uuid, jsonschema, platform, logging
        assert mimetypes.guess_type("a.txt")[0] == "text/plain"
        sqlite3.connect(f"{uuid.uuid4()}.db").execute("create table t (a)")
        logging.FileHandler("log.txt")
        platform.platform()
        if not hasattr(right, "client"):
            right.client = anthropic.Anthropic()
    """
    assert first_part(worker, code).findings == []


@pytest.mark.parametrize(
    "hog",
    [
        "for n in range(12): open(str(n), 'wb').write(bytes(10**7))",
        "held = [__import__('tempfile').TemporaryFile(buffering=0) for n in range(12)]\n"
        "for file in held: file.write(bytes(10**7))",
        f"for n in range({confine_usage.MAX_FILES + 1}): os.mkdir(str(n))",
        "for n in range(1500): os.mkdir('deep'); os.chdir('deep')",
        "import threading; threading.stack_size(2**18)\n"
        "for n in range(300): threading.Thread(target=threading.Event().wait).start()",
    ],
    ids=["files", "deleted files", "many files", "deep folders", "threads"],
)
def test_a_hog_is_ended_and_leaves_nothing(worker, hog, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    child = worker.child([])

    code = f"import os, select\n{hog}\nselect.select([], [], [], 60)"
    for command in (Program([], [Source(1, code)], [], []), Load([], False, [], [])):
        child.commands.write(encode(command) + b"\n")
    child.commands.flush()
    said = b""
    for line in child.events:  # with no time limit here, only a cap can end it early
        said += line
        assert b"Loaded" not in line
    assert b"CellFailed" not in said
    before = set(threading.enumerate())
    child.kill()
    for removal in set(threading.enumerate()) - before:
        removal.join()
    assert list(tmp_path.iterdir()) == []
    assert first_part(worker, "pass").status == "passed"


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.stem)
def test_the_reference_passes_confined(worker, lesson):
    result = grade(submission(lesson, reference(lesson)), worker)
    assert [part.findings for part in result.parts if part.status != "passed"] == []
