import { OpenAIRealtimeWS as BetaRealtimeWS } from "openai/beta/realtime/ws";
import { OpenAIRealtimeWS } from "openai/realtime/ws";
import type { RealtimeResponseUsage } from "openai/resources/realtime/realtime";
import { afterAll, beforeAll, describe, it } from "vitest";
import { runAgent } from "../../interop/adapters/openai";
import { cleanUp, scratchFile, serve } from "../../testing/command";
import { connectOpenAI, openAIScript, SERVER_VAD } from "../../testing/openai-script";
import { ScriptedCall, START } from "../../testing/scripted-call";
import { traceOpenAIRealtime } from "./index";

const PRICE = {
  model: "gpt-realtime",
  perMillionInputTokens: 4,
  perMillionOutputTokens: 16,
  perMillionAudioInputTokens: 32,
  perMillionAudioOutputTokens: 64,
};

let server;
beforeAll(async () => {
  server = await serve(
    undefined,
    "--config",
    scratchFile("prices.yaml", JSON.stringify({ prices: { models: [PRICE] } })),
  );
});
afterAll(cleanUp);

const POLL = { timeout: 10_000 };
const usage: RealtimeResponseUsage = {
  input_tokens: 900,
  output_tokens: 120,
  input_token_details: { cached_tokens: 640, audio_tokens: 700, cached_tokens_details: { audio_tokens: 512 } },
  output_token_details: { audio_tokens: 100 },
};

describe.concurrent("through the SDK", () => {
  it("times a call with a greeting, a barge-in after the response is done, and a tool", async ({ expect }) => {
    const call = new ScriptedCall(server);
    const { realtime, socket, script } = await connectOpenAI(call, OpenAIRealtimeWS);
    const app = call.app("pcm24", [
      [2000, 2600],
      [2900, 3400],
      [5600, 6400],
    ]);
    runAgent(realtime, app, call.turnscope, call.options);
    script.session();
    script.response("greeting", 40).says(300, 1000).done(420);
    script.hears("question", 2160, 3960, [1700, 3900]);
    script.response("long", 3980).says(4260, 4000).done(4700, { usage });
    script.transcribes(4240, "question", "When do you open?");
    script.hears("interruption", 5780, 6940, [5300, 6900]);
    script.response("filler", 6960).says(7200, 400).calls(7400, "find_order").done(7420);
    script.transcribes(7500, "interruption", "No, my order.");
    script.response("answer", 8040).says(8300, 800).done(8400);
    await call.runUntil(11_000);
    socket.close(1000);
    await call.ended();

    await expect.poll(await call.finish(), POLL).toMatchObject([
      { initiator: "agent", latencyMs: null, ownMs: { llm: 300 }, firstAudio: 300, lastAudio: 1300, overlaps: [] },
      {
        speechStart: -1400,
        latencyMs: 860,
        stagesMs: { endpointing: 560, asr: null, llm: 300, other: 0 },
        lastAudio: 5780 - 3400,
        outcome: "clean",
        overlaps: [{ kind: "barge_in", detectMs: 180, stopMs: 180 }],
        dimensions: { architecture: "speech_to_speech", llmProvider: "openai", llmModel: "gpt-realtime" },
        warnings: [],
      },
      {
        latencyMs: 800,
        answerMs: 8300 - 6400,
        longestSilenceMs: 700,
        lastAudio: 9100 - 6400,
        requests: [{ stage: "llm" }, { label: "find_order", from: 1000, end: 1600 }, { from: 1600, until: 1900 }],
        abandonedRequests: 0,
      },
    ]);
    expect(call.attributesOf("voice.llm")[1]).toMatchObject({
      "gen_ai.usage.input_tokens": 900,
      "gen_ai.usage.cache_read.input_tokens": 640,
      "gen_ai.usage.output_tokens": 120,
      "gen_ai.usage.audio.input_tokens": 700,
      "gen_ai.usage.audio.cache_read.input_tokens": 512,
      "gen_ai.usage.audio.output_tokens": 100,
      "gen_ai.speech.voice": "alloy",
    });
    expect(call.attributesOf("voice.turn").map((turn) => turn["voice.output.unheard_ms"])).toEqual([0, 2480, 0]);
    expect(call.attributesOf("voice.overlap")).toMatchObject([{ "voice.overlap.words": 3 }]);
    expect(JSON.stringify(call.spans.map(({ attributes }) => attributes))).not.toMatch(/you open|my order|shipped/);
  });

  it("reads the beta names, a cough that stops the answer, and a connection that breaks", async ({ expect }) => {
    const call = new ScriptedCall(server);
    const { realtime, socket, script } = await connectOpenAI(call, BetaRealtimeWS, { beta: true });
    const trace = traceOpenAIRealtime(call.turnscope, call.options);
    realtime.on("event", (event) => trace.received(event));
    realtime.socket.on("close", (code) => trace.closed(code));
    const send = (event) => (trace.sent(event), realtime.send(event));
    script.session();
    call.speak(
      "pcm24",
      [
        [500, 1200],
        [5000, 5200],
      ],
      (audio) => send({ type: "input_audio_buffer.append", audio }),
    );
    script.hears("question", 660, 1740, [200, 1700]);
    script.response("tool", 1760).calls(2000, "find_order").done(2020);
    call.at(2400, () => send({ type: "conversation.item.create", item: { call_id: "tool-call", output: "" } }));
    call.at(2400, () => send({ type: "response.create" }));
    script.response("answer", 2440).says(2700, 6000).done(5160, { status: "cancelled" });
    script.hears("cough", 5140, 5740, [4700, 5700]);
    script.transcribes(6000, "cough", " ...\n");
    await call.runUntil(8000);
    socket.close(1011);
    await call.ended();

    await expect.poll(await call.finish(), POLL).toMatchObject([
      {
        latencyMs: 1500,
        stagesMs: { endpointing: 540, llm: 260 + 300, tool: 400, other: 0 },
        requests: [{}, { label: "find_order" }, {}],
        observes: ["barge_in", "false_barge_in", "missed", "backchannel"],
        overlaps: [{ kind: "false_barge_in", detectMs: 140, stopMs: 140 }],
      },
      { outcome: "unanswered", waitedMs: 2800, failed: true },
    ]);
  });
});

