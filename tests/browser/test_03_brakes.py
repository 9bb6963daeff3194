import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_brake_bench(lab):
    widget = lab.widget("03_brakes")
    verdict = widget.get_by_role("status")
    expect(verdict).to_contain_text("Stopped by max_turns after 10 turns")

    def pick(row, option):
        buttons = widget.locator(".lc-pick", has_text=row)
        buttons.get_by_role("button", name=option, exact=True).press("Enter")

    pick("Turns", "off")
    expect(verdict).to_contain_text("No brake stopped it")
    pick("Repeats", "3")
    expect(verdict).to_contain_text("Stopped by stuck after 3 turns")
    pick("A model that", "polls, and makes progress")
    expect(verdict).to_contain_text("Answered after 6 turns")
