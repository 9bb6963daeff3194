"""A turn that the API pauses, and a request that it never answers."""

import sys
from math import inf

import anthropic
import httpx2
import openai
import pytest

from autograder.audit import clients
from autograder.errors import UnusableInput
from tests.audit.agents import AGENT, JAVASCRIPT, PYTHON, audited, bugs, changed, needs_node

TOOLS = '("get_order", "wipe")]'
STOPS = '"tool_use": None,', '"tool_use": None, "pause_turn": None,'
OWN_CALLS = 'if "input" in b', 'if b["type"] == "tool_use"'
SEARCH = '{"type": "web_search_20250305", "name": "web_search"}'


def pausing(folder, resume, tool=SEARCH):
    ends = "    if not calls or"
    resumes = f'    if said[0]["content"][-1]["type"] == "server_tool_use":\n        {resume}\n'
    return changed(folder, TOOLS, f"{TOOLS} + [{tool}]", *STOPS, *OWN_CALLS, ends, resumes + ends)


@pytest.mark.parametrize(
    "tool",
    [
        SEARCH,
        '{"type": "web_fetch_20250910", "name": "web_fetch"}',
        '{"type": "code_execution_20250825", "name": "code_execution"}',
    ],
)
def test_an_agent_that_resumes_a_paused_turn_passes(tmp_path, tool):
    command = pausing(tmp_path, "conversation += said; continue", tool)
    for only in ("pause", "thinking,repeat,pause,split-answer"):  # alone, and in a shared run
        report = audited(*command, only=[only], strict=True)
        assert {each.status for each in report.scenarios} == {"passed"}, report.findings


@pytest.mark.parametrize(
    "resume",
    [
        "pass",
        "sys.exit('Unexpected stop reason.')",
        "continue",
        "conversation += [*said, {'role': 'user', 'content': 'Go on.'}]; continue",
        "conversation += [*said, {'role': 'user', 'content': []}]; continue",
        "conversation += [{'role': 'assistant', 'content': text}]; continue",
    ],
)
def test_a_paused_turn_that_is_not_resumed_is_named(tmp_path, resume):
    report = audited(*pausing(tmp_path, resume), only=["pause"])
    assert bugs(report.findings) == ["pause-turn-taken-as-done"]


def test_the_agents_own_tool_named_web_search_never_pauses(tmp_path):
    command = pausing(tmp_path, "pass", 'TOOLS[API]("web_search")')
    assert audited(*command, only=["pause"]).scenarios[0].status == "not tested"


def test_a_stall_is_tested_only_against_a_limit_that_the_user_gives():
    command = *PYTHON, AGENT, "chat"
    request, stream = audited(*command, only=["stall,stream-stalls"]).scenarios
    assert request.status == "not tested" and "--max-wait" in request.detail
    assert stream.detail == "The agent does not stream."
    assert bugs(audited(*command, only=["stall"], max_wait=0.2).findings) == ["timeout-too-long"]
    with pytest.raises(UnusableInput, match="--max-wait"):
        audited(*command, max_wait=0)


@pytest.mark.parametrize(
    ("then", "found"),
    [
        ("continue", []),
        ("server.close(); time.sleep(3); continue", []),  # it has stopped waiting for the reply
        ("sys.exit('The API did not answer.')", []),
        ("sys.exit()", ["failure-exits-zero"]),
    ],
)
def test_an_agent_with_a_timeout_may_try_again_or_fail(tmp_path, then, found):
    handles = f"except TimeoutError:\n            {then}\n        except ConnectionError:"
    command = changed(
        tmp_path, '("//")[1])', '("//")[1], timeout=1)', "except ConnectionError:", handles
    )
    report = audited(*command, only=["stall"], max_wait=1.5, strict=True)
    assert bugs(report.findings) == found
    assert report.scenarios[0].status == ("failed" if found else "passed")


@needs_node
@pytest.mark.parametrize(("habit", "status"), [("", "passed"), ("times-only-headers", "failed")])
def test_a_timeout_must_cover_the_whole_stream(habit, status):
    report = audited(
        *JAVASCRIPT, "brief", habit, tools=["weather"], only=["stall,stream-stalls"], max_wait=2
    )
    assert [each.status for each in report.scenarios] == ["passed", status]
    assert bugs(report.findings) == ["timeout-too-long"] * (status == "failed")


@pytest.mark.parametrize("sdk", [anthropic.Anthropic, openai.OpenAI])
@pytest.mark.parametrize(
    ("given", "seconds"), [({}, 600), ({"timeout": 7}, 7), ({"timeout": None}, inf)]
)
def test_a_python_sdk_tells_its_timeout(sdk, given, seconds):
    sent = []

    def answer(request):
        sent.append(dict(request.headers))
        return httpx2.Response(200, json={"data": []})

    http = httpx2.Client(transport=httpx2.MockTransport(answer))
    sdk(api_key="unused", http_client=http, **given).models.list()
    assert clients.timeout(sent[0]) == seconds
    if seconds == inf:
        assert clients.timeout(sent[0] | {"x-stainless-package-version": "1.2.0"}) is None


def test_a_client_with_no_timeout_gets_advice_unless_a_stall_can_show_more(tmp_path):
    headers = {"x-stainless-lang": "python", "x-stainless-package-version": "2.0.0"}
    command = changed(tmp_path, "json.dumps(body))", f"json.dumps(body), {headers})")
    report = audited(*command, only=["rounds"])
    assert (report.findings, bugs(report.advice)) == ([], ["timeout-too-long"])
    assert audited(*command, only=["rounds"], max_wait=5, strict=True).passed


SDK_AGENT = """
import anthropic

@anthropic.beta_tool
def get_order(id: int) -> str:
    "Look up an order."
    return f"order {id} is a kettle"

*_, reply = anthropic.Anthropic(timeout=2).beta.messages.tool_runner(
    model="claude-sonnet-5-5",
    max_tokens=500,
    tools=[get_order, %s],
    messages=[{"role": "user", "content": "Where is my order?"}],
)
print(reply.content[-1].text)
"""


def test_the_sdks_tool_runner_gets_past_both(tmp_path):
    (tmp_path / "agent.py").write_text(SDK_AGENT % SEARCH, encoding="utf-8")
    report = audited(sys.executable, tmp_path / "agent.py", only=["pause,stall"], max_wait=5)
    assert [each.status for each in report.scenarios] == ["passed", "passed"], report.findings
