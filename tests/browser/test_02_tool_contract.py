import pytest
from playwright.sync_api import expect


@pytest.mark.slow
def test_edit_a_call(lab):
    widget = lab.widget("02_tool_contract")
    expect(widget).to_contain_text("$.id: '8213' is not of type 'integer'")
    expect(widget).to_contain_text("brass kettle")

    explain = widget.get_by_label("Errors say what went wrong")
    explain.press("Space")
    expect(widget).to_contain_text("something has gone wrong")
    expect(widget).not_to_contain_text("brass kettle")
    explain.press("Space")

    arguments = widget.get_by_label("Arguments")
    arguments.fill('{"id": 8231}')
    expect(widget).to_contain_text("Could you check the number?")
    arguments.fill('{"id": ')
    expect(widget).to_contain_text("Arguments are always a JSON object")
    arguments.fill('{"id": "<b>8213</b>"}')
    expect(widget).to_contain_text("'<b>8213</b>' is not of type")
    widget.get_by_label("Tool", exact=True).fill("get_ordr")
    expect(widget).to_contain_text("Unknown tool.")
