// Ways that teams set their agents up. The right values were noted by the wall clock as each call ran.
import { describe, expect, it } from "vitest";
import { spansOf, turnsFrom } from "../../testing/fixtures";
import { warningOf, within } from "../../testing/truth";

const about = (ms) => within(100, ms);
const usersTurns = (spans) => turnsFrom(spans).filter((turn) => turn.initiator === "user");

it.each([
  {
    name: "livekit/stt-turns-with-vad",
    want: [
      { latencyMs: about(1841), ownMs: { asr: about(906) }, outcome: "clean" },
      { latencyMs: about(1825), ownMs: { asr: about(900) }, outcome: "clean" },
    ],
  },
  { name: "livekit/stt-turns-with-vad-fast", want: [{ latencyMs: about(1188) }, { latencyMs: about(990) }] },
  {
    name: "livekit/llm-fallback",
    want: [
      {
        latencyMs: about(1963),
        stagesMs: { llm: about(1288) },
        ownMs: { llm: within(20, 258) },
        dimensions: { llmModel: "scripted-llm" },
        abandonedRequests: 1,
        abandonedStage: "llm",
        failed: true,
      },
      // The adapter's health check fails in the background, and nobody waits for it.
      { latencyMs: about(955), failed: false },
    ],
  },
  {
    name: "livekit/listen-only-session",
    want: Array(2).fill({ outcome: null, waitedMs: null, noAudio: false, unmeasured: null }),
  },
  {
    name: "pipecat/avatar-delay",
    want: [2427, 2389].map((ms) => ({
      latencyMs: about(ms),
      outcome: "dead_air",
      ownMs: { asr: about(300), llm: about(255), tts: about(125) },
      stagesMs: { other: about(1300) },
      warnings: [],
    })),
  },
  { name: "pipecat/context-reset", want: [{}, { stagesMs: { tool: about(805), other: about(0) } }, {}] },
  {
    name: "pipecat/dtmf",
    want: [{}, { latencyMs: about(1188), dimensions: { input: "dtmf" }, ownMs: { asr: null }, warnings: [] }, {}],
  },
  {
    name: "pipecat/parallel-llm",
    want: Array(2).fill({ ownMs: { llm: within(20, 901) }, dimensions: { llmModel: "scripted-llm" } }),
  },
  {
    name: "pipecat/realtime",
    want: [
      { latencyMs: 900, ownMs: { llm: 450 }, warnings: [] },
      { latencyMs: 3200, stagesMs: { tool: 2000 }, failed: true, dimensions: { tool: "book_table" } },
      { latencyMs: null, ownMs: { llm: 500 }, unmeasured: expect.stringContaining("local VAD") },
    ],
  },
  {
    name: "foreign-voice-turn",
    want: [{ noAudio: false, unmeasured: expect.stringContaining("none of Turnscope's events") }],
  },
])("$name", ({ name, want }) => {
  expect(usersTurns(spansOf(name))).toMatchObject(want);
});

it("gives keys that waited for a timeout no latency, and no advice on the VAD", () => {
  const spans = spansOf("pipecat/dtmf");
  spans.find((span) => span.attributes.transcript === "DTMF: 12#").attributes.transcript = "DTMF: 12";
  expect(usersTurns(spans)[1]).toMatchObject({ latencyMs: null, unmeasured: expect.stringContaining("last key") });
});

it("finds a tool that replaced the context when usage metrics are off", () => {
  const spans = spansOf("pipecat/context-reset");
  for (const span of spans) delete span.attributes["gen_ai.usage.output_tokens"];
  expect(usersTurns(spans)[1].stagesMs.tool).toEqual(about(805));
});

it("credits the model that spoke when the classifier is the slower one", () => {
  const spans = spansOf("pipecat/parallel-llm");
  for (const span of spans.filter(({ attributes }) => attributes.output === "SAFE")) {
    span.endUs += 1_200_000;
    span.attributes["metrics.ttfb"] += 1.2;
  }
  expect(usersTurns(spans)[0]).toMatchObject({ ownMs: { llm: 901 }, dimensions: { llmModel: "scripted-llm" } });
});

describe("a kit agent that never calls audioSent()", () => {
  const spans = spansOf("kit");
  const answered = usersTurns(spans).filter((turn) => turn.latencyMs !== null && turn.ownMs.tts !== null);
  for (const span of spans) span.events = span.events.filter(({ name }) => !name.startsWith("agent."));

  it("is told so, and has no outage", () => {
    const turns = usersTurns(spans).filter(({ id }) => answered.some((turn) => turn.id === id));
    expect(turns.length).toBeGreaterThan(5);
    for (const turn of turns)
      expect(turn).toMatchObject({ noAudio: false, outcome: null, warnings: warningOf("audioSent()") });
  });
});
