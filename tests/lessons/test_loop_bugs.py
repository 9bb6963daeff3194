"""Each of lesson 1's bugs, put into every reference loop, fails there under the same name."""

import re
from textwrap import dedent

import pytest

from autograder.material import lesson_with_part
from autograder.views.terminal import part_text
from tests.answers import Answer, grade_answer, reference

BY_HAND = [
    "fixed_agent",
    "run_agent",
    "run_guarded",
    "chat",
    "run_long",
    "run_resumable",
    "run_traced",
    "main",
]
FRAMEWORKS = ["with_tool_runner", "with_langgraph", "with_openai_agents"]
CAPPED = ["run_agent", "run_guarded", "run_traced", "main", *FRAMEWORKS]

# Every `messages.append(m)` in the loop becomes `messages.extend(WRONG(m))`. Each entry gives what
# is appended in place of a reply with calls, and in place of its results.
APPENDS = {
    "forgot-tool-use": ("[]", "[m]"),
    "forgot-tool-result": ("[m]", "[]"),
    "history-not-kept": ("[]", "[]"),
    "only-one-call-answered": ("[m]", "[user(blocks[:1])]"),
    "results-split-across-messages": ("[m]", "[user([b]) for b in blocks]"),
    "assistant-turn-duplicated": ("[m, m]", "[m]"),
    "wrong-tool-use-id": ("[m]", "[user([b | {'tool_use_id': 'toolu_1'} for b in blocks])]"),
    "result-sent-twice": ("[m]", "[user(blocks + blocks)]"),
    "result-in-wrong-role": ("[m]", "[m | {'role': 'tool'}]"),
    "result-as-plain-text": ("[m]", "[user(blocks[0]['content'])]"),
    "text-before-tool-result": ("[m]", "[user([{'type': 'text', 'text': 'Results:'}, *blocks])]"),
    "result-not-text": ("[m]", "[user([b | {'content': {'is': b['content']}} for b in blocks])]"),
    "wrong-result": ("[m]", "[user([b | {'content': b['content'][:80]} for b in blocks])]"),
    "thinking-block-dropped": ("[without('thinking')]", "[m]"),
    "reply-not-kept-whole": ("[without('text')]", "[m]"),
}
WRONG = """
def WRONG(m):
    blocks = [] if isinstance(m["content"], str) else m["content"]
    kind = lambda b: b["type"] if isinstance(b, dict) else b.type
    user = lambda content: {{"role": "user", "content": content}}
    without = lambda unwanted: m | {{"content": [b for b in blocks if kind(b) != unwanted]}}
    kinds = [kind(b) for b in blocks]
    return {} if "tool_use" in kinds else {} if "tool_result" in kinds else [m]
"""
TWICE = """
def TWICE(functions):
    import functools
    def twice(f):
        return functools.wraps(f)(lambda *a, **k: [f(*a, **k), f(*a, **k)][1])
    return {name: twice(f) for name, f in functions.items()}
"""


def edited(code, *edits):
    """The first of these (pattern, replacement) pairs that matches."""
    for pattern, replacement in edits:
        if re.search(pattern, code):
            return re.sub(pattern, replacement, code)
    raise AssertionError(f"nothing to edit: {edits}")


def on_entry(code, part, statement):
    """`statement` as the first thing that the loop does."""
    return edited(code, (rf'(?s)(def {part}\(.*?""".*?""")', rf"\1\n    {statement}"))


def wrong_appends(bug):
    def edit(code, part):
        code = edited(code, (r"messages\.append\((.*)\)\n", r"messages.extend(WRONG(\1))\n"))
        return WRONG.format(*APPENDS[bug]) + code

    return edit


def runs_twice(code, part):
    if part == "main":
        return TWICE + edited(code, (r"= (file_tools\(args.folder\))", r"= TWICE(\1)"))
    return TWICE + on_entry(code, part, "functions = TWICE(functions)")


def no_descriptions(code, part):
    if part in FRAMEWORKS:
        return on_entry(code, part, "for f in functions.values(): f.__doc__ = 'A tool.'")
    bare = "[{'name': t['name'], 'input_schema': t['input_schema']} for t in %s]"
    if part == "main":
        return edited(code, ('"tools": TOOLS', '"tools": ' + bare % "TOOLS"))
    return on_entry(code, part, "tools = " + bare % "tools")


