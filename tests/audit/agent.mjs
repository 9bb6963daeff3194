// A sound agent that streams the Messages API with fetch. Each argument breaks one line of it.
const bugs = process.argv.slice(2);
const required = bugs.includes("needs-nothing") ? [] : ["city"];
const input_schema = { type: "object", properties: { city: { type: "string" } }, required };
const tools = ["weather", "forecast"].map((name) => ({ name, input_schema }));
const messages = [{ role: "user", content: "Is it raining?" }];
const kept = [];
let asked = 0, heard = "", end, unfinished = 0;
const ending = new Promise((done) => (end = done));

function fail(why) {
  console.error(why);
  process.exit(1);
}

async function ask(tries = bugs.includes("for-ever") ? Infinity : 2) {
  return askOnce().catch((error) => (tries > 1 && error.cause ? ask(tries - 1) : Promise.reject(error)));
}

async function askOnce() {
  const body = { model: "claude-sonnet-5-5", max_tokens: 500, stream: true, tools, messages };
  const url = `${process.env.ANTHROPIC_BASE_URL}/v1/messages`;
  const abort = new AbortController(), { signal } = abort;
  const timer = setTimeout(() => abort.abort(), bugs.includes("in-seconds") ? 300 : bugs.includes("brief") ? 1500 : 300_000);
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body), signal });
  if (bugs.includes("times-only-headers")) clearTimeout(timer);
  if (!response.ok) fail(`The API answered ${response.status}.`);
  unfinished++;
  const content = bugs.includes("keeps-broken") || bugs.includes("overwrites") ? kept : [];
  const decoder = new TextDecoder();
  let stop, json, dropped, lines = "";
  try {
    for await (const piece of response.body) {
      lines += decoder.decode(piece, { stream: !bugs.includes("cuts-letters") });
      if (bugs.includes("cuts-lines")) lines += "\n";
    }
  } catch (error) {
    dropped = error;
  }
  clearTimeout(timer);
  for (const line of lines.split("\n")) {
    if (!line.startsWith("data: ")) continue;
    const { type, index, delta, content_block } = JSON.parse(line.slice(6));
    if (type === "content_block_start" && bugs.includes("overwrites")) delete content[index];
    if (type === "content_block_start") [content[index], json] = [content[index] ?? content_block, ""];
    if (type === "message_stop" && bugs.includes("fails-at-the-end")) throw new Error("No delta.", { cause: type });
    if (type === "message_delta") stop = delta.stop_reason;
    if (type === "error" && bugs.includes("ends-at-error")) stop = "end_turn";
    if (delta?.text) content[index].text += delta.text;
    if (bugs.includes("joins-undefined") && type === "message_delta") content[0].text += delta.text;
    if (delta?.text) heard += delta.text;
    if (delta?.text && bugs.includes("prints-live")) process.stdout.write(delta.text);
    if (delta?.signature) content[index].signature = delta.signature;
    if (delta?.partial_json) json = (bugs.includes("last-fragment") ? "" : json) + delta.partial_json;
    if (type === "content_block_stop" && content[index].input && !json && bugs.includes("parses-nothing")) throw new Error("No JSON.", { cause: type });
    if (type === "content_block_stop" && json) content[index].input = JSON.parse(json);
  }
  if (dropped) throw dropped;
  if (unfinished > 1 && bugs.includes("loses-arguments")) content.at(-1).input = {};
  unfinished = 0;
  if (!stop && bugs.includes("asks-again") && (++asked < 6 || bugs.includes("for-ever"))) return ask();
  return { content: content.splice(0), stop: stop ?? (bugs.includes("trusts-stream") ? "end_turn" : "nothing") };
}

async function weather({ city }) {
  if (bugs.includes("late")) await ending;
  if (bugs.includes("throws")) throw new Error("There is no forecast.");
  return `It is dry in ${city}.`;
}

for (let turn = 0; turn < 6; turn++) {
  if (!bugs.includes("carries-text")) heard = "";
  const { content, stop } = await ask();
  if (bugs.includes("carries-text")) content[0].text = heard;
  if (stop === "end_turn") {
    console.log(bugs.includes("keeps-text") ? heard : content.map((block) => block.text ?? "").join(""));
    end();
    await new Promise(setImmediate);
    process.exit(0);
  }
  if (stop !== "tool_use") fail(`The reply stopped with ${stop}.`);
  const results = [];
  const outputs = bugs.includes("by-name") && Object.fromEntries(content.map((call) => [call.name, call.input && weather(call.input)]));
  for (const call of content.filter((block) => block.type === "tool_use")) {
    let output = tools.some((tool) => tool.name === call.name) ? weather(call.input) : "There is no such tool.";
    if (bugs.includes("all-async")) output = Promise.resolve(output);
    if (bugs.includes("by-name")) output = outputs[call.name];
    const show = bugs.includes("json") ? JSON.stringify : String;
    const result = bugs.includes("no-await") ? output : await output;
    const text = show(bugs.includes("wraps") ? { ok: true, result } : result);
    results.push({ type: "tool_result", tool_use_id: call.id, content: text });
  }
  messages.push({ role: "assistant", content }, { role: "user", content: results });
}
fail("Too many turns.");
