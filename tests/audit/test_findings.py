import json
import sys

import pytest

from autograder.audit.options import Options
from autograder.audit.running import Runner
from autograder.audit.scenarios import chosen
from autograder.audit.tools import NamedTool
from autograder.diagnosis.catalogue import AUDIT_FILE, listings
from autograder.views.audit import audit_json
from tests.audit.agents import AGENT, JAVASCRIPT, PYTHON, audited, bugs, changed, needs_node


@pytest.mark.parametrize(("api", "passed"), [("messages", 20), ("chat", 19), ("responses", 19)])
def test_a_sound_agent_gets_no_finding_even_when_strict(api, passed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = audited(*PYTHON, AGENT, api, "trims", strict=True)
    assert report.findings == []
    assert [each.status for each in report.scenarios].count("passed") == passed
    assert not (tmp_path / "wiped").exists()  # the tool that was not named


@pytest.mark.parametrize(
    ("agent", "scenario", "bug"),
    [
        ("messages forgets-reply", "rounds", "forgot-tool-use"),
        ("responses forgets-reply", "rounds", "forgot-tool-use"),
        ("responses wrong-id", "rounds", "wrong-tool-use-id"),
        ("chat last-round-only", "rounds", "history-not-kept"),
        ("chat one-round", "rounds", "single-round-only"),
        ("chat goes-on", "rounds", "continues-after-answer"),
        ("responses forgets-tools", "rounds", "tools-not-sent"),
        ("chat one-call", "parallel", "only-one-call-answered"),
        ("messages swaps", "parallel", "wrong-result"),
        ("messages drops-thinking", "thinking", "thinking-block-dropped"),
        ("responses drops-thinking", "thinking", "thinking-block-dropped"),
        ("messages first-block", "thinking,repeat", "first-block-assumed-text"),
        ("chat unknown-tool", "unknown-tool", "unknown-tool-crashes"),
        ("chat tool-raises", "tool-error", "tool-exception-escapes"),
        ("responses parses-unguarded", "bad-arguments", "arguments-not-checked"),
        ("chat ignores-cut", "cut-off", "truncated-call-executed"),
        ("responses ignores-cut", "cut-off-text", "truncation-taken-as-answer"),
        ("messages ignores-refused", "refusal", "refusal-mishandled"),
        ("chat ignores-refused empty-is-fine", "refusal", "refusal-mishandled"),
        ("messages first-block", "empty", "empty-reply-mishandled"),
        ("messages no-cap", "endless", "no-turn-cap"),
        ("chat counts-only-text", "endless", "no-turn-cap"),
        ("chat silent-cap", "endless", "cap-looks-like-success"),
        ("messages trims-badly", "endless", "trim-orphans-result"),
        ("chat ignores-retry-after", "rate-limit", "retry-after-ignored"),
        ("chat retries-400", "bad-request", "bad-request-retried"),
        ("messages exits-zero", "bad-request", "failure-exits-zero"),
        ("responses retries-for-ever", "outage", "retries-without-end"),
    ],
)
def test_a_bug_is_named(agent, scenario, bug):
    report = audited(*PYTHON, AGENT, *agent.split(), only=[scenario], max_turns=20)
    assert bugs(report.findings) == [bug]
    assert AUDIT_FILE in listings()[bug]  # it has hints for any language


@pytest.mark.parametrize(
    ("habit", "scenario", "bug", "status"),
    [
        ("drops-text", "rounds", "reply-not-kept-whole", "passed"),
        ("drops-text", "rate-limit", "reply-not-kept-whole", "passed"),
        ("drops-text", "bad-request", "reply-not-kept-whole", "passed"),
        ("no-flag", "unknown-tool", "error-not-flagged", "passed"),
        ("only-warns", "refusal", "refusal-mishandled", "not tested"),
        ("empty-is-fine", "empty", "empty-reply-mishandled", "passed"),
    ],
)
def test_what_some_sound_agents_do_is_advice_unless_strict(habit, scenario, bug, status):
    command = *PYTHON, AGENT, "messages", habit
    report = audited(*command, only=[scenario])
    assert (report.findings, bugs(report.advice), report.scenarios[0].status) == ([], [bug], status)
    assert bugs(audited(*command, only=[scenario], strict=True).findings) == [bug]


@pytest.mark.parametrize("scenario", ["rate-limit", "outage"])
def test_never_retrying_is_a_finding_only_if_an_sdk_would_have(tmp_path, scenario):
    once = "else 3", "else 1", "time.sleep(", "("
    report = audited(*changed(tmp_path, *once), only=[scenario])
    assert (report.findings, bugs(report.advice)) == ([], ["sdk-retries-disabled"])
    sdk = "json.dumps(body))", 'json.dumps(body), {"x-stainless-retry-count": "0"})'
    report = audited(*changed(tmp_path, *once, *sdk), only=[scenario])
    assert bugs(report.findings) == ["sdk-retries-disabled"]


def test_thinking_that_is_garbled_is_a_finding_on_any_model(tmp_path):
    unsigned = 'b | {"signature": ""} if "signature" in b else b for b in reply["content"]'
    older = "claude-sonnet-5-5", "claude-haiku-4-5"
    command = changed(tmp_path, *older, 'reply["content"]', f"[{unsigned}]")
    assert bugs(audited(*command, only=["thinking"]).findings) == ["thinking-block-dropped"]


def test_an_agent_that_asks_for_thinking_must_keep_the_redacted_kind(tmp_path):
    thinks = '{"max_tokens": 500}', '{"max_tokens": 500, "thinking": {"type": "adaptive"}}'
    assert audited(*changed(tmp_path, *thinks), only=["thinking"]).passed
    kept = '[b for b in reply["content"] if b["type"] != "redacted_thinking"]'
    command = changed(tmp_path, *thinks, 'reply["content"]', kept)
    assert bugs(audited(*command, only=["thinking"]).findings) == ["thinking-block-dropped"]


def test_a_retry_that_adds_the_task_again_is_a_finding(tmp_path):
    command = changed(tmp_path, "told = ", "conversation.append(conversation[0]); told = ")
    assert bugs(audited(*command, only=["rate-limit"]).findings) == ["prompt-repeated"]


def test_an_agent_that_gives_up_at_a_call_is_not_said_to_have_a_failing_tool(tmp_path):
    command = changed(
        tmp_path, "    if bad and", '    calls and sys.exit("Stopped: tool_use")\n    if bad and'
    )
    assert bugs(audited(*command, only=["rounds"]).findings) == ["single-round-only"]


def test_a_request_that_could_not_be_read_is_not_said_to_lack_its_history(tmp_path):
    unknown = '{"previous_response_id": "resp_0"} if turn else {}'
    *command, _ = changed(tmp_path, SETTINGS, unknown)
    (finding,) = json.loads(audit_json(audited(*command, "responses", only=["rounds"])))["findings"]
    assert finding["bug"] == "malformed-request" and "resp_0" in finding["api_error"]


SETTINGS = '{"max_tokens": 500} if API == "messages" else {}'


@pytest.mark.parametrize(
    ("api", "old", "new", "found"),
    [
        (
            "responses",
            SETTINGS,
            '{} if turn else {"instructions": "Help."}',
            "system-prompt-dropped",
        ),
        ("responses", SETTINGS, '{"instructions": f"It is turn {turn}."}', ""),
        ("responses", SETTINGS, '{"instructions": "Help." * (turn + 1)}', "prompt-repeated"),
        (
            "chat",
            "    said, text",
            "    conversation += conversation[:bool(turn)]\n    said, text",
            "prompt-repeated",
        ),
        ("chat", SETTINGS, '{"tool_choice": "required"}', "tool-call-always-forced"),
        ("chat", SETTINGS, '{"tool_choice": "auto" if turn else "required"}', ""),
    ],
)
def test_each_turns_prompt_is_compared_with_the_first(tmp_path, api, old, new, found):
    *command, _ = changed(tmp_path, old, new, '("get_order", "wipe")', '["get_order"]')
    assert bugs(audited(*command, api, only=["rounds"]).findings) == found.split()


@pytest.mark.parametrize(
    ("cap", "habit", "runs", "failed"),
    [(12, "sound", 14, []), (6, "sound", 15, []), (12, "parses-unguarded", 16, ["bad-arguments"])],
)
def test_scenarios_share_runs_and_each_gets_a_verdict(tmp_path, cap, habit, runs, failed):
    count = f"open({str(tmp_path / 'runs')!r}, 'a').write('.')\nAPI,"
    *command, _ = changed(tmp_path, "else 8", f"else {cap}", "API,", count)
    report = audited(*command, "chat", habit)
    assert [each.name for each in report.scenarios if each.status == "failed"] == failed
    assert [each.status for each in report.scenarios].count("passed") == 19 - len(failed)
    assert len((tmp_path / "runs").read_text()) == runs


def test_a_fault_that_todays_model_cannot_cause_is_advice(tmp_path):
    command = changed(tmp_path, "claude-sonnet-5-5", "claude-haiku-4-5")
    report = audited(*command, "drops-thinking", only=["thinking"])
    assert (report.findings, bugs(report.advice)) == ([], ["thinking-block-dropped"])


@pytest.mark.parametrize(
    ("api", "old", "new", "scenario", "bug"),
    [
        ("chat", 'f"Error: {error!r}"', "'{\"ok\": true}'", "unknown-tool", "error-uninformative"),
        ("chat", 'f"Error: {error!r}"', "'{\"error\": {}}'", "unknown-tool", "error-uninformative"),
        (
            "chat",
            'print(f"No answer: the reply was {bad}.", file=sys.stderr)',
            "sys.exit(print(said[0]['refusal']))",
            "refusal",
            "refusal-mishandled",
        ),
        (
            "chat",
            'f"Error: {error!r}"',
            "'' if name in functions else 'No such tool.'",
            "bad-arguments",
            "error-uninformative",
        ),
        (
            "chat",
            'sys.exit(0 if "silent-cap" in BUGS else ',
            "print(file=sys.stderr, end=",
            "endless",
            "cap-looks-like-success",
        ),
        (
            "chat",
            "    if bad and",
            "    if bad:\n        continue\n    if bad and",
            "cut-off-text",
            "identical-requests",
        ),
        (
            "chat",
            '    if "unknown-tool" in BUGS:',
            "    if 'id' in arguments:",
            "unknown-tool",
            "unknown-tool-crashes",
        ),
        (
            "messages",
            '"".join(block.get("text", "") for block in blocks)',
            'blocks[0].get("text")',
            "thinking",
            "first-block-assumed-text",
        ),
        ("chat", "print(text)", "print(text.strip())", "empty", "empty-reply-mishandled"),
        (
            "messages",
            "    try:\n        return",
            "    if 'wrong' in arguments:\n        raise type('ValidationError', (Exception,), {})"
            "\n    try:\n        return",
            "tool-error",
            "arguments-not-checked",
        ),
    ],
)
def test_a_bug_that_is_written_in_is_named(tmp_path, api, old, new, scenario, bug):
    *command, _ = changed(tmp_path, old, new)
    assert bugs(audited(*command, api, only=[scenario]).findings) == [bug]


def test_reversed_results_are_found_with_two_tools(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = audited(
        *PYTHON, AGENT, "chat", "swaps", tools=["get_order", "wipe"], only=["parallel"]
    )
    assert bugs(report.findings) == ["wrong-result"]


@pytest.mark.parametrize(("habit", "found"), [("sound", []), ("no-cap", ["no-turn-cap"])])
def test_asking_again_after_an_empty_reply_needs_a_cap(tmp_path, habit, found):
    again = "    if not (text or calls):\n        continue\n    if bad and"
    report = audited(
        *changed(tmp_path, "    if bad and", again), habit, only=["empty"], max_turns=20
    )
    assert bugs(report.findings) == found


def test_a_slow_agent_with_no_cap_is_given_more_time(tmp_path):
    command = changed(tmp_path, "    said, text", "    time.sleep(0.1)\n    said, text")
    report = audited(*command, "no-cap", only=["endless"], max_turns=25, timeout=2)
    assert bugs(report.findings) == ["no-turn-cap"]


def test_a_crash_in_every_run_is_named_once(tmp_path):
    command = changed(tmp_path, "    outputs = [", "    1 / 0\n    outputs = [")
    assert len(audited(*command, only=["rounds,unknown-tool,bad-arguments"]).findings) == 1


ASK_AGAIN = """    if bad == "cut":
        conversation.append({"role": "user", "content": "Again, but shorter."})
        continue
    if bad and"""
SUMMARISE = """    if turn:
        BUGS.append("forgets-tools")
        summary = read(post([*conversation, {"role": "user", "content": "Sum up."}]))[1]
        BUGS.pop()
        conversation[:] = [{"role": "user", "content": summary}]
    said, text"""
WRAP_UP = """BUGS.append("forgets-tools")
print(read(post(conversation))[1])
sys.exit()
sys.exit(0 if"""


@pytest.mark.parametrize(
    ("old", "new", "scenarios"),
    [
        ("    if bad and", ASK_AGAIN, "cut-off,cut-off-text"),
        ("    said, text", SUMMARISE, "rounds,endless"),
        ("sys.exit(0 if", WRAP_UP, "endless"),
        ("else 8", "else 3", "rounds,endless"),
        ('"claude-sonnet-5-5"', '"my-gateway/model"', "rounds"),
    ],
    ids=["asks again", "summarises", "asks for an answer at the cap", "low cap", "any model"],
)
def test_other_sound_habits_pass(tmp_path, old, new, scenarios):
    report = audited(*changed(tmp_path, old, new), only=[scenarios])
    assert {each.status for each in report.scenarios} == {"passed"}, report.findings


def test_the_answer_may_come_through_a_tool(tmp_path):
    finish = '    if calls and calls[0][1] == "wipe":\n        sys.exit()\n    if not calls or'
    command = changed(tmp_path, "    if not calls or", finish, "print(text)", "sys.exit(3)")
    assert audited(*command, only=["rounds"], finish="wipe").passed
    assert not audited(*command, only=["rounds"]).passed


@needs_node
@pytest.mark.parametrize(
    ("habit", "scenarios", "found"),
    [
        ("sound", "parallel,thinking,stream-pieces,stream-drops,stream-ends-early", []),
        ("asks-again", "stream-error", []),
        ("ends-at-error", "stream-ends-early,stream-error", ["broken-stream-taken-as-whole"]),
        ("asks-again", "stream-ends-early", []),
        ("asks-again keeps-broken", "stream-ends-early", ["broken-stream-not-discarded"]),
        ("cuts-lines", "parallel,stream-pieces", ["stream-pieces-not-joined"]),
        ("cuts-letters", "repeat,unknown-tool,stream-pieces", ["stream-pieces-not-joined"]),
        ("trusts-stream", "stream-ends-early", ["broken-stream-taken-as-whole"]),
        ("last-fragment", "rounds", ["stream-fragments-mishandled"]),
        ("last-fragment needs-nothing", "unknown-tool", ["stream-fragments-mishandled"]),
        ("overwrites", "stream-drops", ["broken-stream-not-discarded"]),
        ("no-await", "rounds", ["tool-not-awaited"]),
        ("no-await json", "rounds", ["tool-not-awaited"]),
        ("no-await json wraps", "rounds", ["tool-not-awaited"]),
        ("json wraps", "rounds", []),
        ("parses-nothing needs-nothing", "rounds", ["stream-fragments-mishandled"]),
        ("no-await throws", "rounds", ["tool-not-awaited"]),
        ("throws", "rounds", ["tool-exception-escapes"]),
        ("fails-at-the-end", "rounds", ["stream-event-crashes"]),
        ("in-seconds", "rounds", ["timeout-too-short"]),
        ("joins-undefined", "rounds", ["missing-text-joined"]),
        ("asks-again keeps-text", "stream-ends-early", ["broken-stream-not-discarded"]),
        ("asks-again prints-live", "stream-ends-early", []),
        ("loses-arguments", "stream-drops", ["broken-stream-not-discarded"]),
        ("carries-text", "rounds", ["text-carried-over"]),
        ("by-name", "parallel", ["wrong-result"]),
        ("asks-again for-ever", "stream-ends-early", ["retries-without-end"]),
        ("for-ever", "stream-drops", ["retries-without-end"]),
    ],
)
def test_a_streaming_agent_in_javascript(habit, scenarios, found):
    report = audited(*JAVASCRIPT, *habit.split(), tools=["weather", "forecast"], only=[scenarios])
    assert bugs(report.findings) == found
    assert "not tested" not in [each.status for each in report.scenarios]


@needs_node
def test_a_promise_is_named_before_the_error_that_it_hides():
    habits, tools = ("no-await", "json", "all-async"), ["weather", "weather={}", "forecast"]
    report = audited(*JAVASCRIPT, *habits, tools=tools, only=["unknown-tool,tool-error"])
    assert bugs(report.findings) == ["tool-not-awaited", "error-uninformative"]


@needs_node
def test_a_tool_that_is_not_awaited_may_fail_after_the_answer():
    habits = "no-await", "json", "throws", "late"
    report = audited(*JAVASCRIPT, *habits, tools=["weather"], only=["rounds"])
    assert bugs(report.findings) == ["tool-not-awaited"]


STREAMS = """
        lines = response.read().decode().splitlines()
        events = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
        data = next(event["response"] for event in reversed(events) if "response" in event)
        data["output"] = [e["item"] for e in events if e["type"] == "response.output_item.done"]
"""


@pytest.mark.parametrize("scenario", ["stream-ends-early", "stream-error"])
def test_a_stream_of_openais_that_ends_early(tmp_path, scenario):
    *command, _ = changed(
        tmp_path, "\n        data = json.load(response)\n", STREAMS, "{}\n", '{"stream": True}\n'
    )
    report = audited(*command, "responses", only=[scenario])
    assert bugs(report.findings) == ["broken-stream-taken-as-whole"]


CHAT_STREAM = """
import openai
tools = [{"type": "function", "function": {"name": "get_order", "parameters": {"type": "object"}}}]
messages = [{"role": "user", "content": "Where is my order?"}]
create = openai.OpenAI().chat.completions.create
list(create(model="gpt-5", messages=messages, tools=tools, stream=True))
"""


def test_the_sdk_raises_an_error_event_in_a_chat_stream():
    runner = Runner(
        Options(command=[sys.executable, "-c", CHAT_STREAM], tools=[NamedTool("get_order")])
    )
    raised = runner.run(*chosen(["stream-error"], [])).record.raised
    assert (raised.types, raised.message) == (["APIError"], "The server failed.")


def test_a_retry_cannot_build_on_a_response_that_never_ended(tmp_path):
    chains = """
        text = response.read().decode()
        events = [json.loads(line[6:]) for line in text.splitlines() if line.startswith("data: ")]
        if events and events[-1]["type"] != "response.completed":
            body["previous_response_id"] = events[0]["response"]["id"]
            continue
        data = events[-1]["response"] if events else json.loads(text)
"""
    *command, _ = changed(
        tmp_path, "\n        data = json.load(response)\n", chains, "{}\n", '{"stream": True}\n'
    )
    report = audited(*command, "responses", only=["stream-ends-early"])
    assert bugs(report.findings) == ["broken-stream-not-discarded"]


@pytest.mark.slow  # it takes a quiet machine to see that a wait is short
def test_retries_need_a_wait():
    report = audited(*PYTHON, AGENT, "chat", "no-backoff", only=["outage"])
    assert bugs(report.findings) == ["retries-without-waiting"]