/** A session with no socket. `speech` is undefined where the app never sees the audio. */
function session(speech, detection = SERVER_VAD, { chunkMs = 20, isSent = (ms) => ms >= 0 } = {}) {
  const call = new ScriptedCall(server);
  const trace = traceOpenAIRealtime(call.turnscope, call.options);
  const script = openAIScript(call, (event) => trace.received(JSON.stringify(event)));
  script.session(detection);
  const append = (audio) => isSent(call.now) && trace.sent({ type: "input_audio_buffer.append", audio });
  if (speech) call.speak("pcm24", speech, append, chunkMs);
  return {
    call,
    trace,
    script,
    sends: (ms, type, fields) => call.at(ms, () => trace.sent({ type, ...fields })),
    async turns(endMs) {
      await call.runUntil(endMs);
      trace.end();
      return call.finish();
    },
  };
}

it("prices audio tokens as audio", async ({ expect }) => {
  const { script, turns } = session([[500, 1200]], SERVER_VAD);
  script.hears("question", 660, 1760, [200, 1700]);
  const usage = {
    input_tokens: 1000,
    input_token_details: { audio_tokens: 800 },
    output_tokens: 1000,
    output_token_details: { audio_tokens: 950 },
  };
  script.response("answer", 1780).says(2000, 400).done(2100, { usage });
  const read = await turns(4000);
  await expect.poll(read, POLL).toMatchObject([{ usage: [{ audioOutputTokens: 950 }] }]);
  const [{ conversationId }] = await read();
  const [{ cost }] = (await server.get(`cost/turns?conversationId=${conversationId}`)).turns;
  // 200 × 4 + 800 × 32 + 50 × 16 + 950 × 64, for a million. All as text would be 0.020.
  expect(cost).toBeCloseTo(0.088, 6);
});

