"""One conversation, written in each format that `trace` reads."""

import json

from autograder.messages import blocks_of, calls_in, results_in, text_of
from autograder.model.streaming import FRAGMENT, message_events
from autograder.traces.faults import trace_faults
from autograder.traces.reading import parse_trace
from tests.conversations import TASK
from tests.model.bodies import assistant, call, result, text, user

KEY = "made-up-key-in-a-header"
USAGE = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 7}


def chain(size, name="c", task=TASK):
    messages = [task]
    for at in range(size):
        id = f"{name}{at}"
        messages += [assistant(call(id, input={"n": at})), user(result(id, f"found {at}"))]
    return [*messages, assistant(text("Done."))]


def reading(recording):
    trace = parse_trace(recording if isinstance(recording, str) else json.dumps(recording))
    return trace.turns, trace.tool_calls, [finding.bug for finding in trace_faults(trace)]


def jsonl(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def reply_of(message):
    reason = "tool_use" if calls_in(message) else "end_turn"
    ending = {"stop_reason": reason, "stop_sequence": None, "stop_details": None}
    return {"content": blocks_of(message), "usage": USAGE, **ending}


def _is_reply(messages, at):
    return messages[at]["role"] == "assistant" and messages[at] != messages[at - 1]


def rounds(messages):
    return [(messages[:at], m) for at, m in enumerate(messages) if _is_reply(messages, at)]


def events(messages, *, tools=True, requests=True):
    found = []
    for at, message in enumerate(messages):
        if _is_reply(messages, at):
            if requests or not found:
                found.append({"event": "request", "messages": messages[:at], "time": at})
            found.append({"event": "reply", **reply_of(message)})
        for block in results_in(message) if tools else []:
            found.append({"event": "tool", "id": block["tool_use_id"], "output": block["content"]})
    return [*found, {"event": "end", "status": "done"}]


def exchange(context, body, status=200, **more):
    request = {"url": f"/v1/messages?key={KEY}", "headers": {"x-api-key": KEY}}
    response = {"status_code": status, "headers": {"set-cookie": KEY}, "body": body}
    return {"request": request | {"body": {"messages": context, **more}}, "response": response}


def failure(context, status, message="No."):
    return exchange(context, {"type": "error", "error": {"message": message}}, status)


def exchanges(messages, form=lambda reply: reply):
    return [exchange(context, form(reply_of(message))) for context, message in rounds(messages)]


def streamed(reply):
    return b"".join(message_events(reply, FRAGMENT)).decode()


def openai(messages):
    chat = [{"role": "system", "content": "Be brief."}]
    for message in messages:
        calls = [
            {"id": c["id"], "function": {"name": c["name"], "arguments": json.dumps(c["input"])}}
            for c in calls_in(message)
        ]
        chat += [
            {"role": "tool", "tool_call_id": block["tool_use_id"], "content": block["content"]}
            for block in results_in(message)
        ]
        if not results_in(message):
            said = {"role": message["role"], "content": text_of(blocks_of(message)) or None}
            chat.append(said | ({"tool_calls": calls} if calls else {}))
    return chat


def completion(message):
    reason = "tool_calls" if "tool_calls" in message else "stop"
    return {"choices": [{"message": message, "finish_reason": reason}]}


def chunks(message):
    deltas = [{"content": letter} for letter in message["content"] or ""]
    for index, asked in enumerate(message.get("tool_calls", [])):
        name, arguments = asked["function"].values()
        pieces = [{"id": asked["id"], "function": {"name": name}}]
        pieces += [{"function": {"arguments": letter}} for letter in arguments]
        deltas += [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
    choices = [{"delta": delta} for delta in deltas] + [{"finish_reason": "stop"}]
    lines = [json.dumps({"choices": [choice]}) for choice in choices] + ["[DONE]"]
    return "".join(f"data: {line}\r\n\r\n" for line in lines)


def har(messages):
    entries = [
        {
            "request": {"postData": {"text": json.dumps(each["request"]["body"])}},
            "response": {"status": 200, "content": {"text": json.dumps(each["response"]["body"])}},
        }
        for each in exchanges(messages)
    ]
    return {"log": {"entries": entries}}


def _openai_exchanges(messages, form):
    return json.dumps([exchange(context, form(m)) for context, m in rounds(openai(messages))])


ANTHROPIC = {
    "events": lambda m: jsonl(events(m)),
    "events without tools": lambda m: jsonl(events(m, tools=False)),
    "list": lambda m: json.dumps(m, indent=2),
    "a message a line": jsonl,
    "body": lambda m: json.dumps({"model": "m", "system": "Be brief.", "messages": m}),
    "exchanges": lambda m: json.dumps(exchanges(m)),
    "streamed": lambda m: json.dumps(exchanges(m, streamed)),
    "har": lambda m: json.dumps(har(m)),
}
FORMATS = ANTHROPIC | {
    "events without requests": lambda m: jsonl(events(m, requests=False)),
    "openai": lambda m: json.dumps(openai(m)),
    "openai body": lambda m: json.dumps({"model": "m", "messages": openai(m)}),
    "openai exchanges": lambda m: _openai_exchanges(m, completion),
    "openai streamed": lambda m: _openai_exchanges(m, chunks),
    "tau-bench": lambda m: json.dumps([{"task_id": 1, "reward": 0, "traj": openai(m)}]),
}