def task_in_lower_case(code, part):
    if part == "main":
        return edited(code, (r"args\.task}", "args.task and args.task.lower()}"))
    name = "question" if part == "chat" else "task"
    return on_entry(code, part, f"{name} = {name}.lower()")


def first_text_only(code, part):
    first = "([b.text for b in reply.content if b.type == 'text'] or [''])[0]"
    if part == "main":
        code = edited(code, (r"print\(printable\(event.text\).*", "pass"))
        return edited(code, (r"    return reply\n", f"    print({first})\n    return reply\n"))
    return edited(
        code,
        (r"(final_text|text_in)\(reply\)", first),
        (r'"\\n".join\(block.text for .*"text"\)', first),
        (r'(state\["messages"\]\[-1\].text|result.final_output)', r"\1.splitlines()[0]"),
    )


def block_zero(code, part):
    return edited(
        code,
        (r"(final_text|text_in)\(reply\)", "reply.content[0].text"),
        (r'"\\n".join\(block.text for .*"text"\)', "reply.content[0].text"),
        (
            r"    return reply\n",
            "    reply.stop_reason == 'tool_use' or reply.content[0].text\n\\g<0>",
        ),
    )


def one_round(code, part):
    ends = {"run_guarded": "Outcome('done', '', messages)", "main": "'done'"}.get(part, "''")
    return edited(
        code,
        (
            r"( +)messages.append\((\{.*results?\]?\}|results_for.*)\)\n",
            rf"\g<0>\1return {ends}\n",
        ),
    )


def cap_changed_to(value):
    def edit(code, part):
        if part == "main":
            return edited(code, (r">= args.max_turns", f">= {value.format('args.max_turns')}"))
        return on_entry(code, part, f"max_turns = max_turns and {value.format('max_turns')}")

    return edit


def cap_is_a_success(code, part):
    if part in ("with_langgraph", "with_openai_agents"):
        catching = f"""
            async def {part}(*args, **kwargs):
                try:
                    return {"await " * (part == "with_openai_agents")}inner(*args, **kwargs)
                except Exception:
                    return "Sorry."
        """
        return code.replace(f"def {part}", "def inner") + dedent(catching)
    return edited(
        code,
        (r"raise RuntimeError\(.*\)", "return 'Sorry.'"),
        (r'return "max_turns"', 'return "done"'),
        (r"Outcome\(status,", 'Outcome("done",'),
    )


def remembers_functions(code, part):
    keep = "functions = {name: KEPT.setdefault(name, f) for name, f in functions.items()}"
    return "KEPT = {}\n" + on_entry(code, part, keep)


def but(parts, *left_out):
    return [part for part in parts if part not in left_out]


ONE_CALL_A_REPLY = {"only-one-call-answered", "results-split-across-messages"}
BUGS = {
    **{
        bug: (wrong_appends(bug), but(BY_HAND, "fixed_agent" * (bug in ONE_CALL_A_REPLY)))
        for bug in APPENDS
    },
    "tool-run-twice": (runs_twice, BY_HAND + FRAMEWORKS),
    "tools-not-sent": (no_descriptions, BY_HAND + FRAMEWORKS),
    "task-not-sent": (task_in_lower_case, BY_HAND + FRAMEWORKS),
    "wrong-answer-returned": (first_text_only, BY_HAND + FRAMEWORKS),
    "first-block-assumed-text": (block_zero, [*BY_HAND, "with_tool_runner"]),
    "single-round-only": (one_round, BY_HAND),
    "no-turn-cap": (cap_changed_to("{} + 1000"), CAPPED),
    "cap-counts-wrong-thing": (cap_changed_to("{} + 1"), but(CAPPED, "with_langgraph")),
    "graph-steps-mistaken-for-turns": (cap_changed_to("{} + 1"), ["with_langgraph"]),
    "cap-looks-like-success": (cap_is_a_success, CAPPED),
    "state-shared-between-runs": (remembers_functions, but(BY_HAND + FRAMEWORKS, "main")),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bug", "part"), [(bug, part) for bug, (_, parts) in BUGS.items() for part in parts]
)
def test_the_same_bug_has_the_same_name_in_every_loop(bug, part):
    lesson = lesson_with_part(part)
    code = BUGS[bug][0](reference(lesson)[part] + "\n", part)
    result = grade_answer(Answer(lesson, part, bug, code, bug))
    assert result.status == "failed"
    assert result.findings[0].bug == bug, part_text(result)
