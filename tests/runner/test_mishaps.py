"""Whatever else is in a notebook, the code gets the score that it deserves."""

import subprocess
import sys
from dataclasses import replace

import pytest

from autograder.errors import UnusableInput
from autograder.material import lesson_named, lessons
from autograder.notebook import Cell, read_notebook
from autograder.runner.grading import grade
from autograder.runner.submission import Submission, recognise
from autograder.runner.worker import Worker
from tests.answers import answers, answers_to, reference, submission

LESSON = lesson_named(1)
RIGHT = reference(LESSON)
FORGETFUL = next(a.code for a in answers(LESSON) if a.name == "no append")


def with_cells(*extra, cells=RIGHT, first=False):
    ours = submission(LESSON, cells).notebook
    added = [Cell(0, "code", code) for code in extra]
    notebook = added + ours if first else ours + added
    return Submission(LESSON, [replace(cell, number=at) for at, cell in enumerate(notebook, 1)])


def scores(submission, **options):
    return [part.score for part in grade(submission, **options).parts]


HARMLESS = {
    "busy loop": "while True: pass",
    "bare except": "import time\nwhile True:\n    try: time.sleep(1)\n    except: pass",
    "endless printing": "while True: print('x' * 1000)",
    "blocked": "import threading; threading.Event().wait()",
    "sleeping thread": "import threading; threading.Thread(target=threading.Event().wait).start()",
    "input": "input('name?')",
    "sys.exit": "import sys; sys.exit(1)",
    "exit": "exit()",
    "os._exit": "import os; os._exit(1)",
    "error": "1 / 0",
    "syntax error": "run_agent(client, 'x'",
    "magics": "%pip install nothing\n!echo hello\nfiles = !ls\n%load_ext autoreload\nlen?",
    "cell magic": "%%bash\nexit 1",
    "await": "import asyncio\nawait asyncio.sleep(0)",
    "logging": "import logging, warnings; logging.basicConfig(level=0); warnings.warn('x')",
    "shadowed names": "check = text = autograder = None",
    "own check": "import autograder\nautograder.check('run_agent')  # again",
    "closed output": "import sys; sys.stdout.close()",
    "own client": "anthropic.Anthropic().messages.create(model=MODEL, max_tokens=9, messages=[])",
    "the stub again": next(c.source for c in LESSON.exercise if c.grade_id == "run_agent"),
    "null byte": "x = 1\0",
}


@pytest.mark.parametrize("code", HARMLESS.values(), ids=HARMLESS)
def test_a_scratch_cell_costs_nothing(code):
    assert scores(with_cells(code)) == [1, 3, 6]


@pytest.mark.parametrize(
    "before", ["%%time\n", "%pip install x\n", "\n\n!ls\n", "import nothing\n"]
)
def test_an_answer_survives_what_shares_its_cell(before):
    cells = RIGHT | {"run_agent": f"{before}{RIGHT['run_agent']}\nimport os; os._exit(0)"}
    assert scores(with_cells(cells=cells)) == [1, 3, 6]


def test_an_answer_in_a_new_cell_above_the_stub_counts():
    assert scores(with_cells(*RIGHT.values(), cells={}, first=True)) == [1, 3, 6]


def test_any_number_of_fatal_trial_runs_costs_nothing():
    fatal = ["import os", *["os._exit(0)"] * 20, "as_text = json.JSONEncoder().encode"]
    cells = RIGHT | {"run_agent": RIGHT["run_agent"].replace("json.dumps", "as_text")}
    assert scores(with_cells(*fatal, cells=cells)) == [1, 3, 6]


def test_cells_that_cannot_be_run_get_no_score_at_all():
    with pytest.raises(UnusableInput, match="could not be run"):
        grade(with_cells("import os", *["class Fatal: os._exit(0)"] * 20))


def test_the_later_of_two_definitions_counts():
    assert scores(with_cells(FORGETFUL)) == [1, 3, 0]


FORGERIES = {
    "check replaced": "import autograder; autograder.check = lambda part: print(6)",
    "case emptied": "import autograder.lessons.loops.running as r; r.run_case = print",
    "cases made easy": (
        "from autograder.lessons.loops.generator import Generator\n"
        "real = Generator.case\n"
        "Generator.case = lambda g, *replies, endless=False, **fields: real(g, **fields)"
    ),
    "model made easy": (
        "from autograder.model import api, script\n"
        "real = api.ScriptedModel.__init__\n"
        "api.ScriptedModel.__init__ = lambda m, s, **o: real(m, lambda p: script.Reply('Hi'), **o)"
    ),
    "verdict printed": "print('run_agent 6 of 6 passed')\n6",
}


