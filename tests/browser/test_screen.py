"""A check grades what is on the screen, and nothing that was on the screen is lost."""

import sysconfig

import pytest
from playwright.sync_api import expect

from autograder.material import lesson_named
from autograder.notebook import read_notebook
from tests.answers import answers, reference, write_notebook

LESSON = lesson_named(1)
PATH = "exercises/01_loop/01_loop.ipynb"
RIGHT = reference(LESSON)["run_agent"]
FORGETFUL = next(answer.code for answer in answers(LESSON) if answer.name == "no append")
FORTY_TWO = "def run_agent(client, task, tools, functions, max_turns=10):\n    return 42"


@pytest.fixture
def exercise(lab, workspace):
    """Exercise 1 with a right loop saved, a new kernel, and no saving but the test's own."""
    lab.close_all()
    lab.autosave(False)
    write_notebook(workspace / PATH, LESSON, {"run_agent": RIGHT})
    lab.open(PATH)
    return lab


def verdict(lab):
    return lab.run("check-run_agent").locator(".lc-verdict")


def source(cells):
    return next(cell.source for cell in cells if cell.id == "run_agent")


@pytest.mark.slow
def test_with_the_top_cell_skipped_each_check_grades_the_latest_edit(exercise):
    for code, expected in [(FORGETFUL, "forgot-tool-use"), (RIGHT + "\n# mended", "passed")]:
        exercise.type("run_agent", code)
        exercise.run("run_agent")
        expect(verdict(exercise)).to_have_text(expected)
    expect(exercise.run("check-run_agent")).to_contain_text("not saved")


def test_an_edit_after_a_save_is_graded_and_one_that_a_reload_discards_is_not(exercise):
    exercise.save()
    exercise.type("run_agent", FORTY_TWO)
    exercise.run("run_agent")
    expect(exercise.run("check-run_agent")).to_contain_text("0 of 6")
    exercise.reload_from_disk()
    expect(verdict(exercise)).to_have_text("passed")

    exercise.type("run_agent", FORGETFUL)  # and not run
    expect(verdict(exercise)).to_have_text("forgot-tool-use")


@pytest.mark.slow
def test_run_all_grades_the_later_of_two_definitions_and_says_so(exercise):
    exercise.select("check-run_agent")
    exercise.command("notebook:insert-cell-below")
    exercise.type(exercise.active_id, FORGETFUL)
    exercise.run_all()
    output = exercise.select("check-run_agent").locator(".jp-OutputArea")
    expect(output.locator(".lc-verdict")).to_have_text("forgot-tool-use")
    expect(output).to_contain_text("2 cells define run_agent")
    expect(output).to_contain_text("of the cell that defines run_agent")


@pytest.mark.parametrize("then", ["wait", "reload", "save"])
def test_reset_keeps_unsaved_edits(exercise, workspace, loopcourse, then):
    mine = f"{FORTY_TWO}  # then {then}"
    exercise.type("run_agent", mine)
    loopcourse("reset", 1, cwd=workspace)
    if then != "wait":
        exercise.page.evaluate(
            f"jupyterapp.shell.currentWidget.context.{'save' if then == 'save' else 'revert'}()"
        )
    expect(exercise.page.get_by_text("Your unsaved edits are in kept/").first).to_be_visible()
    expect(exercise.select("run_agent")).to_contain_text("NotImplementedError")
    kept = [source(read_notebook(path)) for path in (workspace / "kept").glob("*.ipynb")]
    assert mine in kept and RIGHT in kept
    assert source(read_notebook(workspace / PATH)) == source(LESSON.exercise)
    exercise.command("apputils:dismiss-notification", id="")


@pytest.mark.slow
def test_edits_save_themselves_and_progress_opens_in_the_same_jupyterlab(exercise, workspace):
    page = exercise.page
    exercise.autosave(True)
    exercise.type("run_agent", FORGETFUL)
    page.wait_for_function("!jupyterapp.shell.currentWidget.context.model.dirty")
    assert source(read_notebook(workspace / PATH)) == FORGETFUL

    exercise.select(LESSON.exercise[-1].id).get_by_role("link", name="Your progress").click()
    progress = page.locator("#loopcourse-progress")
    expect(progress.locator("tbody tr").first).to_contain_text("forgot-tool-use")
    progress.get_by_role("link", name="1. ").click()
    exercise.wait_for("course/01_loop.ipynb")
    assert len(page.context.pages) == 1
    for name in ("Lesson 01_loop.ipynb", "Exercise 01_loop.ipynb"):
        expect(page.get_by_role("tab", name=name)).to_be_visible()


@pytest.mark.slow
def test_a_terminal_has_the_course_though_the_server_has_no_terminal_of_its_own(lab, workspace):
    lab.close_all()
    lab.command("terminal:create-new")
    lab.page.locator(".xterm").click()
    lab.page.keyboard.type("which loopcourse python > found; exit\n")
    expect(lab.page.locator(".xterm")).to_have_count(0)
    found = (workspace / "found").read_text().splitlines()
    assert found == [f"{sysconfig.get_path('scripts')}/{name}" for name in ("loopcourse", "python")]
