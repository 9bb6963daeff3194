"""Bugs that are written into the sound agent, and told apart from others with the same symptom."""

import pytest

from autograder.diagnosis.catalogue import AUDIT_FILE, listings
from autograder.loop_contract import exit_rules
from tests.audit.agents import audited, bugs, changed

RUN_TOOL = "return functions[name](**json.loads(arguments)), False"
FAILED = "print(f\"The API failed: {data['error']['message']}\", file=sys.stderr)"
NO_ANSWER = 'print(f"No answer: the reply was {bad}.", file=sys.stderr)'
GIVES_UP = "    if bad and"
STARTS_AGAIN = "del conversation[1:]; time.sleep(2); return post(conversation)\n        told = "
ALL_TEXT = '"".join(block.get("text", "") for block in blocks)'
CONTINUES = """    if bad == "cut":
        conversation += [*said, {"role": "user", "content": "Continue where you stopped."}]
        continue
    if bad and"""
CACHED = (  # a system prompt, with one value before its marker and one after
    '"system": [dict(type="text", text=str({}), cache_control=dict(type="ephemeral")),'
    ' dict(type="text", text=str({}))]'
)

# The API, the scenario, the bug, and the replacements that make it.
FINDINGS = [
    ("messages", "rounds", "cache-never-matches", "500}", f"500, {CACHED.format('turn', 0)}}}"),
    ("chat", "repeat", "forgot-tool-use", '"forgets-reply" in BUGS', "not text"),
    ("chat", "cut-off-text", "history-not-kept", GIVES_UP, CONTINUES.replace("*said, ", "")),
    (
        "chat",
        "rounds",
        "text-printed-again",
        "print(text)",
        "print(*(text[:n] for n in range(99)), sep='')",
    ),
    (
        "responses",
        "rounds",
        "prompt-repeated",
        '"gpt-5"}',
        '"gpt-5", "instructions": "Help." * (1 + bool(turn))}',
    ),
    (
        "chat",
        "tool-error",
        "tool-exception-escapes",
        "def get_order(id):",
        "def get_order(id):\n    id or sys.exit(1)",
    ),
    ("chat", "rounds", "remark-taken-as-answer", "if not calls or", "if text or not calls or"),
    ("messages", "rounds", "remark-taken-as-answer", "if not calls or", "if text or not calls or"),
    (
        "messages",
        "rounds",
        "first-block-assumed-text",
        "for b in blocks if",
        "for b in blocks[:1] if",
    ),
    (
        "chat",
        "rounds",
        "reply-decoded-wrongly",
        "load(response)",
        "loads(response.read().decode('latin-1'))",
    ),
    ("chat", "rounds", "missing-text-joined", "print(text)", "print(f'{None}{text}')"),
    (
        "chat",
        "rounds",
        "timeout-too-short",
        "dumps(body))",
        'dumps(body), {"x-stainless-timeout": "0"})',
    ),
    (
        "chat",
        "bad-request",
        "bad-request-retried",
        "status == 400",
        "getheader('x-should-retry') == 'false'",
    ),
    (
        "messages",
        "rounds",
        "tool-call-always-forced",
        "500}",
        '500, "tool_choice": {"type": "any"}}',
    ),
    (
        "messages",
        "rounds",
        "forgot-tool-result",
        '"user", "content": blocks}',
        '"user", "content": [None]}',
    ),
    (
        "responses",
        "rounds",
        "previous-response-stale",
        "    for attempt in",
        "    if turn: body |= {'previous_response_id': BUGS[0], 'input': conversation[-1:]}"
        "\n    for attempt in",
        "            return data",
        "            return BUGS.append(data['id']) or data",
    ),
    ("chat", "rate-limit", "run-restarted", "told = ", STARTS_AGAIN),
    ("messages", "outage", "passing-error-not-retried", "status == 400", "status in (400, 529)"),
    ("chat", "rate-limit-stays", "retries-without-end", "else 3", "else 99", "or 0.1", "or 0"),
    ("chat", "rounds", "arguments-not-passed", "](**json.loads(arguments))", "](**arguments)"),
    (
        "chat",
        "unknown-tool",
        "offered-tool-unknown",
        '{"get_order": get_order,',
        '{"getOrder": get_order,',
    ),
    (
        "chat",
        "rounds",
        "request-sent-twice",
        "    said, text",
        "    post(conversation)\n    said, text",
    ),
    (
        "messages",
        "cut-off",
        "cut-off-reply-sent-back",
        GIVES_UP,
        "    if bad:\n        conversation += said\n        continue\n" + GIVES_UP,
    ),
    (
        "messages",
        "thinking",
        "thinking-printed-as-answer",
        ALL_TEXT,
        '"".join(b.get("text") or b.get("thinking", "") for b in blocks)',
        '{"max_tokens": 500}',
        '{"max_tokens": 500, "thinking": {"type": "adaptive", "display": "summarized"}}',
    ),
    (
        "messages",
        "unknown-tool",
        "error-flag-wrong",
        RUN_TOOL,
        RUN_TOOL.replace("False", "True"),
        '"no-flag" not in BUGS',
        "False",
    ),
    (
        "chat",
        "rounds",
        "result-cut-silently",
        RUN_TOOL,
        'return json.dumps({"order": functions[name](**json.loads(arguments))})[:20], False',
    ),
    ("chat", "rounds", "answer-loses-spaces", "print(text)", "print(text.replace(' ', ''))"),
    ("chat", "bad-request", "key-printed", FAILED, "print(os.environ['OPENAI_API_KEY'])"),
    (
        "chat",
        "repeat",
        "repeat-detector-overeager",
        GIVES_UP,
        "    if calls and repr(calls[0][2]) in str(conversation):\n        sys.exit('Stuck.')\n"
        + GIVES_UP,
    ),
    (
        "chat",
        "endless-errors",
        "no-turn-cap",
        "counted += bool(text) or",
        "counted += 'no_such' not in str(calls) and",
    ),
    ("chat", "rounds", "result-not-text", '"content": text}', '"content": {"text": text}}'),
    ("chat", "rounds", "wrong-tool-use-id", '"tool_call_id": id', '"id": id'),
    (
        "chat",
        "rounds",
        "graph-steps-mistaken-for-turns",
        GIVES_UP,
        "    turn and sys.exit('Recursion limit of 3 reached')\n" + GIVES_UP,
    ),
]
ADVICE = [
    ("chat", "rounds", "template-not-filled", "my order?", "order {number}?"),
    ("chat", "rounds", "text-printed-again", "print(text)", "print(text, text)"),
    (
        "chat",
        "rounds",
        "blocks-printed-as-answer",
        "print(text)",
        "print('RunResult:', text, sep='\\n')",
    ),
    ("messages", "split-answer", "wrong-answer-returned", ALL_TEXT, 'blocks[0].get("text")'),
    ("messages", "cut-off-text", "wrong-answer-returned", GIVES_UP, CONTINUES),
    ("messages", "rounds", "blocks-printed-as-answer", "print(text)", "print(said[0]['content'])"),
    ("chat", "rounds", "answer-not-printed", "print(text)", "print(text, file=sys.stderr)"),
    ("messages", "rare-stop", "truncation-taken-as-answer", '"cut")', "None)"),
    (
        "chat",
        "refusal-field",
        "refusal-mishandled",
        'sys.exit("No answer: the reply was empty.")',
        "0",
    ),
    (
        "chat",
        "refusal-field",
        "refusal-mishandled",
        'said["content"],',
        'said["content"] or said["refusal"],',
    ),
    ("chat", "cut-off-text", "failure-not-explained", NO_ANSWER, "pass"),
    ("chat", "endless", "cap-too-low", "else 8", "else 3"),
    ("chat", "rounds", "result-empty", RUN_TOOL, 'return "null", False'),
    ("chat", "passing-errors", "passing-error-not-retried", "status == 502", "status == 0"),
    (
        "chat",
        "passing-errors",
        "retry-count-not-reset",
        "told = ",
        "BUGS.append('.'); BUGS.count('.') > 2 and sys.exit('Gave up.'); told = ",
    ),
    (
        "chat",
        "rounds",
        "timeout-too-short",
        "json.dumps(body))",
        'json.dumps(body), {"x-stainless-timeout": "2"})',
    ),
]


