from playwright.sync_api import expect


def test_brake_bench(lab):
    widget = lab.widget("03_brakes")
    verdict = widget.get_by_role("status")
    expect(verdict).to_contain_text("Stopped by max_turns after 10 model calls")
    expect(widget.get_by_label("Tokens")).to_have_value("off")
    widget.get_by_label("Turns").select_option(label="off")
    expect(verdict).to_contain_text("No brake fired")
    widget.get_by_label("Repeats").press("3")
    expect(verdict).to_contain_text("Stopped by stuck after 3 model calls")
    widget.get_by_label("A model that").select_option(label="polls, and is getting there")
    expect(verdict).to_contain_text("Answered after 6 model calls")
