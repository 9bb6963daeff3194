"""The grader's and the machine's trouble costs no points, and the learner's own still does."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace

import psutil
import pytest
from nbgrader.api import Gradebook

from autograder.lessons.spec import exercise_of
from autograder.material import ROOT, lesson_named
from autograder.runner import confine, grading
from autograder.runner.worker import Worker
from autograder.views.html import part_html
from tests.answers import write_notebook
from tests.classroom.helpers import grade
from tests.runner.helpers import LESSON, RIGHT, doing_first, graded, verdict

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's signals and limits")

NO_ROOM = "with open('/dev/full', 'w') as file: file.write('x')"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(grading, "_PAUSES", (0, 0.001, 0.001, 0.001))


@pytest.fixture(scope="module")
def confined():
    if reason := confine.why_not():
        pytest.skip(reason)
    with Worker(confined=True) as worker:
        yield worker


def judged_by(monkeypatch, judge):
    exercise = exercise_of(LESSON)
    first, *others = exercise.parts
    first = replace(first, checks=[replace(check, judge=judge) for check in first.checks])
    monkeypatch.setattr(grading, "exercise_of", lambda _: replace(exercise, parts=[first, *others]))


def test_a_judge_that_raises_gives_no_score(monkeypatch):
    judged_by(monkeypatch, lambda case, records: {}["oops"])
    result = graded(RIGHT["final_text"])
    assert (result.status, result.score_text, result.findings) == ("grader_error", "no score", [])
    assert "KeyError" in result.error
    assert "no score" in part_html(result) and "0 of" not in part_html(result)


def test_a_judge_that_raises_only_on_this_right_answer_gives_no_score(monkeypatch):
    judged_by(monkeypatch, lambda _, records: {}["oops"] if "!!" in records[0].value else None)
    assert verdict(graded(doing_first("return right(reply) + '!!'"))) == "grader_error"


@pytest.mark.parametrize(
    "code, bug",
    [
        ("return 42", "unexpected-shape"),
        ("return [None]", "unexpected-shape"),
        ("return None", "unexpected-shape"),
        ("1 / 0", "code-raised"),
    ],
)
def test_a_judge_that_trips_over_a_strange_result_names_the_learners_bug(monkeypatch, code, bug):
    judged_by(monkeypatch, lambda _, records: records[0].value.upper() and None)
    assert verdict(graded(doing_first(code))) == bug


@contextmanager
def killer(folder, times, kill):
    """Gives code that stops and waits, the first `times` times that it runs, for `kill(pid)`."""
    os.mkfifo(pipe := folder / "pids")
    held = os.open(pipe, os.O_RDWR)
    for number in range(times):
        (folder / f"{number}.turn").touch()

    def serve():
        with open(held) as pids:
            while pid := int(pids.readline()):
                kill(pid)

    thread = threading.Thread(target=serve)
    thread.start()
    yield (
        f"for turn in list(__import__('pathlib').Path({str(folder)!r}).glob('*.turn'))[:1]:\n"
        "    turn.unlink()\n"
        f"    print(os.getpid(), file=open({str(pipe)!r}, 'w'), flush=True)\n"
        "    threading.Event().wait()"
    )
    os.write(held, b"0\n")
    thread.join()


def with_its_worker(pid):
    psutil.Process(pid).parent().kill()
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)


KILLS = {
    "killed": lambda pid: os.kill(pid, signal.SIGKILL),
    "terminated": lambda pid: os.kill(pid, signal.SIGTERM),
    "paused": lambda pid: os.kill(pid, signal.SIGSTOP),
    "with its worker": with_its_worker,
}


@pytest.mark.parametrize("kill", KILLS.values(), ids=KILLS)
def test_a_kill_from_outside_costs_nothing(tmp_path, kill):
    with killer(tmp_path, 1, kill) as code:
        assert verdict(graded(doing_first(code))) == "passed"
    assert not list(tmp_path.glob("*.turn"))


def test_a_kill_while_the_cells_run_leaves_no_statement_out(tmp_path):
    with killer(tmp_path, 2, KILLS["killed"]) as code:
        result = graded(doing_first("pass", above=code))
    assert (result.status, result.notes) == ("passed", [])


def test_a_kill_without_fork_costs_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("LOOPCOURSE_NO_FORK", "1")
    with Worker() as worker, killer(tmp_path, 1, KILLS["killed"]) as code:
        assert verdict(graded(doing_first(code), worker)) == "passed"


def test_kills_without_end_give_no_score(tmp_path):
    with killer(tmp_path, 99, KILLS["killed"]) as code:
        result = graded(doing_first(code))
    assert result.status == "grader_error" and "killed" in result.error


OWN_DOING = {
    "exit": "os._exit(3)",
    "kills itself": "os.kill(os.getpid(), signal.SIGKILL)",
    "terminates itself": "signal.raise_signal(signal.SIGTERM)",
    "crash": "__import__('ctypes').string_at(0)",
    "absurd list": "[0] * 10**13",
    "eats memory": "held = []\nwhile True: held.append(bytes(10**8))",
    "one huge file": "with open('big', 'wb') as file:\n    while True: file.write(bytes(10**6))",
    "many files": "for n in range(15): open(str(n), 'wb').write(bytes(10**7))\n"
    "threading.Event().wait()",
    "many open files": "held = [open(os.devnull) for _ in range(9999)]",
    "many threads": "while True: threading.Thread(target=threading.Event().wait).start()",
    "says the disk is full": "raise OSError(28, 'No space left on device')",
    "says there is no thread": 'raise RuntimeError("can\'t start new thread")',
}


@pytest.mark.parametrize("code", OWN_DOING.values(), ids=OWN_DOING)
def test_what_the_code_does_to_itself_is_its_own_bug(confined, code):
    assert verdict(graded(doing_first(code), confined)) == "code-raised"


@pytest.mark.parametrize(
    "code", [NO_ROOM, f"try:\n    {NO_ROOM}\nexcept OSError: return None"], ids=["raised", "caught"]
)
def test_a_full_disk_gives_no_score(code):
    assert "disk" in graded(doing_first(code)).error


def test_a_nearly_full_disk_never_lowers_a_score(tmp_path):
    script = (
        'mount -t tmpfs -o size=$1 none "$TMPDIR" || exit 99;'
        'exec "$2" -m autograder check --json "$3"'
    )
    lesson = lesson_named(6)
    command = ["unshare", "-rm", "sh", "-c", script, "sh", "40k", sys.executable]
    done = subprocess.run(
        [*command, lesson.solution_path],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
    )
    if done.returncode == 99 or done.stderr.startswith(b"unshare"):
        pytest.skip("cannot mount a small disk here")
    statuses = {part["status"] for part in json.loads(done.stdout)["parts"]}
    assert "grader_error" in statuses and statuses <= {"grader_error", "passed"}


def test_a_memory_cap_that_leaves_no_room_for_a_thread_gives_no_score():
    threaded = doing_first("threading.Thread(target=print).start()")
    with Worker() as worker:
        for _ in range(2):  # the worker finishes warming up in the pause after its first child
            assert verdict(graded(threaded, worker)) == "passed"
            time.sleep(0.5)
        process = psutil.Process(worker._process.pid)
        cap = process.memory_info().vms + 4 * 10**6  # less than one thread's stack
        process.rlimit(resource.RLIMIT_AS, (cap, cap))
        assert verdict(graded(RIGHT["final_text"], worker)) == "passed"
        assert "thread" in graded(threaded, worker).error


@pytest.mark.parametrize("seconds", [0.001, 1, 3600])
def test_a_thread_that_sleeps_in_a_loop_costs_nothing(seconds):
    spinner = f"""
        def spin():
            while True: time.sleep({seconds})
        threading.Thread(target=spin, daemon=True).start()
        threading.Thread(target=time.sleep, args=[9999], daemon=True).start()"""
    steady = """
        start = time.monotonic()
        threading.Event().wait(0.002)
        assert time.monotonic() - start < 5"""
    assert verdict(graded(doing_first(steady, above=spinner))) == "passed"


def test_a_sleep_in_a_thread_that_is_waited_for_takes_no_time():
    code = """
        def pause(): time.sleep(20)
        with __import__("concurrent.futures").futures.ThreadPoolExecutor() as pool:
            pool.submit(pause).result()"""
    assert verdict(graded(doing_first(code))) == "passed"


def test_code_that_uses_random_gets_the_same_result_every_time():
    code = doing_first("raise ValueError(__import__('random').random())")
    assert graded(code) == graded(code)


COUNTING_RUNS = "runs = []\n" + RIGHT["run_agent"] + "\nloop = run_agent\n"


def second_run_fails(condition):
    return graded(
        f"import os\n{COUNTING_RUNS}def run_agent(*args, **options):\n    runs.append(1)\n"
        f"    if len(runs) == 2 and {condition}: return None\n    return loop(*args, **options)",
        part="run_agent",
    )


def test_shared_state_is_blamed_when_the_failure_repeats():
    assert verdict(second_run_fails("True")) == "state-shared-between-runs"


def test_a_failure_that_does_not_repeat_is_not_blamed_on_shared_state(tmp_path):
    once = str(tmp_path / "once")
    result = second_run_fails(f"not os.path.exists({once!r}) and open({once!r}, 'w')")
    assert os.path.exists(once) and verdict(result) == "passed"


@pytest.mark.parametrize(
    "body, expected",
    [
        ("raise NotImplementedError()", "not_attempted"),
        ("blocks = reply.content\n    raise NotImplementedError", "not_attempted"),
        ("raise NotImplementedError('only text is supported')", "code-raised"),
        ("if reply:\n        raise NotImplementedError()", "code-raised"),
        ("def other(): raise NotImplementedError()\n    other()", "code-raised"),
    ],
)
def test_only_the_stubs_own_raise_is_the_stub(body, expected):
    assert verdict(graded(f"def final_text(reply):\n    {body}")) == expected


UNLUCKY = RIGHT | {"final_text": doing_first(NO_ROOM)}


def run(*command, cwd):
    done = subprocess.run([sys.executable, "-m", *command], cwd=cwd, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.slow
def test_check_and_pytest_show_a_grader_error(tmp_path):
    write_notebook(tmp_path / "mine.ipynb", LESSON, UNLUCKY)
    status, output = run("autograder", "check", "mine.ipynb", cwd=tmp_path)
    assert status == 2 and "mine.ipynb: no score" in output and "grader error" in output
    data = json.loads(run("autograder", "check", "--json", "mine.ipynb", cwd=tmp_path)[1])
    assert (data["score"], data["parts"][0]["score"]) == (None, None)
    assert [part["status"] for part in data["parts"]] == ["grader_error", "passed", "passed"]
    _, output = run("pytest", "mine.ipynb", cwd=tmp_path)
    assert "ERROR" in output and "FAILED" not in output and "mine.ipynb: no score" in output


def test_grade_stores_no_score(tmp_path, monkeypatch):
    judged_by(monkeypatch, lambda case, records: {}["oops"])
    write_notebook(tmp_path / "in" / "ann" / "01_loop.ipynb", LESSON, RIGHT)
    (row,) = grade(tmp_path / "in", tmp_path / "class").values()
    assert row["status"].startswith("grader error") and row["auto_score"] == ""


@pytest.mark.slow
def test_stock_nbgrader_stores_no_score(tmp_path):
    shutil.copytree(ROOT / "solutions" / LESSON.stem, tmp_path / "source" / LESSON.stem)
    write_notebook(tmp_path / "submitted/ann/01_loop/01_loop.ipynb", LESSON, UNLUCKY)
    run("nbgrader", "generate_assignment", LESSON.stem, cwd=tmp_path)
    status, output = run("nbgrader", "autograde", LESSON.stem, cwd=tmp_path)
    assert status != 0 and "could not check final_text" in output
    with Gradebook(f"sqlite:///{tmp_path}/gradebook.db") as book:
        notebooks = book.find_submission(LESSON.stem, "ann").notebooks
        assert {grade.auto_score for it in notebooks for grade in it.grades} <= {None}
