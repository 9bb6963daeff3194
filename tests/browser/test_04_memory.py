import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_compare_strategies(lab):
    widget = lab.widget("04_memory")
    status = widget.get_by_role("status")
    expect(status).to_contain_text("Right answer after 41 turns and $0.291")
    widget.get_by_label("Caching").press("Space")
    expect(status).to_contain_text("$0.035")
    widget.get_by_label("Context window").press("Space")
    expect(status).to_contain_text("prompt is too long")
    widget.get_by_role("button", name="summarise").press("Enter")
    expect(status).to_contain_text("Right answer after 43 turns")
