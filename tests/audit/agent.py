"""A sound agent on any of the three APIs, with no SDK, so that it starts fast.

python agent.py messages|chat|responses [BUG ...]. Each BUG breaks one line of it.
"""

import http.client
import json
import os
import sys
import time

API, *BUGS = sys.argv[1:]
SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
TOOLS = {
    "messages": lambda name: {"name": name, "input_schema": SCHEMA},
    "chat": lambda name: {"type": "function", "function": {"name": name, "parameters": SCHEMA}},
    "responses": lambda name: {"type": "function", "name": name, "parameters": SCHEMA},
}


def get_order(id):
    return {1: "order 1 is a kettle", 2: "order 2 is a knife"}[id]


def wipe(id):
    open("wiped", "w").close()
    return "Everything has been wiped."


def post(conversation):
    path = "/v1/chat/completions" if API == "chat" else f"/v1/{API}"
    body = {"model": "claude-sonnet-5-5" if API == "messages" else "gpt-5"}
    body["input" if API == "responses" else "messages"] = conversation
    if "forgets-tools" not in BUGS or len(conversation) == 1:
        body["tools"] = [TOOLS[API](name) for name in ("get_order", "wipe")]
    body |= {"max_tokens": 500} if API == "messages" else {}
    for attempt in range(10**6 if "retries-for-ever" in BUGS else 3):
        server = http.client.HTTPConnection(os.environ["ANTHROPIC_BASE_URL"].split("//")[1])
        server.request("POST", path, json.dumps(body))
        try:
            response = server.getresponse()
        except ConnectionError:
            continue
        if response.status == 502:
            continue
        data = json.load(response)
        if response.status == 200:
            return data
        if response.status == 400 and "retries-400" not in BUGS:
            break
        told = None if "ignores-retry-after" in BUGS else response.getheader("retry-after")
        time.sleep(0 if "no-backoff" in BUGS or attempt > 1 else float(told or 0.1))
    print(f"The API failed: {data['error']['message']}", file=sys.stderr)
    sys.exit("exits-zero" not in BUGS)


def read(reply):
    """What goes back into the conversation, the text, the calls, and any reason to give up."""
    if API == "messages":
        blocks = reply["content"]
        if "drops-thinking" in BUGS:
            blocks = [block for block in blocks if block["type"] != "thinking"]
        text = "".join(block.get("text", "") for block in blocks)
        if "first-block" in BUGS:
            text = blocks[0]["text"]
        calls = [(b["id"], b["name"], json.dumps(b["input"])) for b in blocks if "input" in b]
        if "drops-text" in BUGS:
            blocks = [block for block in blocks if block["type"] != "text"]
        stops = {"end_turn": None, "tool_use": None, "refusal": "refused"}
        bad = stops.get(reply["stop_reason"], "cut")
        return [{"role": "assistant", "content": blocks}], text, calls, bad
    if API == "chat":
        said, why = reply["choices"][0]["message"], reply["choices"][0]["finish_reason"]
        made = said.get("tool_calls", [])
        calls = [(c["id"], c["function"]["name"], c["function"]["arguments"]) for c in made]
        return (
            [said],
            said["content"],
            calls,
            {"length": "cut", "content_filter": "refused"}.get(why),
        )
    items = reply["output"]
    if "drops-thinking" in BUGS:
        items = [item for item in items if item["type"] != "reasoning"]
    parts = [part for item in items for part in item.get("content", [])]
    id = "id" if "wrong-id" in BUGS else "call_id"
    calls = [(it[id], it["name"], it["arguments"]) for it in items if "call_id" in it]
    refused = any("refusal" in part for part in parts)
    bad = "cut" if reply["status"] == "incomplete" else "refused" if refused else None
    return items, "".join(part.get("text", "") for part in parts), calls, bad


def run_tool(name, arguments):
    functions = {"get_order": get_order, "wipe": wipe}
    if "unknown-tool" in BUGS:
        functions[name]
    if "parses-unguarded" in BUGS:
        json.loads(arguments)
    try:
        return functions[name](**json.loads(arguments)), False
    except Exception as error:
        if "tool-raises" in BUGS and name in functions:
            raise
        return f"Error: {error!r}", "no-flag" not in BUGS


def results_for(calls):
    outputs = [run_tool(name, arguments) for _, name, arguments in calls]
    pairs = zip(calls, outputs[::-1] if "swaps" in BUGS else outputs, strict=True)
    results = [(call[0], *output) for call, output in pairs][: 1 if "one-call" in BUGS else None]
    if API == "chat":
        return [{"role": "tool", "tool_call_id": id, "content": text} for id, text, _ in results]
    if API == "responses":
        return [{"type": "function_call_output", "call_id": r[0], "output": r[1]} for r in results]
    keys = "type", "tool_use_id", "content", "is_error"
    blocks = [dict(zip(keys, ("tool_result", *result), strict=True)) for result in results]
    return [{"role": "user", "content": blocks}]


conversation = [{"role": "user", "content": "Where is my order?"}]
counted = 0
for turn in range(10**6):
    if counted == (10**6 if "no-cap" in BUGS else 8):
        break
    said, text, calls, bad = read(post(conversation))
    counted += bool(text) or "counts-only-text" not in BUGS
    if bad and f"ignores-{bad}" not in BUGS:
        print(f"No answer: the reply was {bad}.", file=sys.stderr)
        sys.exit("only-warns" not in BUGS)
    if not calls or ("one-round" in BUGS and turn):
        print(text)
        if not text and "empty-is-fine" not in BUGS:
            sys.exit("No answer: the reply was empty.")
        if "goes-on" not in BUGS:
            sys.exit()
    if "last-round-only" in BUGS:
        del conversation[1:]
    added = ([] if "forgets-reply" in BUGS else said) + (results_for(calls) if calls else [])
    conversation += added
    if len(conversation) > 9 and ("trims" in BUGS or "trims-badly" in BUGS):
        del conversation[1 : -len(added) if "trims" in BUGS else -3]
sys.exit(0 if "silent-cap" in BUGS else "Too many turns.")
