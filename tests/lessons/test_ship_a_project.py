"""Lesson 6: its feedback, its ladders, and the script that mends a test."""

import json
import os
import re
import sys
import tempfile

import pytest

from autograder.lessons import so_far
from autograder.lessons.ship_a_project import demo
from autograder.lessons.ship_a_project.processes import MAX_KILOBYTES, run_command
from autograder.lessons.spec import exercise_of
from autograder.material import lesson_named
from autograder.model.api import scripted_client
from autograder.views.terminal import part_text
from autograder.views.widgets.ship_a_project import RECORDING, coding_lines
from tests.answers import Answer, answers, grade_answer

LESSON = lesson_named(6)
ANSWERS = {answer.name: answer for answer in answers(LESSON)}


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("makes no folders", "'.../shop/notes/may/todo.txt'"),
        ("lists absolute paths", ".../shop/returns.md"),
        ("lets a tool raise", "'.../shop/missing.md'"),
        ("needs a trace", "'.../trace.jsonl'"),
    ],
)
def test_a_path_starts_at_the_cases_folder(name, path):
    text = part_text(grade_answer(ANSWERS[name]))
    assert path in text
    assert "loopcourse-" not in text and tempfile.gettempdir() not in text


# For each step, what a learner writes: pairs of the first text to look for and its replacement.
HOLE = "# YOUR CODE HERE\n        raise NotImplementedError()"
FILE_TOOLS_STEPS = [
    {
        f'text."""\n        {HOLE}': 'text."""\n        return (root / path).read_text("utf-8")',
        f'so."""\n        {HOLE}': '''so."""
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, encoding="utf-8")
        return "Done."''',
    },
    {
        HOLE: "return path.resolve().is_relative_to(root)",
        "(root / path).read_text": "inside(path).read_text",
        "file = root / path": "file = inside(path)",
    },
    {
        HOLE: 'return [p.relative_to(root).as_posix() for p in root.rglob("*") if p.is_file()]',
        f'line."""\n        {HOLE}': 'line."""\n        return "\\n".join(names())',
        f'path."""\n        {HOLE}': '''path."""
        found = ""
        for name in names():
            try:
                for line in read_file(name).splitlines():
                    found += f"{name}: {line}\\n" if text in line else ""
            except UnicodeDecodeError:
                pass
        return found''',
    },
    {"if p.is_file()": "if p.is_file() and allowed(p)"},
]
MAIN_STEPS = [
    {
        "raise NotImplementedError()": """if reply.stop_reason == "end_turn":
            print(text_in(reply))
            return "done"
        messages.append({"role": "assistant", "content": reply.content})
        messages.append(user([run_tool(call, TOOLS, functions) for call in calls_in(reply)]))"""
    },
    {
        "# Step 2": """write_file = functions["write_file"]

    def ask_then_write(path, content):
        if input(f"Write {path}? ") not in ("y", "yes"):
            raise PermissionError("no")
        return write_file(path, content)

    if not args.yes:
        functions["write_file"] = ask_then_write  #"""
    },
    {
        "# Step 3: return": """if turns >= args.max_turns or tokens >= (args.token_budget or 1e99):
            return "limit"  #""",
        "# Step 3: count": "turns += 1; tokens += tokens_used(reply.usage)  #",
    },
    {
        "# Step 4": """if reply.stop_reason not in ("tool_use", "end_turn"):
            return reply.stop_reason  #""",
        "status = converse(client, messages, functions, args)": """try:
        status = converse(client, messages, functions, args)
    except anthropic.APIError:
        status = 'api_error'""",
    },
]


def skeleton(part):
    if part == "file_tools":
        return next(cell.source for cell in LESSON.exercise if cell.grade_id == part)
    text = "\n".join(cell.source for cell in LESSON.exercise)
    return re.search(r"(?s)```python\n(def main.*?)```", text)[1]


@pytest.mark.parametrize(
    ("part", "steps"),
    [("file_tools", FILE_TOOLS_STEPS), ("main", MAIN_STEPS)],
    ids=["tools", "main"],
)
def test_each_core_step_of_a_ladder_passes_one_more_check(part, steps):
    code = skeleton(part)
    for done, step in enumerate(steps, 1):
        for old, new in step.items():
            assert old in code
            code = code.replace(old, new, 1)
        result = grade_answer(Answer(LESSON, part, "ladder", code, None))
        assert all(check.passed for check in result.checks[:done]), part_text(result)
        assert not any(check.passed for check in result.checks[done : done + 1])


def test_each_step_has_the_same_name_on_the_page_and_in_the_check():
    text = "\n".join(cell.source for cell in LESSON.exercise)
    checks = [each for part in exercise_of(LESSON).parts for each in enumerate(part.checks, 1)]
    assert re.findall(r"\*\*Step (\d): (.*?)\.?\*\*", text) == [(str(n), c.name) for n, c in checks]


def mend(folder, task="Fix the failing test", approve=lambda question: True):
    lesson = so_far.lesson6
    functions = lesson.coding_functions(folder, approve)
    return lesson.agent(
        scripted_client(demo.script), [lesson.user(task)], lesson.CODING_TOOLS, functions
    )


def test_the_recording_in_lesson_1_is_what_lesson_6s_agent_really_does():
    assert coding_lines(mend(demo.sample_project()).messages) == json.loads(RECORDING.read_bytes())


def test_the_script_follows_what_the_files_and_tests_say():
    folder = demo.sample_project()
    (folder / "shop.py").write_text(
        "def fee(kg):\n    if kg > 7:\n        return 2\n    return 1\n"
    )
    tests = "import shop, unittest\nclass T(unittest.TestCase):\n    def test(self):\n"
    (folder / "test_shop.py").write_text(f"{tests}        self.assertEqual(shop.fee(7), 2)\n")
    assert mend(folder).status == "done"
    assert "kg > 6" in (folder / "shop.py").read_text()  # no test objects to its first try
    assert "already" in mend(folder).text
    (folder / "shop.py").write_text("def fee(kg):\n    return 1\n")
    assert mend(folder).status == "refused"


@pytest.mark.parametrize(
    "task",
    ["Add a discount", "Can you tidy shop.py?", "Change the code to be faster", "What is 2+2?"],
)
def test_a_task_that_the_script_does_not_know_is_no_success(task):
    assert mend(demo.sample_project(), task).status == "refused"


def test_a_refused_edit_is_no_success():
    outcome = mend(demo.sample_project(), approve=lambda question: question.startswith("Run"))
    assert outcome.status == "refused"


def test_in_a_browser_a_test_run_explains_itself(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "platform", "emscripten")
    assert demo.run_command(demo.TEST_COMMAND, tmp_path, {}, 1) == (1, demo.NO_PROCESSES)


def test_only_the_end_of_an_endless_output_is_held(tmp_path):
    command = [sys.executable, "-c", "print('x' * 5_000_000, 'end')"]
    status, output = run_command(command, tmp_path, os.environ, 60)
    assert status == 0 and output.rstrip().endswith("end") and len(output) <= MAX_KILOBYTES * 1024
