import { InteractionStatus, MediaModality, type UsageMetadata } from "@google/genai";
import { afterAll, beforeAll, describe, it } from "vitest";
import { runAgent } from "../../interop/adapters/gemini";
import { cleanUp, serve } from "../../testing/command";
import { geminiScript, localGemini } from "../../testing/gemini-script";
import { ScriptedCall } from "../../testing/scripted-call";
import { traceGeminiLive } from "./index";

let server;
beforeAll(async () => void (server = await serve()));
afterAll(cleanUp);

const POLL = { timeout: 10_000 };

/** A session with no SDK, whose app sends the messages of the wire. */
function session(speech) {
  const call = new ScriptedCall(server);
  const trace = traceGeminiLive(call.turnscope, call.options);
  trace.sent({ setup: { model: "models/gemini-live" } });
  call.speak("pcm16", speech, (data) => trace.sent({ realtimeInput: { audio: { data, mimeType: "audio/pcm" } } }));
  return {
    call,
    trace,
    script: geminiScript(call, (message) => trace.received(Buffer.from(JSON.stringify(message)))),
    sends: (ms, message) => call.at(ms, () => trace.sent(message)),
    async turns(endMs) {
      await call.runUntil(endMs);
      trace.end();
      return call.finish();
    },
  };
}

