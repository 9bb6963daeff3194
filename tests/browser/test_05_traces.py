import pytest
from playwright.sync_api import expect

from autograder.material import Lesson
from tests.answers import notebook


@pytest.mark.slow
def test_trace_viewer(lab):
    widget = lab.widget("05_traces")
    context, outcome = widget.locator(".lc-context"), widget.locator(".lc-outcome")
    expect(context.locator(".lc-message")).to_have_count(1)

    widget.get_by_role("button", name="Next turn").press("Enter")
    expect(outcome).to_contain_text("damaged on the van")

    widget.get_by_role("slider").press("ArrowRight")
    expect(context.locator(".lc-message")).to_have_count(5)
    expect(context).to_contain_text("due by 6pm")
    expect(context).not_to_contain_text("damaged")
    expect(widget).to_contain_text("tokens in")


@pytest.mark.slow
def test_case_files(lab):
    lab.open("exercises/05_traces/05_traces.ipynb")
    lab.run("given")
    cells = notebook(Lesson("05_traces"), {})["cells"]
    widget = lab.run(next(cell["id"] for cell in cells if "(CASES)" in "".join(cell["source"])))
    expect(widget).to_contain_text("only-one-call-answered")
    widget.get_by_role("button", name="pan").press("Enter")
    for _ in range(3):
        widget.get_by_role("button", name="Next turn").press("Enter")
    expect(widget).to_contain_text("conversation changed from message 0")