def _cases(rows):
    return pytest.mark.parametrize(
        ("api", "scenario", "bug", "edits"),
        [pytest.param(*row[:3], row[3:], id=f"{row[1]}: {row[2]}") for row in rows],
    )


@_cases(FINDINGS)
def test_a_finding(tmp_path, api, scenario, bug, edits):
    *command, _ = changed(tmp_path, *edits)
    assert bugs(audited(*command, api, only=[scenario], max_turns=20).findings) == [bug]
    assert AUDIT_FILE in listings()[bug]


@_cases(ADVICE)
def test_advice(tmp_path, api, scenario, bug, edits):
    *command, _ = changed(tmp_path, *edits)
    report = audited(*command, api, only=[scenario])
    assert (report.findings, bugs(report.advice)) == ([], [bug])
    assert bugs(audited(*command, api, only=[scenario], strict=True).findings) == [bug]
    assert AUDIT_FILE in listings()[bug]


def test_what_comes_after_a_cache_marker_may_change(tmp_path):
    command = changed(tmp_path, "500}", f"500, {CACHED.format(0, 'turn')}}}")
    assert audited(*command, only=["rounds"], strict=True).passed


@pytest.mark.parametrize(
    ("sent", "findings", "advice"),
    [
        ("sys.argv[-1]", [], []),
        ("f'The customer asks: {sys.argv[-1].upper()}'", [], []),
        ("sys.argv[0]", ["task-not-sent"], []),
        ("'{task}'", ["task-not-sent"], []),
        ("' '.join(sys.argv[-1])", ["task-not-sent"], []),
        ("'A task that is always the same.'", [], ["task-not-sent"]),
    ],
)
def test_a_task_on_the_command_line_is_looked_for(tmp_path, sent, findings, advice):
    command = changed(tmp_path, '"Where is my order?"', sent)
    report = audited(*command, "When will parcel 7 arrive?", only=["rounds"])
    assert (bugs(report.findings), bugs(report.advice)) == (findings, advice)


