"""A beginner's slip is told in words that name it, where the bug's name alone would not."""

from dataclasses import replace

import pytest

from autograder.diagnosis.wording import show_value
from autograder.lessons.to_json import to_json
from autograder.material import lessons
from tests.answers import Answer, all_answers, grade_answer

(LOOP,) = [answer for answer in all_answers() if str(answer) == "01_loop-run_agent-plain"]
TASK = '{"role": "user", "content": task}'


def first_finding(answer):
    finding = grade_answer(answer).findings[0]
    return f"{finding.bug}: {finding.message}"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("max_tokens=1024, ", "", "each given by name"),
        ("model=MODEL", 'model="MODEL"', "no model named 'MODEL'"),
        (TASK, "task", "`messages` must be a list of dicts"),
        (TASK, "user(task)", "from the lesson"),
        ("tools=tools", "tools=[tools]", "`tools` must be a list of dicts"),
        ("tools=tools", "tools=functions", "The `functions` stay with you"),
        ("b.type", 'b["type"]', "an object, not a dict"),
        ("in reply.content", "in reply", "blocks are in `reply.content`"),
        ('"content": reply.content', '"content": reply', "the whole response object"),
        ('"content": reply.content', '"content": [reply.content]', "a list inside a list"),
        ('"content": reply.content', '"content": reply.content[0]', "one bare block"),
        ("messages.append", "messages = messages.append", "returns None"),
        ("functions[", "FUNCTIONS[", "The example's FUNCTIONS"),
        ("functions[", "tools[", "by its name, use `functions`"),
        ("**call.input", "call.input", "`**` spreads it"),
        ("**call.input", "**json.loads(call.input)", "a dict already"),
        ("str(output)", "functions[call.name]", "it was never called"),
        ('"type": "tool_result", ', "", 'a result with no "type"'),
        ('"tool_result"', '"result"', 'a result with the type "result"'),
        ('"".join', '", ".join', "Only whitespace may be added"),
        ("raise Runtime", "return Runtime", "until `raise` stands before it"),
    ],
)
def test_a_slip_in_the_loop(old, new, words):
    assert old in LOOP.code
    assert words in first_finding(replace(LOOP, code=LOOP.code.replace(old, new)))


SCHEMA = (
    "{'name': fn.__name__, 'description': fn.__doc__, "
    "'input_schema': {'type': 'object', 'properties': {'item': {'type': str}}}}"
)
FAILED = (
    "[{'type': 'tool_result', 'tool_use_id': c.id, 'content': (functions[c.name](**c.input), "
    "ValueError('no'))[1]} for c in calls]"
)
NO_TOOLS = (
    "run_agent(replay([[{'type': 'tool_use', 'name': 'f', 'input': {}}]])[0], 'Go', [], {'f': str})"
)


@pytest.mark.parametrize(
    ("number", "part", "function", "words"),
    [
        (1, "final_text", "reply: print(reply)", "Printing the text does not return it"),
        (1, "fixed_agent", "*args: None", "no lines are indented under it"),
        (2, "tool_schema", "fn: fn.name", "code-raised"),
        (2, "tool_schema", f"fn: {SCHEMA}", "schema for `item` is {'type': <class 'str'>}"),
        (2, "run_tool", "*args, **kwargs: 'Unknown'", "It returned 'Unknown'"),
        (2, "calculate", "text: OPERATORS[ast.Add()]", "look up `type(node.op)`"),
        (2, "calculate", "text: eval(text)", "must be returned as a string"),
        (3, "next_step", "reply: 'Done'", "spelt exactly so"),
        (3, "run_calls", "calls, functions, approve=None: approve()", "No `approve` was given"),
        (3, "run_calls", f"calls, functions, approve=None: {FAILED}", "gives ValueError('no') as"),
        (5, "case_files", ": {'Kettle': (1, 'model-misread')}", "not the name of a case"),
        (5, "case_files", ": {'kettle': ('model-misread', 1)}", "the cause first"),
        (5, "find_fault", "messages: 'None'", "Return None, or"),
        (5, "find_fault", "messages: [m.role for m in messages] or None", "a plain dict"),
        (5, "verify_loop", f"run_agent, replay: {NO_TOOLS} == ''", "given no `tools`"),
    ],
)
def test_a_slip_in_a_small_part(number, part, function, words):
    answer = Answer(lessons()[number - 1], part, "slip", f"{part} = lambda {function}", None)
    assert words in first_finding(answer)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"type": "request"}\n', 'has no "event" key'),
        ('{"event": "request"}{"event": "reply"}', "no newline between them"),
        ('{\n  "event": "request"\n}\n', "goes on over more lines"),
        ('{"event": "request"}\n{"event": "reply"}\n', "missing required field `messages`"),
    ],
)
def test_a_slip_in_a_trace_file(line, words):
    code = f"""{LOOP.code}
def run_traced(client, task, tools, functions, path, secrets=(), max_turns=10):
    path.write_text({line!r})
    return run_agent(client, task, tools, functions, max_turns)
"""
    assert words in first_finding(Answer(lessons()[4], "run_traced", "slip", code, None))


def test_recorded_data_is_shown_as_python_wrote_it():
    value = {"a": [1, None, "b", ValueError("no")], "c": {"d": int}}
    assert show_value(to_json(value)) == repr(value)
