import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_approve_writes(lab):
    widget = lab.widget("06_ship_a_project")
    status, files = widget.get_by_role("status"), widget.locator("pre")

    def press(name):
        widget.get_by_role("button", name=name).press("Enter")

    expect(status).to_contain_text("Write returns.md?")
    expect(files.filter(has_text="60 days")).to_have_count(0)
    press("Approve")
    expect(status).to_contain_text("Write faq.md?")
    press("Deny")
    expect(widget).to_contain_text("I wrote returns.md. I could not write faq.md.")
    expect(files.filter(has_text="60 days")).to_have_count(1)
    press("Start again")
    expect(status).to_contain_text("Write returns.md?")

    press("Next task")
    expect(status).to_contain_text("Write ../payroll.txt?")
    press("Approve")
    expect(widget).to_contain_text("../payroll.txt is outside the folder")
