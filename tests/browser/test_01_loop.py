import nbformat
import pytest
from playwright.sync_api import expect

from autograder.material import Lesson


def test_step_through(lab):
    widget = lab.widget("01_loop")
    messages = widget.locator(".lc-message")
    expect(messages).to_have_count(1)
    widget.get_by_role("button", name="Next step").press("Enter")
    expect(messages).to_have_count(2)
    expect(widget).to_contain_text("get_order(id=8213)")

    widget.get_by_label("Append the reply").uncheck()
    expect(widget).to_contain_text("unexpected `tool_use_id`")
    expect(messages).to_have_count(2)
    widget.get_by_label("Append the results").uncheck()
    expect(widget).to_contain_text("No answer after 10 turns")
    expect(messages).to_have_count(1)
    widget.get_by_label("Append the reply").check()
    widget.get_by_label("Append the results").check()
    expect(widget).to_contain_text("Order 8213 is at the Leeds depot")
    expect(messages).to_have_count(6)


@pytest.mark.slow
def test_a_reopened_lesson_shows_a_still_and_its_terms_open_the_glossary(lab):
    expect(lab.widget("01_loop")).to_be_visible()
    expect(lab.notebook.locator(".lc-still")).to_be_hidden()

    lab.open("course/01_loop.ipynb")  # which saves it, and ends its kernel
    cells = nbformat.read(Lesson("01_loop").lesson_path, 4).cells
    cell = lab.select(next(cell.id for cell in cells if "step_through(" in cell.source))
    expect(cell.locator(".lc-still")).to_be_visible()
    expect(cell.get_by_text("model not found")).to_be_attached()
    expect(cell.get_by_text("model not found")).to_be_hidden()

    cell = lab.select(next(cell.id for cell in cells if "#tool-call)" in cell.source))
    cell.get_by_role("link", name="tool call").click()
    glossary = lab.page.locator(".jp-MarkdownViewer")
    expect(glossary.get_by_role("heading", name="tool call")).to_be_in_viewport()
