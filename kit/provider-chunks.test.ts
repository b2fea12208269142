import { once } from "node:events";
import { createServer } from "node:http";
import OpenAI from "openai";
import { expect, it, onTestFinished } from "vitest";
import { drain, playTurn, recordingCall } from "../testing/kit-call";
import { systemClock } from "./clock";

const chatUsage = {
  prompt_tokens: 100,
  completion_tokens: 30,
  prompt_tokens_details: { cached_tokens: 64 },
  completion_tokens_details: { reasoning_tokens: 20 },
};
const responsesUsage = {
  input_tokens: 100,
  output_tokens: 30,
  input_tokens_details: { cached_tokens: 64 },
  output_tokens_details: { reasoning_tokens: 20 },
};
const claudeUsage = {
  input_tokens: 26,
  cache_read_input_tokens: 64,
  cache_creation_input_tokens: 10,
  output_tokens: 30,
};
const usageMetadata = {
  promptTokenCount: 100,
  cachedContentTokenCount: 64,
  candidatesTokenCount: 10,
  thoughtsTokenCount: 20,
};
const chat = (delta, finish_reason = null) => ({ choices: [{ delta, finish_reason }], usage: null });
const gemini = (part) => ({ candidates: [{ content: { parts: [part] } }] });

const tokens = {
  "gen_ai.usage.input_tokens": 100,
  "gen_ai.usage.cache_read.input_tokens": 64,
  "gen_ai.usage.output_tokens": 30,
};
const withReasoning = { ...tokens, "gen_ai.usage.reasoning.output_tokens": 20 };

// In each stream the third chunk is the first that can be used.
it.each([
  [
    "OpenAI's chat",
    [
      chat({ role: "assistant", content: "" }),
      chat({ reasoning_content: "Hm" }),
      chat({ content: "Hi" }),
      { choices: [], usage: chatUsage },
    ],
    withReasoning,
  ],
  [
    "OpenAI's tool call",
    [
      chat({ tool_calls: [{ function: { name: "find" } }] }),
      chat({ tool_calls: [{ function: { arguments: "{}" } }] }),
      chat({}, "tool_calls"),
    ],
    {},
  ],
  [
    "OpenAI's Responses",
    [
      { type: "response.created", response: { usage: null } },
      { type: "response.reasoning_summary_text.delta", delta: "Hm" },
      { type: "response.output_text.delta", delta: "Hi" },
      { type: "response.completed", response: { usage: responsesUsage } },
    ],
    withReasoning,
  ],
  [
    "a response that fails",
    [
      { type: "response.created" },
      { type: "response.in_progress" },
      { type: "response.function_call_arguments.done" },
      { type: "response.failed" },
    ],
    { "error.type": "response.failed" },
  ],
  [
    "Anthropic",
    [
      { type: "message_start", message: { usage: { ...claudeUsage, output_tokens: 1 } } },
      { type: "content_block_delta", delta: { type: "thinking_delta", thinking: "Hm" } },
      { type: "content_block_delta", delta: { type: "text_delta", text: "Hi" } },
      { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { input_tokens: 26, output_tokens: 30 } },
    ],
    tokens,
  ],
  [
    "Gemini",
    [
      { usageMetadata: { promptTokenCount: 100 } },
      gemini({ text: "Hm", thought: true }),
      { ...gemini({ text: "Hi" }), usageMetadata },
    ],
    withReasoning,
  ],
])("reads the stream of %s", async (_, chunks, want) => {
  const { named } = await playTurn(({ turn, engine }) =>
    drain(turn.llm().stream(engine(...chunks.map((chunk) => [100, chunk])))),
  );
  expect(named("llm")).toMatchObject([{ output_ready: 300, ...want }]);
});

it.each([
  ["OpenAI's chat", { usage: chatUsage }, withReasoning],
  ["OpenAI's Responses", { usage: responsesUsage }, withReasoning],
  ["OpenAI's transcription", { usage: { type: "duration", seconds: 3 } }, { "voice.usage.audio_seconds": 3 }],
  ["Anthropic", { usage: claudeUsage }, tokens],
  ["Gemini", { usageMetadata }, withReasoning],
])("reads a whole result of %s", async (_, result, want) => {
  const { named } = await playTurn(({ turn }) => turn.llm().run(() => result));
  expect(named("llm")).toMatchObject([want]);
});

it("prefers the usage that the caller states", async () => {
  const { named } = await playTurn(({ turn }) => {
    const llm = turn.llm();
    llm.usage({ outputTokens: 7 });
    return llm.run(() => ({ usage: chatUsage }));
  });
  expect(named("llm")).toMatchObject([{ ...tokens, "gen_ai.usage.output_tokens": 7 }]);
});

it("tells usage, an abort and a refusal through OpenAI's own SDK", async () => {
  const server = createServer((request, response) => {
    const send = (chunk) => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    if (request.headers.scene === "refuse") return void response.writeHead(429).end();
    response.writeHead(200, { "content-type": "text/event-stream" });
    send(chat({ content: "Hi" }));
    if (request.headers.scene === "hang") return;
    send({ choices: [], usage: chatUsage });
    response.end("data: [DONE]\n\n");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const openai = new OpenAI({ baseURL: `http://127.0.0.1:${server.address().port}`, apiKey: "none", maxRetries: 0 });
  const ask = (scene, signal) =>
    openai.chat.completions.create({ model: "m", messages: [], stream: true }, { headers: { scene }, signal });
  const { call, spans } = recordingCall(systemClock);
  const [turn, cancel] = [call.agentTurn(), new AbortController()];

  await drain(turn.llm().stream(await ask("answer")));
  // The SDK ends an aborted stream as if it were complete.
  await drain(turn.llm({ signal: cancel.signal }).stream(await ask("hang", cancel.signal)), () => cancel.abort());
  await expect(turn.llm().run(() => ask("refuse"))).rejects.toThrow("429");
  await expect(turn.llm().run(() => ask("answer", cancel.signal))).rejects.toThrow("aborted");
  expect(spans.filter(({ name }) => name === "voice.llm").map(({ attributes }) => attributes)).toMatchObject([
    withReasoning,
    { "voice.cancelled": true },
    { "error.type": "RateLimitError" },
    { "voice.cancelled": true },
  ]);
});