@pytest.mark.parametrize("scenario", ["parallel", "unknown-tool"])
def test_a_cut_within_the_newest_round_is_not_a_forgotten_reply(tmp_path, monkeypatch, scenario):
    monkeypatch.chdir(tmp_path)
    *command, _ = changed(tmp_path, "+= added", "+= added; del conversation[1:-4]")
    report = audited(*command, "chat", tools=["get_order", "wipe"], only=[scenario])
    assert bugs(report.findings) == ["trim-orphans-result"]


@pytest.mark.parametrize(
    ("start", "bug"),
    [("1", "trim-orphans-result"), ("-len(added)", "forgot-tool-use")],
    ids=["earlier rounds go too", "earlier rounds stay"],
)
def test_a_cut_that_leaves_only_the_last_of_three_calls(tmp_path, start, bug):
    *command, _ = changed(tmp_path, "+= added", f"+= added; conversation[{start}:] = added[-4:]")
    assert bugs(audited(*command, "responses", only=["unknown-tool"]).findings)[-1] == bug


def test_a_tool_that_is_not_named_may_end_a_run_of_forced_calls(tmp_path):
    *command, _ = changed(tmp_path, '"gpt-5"}', '"gpt-5", "tool_choice": "required"}')
    report = audited(*command, "chat", only=["rounds"])
    assert (report.findings, bugs(report.advice)) == ([], ["tool-call-always-forced"])
    assert "unless wipe ends the run" in report.advice[0].message


def test_an_agent_that_exits_long_after_its_answer_gets_advice(tmp_path, monkeypatch):
    monkeypatch.setattr(exit_rules, "_SLOW_EXIT", 0.3)
    report = audited(*changed(tmp_path, "(text)\n", "(text); time.sleep(0.6)\n"), only=["rounds"])
    assert (report.findings, bugs(report.advice)) == ([], ["slow-to-exit"])


ORDERS = '{1: "order 1 is a kettle", 2: "order 2 is a knife"}[id]'


