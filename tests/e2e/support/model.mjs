// A scripted model server on loopback. It speaks Anthropic's Messages API and OpenAI's Chat
// Completions and Responses APIs, streaming or not, and records what it received.
import { createServer } from "node:http";

const USAGE = { input: 11, output: 7 };
let serial = 0;

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const named = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

function messages({ text, calls }, model) {
  const content = [
    ...(text ? [{ type: "text", text }] : []),
    ...calls.map(({ id, name, input }) => ({ type: "tool_use", id, name, input })),
  ];
  const stop = { stop_reason: calls.length ? "tool_use" : "end_turn", stop_sequence: null };
  const usage = { input_tokens: USAGE.input, output_tokens: USAGE.output };
  const head = { id: `msg_${++serial}`, type: "message", role: "assistant", model };
  const blocks = content.flatMap((block, index) => {
    const isText = block.type === "text";
    const deltas = isText
      ? halves(block.text).map((text) => ({ type: "text_delta", text }))
      : halves(JSON.stringify(block.input)).map((partial_json) => ({
          type: "input_json_delta",
          partial_json,
        }));
    const content_block = { ...block, ...(isText ? { text: "" } : { input: {} }) };
    return [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
  });
  const start = { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  const events = [
    { type: "message_start", message: start },
    { type: "ping" },
    ...blocks,
    { type: "message_delta", delta: stop, usage: { output_tokens: USAGE.output } },
    { type: "message_stop" },
  ];
  return { whole: { ...head, content, ...stop, usage }, events: events.map(named) };
}

function chat({ text, calls }, model) {
  const tool_calls = calls.map(({ id, name, input }) => ({
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
  const finish_reason = calls.length ? "tool_calls" : "stop";
  const usage = {
    prompt_tokens: USAGE.input,
    completion_tokens: USAGE.output,
    total_tokens: USAGE.input + USAGE.output,
  };
  const head = { id: `chatcmpl-${++serial}`, created: 1, model };
  const chunk = (delta, finish_reason = null) => ({
    ...head,
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta, finish_reason }],
  });
  const chunks = [
    chunk({ role: "assistant" }),
    ...(text ? halves(text) : []).map((content) => chunk({ content })),
    ...tool_calls.map((call, index) => chunk({ tool_calls: [{ index, ...call }] })),
    { ...chunk({}, finish_reason), usage },
  ];
  const message = { role: "assistant", content: text || null, ...(calls.length && { tool_calls }) };
  const choices = [{ index: 0, message, finish_reason }];
  return {
    whole: { ...head, object: "chat.completion", choices, usage },
    events: [...chunks.map((c) => JSON.stringify(c)), "[DONE]"].map((d) => `data: ${d}\n\n`),
  };
}

function responses({ text, calls }, model) {
  const part = { type: "output_text", text, annotations: [] };
  const message = { type: "message", id: `msg_${++serial}`, role: "assistant", content: [part] };
  const output = [
    ...(text ? [message] : []),
    ...calls.map(({ id, name, namespace, input }) => ({
      id: `fc_${id}`,
      call_id: id,
      name,
      namespace,
      ...(typeof input === "string"
        ? { type: "custom_tool_call", input }
        : { type: "function_call", arguments: JSON.stringify(input) }),
    })),
  ].map((item) => ({ ...item, status: "completed" }));
  const usage = {
    input_tokens: USAGE.input,
    output_tokens: USAGE.output,
    total_tokens: USAGE.input + USAGE.output,
  };
  const head = { id: `resp_${++serial}`, object: "response", created_at: 1, model };
  const whole = { ...head, status: "completed", output, usage };
  const items = output.flatMap((item, output_index) => {
    const at = { item_id: item.id, output_index, content_index: 0 };
    const isText = item.type === "message";
    const pieces = [
      { type: "response.content_part.added", ...at, part: { ...part, text: "" } },
      ...halves(text).map((delta) => ({ type: "response.output_text.delta", ...at, delta })),
    ];
    const added = isText ? { ...item, content: [] } : item;
    return [
      { type: "response.output_item.added", output_index, item: added },
      ...(isText ? pieces : []),
      { type: "response.output_item.done", output_index, item },
    ];
  });
  const events = [
    { type: "response.created", response: { ...head, status: "in_progress", output: [] } },
    ...items,
    { type: "response.completed", response: whole },
  ];
  return { whole, events: events.map((e, sequence_number) => named({ ...e, sequence_number })) };
}

const APIS = {
  "/v1/messages": messages,
  "/v1/chat/completions": chat,
  "/v1/responses": responses,
};

export class ModelServer {
  /** The only key that it accepts. */
  key = "sk-scripted-4f9a1c7e2b8d6035";
  /** Each has `path`, `query`, `headers`, `raw` and the parsed `body`. */
  requests = [];
  /** What it answers once the script has run out. */
  otherwise = "Done.";
  /** The models that it lists. With none, it has no such route. */
  offers = [];
  #turns = [];

  static async start() {
    const model = new ModelServer();
    model.server = createServer({ noDelay: true }, (request, response) => {
      const chunks = [];
      request.on("data", (chunk) => chunks.push(chunk));
      request.on("end", () => model.#answer(request, Buffer.concat(chunks).toString(), response));
    });
    await new Promise((resolve) => model.server.listen(0, "127.0.0.1", resolve));
    model.url = `http://127.0.0.1:${model.server.address().port}`;
    return model;
  }

  /**
   * Sets the next answers, one for each request. A turn is a text, or `{text, calls}` with calls of
   * `{name, input, namespace}`, or `{status, json}` for an error, or a function of the recorded
   * request and Node's response that gives one of those, or nothing once it has answered itself.
   */
  script(...turns) {
    this.#turns = turns;
  }

  /** Registers this server under that name, for an owner or anything else with `ok(args, input)`. */
  addTo(owner, name, api) {
    const args = ["model", "add", name, "--api", api, "--url", this.url, "--secret-stdin"];
    return owner.ok(args, this.key);
  }

  async stop() {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  async #answer({ url, headers }, raw, response) {
    const [path, query = ""] = url.split("?");
    const seen = { path, query, headers, raw, body: raw ? JSON.parse(raw) : {} };
    if (!path.endsWith("/models")) this.requests.push(seen);
    const send = (status, json) =>
      response.writeHead(status, { "Content-Type": "application/json" }).end(JSON.stringify(json));
    const key =
      path.startsWith("/v1/messages") || (path === "/v1/models" && headers["anthropic-version"])
        ? headers["x-api-key"]
        : headers.authorization?.replace("Bearer ", "");
    if (key !== this.key) return send(401, { error: { message: `Incorrect API key: ${key}` } });
    if (path === "/v1/messages/count_tokens") return send(200, { input_tokens: USAGE.input });
    if (path === "/v1/models" && this.offers.length)
      return send(200, { data: this.offers.map((id) => ({ id })) });
    if (!APIS[path]) return send(404, { error: { message: `No such path: ${path}` } });

    let turn = this.#turns.shift() ?? this.otherwise;
    if (typeof turn === "function") turn = await turn(seen, response);
    if (turn === undefined) return;
    if (turn.status) return send(turn.status, turn.json);
    const { text = "", calls = [] } = typeof turn === "string" ? { text: turn } : turn;
    const numbered = calls.map((call) => ({ id: `call_${++serial}`, input: {}, ...call }));
    const { whole, events } = APIS[path]({ text, calls: numbered }, seen.body.model);
    if (!seen.body.stream) return send(200, whole);
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    for (const event of events) response.write(event);
    response.end();
  }
}
