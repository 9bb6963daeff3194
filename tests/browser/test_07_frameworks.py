import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_failure_bench(lab):
    widget = lab.widget("07_frameworks")
    failed = widget.locator(".lc-failed")
    expect(widget.locator(".lc-card")).to_have_count(4)
    expect(failed).to_contain_text(["LangGraph", "create_agent"])

    widget.get_by_role("button", name="Wrong arguments").press("Enter")
    expect(failed).to_have_count(0)
    widget.get_by_role("button", name="A refusal").press("Enter")
    expect(failed).to_contain_text(["That customer lives at"] * 3)
    expect(widget).to_contain_text("ModelRefusalError")
    widget.get_by_role("button", name="An empty reply").press("Enter")
    expect(failed).to_contain_text(["an empty string"] * 4)
