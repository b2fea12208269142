import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { joined } from "../../audio/pcm";
import { wavOf } from "../../audio/wav";
import { checkEndpoints, openAiEngines } from ".";

const TRACEPARENT = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
const KEY = "sk-very-secret";
const HELLO = { messages: [{ role: "user", content: "Hello" }], tools: [] };

/** All three endpoints on one server, with what it was asked and what the span was told. */
async function mock(respond, endpoint = {}) {
  const seen = [];
  const server = createServer(async (incoming, response) => {
    const closed = new Promise((resolve) => response.on("close", resolve));
    seen.push({ path: incoming.url, headers: incoming.headers, body: await buffer(incoming), closed });
    respond(response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  const endpoints = Object.fromEntries(["asr", "llm", "tts"].map((model) => [model, { url, model, ...endpoint }]));
  const facts = {};
  const note = (more) => Object.assign(facts, more);
  const controller = new AbortController();
  const stage = { headers: () => ({ traceparent: TRACEPARENT }), usage: note, describe: note };
  const request = { signal: controller.signal, stage };
  const { asr, llm, tts } = openAiEngines(endpoints);
  const transcribe = (audio = new Int16Array(8000)) => {
    const recognition = asr.listen();
    recognition.push(audio);
    return recognition.transcript(request);
  };
  const chat = (prompt = HELLO) => llm.generate(prompt, request);
  const speak = () => tts.speak("Hi 👋", request);
  return { server, url, endpoints, seen, facts, controller, request, asr, transcribe, chat, speak };
}

async function all(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

const json =
  (body, status = 200, headers = {}) =>
  (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
const event = (chunk) => `data: ${JSON.stringify(chunk)}\n\n`;
const events =
  (...chunks) =>
  (response) =>
    response.end(`${chunks.map(event).join("")}data: [DONE]\n\n`);
const delta = (fields, finish_reason = null) => ({ choices: [{ delta: fields, finish_reason }] });
const fragment = (index, id, name, json) => delta({ tool_calls: [{ index, id, function: { name, arguments: json } }] });

/** As OpenAI streams it: 24 kHz, with no length in the header. */
function toneFile(hz, seconds) {
  const tone = Int16Array.from(
    { length: 24_000 * seconds },
    (_, n) => 9000 * Math.cos((2 * Math.PI * hz * n) / 24_000),
  );
  const file = wavOf(tone);
  file.writeUInt32LE(24_000, 24);
  file.writeUInt32LE(0xffff_ffff, 40);
  return file;
}

describe("transcription", () => {
  it("uploads all the audio so far as a WAV file", async () => {
    const usage = { type: "tokens", input_tokens: 14, output_tokens: 3 };
    const { asr, request, seen, facts } = await mock(json({ text: " Go on. ", usage }));
    const recognition = asr.listen();
    recognition.push(new Int16Array(3200).fill(5));
    await recognition.transcript(request);
    recognition.push(new Int16Array(1600).fill(-7));
    expect(await recognition.transcript(request)).toBe("Go on.");

    const { path, headers, body } = seen[1];
    const form = await new Response(body, { headers: { "content-type": headers["content-type"] } }).formData();
    const samples = new Int16Array(await form.get("file").arrayBuffer(), 44);
    expect([path, form.get("model"), headers.traceparent]).toEqual(["/v1/audio/transcriptions", "asr", TRACEPARENT]);
    expect([samples.length, samples[3199], samples[3200]]).toEqual([4800, 5, -7]);
    expect(facts).toMatchObject({ audioMs: 300, inputTokens: 14, outputTokens: 3 });
  });

  it.each([
    [" [BLANK_AUDIO]", ""],
    ["(wind blowing) *cough*", ""],
    ["♪ la la ♪ ...", ""],
    ["42", "42"],
    ["はい", "はい"],
  ])("gives %j as %j", async (text, want) => {
    expect(await (await mock(json({ text }))).transcribe()).toBe(want);
  });

  it("does not send audio that is too short for a word", async () => {
    const { transcribe, seen } = await mock(json({ text: "you" }));
    expect([await transcribe(new Int16Array(320)), seen]).toEqual(["", []]);
  });
});

describe("chat", () => {
  it("streams text, and reports the usage that follows it", async () => {
    const usage = {
      prompt_tokens: 90,
      completion_tokens: 12,
      prompt_tokens_details: { cached_tokens: 64 },
      completion_tokens_details: { reasoning_tokens: 8 },
    };
    const { chat, facts, seen } = await mock(
      events(delta({ content: "" }), delta({ content: "Hi" }), delta({ content: "!" }, "stop"), { choices: [], usage }),
    );
    expect(await all(chat())).toEqual([{ text: "Hi" }, { text: "!" }]);
    expect(facts).toMatchObject({ inputTokens: 90, cachedTokens: 64, outputTokens: 12, reasoningTokens: 8 });
    expect(JSON.parse(seen[0].body)).toEqual({
      model: "llm",
      messages: HELLO.messages,
      stream: true,
      stream_options: { include_usage: true },
    });
  });

  it("does not take a missing count for zero", async () => {
    const { chat, facts } = await mock(
      events(delta({}, "stop"), { usage: { prompt_tokens: 9, prompt_tokens_details: null } }),
    );
    await all(chat());
    expect(facts).toEqual({ inputTokens: 9, newConnection: true });
  });

  it.each([
    ["interleaved", [fragment(0, "a", "find", '{"id"'), fragment(1, "b", "time"), fragment(0, null, null, ":7}")]],
    ["all numbered 0", [fragment(0, "a", "find", '{"id":7}'), fragment(0, "b", "time", "")]],
  ])("joins tool calls that come %s", async (_, fragments) => {
    const { chat } = await mock(events(...fragments, delta({}, "tool_calls")));
    expect(await all(chat())).toEqual([
      { toolCall: { id: "a", name: "find", arguments: '{"id":7}' } },
      { toolCall: { id: "b", name: "time", arguments: "{}" } },
    ]);
  });

  it("sends tools, their calls and their results", async () => {
    const { chat, seen } = await mock(events(delta({}, "stop")));
    const tool = { name: "find", description: "Finds an order.", parameters: { type: "object" } };
    const messages = [
      { role: "assistant", content: "", toolCalls: [{ id: "a", name: "find", arguments: "{}" }] },
      { role: "tool", content: "Shipped", toolCallId: "a" },
    ];
    await all(chat({ messages, tools: [tool] }));
    expect(JSON.parse(seen[0].body)).toMatchObject({
      tools: [{ type: "function", function: tool }],
      messages: [
        { role: "assistant", tool_calls: [{ id: "a", type: "function", function: { name: "find", arguments: "{}" } }] },
        { role: "tool", content: "Shipped", tool_call_id: "a" },
      ],
    });
  });

  it.each([
    ["ended before the answer did", [delta({ content: "Your" })]],
    ["cut a tool call short", [fragment(0, "a", "find", '{"i'), delta({}, "length")]],
    ["out of memory", [delta({ content: "Your" }), { error: { message: "out of memory" } }]],
  ])("fails with: %s", async (message, chunks) => {
    await expect(all((await mock(events(...chunks))).chat())).rejects.toThrow(message);
  });
});

it("speaks at 16 kHz with the pitch and length that the server sent", async () => {
  const { speak, facts, seen } = await mock((response) => response.end(toneFile(440, 0.5)), { voice: "cori" });
  const audio = joined(await all(speak()));
  const rises = audio.filter((sample, n) => sample >= 0 && audio[n - 1] < 0).length;
  expect([audio.length, rises]).toEqual([8000, 220]);
  expect(facts).toMatchObject({ characters: 4, audioMs: 500 });
  expect(JSON.parse(seen[0].body)).toEqual({ model: "tts", voice: "cori", input: "Hi 👋", response_format: "wav" });
});

describe.each([
  ["chat", event(delta({ content: "Your" }))],
  ["speak", toneFile(440, 0.05)],
])("%s, while the server is still sending", (engine, start) => {
  it("closes the connection at an abort, and throws an AbortError", async () => {
    const context = await mock((response) => response.write(start));
    const stream = context[engine]();
    await stream.next();
    const rest = all(stream);
    context.controller.abort();
    await expect(rest).rejects.toMatchObject({ name: "AbortError" });
    await context.seen[0].closed;
  }, 5000);

  it("closes the connection when the reader leaves", async () => {
    const context = await mock((response) => response.write(start));
    const stream = context[engine]();
    expect((await stream.next()).done).toBe(false);
    await stream.return();
    await context.seen[0].closed;
  }, 5000);

  it("fails when the connection drops", async () => {
    const context = await mock((response) => response.write(start));
    const stream = context[engine]();
    await stream.next();
    context.server.closeAllConnections();
    await expect(all(stream)).rejects.toMatchObject({ name: "BadResponse" });
  });
});

describe("every request", () => {
  it("can be aborted before the server answers", async () => {
    const { transcribe, controller, seen } = await mock(() => controller.abort());
    await expect(transcribe()).rejects.toMatchObject({ name: "AbortError" });
    await seen[0].closed;
  }, 5000);

  it("says whether it opened a connection, as the server saw it", async () => {
    const { transcribe, facts, server } = await mock(json({ text: "Yes" }));
    let opened = 0;
    server.on("connection", () => opened++);
    const reports = [];
    for (let turn = 0; turn < 4; turn++) {
      const before = opened;
      await transcribe();
      expect(facts.newConnection).toBe(opened > before);
      reports.push(facts.newConnection);
    }
    expect(new Set(reports)).toEqual(new Set([true, false]));
  });

  it("reports the queue time that the server states", async () => {
    const { transcribe, facts } = await mock(json({ text: "" }, 200, { "server-timing": "db;dur=3, queue;dur=12.5" }));
    await transcribe();
    expect(facts.queueMs).toBe(12.5);
  });

  it.each([undefined, KEY])("carries only its endpoint's key (%s)", async (apiKey) => {
    for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "ambient");
    vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Proxy-Key: ambient");
    onTestFinished(() => vi.unstubAllEnvs());
    const { transcribe, seen } = await mock(json({ text: "" }), { apiKey });
    await transcribe();
    expect(seen[0].headers.authorization).toBe(apiKey && `Bearer ${apiKey}`);
    expect(JSON.stringify(seen[0].headers)).not.toContain("ambient");
  });

  it.each([
    [401, "Incorrect key sk-v***ret", "Unauthorised", "refused the key (401)."],
    [404, "No such model", "UnknownModel", 'has no model "llm" (404): No such model'],
    [404, "Not Found", "Http404", "has no such route (404). Check that the URL ends in /v1."],
    [429, `${KEY} is over its limit`, "Http429", "answered 429: [key] is over its limit"],
    [503, "Overloaded", "Http503", "answered 503: Overloaded"],
  ])("explains a %i (%s), and is not retried", async (status, message, name, want) => {
    const { chat, url, seen } = await mock(json({ error: { message } }, status), { apiKey: KEY });
    await expect(all(chat())).rejects.toMatchObject({ name, message: `The chat endpoint at ${url} ${want}` });
    expect(seen).toHaveLength(1);
  });
});

describe("at start-up", () => {
  it.each([200, 403, 404])("accepts a %i for the list of models", async (status) => {
    const { endpoints, seen } = await mock(json({}, status));
    await checkEndpoints(endpoints);
    expect(seen.map(({ path }) => path)).toEqual(["/v1/models", "/v1/models", "/v1/models"]);
  });

  it("names each endpoint that fails, and why", async () => {
    const [healthy, locked, dropping] = await Promise.all(
      [json({}), json({}, 401), (response) => response.destroy()].map((respond) => mock(respond)),
    );
    const endpoints = { ...healthy.endpoints, tts: locked.endpoints.tts, fallbackLlm: dropping.endpoints.llm };
    const { message } = await checkEndpoints(endpoints).catch((error) => error);
    expect(message.split("\n")).toEqual([
      `The speech endpoint at ${locked.url} needs a key (401).`,
      expect.stringContaining(`The fallback chat endpoint at ${dropping.url} cannot be reached: `),
    ]);
  });

  it.each([
    [{ url: "" }, "needs an http or https URL"],
    [{ url: "localhost:8000/v1" }, "needs an http or https URL"],
    [{ url: `http://me:${KEY}@127.0.0.1/v1` }, "no user name, password"],
    [{ apiKey: `${KEY}\n` }, "a line break"],
  ])("refuses %j without quoting it", async (fields, message) => {
    const { endpoints } = await mock(json({}));
    const build = () => openAiEngines({ ...endpoints, llm: { ...endpoints.llm, ...fields } });
    expect(build).toThrow(message);
    expect(build).not.toThrow(KEY);
  });
});
