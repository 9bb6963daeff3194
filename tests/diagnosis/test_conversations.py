"""A sound conversation yields no finding, and one planted fault yields that fault."""

import pytest
from hypothesis import given

from autograder.diagnosis.comparison import compare_conversations
from autograder.diagnosis.conversation import conversation_faults
from autograder.diagnosis.repeats import stuck_calls, stuck_finding
from autograder.pairing import answered_calls
from tests.conversations import PLANTED, TASK, conversations, seeded
from tests.model.bodies import TOOL, assistant, body, call, result, send, text, user


def bugs(messages):
    found, calls = list(conversation_faults(messages)), answered_calls(messages)
    if places := stuck_calls(calls):
        found.append(stuck_finding(calls[places[0]], places))
    return [finding.bug for finding in found]


@seeded
@given(conversations())
def test_a_sound_conversation_is_accepted_and_yields_no_finding(messages):
    assert send(body(*messages[:-1], tools=[TOOL])).ok
    assert bugs(messages) == []


@pytest.mark.parametrize("bug", PLANTED)
@seeded
@given(conversations())
def test_a_planted_fault_yields_that_fault(bug, messages):
    assert bugs(PLANTED[bug](messages)) == [bug]


def test_results_left_out_between_two_replies():
    assert bugs([TASK, assistant(call("a")), assistant(text("Done."))]) == ["forgot-tool-result"]
    messages = [TASK, assistant(call("a")), assistant(call("b")), user(result("b"))]
    assert bugs(messages) == ["forgot-tool-result"]


def test_a_reply_appended_for_each_call_is_one_fault():
    reply = assistant(*map(call, "abc"))
    rounds = [m for id in "abc" for m in (reply, user(result(id, f"about {id}")))]
    assert bugs([TASK, *rounds]) == ["assistant-turn-duplicated"]


@pytest.mark.parametrize(
    ("inputs", "results", "stuck"),
    [
        ("aaa", "xxx", True),
        ("aa", "xx", False),
        ("ababa", "xxxxx", True),
        ("abc", "xxx", False),
        ("aaa", "xyx", False),
        ("aabcdefgha", "x" * 10, True),
        ("aabcdefghia", "x" * 11, False),
    ],
)
def test_what_counts_as_stuck(inputs, results, stuck):
    messages = [TASK]
    for input, output in zip(inputs, results, strict=True):
        messages += [
            assistant(call("same-id", input={"q": input})),
            user(result("same-id", output)),
        ]
    assert bugs(messages) == ["stuck-loop"] * stuck


def test_a_comparison_marks_the_block_at_fault():
    def marks(*sent):
        rows = compare_conversations(sent, [user(result("a"), result("b"))]).rows
        return [row.mark for row in rows]

    assert marks(user(result("b"))) == ["missing", ""]
    assert marks(user(result("a")), user(result("b"))) == ["", "differs"]


def test_a_long_comparison_shows_only_the_difference():
    needed = [TASK, *[assistant(call()), user(result())] * 5000]
    rows = compare_conversations(needed[:-2] + needed[-1:], needed).rows
    assert [row.mark for row in rows if row.mark] == ["missing"] and len(rows) < 10
