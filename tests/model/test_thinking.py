import pytest

from autograder.model.script import Call, Reply, Think
from tests.model.bodies import ASK, MARK, TOOL, always, assistant, body, result, send, text, user

UNBOUND = "The block is bound to a different conversation"


@pytest.fixture
def history():
    """Three rounds; the second one's thinking is redacted."""
    messages = [ASK]
    for think in (Think("First."), Think(redacted=True), Think()):
        reply = send(body(*messages, tools=[TOOL]), always(Reply(think, Call("look")))).response
        messages += [assistant(*reply["content"]), user(result(reply["content"][1]["id"]))]
    return messages


def error(messages, bind=True, **more):
    return send(
        body(*messages, **{"tools": [TOOL], **more}), always(None, bind_thinking=bind)
    ).error


@pytest.mark.parametrize("dropped", [(), (1,), (1, 3), (5,), (3, 5), (1, 5), (1, 3, 5)])
def test_the_oldest_and_newest_blocks_may_go(history, dropped):
    for index in dropped:
        del history[index]["content"][0]
    assert error(history) == ""


def test_a_gap_is_rejected(history):
    del history[3]["content"][0]
    assert error(history).startswith("messages.5.content.0: ")
    assert UNBOUND in error(history)


def test_a_changed_prefix_is_rejected_where_blocks_are_bound(history):
    assert UNBOUND in error(history, system="New.")
    assert UNBOUND in error(history, tools=[])
    trimmed = [ASK, *history[3:]]
    assert UNBOUND in error(trimmed)
    assert error(trimmed, bind=False) == error(trimmed, model="claude-sonnet-5") == ""


def test_the_same_content_in_another_form_is_no_change(history):
    history[0] = user(text(ASK["content"], cache_control=MARK, citations=None))
    call = history[1]["content"][1]
    history[1]["content"][1] = {key: call[key] for key in ("input", "name", "id", "type")}
    history[2]["content"][0].update(content=[text("seen")], is_error=False)
    assert error(history, system="") == ""


@pytest.mark.parametrize(
    ("index", "change", "wording"),
    [
        (5, {"thinking": "Other."}, "blocks in the latest assistant message cannot be modified"),
        (1, {"thinking": "Other."}, "Invalid `signature` in `thinking` block"),
        (5, {"signature": "made up"}, "Invalid `signature` in `thinking` block"),
        (3, {"data": "A" * 48}, "Invalid `data` in `redacted_thinking` block"),
    ],
)
def test_an_altered_block_is_always_rejected(history, index, change, wording):
    history[index]["content"][0].update(change)
    assert wording in error(history, bind=False)
