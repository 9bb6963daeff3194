"""The agent's tools are real, and so are the user's keys."""

import json
import signal
import subprocess
import sys
import time

import psutil
import pytest

from autograder.audit import process
from autograder.errors import UnusableInput
from tests.audit.agents import AGENT, PYTHON, audited, bugs, changed

TOOL = "def get_order(id):\n"


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def is_alive(pid):
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    ("tools", "words"),
    [((), "offers: get_order, wipe"), (["get_ordr"], "Did you mean get_order"), (["a=1"], "JSON")],
)
def test_no_tool_runs_until_one_is_named(tmp_path, tools, words):
    command = changed(tmp_path, TOOL, f"{TOOL}    wipe(id)\n")
    with pytest.raises(UnusableInput, match=words):
        audited(*command, tools=tools)
    assert not (tmp_path / "wiped").exists()


def test_given_arguments_are_never_swapped_for_others_and_tools_never_overlap(tmp_path):
    log = "    print({}, file=open('log', 'a'), flush=True)\n"
    body = f"{TOOL}{log.format('id')}    time.sleep(0.02)\n{log.format(0)}"
    audited(
        *changed(tmp_path, TOOL, body), tools=['get_order={"id": 2}'], jobs=8, skip=["rate-limit"]
    )
    lines = (tmp_path / "log").read_text().splitlines()
    assert (set(lines[::2]), set(lines[1::2])) == ({"2", "{'wrong': 'type'}"}, {"0"})


def test_keys_and_proxies_are_not_passed_on(tmp_path, monkeypatch):
    hidden = "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN OPENAI_API_KEY GEMINI_API_KEY https_proxy"
    for name in hidden.split():
        monkeypatch.setenv(name, "the-real-thing")
    monkeypatch.setenv("MY_SETTING", "sk-the-real-thing-0123456789")
    monkeypatch.setenv("MAX_TOKENS", "500")
    monkeypatch.setenv("SHOP_KEY", "wanted")
    dump = f"json.dump(dict(os.environ), open('env', 'w'))\n{TOOL}"
    audited(*changed(tmp_path, TOOL, dump), only=["rounds"], keep_env=["SHOP_KEY"])
    seen = json.loads((tmp_path / "env").read_text())
    assert [name for name, value in seen.items() if "the-real-thing" in value] == []
    assert (seen["MAX_TOKENS"], seen["SHOP_KEY"]) == ("500", "wanted")
    assert seen["OPENAI_BASE_URL"].startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("print('Hello.')", 'exited with status 0. It printed "Hello."'),
        ("import missing", "No module named"),
        ("import time; time.sleep(60)", "had to be stopped"),
        ("while True: print('x' * 9999)", "had to be stopped"),
    ],
)
def test_an_agent_that_never_arrives_is_an_error(code, words, monkeypatch):
    monkeypatch.setattr(process, "MOST_BYTES", 2_000_000)
    with pytest.raises(UnusableInput, match=f"never reached.*{words}"):
        audited(*PYTHON, "-c", code, timeout=1 if "sleep" in code else 60)


def test_a_hang_is_a_finding_only_if_a_usual_run_ends(tmp_path):
    hangs = changed(tmp_path, 'sys.exit("only-warns" not in BUGS)', "time.sleep(60)")
    assert bugs(audited(*hangs, only=["refusal"], timeout=2).findings) == ["never-finishes"]
    with pytest.raises(UnusableInput, match="still running after 2 seconds"):
        audited(*changed(tmp_path, "print(text)", "time.sleep(60)"), timeout=2)
    with pytest.raises(UnusableInput, match="printed its answer, but .* timer"):
        audited(*changed(tmp_path, "(text)\n", "(text, flush=True); time.sleep(60)\n"), timeout=2)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets an audit adopt a daemon")
def test_no_process_is_left_behind(tmp_path):
    daemon = "    os.system('setsid sleep 60 & echo $! >> pids; sleep 60 & echo $! >> pids')\n"
    assert audited(*changed(tmp_path, TOOL, TOOL + daemon), only=["rounds"]).passed
    pids = list(map(int, (tmp_path / "pids").read_text().split()))
    assert len(pids) == 4 and not any(map(is_alive, pids))


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGTERM")
def test_ending_the_audit_ends_the_agent(tmp_path):
    waits = "import os, time; print(os.getpid(), file=open('pid', 'w'), flush=True); time.sleep(60)"
    command = [sys.executable, "-m", "autograder", "audit", "--", *PYTHON, "-c", waits]
    with subprocess.Popen(command) as audit:
        file = tmp_path / "pid"
        while audit.poll() is None and not (file.exists() and file.read_text()):
            time.sleep(0.02)
        audit.send_signal(signal.SIGTERM)
    assert audit.returncode == 130 and not is_alive(int(file.read_text()))


def test_an_agent_that_cannot_run_beside_itself(tmp_path):
    lock = "import atexit; os.mkdir('lock'); atexit.register(os.rmdir, 'lock'); time.sleep(0.1)\n"
    report = audited(*changed(tmp_path, TOOL, lock + TOOL), only=["parallel,empty,refusal"], jobs=3)
    assert [each.status for each in report.scenarios] == ["passed"] * 3


def test_unknown_scenarios_and_commands_are_refused():
    with pytest.raises(UnusableInput, match="no scenario round. There are: rounds"):
        audited(*PYTHON, AGENT, "chat", only=["round"])
    with pytest.raises(UnusableInput, match="cannot run no-such-agent"):
        audited("no-such-agent")