describe.concurrent("the end of speech", () => {
  it("is found in large chunks, after a mute that stopped the offsets, under semantic_vad", async ({ expect }) => {
    const isSent = (ms) => ms <= 1000 || ms > 3000;
    const { script, turns } = session(
      [
        [200, 500],
        [4000, 4750],
      ],
      { type: "semantic_vad" },
      { chunkMs: 100, isSent },
    );
    script.hears("question", 4200, 6840, [1700, 4800]);
    script.response("answer", 6860).says(7100, 400).done(7200);
    const want = { speechStart: -750, latencyMs: 2350, stagesMs: { endpointing: 2090, llm: 260 } };
    await expect.poll(await turns(8000), POLL).toMatchObject([want]);
  });

  it("is not moved by speech that resumes while the commit is on its way", async ({ expect }) => {
    const { script, turns } = session([
      [500, 1200],
      [1760, 2600],
    ]);
    script.hears("first", 660, 1860, [200, 1700]);
    script.response("dropped", 1880).done(1980, { status: "cancelled" });
    script.hears("second", 1960, 3160, [1700, 3100]);
    script.response("answer", 3180).says(3400, 400).done(3500);
    await expect.poll(await turns(4000), POLL).toMatchObject([
      { committed: 660, answered: false, waitedMs: 560, committedEarly: true, abandonedStage: "llm", failed: false },
      { speechStart: -840, latencyMs: 800 },
    ]);
  });

  it.for([
    ["too quiet to find", [[500, 1200, 0.001]]],
    [
      "its tail is too quiet, as the server's offset shows",
      [
        [200, 700],
        [700, 1200, 0.001],
      ],
    ],
    ["it is barely above the noise", [[500, 1200, 0.03]]],
    ["a noise runs on past the commit", [[500, 1900]]],
  ])("is unknown when %s", async ([, speech], { expect }) => {
    const { script, turns } = session(speech);
    script.hears("question", 660, 1740, [200, 1700]);
    script.response("answer", 1760).says(2000, 400).done(2100);
    const want = { initiator: "user", speechEnd: null, latencyMs: null, ownMs: { llm: 260 } };
    await expect.poll(await turns(3000), POLL).toMatchObject([want]);
  });

  it("comes from the app's own detector, even one slower than the server's", async ({ expect }) => {
    const { call, trace, script, turns } = session([[300, 1700]]);
    call.at(600, () => trace.speechStarted(START + 500));
    call.at(1900, () => trace.speechEnded(START + 1200));
    script.hears("question", 660, 1740, [200, 1700]);
    script.response("answer", 1760).says(2000, 400).done(2100);
    await expect.poll(await turns(3000), POLL).toMatchObject([{ speechStart: -700, latencyMs: 800 }]);
  });

  it("is found under push-to-talk, whose commit is the app's", async ({ expect }) => {
    const { script, sends, turns } = session([[500, 1200]], null, { isSent: (ms) => ms > 300 && ms <= 1320 });
    sends(1340, "input_audio_buffer.commit");
    sends(1340, "response.create");
    script.at(1400, "input_audio_buffer.committed", { item_id: "question" });
    script.response("answer", 1420).says(1700, 400).done(1800);
    const want = { latencyMs: 500, stagesMs: { endpointing: 140, llm: 360 }, abandonedRequests: 0 };
    await expect.poll(await turns(3000), POLL).toMatchObject([want]);
  });
});

