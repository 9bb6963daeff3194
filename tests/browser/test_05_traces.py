from playwright.sync_api import expect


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