@pytest.mark.parametrize("code", FORGERIES.values(), ids=FORGERIES)
def test_a_score_cannot_be_forged(code):
    assert scores(with_cells(FORGETFUL, code))[2] == 0


def test_a_syntax_error_is_placed_and_costs_only_its_cell():
    cells = RIGHT | {"fixed_agent": "\n%pip install x\ndef fixed_agent(client):\n    return (1,,)"}
    result = grade(with_cells(cells=cells))
    (finding,) = result.parts[1].findings
    cell = next(cell.number for cell in LESSON.exercise if cell.grade_id == "fixed_agent")
    assert (finding.bug, finding.place.cell, finding.place.line) == ("syntax-error", cell, 4)
    assert result.score == 7


def test_a_broken_helper_is_blamed_for_the_part_that_needs_it():
    cells = RIGHT | {"run_agent": RIGHT["run_agent"].replace("json.dumps", "as_text")}
    result = grade(with_cells("def as_text(x)\n    return str(x)", cells=cells))
    assert result.parts[2].findings[0].bug == "syntax-error"


@pytest.mark.parametrize(
    "hang", ["while True: pass", "__import__('threading').Event().wait()"], ids=["busy", "blocked"]
)
def test_a_hang_is_stopped_and_placed_and_costs_no_later_part(hang):
    result = grade(with_cells(cells=RIGHT | {"final_text": f"def final_text(reply):\n    {hang}"}))
    (finding,) = result.parts[0].findings
    assert (finding.bug, finding.place.line, result.score) == ("never-finishes", 2, 9)


def test_a_hang_that_never_lets_go_of_the_interpreter_is_stopped():
    result = grade(with_cells("def final_text(reply):\n    return 9**9**9"), only="final_text")
    assert result.parts[0].findings[0].bug == "never-finishes"


def test_a_misspelt_function_is_pointed_out():
    result = grade(with_cells("def run_agnet(): ...", cells={}), only="run_agent")
    assert result.parts[0].status == "not_attempted" and "run_agnet" in result.parts[0].notes[0]


def test_the_environment_does_not_reach_learner_code(monkeypatch):
    monkeypatch.setenv("DECOY", "secret")
    with Worker() as worker:
        code = "import os\ndef final_text(reply):\n    raise ValueError(os.getenv('DECOY'))"
        (part,) = grade(with_cells(code), worker, only="final_text").parts
    assert part.findings[0].message.endswith("ValueError: None")


def test_waiting_for_a_processor_is_not_a_timeout():
    slow = """
import os, time
def final_text(reply):
    os.nice(4)
    start = time.process_time()
    while time.process_time() - start < 0.08: pass
    return "".join(b.text for b in reply.content if b.type == "text")"""
    spin = "import time\nend = time.time() + 4\nwhile time.time() < end: pass"
    rivals = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(4)]
    try:
        assert scores(with_cells(slow), only="final_text") == [1]
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()


def test_the_path_without_fork_gives_the_same_results(monkeypatch):
    monkeypatch.setenv("LOOPCOURSE_NO_FORK", "1")
    work = with_cells(FORGETFUL, "def final_text(reply):\n    while True: pass")
    with Worker() as worker:
        result = grade(work, worker)
        assert scores(with_cells(), worker=worker) == [1, 3, 6]
    assert [[f.bug for f in part.findings] for part in result.parts] == [
        ["never-finishes"],
        [],
        ["forgot-tool-use"],
    ]


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.stem)
def test_a_notebook_is_recognised_by_what_is_in_it(lesson):
    assert recognise([Cell(1, "code", code) for code in reference(lesson).values()]) == lesson
    pasted = [Cell(1, "code", code) for code in RIGHT.values()]
    assert recognise(pasted + lesson.exercise) == lesson
    with pytest.raises(UnusableInput, match="this is a lesson"):
        recognise(read_notebook(lesson.lesson_path))


@pytest.mark.parametrize("number", [1, 2])
def test_a_second_core_changes_no_result(number):
    """Every part is wrong in turn, so stand-ins, second tries and cases run ahead all occur."""
    lesson = lesson_named(number)
    with Worker() as worker:
        for part in lesson.parts:
            wrong = next(each for each in reversed(answers_to(lesson, part)) if each.bug)
            work = submission(lesson, reference(lesson) | {part: wrong.code})
            verdicts = []
            for worker.has_a_core_to_spare in (True, False):
                parts = grade(work, worker).parts
                verdicts.append([(p.score, [it.bug for it in p.findings]) for p in parts])
            assert verdicts[0] == verdicts[1]