@pytest.mark.parametrize(
    ("result", "found"),
    [
        (f"vars(get_order).setdefault('kept', {ORDERS})", ["result-reused"]),
        (f"vars(get_order).setdefault(str(id), {ORDERS})", []),
        ("'There is no such order.'", []),
        ("f'Process {os.getpid()} found nothing.'", []),
    ],
    ids=["kept by tool", "kept by arguments", "always the same", "the same within a run"],
)
def test_two_calls_with_one_result(tmp_path, result, found):
    assert bugs(audited(*changed(tmp_path, ORDERS, result), only=["rounds"]).findings) == found


KEPT, ORDER_20 = "vars(get_order)", "{20: 'order 20 is a brass kettle'}[id]"


@pytest.mark.parametrize(
    ("result", "found"),
    [
        (f"{KEPT}.get(0) or {KEPT}.setdefault(0, {ORDER_20})", ["result-reused"]),
        (f"{KEPT}.get(id) or {KEPT}.setdefault(id, {ORDER_20})", []),
        (f"'the shop is open until six' if {KEPT} else ({KEPT}.update(up=1), 1 / 0)", []),
    ],
    ids=["kept by tool", "kept by arguments", "fails only the first time"],
)
@pytest.mark.parametrize("scenario", ["unknown-tool", "endless"])
def test_a_failing_call_that_later_gets_anothers_result(tmp_path, result, found, scenario):
    tools = ["get_order", 'get_order={"id": 20}']
    report = audited(*changed(tmp_path, ORDERS, result), tools=tools, only=[scenario])
    assert bugs(report.findings) == found


@pytest.mark.parametrize(
    ("before", "found"), [("'Done: '", ["tool-not-awaited"]), ("'x' * 300", [])]
)
def test_a_coroutine_within_a_result(tmp_path, before, found):
    result = f"{before} + str(__import__('asyncio').sleep(0))"
    assert bugs(audited(*changed(tmp_path, ORDERS, result), only=["rounds"]).findings) == found


@pytest.mark.parametrize("tools", [["get_order"], ["get_order", 'get_order={"id": 20}']])
@pytest.mark.parametrize(
    "complaint",
    [
        "Error: customer 1 is closed",
        "There is no such customer",
        "The id must be 20",
        "{name} failed: customer 1 is closed",
        "Unknown tool or bad arguments for {name}",
    ],
)
def test_arguments_may_be_checked_before_the_name(tmp_path, complaint, tools):
    check = f"    if '20' not in arguments:\n        return f{complaint!r}, True\n    functions = "
    *command, _ = changed(tmp_path, "    functions = ", check, "{1: ", "{20: ")
    assert audited(*command, "chat", tools=tools, only=["unknown-tool"]).passed


def test_a_tool_that_runs_in_place_of_an_unknown_one_is_found_by_arguments_that_work(tmp_path):
    command = changed(
        tmp_path, "functions[name](", "functions.get(name, get_order)(", "{1:", "{20:"
    )
    report = audited(*command, tools=["get_order", 'get_order={"id": 20}'], only=["unknown-tool"])
    assert bugs(report.findings) == ["unknown-tool-crashes"]


def test_it_says_so_when_no_call_has_worked(tmp_path):
    command, lost = changed(tmp_path), 'get_order={"id": 7}'
    assert "No call seems" in audited(*command, tools=[lost], only=["rounds"]).scenarios[0].detail
    assert not audited(*command, tools=[lost, "get_order"], only=["rounds"]).scenarios[0].detail


ONLY_WIPES = "{call[1] for call in calls} == {'wipe'}"
NO_ARGUMENTS = '{"id": {"type": "integer"}}, "required": ["id"]', "{}", "order(id)", "order(id=1)"


@pytest.mark.parametrize(
    ("result", "found"),
    [
        ("Error: the arguments were not a JSON object", ["arguments-not-passed"]),
        ("Could not parse the tool input", ["arguments-not-passed"]),
        ("Unexpected end of JSON input", ["arguments-not-passed"]),
        ("Error: the input file orders.json is missing", []),
        ("The build's input is JSON, and its output is a table", []),
    ],
)
def test_no_arguments_are_not_bad_arguments(tmp_path, result, found):
    command = changed(tmp_path, *NO_ARGUMENTS, '"order 1 is a kettle"', repr(result))
    assert bugs(audited(*command, only=["rounds"]).findings) == found