describe.concurrent("a turn", () => {
  it("holds a failed response and its retry, but no aside, stray error or idle prompt", async ({ expect }) => {
    const { call, script, sends, turns } = session([[500, 1200]]);
    script.hears("question", 660, 1740, [200, 1700]);
    const error = { type: "server_error", code: "rate_limit_exceeded", message: "Too many" };
    script.response("failed", 1760).done(1900, { status: "failed", status_details: { error } });
    sends(2000, "response.create", { response: { conversation: "none", output_modalities: ["text"] } });
    script.response("aside", 2040, { conversation_id: null, output_modalities: ["text"] }).done(2200);
    sends(2400, "response.create", { event_id: "retry" });
    script.at(2420, "error", { error: { type: "invalid_request_error", code: "response_cancel_not_active" } });
    script.response("answer", 2440).says(2700, 400).done(2800);
    script.at(6000, "input_audio_buffer.timeout_triggered", { item_id: "idle" });
    script.at(6000, "input_audio_buffer.committed", { item_id: "idle" });
    script.response("prompt", 6020).says(6300, 400).done(6400);
    await expect.poll(await turns(7000), POLL).toMatchObject([
      { latencyMs: 1500, ownMs: { llm: 300 }, requests: [{ failed: true }, { failed: false }], lastAudio: 1900 },
      { initiator: "agent", answered: true },
    ]);
    expect(call.attributesOf("voice.llm")[0]["error.type"]).toBe("rate_limit_exceeded");
  });

  it("ends by itself when the tool behind a filler never returns", async ({ expect }) => {
    const { call, script } = session([[500, 1200]], SERVER_VAD, { isSent: (ms) => ms < 2000, chunkMs: 200 });
    script.hears("question", 660, 1840, [200, 1700]);
    script.response("filler", 1860).says(2000, 400).calls(2100, "find_order").done(2120);
    await call.runUntil(2400);
    await call.clock.runUntil(Infinity);
    const want = { latencyMs: 800, answerMs: null, outcome: "dead_air", abandonedStage: "tool", lastAudio: 1200 };
    await expect.poll(await call.finish(), POLL).toMatchObject([want]);
  });

  it("stops when the app says so, and was heard as far as the app says", async ({ expect }) => {
    const { call, script, sends, turns } = session([[1500, 2200]]);
    script.response("greeting", 40).says(300, 4000).done(800);
    script.at(1660, "input_audio_buffer.speech_started", { item_id: "interruption", audio_start_ms: 1200 });
    sends(1760, "conversation.item.truncate", { item_id: "greeting-audio", audio_end_ms: 1380 });
    const want = { lastAudio: 1760 - 40, overlaps: [{ kind: "barge_in", detectMs: 160, stopMs: 260 }] };
    await expect.poll(await turns(2600), POLL).toMatchObject([want]);
    expect(call.attributesOf("voice.turn")[0]["voice.output.unheard_ms"]).toBe(4000 - 1380);
  });

  it("times a tool that the server runs, and a request that it refuses", async ({ expect }) => {
    const { script, sends, turns } = session([[500, 1200]]);
    script.hears("question", 660, 1740, [200, 1700]);
    script.response("tool", 1760).done(2040);
    script.at(1900, "response.output_item.added", { response_id: "tool", item: { id: "mcp", name: "search" } });
    script.at(2000, "response.mcp_call_arguments.done", { response_id: "tool", item_id: "mcp" });
    script.at(2500, "response.mcp_call.completed", { item_id: "mcp" });
    sends(2500, "response.create", { event_id: "follow-up" });
    script.at(2560, "error", { error: { type: "invalid_request_error", event_id: "follow-up" } });
    const requests = [{ until: 800 }, { label: "search", end: 1300 }, { failed: true, end: 1360 }];
    await expect.poll(await turns(4000), POLL).toMatchObject([{ outcome: "unanswered", requests }]);
  });

  it("waits behind an answer that the user could not interrupt", async ({ expect }) => {
    const { script, turns } = session(
      [
        [1000, 1300],
        [2000, 2800],
      ],
      { ...SERVER_VAD, interrupt_response: false },
    );
    script.response("greeting", 40).says(300, 5000).done(900);
    script.hears("question", 2160, 3340, [1700, 3300]);
    script.response("answer", 3360).says(3600, 400).done(3700);
    await expect
      .poll(await turns(7000), POLL)
      .toMatchObject([
        { overlaps: [{ kind: "backchannel" }, { kind: "missed" }] },
        { latencyMs: 5300 - 2800, stagesMs: { endpointing: 540, llm: 260, other: 1700 } },
      ]);
  });

  it("over WebRTC follows the server's buffer, and guesses nothing about the user's speech", async ({ expect }) => {
    const { script, turns } = session(undefined);
    script.hears("question", 660, 1740, [200, 1700]);
    script.response("long", 1760).done(2600);
    script.at(2000, "output_audio_buffer.started", { response_id: "long" });
    script.hears("interruption", 4000, 5000, [3500, 4960]);
    script.at(4040, "output_audio_buffer.cleared", { response_id: "long" });
    script.response("short", 5020).done(5500);
    script.at(5300, "output_audio_buffer.started", { response_id: "short" });
    script.at(6500, "output_audio_buffer.stopped", { response_id: "short" });
    await expect.poll(await turns(9000), POLL).toMatchObject([
      {
        latencyMs: null,
        ownMs: { llm: 260 },
        lastAudio: 4040 - 660,
        overlaps: [{ kind: "barge_in", detectMs: null, stopMs: null }],
        observes: ["barge_in"],
      },
      { latencyMs: null, ownMs: { llm: 300 }, firstAudio: 1300, lastAudio: 2500, overlaps: [] },
    ]);
  });
});
