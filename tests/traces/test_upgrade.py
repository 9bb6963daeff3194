"""The traces that release 0.2.0 wrote open whole: those of its relay, and of its exercise 5."""

import json

from autograder.cli import main
from tests.release import old_python

RECORD = """
import contextlib, io, pathlib, sys
from autograder.cli import main
from autograder.learner.live import _TraceWriter
from autograder.lessons.traces.demo import script
from autograder.material import lesson_named
from autograder.model.api import ScriptedModel

folder = pathlib.Path(sys.argv[1])
for cell in lesson_named(5).solution:
    if cell.grade_id in ("given", "run_traced"):
        exec(cell.source)
client = ScriptedModel(script, on_exchange=_TraceWriter(folder).add).client()
task = "Should I wait in for order 8215?"
for turns in (1, 10):  # the second run appends to the first one's file
    with contextlib.suppress(RuntimeError):
        run_traced(client, task, TOOLS, FUNCTIONS, folder / "own.jsonl", max_turns=turns)
for path in folder.glob("*.jsonl"):
    with contextlib.redirect_stdout(io.StringIO()) as said:
        main(["trace", str(path), "--json"])
    path.with_suffix(".read").write_text(said.getvalue())
"""


def test_they_read_as_that_release_read_them(release, tmp_path, capsys):
    done = old_python(release, "-c", RECORD, tmp_path)
    assert done.returncode == 0, done.stderr
    turns = []
    for path in tmp_path.glob("*.jsonl"):
        assert main(["trace", str(path), "--json"]) == 0
        read = json.loads(capsys.readouterr().out)
        assert read == json.loads(path.with_suffix(".read").read_text())
        turns.append(read["turns"])
    assert sorted(turns) == [1, 3, 4]

    assert main(["trace", str(tmp_path / "own.jsonl"), "--turn", "4"]) == 0
    shown = capsys.readouterr().out
    assert all(words in shown for words in ("order 8215", "parcel_scans", "Its latest scan says"))
