import json
import re

import pytest

from autograder.cli import main
from autograder.traces.values import MAX_BYTES
from tests.conversations import TASK
from tests.model.bodies import assistant, call, result, text, user
from tests.traces.recordings import FORMATS, KEY, events, jsonl

HOSTILE = "<script>alert(1)</script>\x1b[2J\u202e\nTurn 9"
SOUND = [TASK, assistant(call("a")), user(result("a", "x" * 700 + "é!")), assistant(text("Done."))]


@pytest.fixture
def trace(tmp_path, capsys):
    def run(recording, *options):
        path = tmp_path / "trace.json"
        path.write_bytes(recording.encode() if isinstance(recording, str) else recording)
        return main(["trace", str(path), *map(str, options)]), "".join(capsys.readouterr())

    return run


def test_json_and_exit_status(loopcourse, tmp_path):
    (tmp_path / "sound").write_text(json.dumps(SOUND))
    (tmp_path / "faulty").write_text(json.dumps(SOUND[::2]))
    sound, faulty = (loopcourse("trace", name, "--json") for name in ("sound", "faulty"))
    assert json.loads(sound.stdout) == {"turns": 2, "tool_calls": 1, "findings": []}
    assert [each["bug"] for each in json.loads(faulty.stdout)["findings"]] == ["forgot-tool-use"]
    missing = loopcourse("trace", "missing")
    assert (sound.returncode, faulty.returncode, missing.returncode) == (0, 1, 2)


@pytest.mark.parametrize("format", FORMATS)
def test_text_stays_text_and_headers_stay_out(trace, tmp_path, format):
    asking = assistant(text(HOSTILE), call(HOSTILE, name=HOSTILE, input={HOSTILE: HOSTILE}))
    messages = [user(text(HOSTILE)), *[asking, user(result(HOSTILE, HOSTILE))] * 3, SOUND[-1]]
    status, shown = trace(FORMATS[format](messages))
    trace(FORMATS[format](messages), "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert status == 1 and "<script>" in shown and not re.search("(?m)^Turn 9", shown)
    assert "&lt;script&gt;" in page and not re.search("<script|<link|src=|href=", page)
    assert not re.search(f"\x1b|\u202e|{KEY}", shown + page)


def test_a_result_that_was_changed_on_its_way_is_shown_both_ways(trace):
    run = events(SOUND)
    run[2]["output"] = "what the tool said"
    shown = trace(jsonl(run))[1]
    assert "what the tool said" in shown and "2 user" in shown
    assert "2 user" not in trace(jsonl(events(SOUND)))[1]


def test_one_turn_is_shown_whole(trace):
    assert "é!" not in trace(json.dumps(SOUND))[1]
    assert "é!" in trace(json.dumps(SOUND), "--turn", 2)[1]
    assert trace(json.dumps(SOUND), "--turn", 3)[0] == 2


def test_a_cut_through_a_character_is_told_in_every_view(trace, tmp_path):
    data = jsonl(events(SOUND)).encode()
    cut = data[: data.index("é".encode()) + 1]
    assert "cut off" in trace(cut)[1]
    assert (
        "cut off" in json.loads(trace(cut, "--json", "--html", tmp_path / "p.html")[1])["notes"][0]
    )
    assert "cut off" in (tmp_path / "p.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(trace, encoding):
    clean = jsonl(events(SOUND))
    assert trace(clean.replace("\n", "\r\n\r\n").encode(encoding)) == trace(clean)


def test_the_page_never_replaces_a_trace(trace, tmp_path):
    assert trace(json.dumps(SOUND), "--html", tmp_path / "trace.json")[0] == 2
    assert json.loads((tmp_path / "trace.json").read_text()) == SOUND


def test_a_file_over_the_limit_is_refused(tmp_path, capsys):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert main(["trace", str(tmp_path / "big")]) == 2
    assert "200 MB" in capsys.readouterr().err