describe.concurrent("Gemini Live", () => {
  it("times a call through the SDK, with no voice activity from the server", async ({ expect }) => {
    const call = new ScriptedCall(server);
    const { ai, accepted } = await localGemini(call);
    const app = call.app("pcm16", [
      [2000, 2600],
      [2900, 3400],
      [4600, 4800],
      [5600, 6400],
      [9800, 10_000],
    ]);
    await runAgent(ai, app, call.turnscope, call.options);
    const { socket, script } = await accepted;
    script.says(400, 1000);
    script.content(520, { generationComplete: true });
    script.completes(1460);
    script.content(4000, { modelTurn: { parts: [{ text: "They want the hours.", thought: true }] } });
    script.content(4100, { outputTranscription: { text: "We open" } });
    script.says(4260, 4000);
    script.transcribes(4500, "When do you open?");
    script.content(5840, { interrupted: true });
    const usage = {
      promptTokenCount: 860,
      toolUsePromptTokenCount: 40,
      cachedContentTokenCount: 640,
      responseTokenCount: 100,
      thoughtsTokenCount: 30,
    };
    script.completes(5860, usage);
    script.calls(7200, "call-1", "find_order");
    script.says(8100, 800);
    script.completes(9200);
    await call.runUntil(11_000);
    socket.close(1000);
    await call.ended();

    await expect.poll(await call.finish(), POLL).toMatchObject([
      { initiator: "agent", ownMs: { llm: 400 }, lastAudio: 1400, longestSilenceMs: 0 },
      {
        speechStart: -1400,
        committed: null,
        latencyMs: 860,
        stagesMs: { endpointing: null, asr: null, llm: 660, other: 200 },
        lastAudio: 5840 - 3400,
        abandonedRequests: 0,
        observes: ["barge_in", "missed", "backchannel"],
        overlaps: [{ kind: "backchannel" }, { kind: "barge_in", detectMs: 240, stopMs: 240 }],
        dimensions: { architecture: "speech_to_speech", llmModel: "gemini-live-2.5-flash-preview" },
        warnings: [],
      },
      {
        latencyMs: 1700,
        stagesMs: { llm: 600 + 300, tool: 600, other: 200 },
        lastAudio: 8900 - 6400,
        outcome: "clean",
      },
    ]);
    expect(call.attributesOf("voice.llm").filter((llm) => llm["gen_ai.usage.input_tokens"])).toMatchObject([
      {
        "gen_ai.usage.input_tokens": 900,
        "gen_ai.usage.cache_read.input_tokens": 640,
        "gen_ai.usage.output_tokens": 130,
        "gen_ai.usage.reasoning.output_tokens": 30,
        "voice.cancelled": true,
      },
    ]);
    expect(call.attributesOf("voice.turn").map((turn) => turn["voice.output.unheard_ms"])).toEqual([0, 2420, 0]);
  });

  it.for([
    ["the server", (ms, type, { script }) => script.at(ms, { voiceActivity: { voiceActivityType: type } })],
    [
      "the app",
      (ms, type, { sends }) => sends(ms, type === "ACTIVITY_END" ? { activityEnd: {} } : { activityStart: {} }),
    ],
  ])("tells endpointing from the model when %s marks activity", async ([, marks], { expect }) => {
    const live = session([[500, 1200]]);
    marks(640, "ACTIVITY_START", live);
    marks(1700, "ACTIVITY_END", live);
    live.script.says(2000, 400);
    const want = {
      latencyMs: 800,
      stagesMs: { endpointing: 500, llm: 300, other: 0 },
      dimensions: { llmModel: "gemini-live" },
    };
    await expect.poll(await live.turns(3000), POLL).toMatchObject([want]);
  });

  it("counts transcribed speech with no answer, a refusal and a broken connection, but no noise", async ({
    expect,
  }) => {
    const { call, trace, script } = session([
      [200, 400],
      [3000, 3800],
      [7000, 7600],
      [11_000, 11_600],
    ]);
    script.transcribes(3600, "Hello?");
    script.content(8200, { turnComplete: true, turnCompleteReason: "RESPONSE_REJECTED" });
    await call.runUntil(14_000);
    trace.closed(1011);
    await expect.poll(await call.finish(), POLL).toMatchObject([
      { speechStart: -800, outcome: "unanswered", waitedMs: 3200, failed: false },
      { outcome: "unanswered", waitedMs: 3400, failed: true },
      { outcome: "unanswered", waitedMs: 2400, failed: true },
    ]);
  });

  it("gives an answer to the speech before it, when the user has already gone on", async ({ expect }) => {
    const { script, turns } = session([
      [500, 1200],
      [1900, 2800],
    ]);
    script.says(2000, 2000);
    script.interrupts(2200);
    script.says(3700, 400);
    await expect.poll(await turns(5000), POLL).toMatchObject([
      { latencyMs: 800, outcome: "cut_off", overlaps: [{ kind: "barge_in" }] },
      { speechStart: -900, latencyMs: 900 },
    ]);
  });

  it("times neither the turn nor the model when the user was too quiet to find", async ({ expect }) => {
    const { script, turns } = session([[500, 1200, 0.001]]);
    script.transcribes(1400, "Hello?");
    script.says(2000, 400);
    const want = { initiator: "user", answered: true, latencyMs: null, ownMs: { llm: null } };
    await expect.poll(await turns(3000), POLL).toMatchObject([want]);
  });

  it("does not end a follow-up with the turnComplete of its tool call", async ({ expect }) => {
    const { call, script, sends, turns } = session([[500, 1200]]);
    script.calls(2000, "call-1", "find_order");
    sends(2020, { toolResponse: { functionResponses: [{ id: "call-1", response: {} }] } });
    script.completes(2060, { promptTokenCount: 100 });
    script.says(2400, 400);
    script.completes(2900, { promptTokenCount: 150 });
    const want = { latencyMs: 1200, stagesMs: { llm: 600 + 380, tool: 20 }, abandonedRequests: 0 };
    await expect.poll(await turns(4000), POLL).toMatchObject([want]);
    expect(call.attributesOf("voice.llm").map((llm) => llm["gen_ai.usage.input_tokens"])).toEqual([100, 150]);
  });

  const goesOn = (script, ms, usageMetadata?) =>
    script.at(ms, {
      serverContent: { turnComplete: true, interactionStatus: InteractionStatus.IN_PROGRESS },
      usageMetadata,
    });

  it("keeps a filler and the answer after background reasoning in one turn, with the silence", async ({ expect }) => {
    const { call, script, turns } = session([[500, 1200]]);
    script.says(2000, 800);
    goesOn(script, 2800, { promptTokenCount: 100 });
    script.says(7000, 400);
    script.completes(7400, { promptTokenCount: 150 });
    const want = { latencyMs: 800, longestSilenceMs: 4200, lastAudio: 6200, outcome: "dead_air" };
    await expect.poll(await turns(9000), POLL).toMatchObject([want]);
    expect(call.attributesOf("voice.llm").map((llm) => llm["gen_ai.usage.input_tokens"])).toEqual([100, 150]);
  });

  it.for([false, true])("waits through turns with no output (activity marked: %s)", async (isMarked, { expect }) => {
    const { call, script, sends, turns } = session([[500, 1200]]);
    if (isMarked) sends(1400, { activityEnd: {} });
    goesOn(script, 2000, { promptTokenCount: 100 });
    script.says(5000, 400);
    script.completes(5400, { promptTokenCount: 150 });
    const want = { latencyMs: 3800, stagesMs: { llm: 3600 }, abandonedRequests: 0 };
    await expect.poll(await turns(7000), POLL).toMatchObject([want]);
    expect(call.attributesOf("voice.llm").map((llm) => llm["gen_ai.usage.input_tokens"])).toEqual([250]);
  });

  it.for([2700, 3000])("follows a tool that is called at %d ms, behind a filler", async (calledAt, { expect }) => {
    const { script, sends, turns } = session([[500, 1200]]);
    script.says(2000, 800);
    goesOn(script, 2800);
    script.calls(calledAt, "call-1", "find_order");
    goesOn(script, 3100);
    sends(5000, { functionResponses: { id: "call-1", response: {} } });
    script.says(5500, 400);
    script.completes(5900);
    const want = { latencyMs: 800, answerMs: 4300, longestSilenceMs: 2700, abandonedRequests: 0 };
    await expect.poll(await turns(7000), POLL).toMatchObject([want]);
  });

  it("counts no silence when background work ends with nothing more to say", async ({ expect }) => {
    const { script, turns } = session([
      [500, 1200],
      [8000, 8600],
    ]);
    script.says(2000, 800);
    goesOn(script, 2800);
    script.content(6000, { turnComplete: true, interactionStatus: InteractionStatus.IDLE });
    script.says(9300, 400);
    await expect
      .poll(await turns(10_000), POLL)
      .toMatchObject([{ longestSilenceMs: 0, outcome: "clean" }, { latencyMs: 700 }]);
  });

  it("counts audio tokens apart from text", async ({ expect }) => {
    const { script, turns } = session([[500, 1200]]);
    const split = (text, audio) => [
      { modality: MediaModality.TEXT, tokenCount: text },
      { modality: MediaModality.AUDIO, tokenCount: audio },
    ];
    script.says(2000, 400);
    script.completes(2400, {
      promptTokenCount: 1000,
      promptTokensDetails: split(200, 800),
      cachedContentTokenCount: 400,
      cacheTokensDetails: split(100, 300),
      responseTokenCount: 500,
      responseTokensDetails: split(50, 450),
    } satisfies UsageMetadata);
    const usage = [{ inputTokens: 1000, cachedTokens: 400, audioInputTokens: 500, audioOutputTokens: 450 }];
    await expect.poll(await turns(4000), POLL).toMatchObject([{ usage }]);
  });

  it("does not give the next answer to a follow-up that had nothing to say", async ({ expect }) => {
    const { script, sends, turns } = session([
      [500, 1200],
      [6000, 6600],
    ]);
    script.says(2000, 400);
    script.calls(2100, "call-1", "log_order");
    sends(2200, { functionResponses: { id: "call-1", response: {} } });
    script.completes(2500);
    script.says(7300, 400);
    await expect
      .poll(await turns(8000), POLL)
      .toMatchObject([{ latencyMs: 800, longestSilenceMs: 0, outcome: "clean" }, { latencyMs: 700 }]);
  });

  it("cancels the tool of an interrupted turn, and takes typed text for no barge-in", async ({ expect }) => {
    const { script, sends, turns } = session([
      [500, 1200],
      [2600, 3200],
    ]);
    script.calls(2000, "call-1", "find_order");
    script.at(2800, { toolCallCancellation: { ids: ["call-1"] } });
    script.interrupts(2800);
    script.says(4000, 4000);
    sends(6000, { clientContent: { turns: [], turnComplete: true } });
    script.interrupts(6040);
    script.says(6400, 400);
    await expect.poll(await turns(8000), POLL).toMatchObject([
      { answered: false, waitedMs: 1400, requests: [{}, { stage: "tool", abandoned: true, end: 1600 }] },
      { latencyMs: 800, lastAudio: 6040 - 3200, overlaps: [] },
      { initiator: "agent", ownMs: { llm: 400 }, firstAudio: 400 },
    ]);
  });
});