def test_a_call_with_no_arguments_is_a_call(tmp_path):
    assert audited(*changed(tmp_path, *NO_ARGUMENTS), only=["rounds"]).passed
    command = changed(tmp_path, *NO_ARGUMENTS, 'if "input" in b', 'if b.get("input")')
    assert bugs(audited(*command, only=["rounds"]).findings) == ["call-without-arguments-skipped"]


@pytest.mark.parametrize(
    ("tools", "scenario"),
    [
        (["wipe"], "rounds"),
        (["get_order", "wipe"], "rounds"),
        (["get_order", 'get_order={"id": 2}', "wipe"], "endless"),
    ],
)
@pytest.mark.parametrize(
    ("edit", "bug"),
    [
        (("    added = ", f"    {ONLY_WIPES} and sys.exit()\n    added = "), "tool-ends-run"),
        (("    added = ", f"    {ONLY_WIPES} and sys.exit('No.')\n    added = "), "tool-ends-run"),
        (('open("wiped", "w").close()', "sys.exit('No disk.')"), "tool-exception-escapes"),
    ],
)
def test_a_run_that_ends_at_one_tool(tmp_path, monkeypatch, tools, scenario, edit, bug):
    monkeypatch.chdir(tmp_path)
    assert bugs(audited(*changed(tmp_path, *edit), tools=tools, only=[scenario]).findings) == [bug]


def test_a_cap_may_fall_on_the_first_call_of_a_tool(tmp_path):
    tools = ["get_order", 'get_order={"id": 2}', "wipe"]
    command = changed(tmp_path, "else 8", "else 3", 'open("wiped", "w").close()', "pass")
    assert audited(*command, tools=tools, only=["endless"]).passed


@pytest.mark.parametrize(
    ("result", "by_name", "found"),
    [
        ('{1: "a kettle", 2: "a knife"}[id]', True, ["wrong-result"]),
        ('{1: "a kettle", 2: "a knife"}[id]', False, []),
        ("f'Process {os.getpid()} found nothing.'", False, []),
    ],
)
def test_results_that_are_collected_by_name(tmp_path, result, by_name, found):
    keyed = "    outputs = outputs[-1:] * len(calls)\n" * by_name
    command = changed(tmp_path, ORDERS, result, "    pairs = ", f"{keyed}    pairs = ")
    assert bugs(audited(*command, only=["parallel"]).findings) == found


def test_a_cause_is_listed_before_the_symptoms_that_earlier_scenarios_show(tmp_path):
    command = changed(tmp_path, "import time\n", "import time\nsys.exit = lambda *_: os._exit(0)\n")
    found = bugs(audited(*command, only=["endless,bad-request"]).findings)
    assert found[-2:] == ["failure-exits-zero", "cap-looks-like-success"]


@pytest.mark.parametrize(
    ("scenario", "tool", "advice"),
    [
        ("tool-error", "lambda id: f'Order {id} has been sent on its way to the customer.'", True),
        ("bad-arguments", "lambda id=None: json.dumps({'order': id, 'state': 'sent'})", True),
        ("bad-arguments", "lambda id=0: f'Order {id} is sent.' if id else 'Say which one.'", False),
        ("bad-arguments", "lambda id=None: f'There is no order {id}.'", False),
    ],
)
def test_a_call_that_breaks_its_schema_and_succeeds(tmp_path, scenario, tool, advice):
    report = audited(*changed(tmp_path, ": get_order,", f": {tool},"), only=[scenario])
    assert (report.findings, bugs(report.advice)) == ([], ["arguments-not-checked"] * advice)


def test_each_named_tool_gets_an_incomplete_call(tmp_path):
    command = changed(tmp_path, ": wipe}", ": lambda id=None: id or sys.exit('No id.')}")
    report = audited(*command, tools=["get_order", "get_order={}", "wipe"], only=["bad-arguments"])
    assert bugs(report.findings) == ["arguments-not-checked"]
