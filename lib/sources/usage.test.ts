import { describe, expect, it } from "vitest";
import { nth, spansOf, turnsFrom } from "../../testing/fixtures";
import { request, span, turn } from "../../testing/kit-spans";
import { sum } from "../base/collections";

const tokens = (input, output) => ({ "gen_ai.usage.input_tokens": input, "gen_ai.usage.output_tokens": output });
const CANCELLED = { "voice.cancelled": true };
const linesOf = (turns, stage) => turns.flatMap(({ usage }) => usage).filter((line) => line.stage === stage);
const total = (turns, stage, measure) => sum(linesOf(turns, stage).map((line) => line[measure] ?? 0));
const stated = (spans, name, read) =>
  sum(spans.filter((one) => one.name === name).map((one) => read(one.attributes) ?? 0));

describe("the kit", () => {
  it("counts a discarded request, and what it used after its cancel, but not its time in the queue", () => {
    const early = span("voice.llm", -800, -600, { attributes: { ...CANCELLED, ...tokens(100, 3) } });
    const runOn = span("voice.run_on", -600, -550, { parentId: early.spanId, attributes: tokens(100, 7) });
    const answer = request("llm", 0, 200, { ...tokens(120, 20), "voice.queue_ms": 80 });
    const [{ usage }] = turnsFrom(turn({ audio: [400, 900] }, early, runOn, answer));
    expect(usage).toMatchObject([
      { requests: 2, inputTokens: 220, outputTokens: 27, runningMs: 250 + 220, audioMs: null },
    ]);
  });

  it("adds the audio made after a cancel, and keeps a request that reports nothing apart", () => {
    const cut = request("tts", 0, 100, { ...CANCELLED, "voice.usage.audio_seconds": 1.5 });
    const runOn = span("voice.run_on", 200, 300, {
      parentId: cut.spanId,
      attributes: { "voice.usage.audio_seconds": 0.25 },
    });
    const [{ usage }] = turnsFrom(turn({ audio: [400, 900] }, cut, runOn, request("tts", 300, 400)));
    expect(usage.map((line) => line.audioMs)).toEqual([1750, null]);
  });

  it("charges a noise's transcript to the turn before it, but not a request that was only on trial", () => {
    const noise = { speech: [3000, 3200] as [number, number], attributes: { "voice.turn.noise": true } };
    const turns = turnsFrom([
      ...turn({ audio: [400, 900] }),
      ...turn(noise, request("asr", 3200, 3300, { "voice.usage.audio_seconds": 0.2 }), request("llm", 3200, 3300)),
      ...turn({ speech: [5000, 6000], audio: [6400, 7000] }),
    ]);
    expect(turns.map(({ usage }) => usage)).toMatchObject([[{ stage: "asr", audioMs: 200 }], []]);
    expect(turns.map(({ callMs }) => callMs)).toEqual([6000, 2000]);
  });

  it("times the commit and the user's next speech", () => {
    const turns = turnsFrom([
      ...turn({ commit: 300, audio: [400, 900] }),
      ...turn({ speech: [5000, 6000], commit: 5500 }),
    ]);
    expect(turns.map(({ commitMs, nextSpeechMs }) => [commitMs, nextSpeechMs])).toEqual([
      [300, 5000],
      [null, null],
    ]);
  });
});

describe("Pipecat", () => {
  it.each(["A", "A-on-v1.1.0", "edge", "v1.19-call", "v1.19-trouble", "v1.19-late-words", "v1.19-stalled-tools"])(
    "counts each request of %s once",
    (name) => {
      const spans = spansOf(`pipecat/${name}`);
      const turns = turnsFrom(spans);
      expect(total(turns, "llm", "requests")).toBe(stated(spans, "llm", () => 1));
      expect(total(turns, "llm", "inputTokens")).toBe(stated(spans, "llm", (all) => all["gen_ai.usage.input_tokens"]));
      expect(total(turns, "tts", "characters")).toBe(stated(spans, "tts", (all) => all["metrics.character_count"]));
      expect(total(turns, "asr", "audioMs") / 1000).toBeCloseTo(
        stated(spans, "stt", (all) => all["metrics.audio_seconds"]),
        2,
      );
    },
  );

  it("reads a realtime model's responses", () => {
    const spans = spansOf("pipecat/openai-realtime");
    const turns = turnsFrom(spans);
    expect(total(turns, "llm", "requests")).toBe(7);
    expect(total(turns, "llm", "audioOutputTokens")).toBe(7 * 30);
    expect(turns[0].dimensions).toMatchObject({ promptSize: "0-1k", cacheMiss: "true" });
  });

  it("adds the cached tokens that Anthropic leaves out of its input count", () => {
    const spans = spansOf("pipecat/A");
    Object.assign(nth(spans, "llm", 0).attributes, {
      "gen_ai.provider.name": "anthropic",
      "gen_ai.usage.cache_read.input_tokens": 2000,
      "gen_ai.usage.cache_creation.input_tokens": 60,
    });
    const [greeting] = turnsFrom(spans);
    expect(linesOf([greeting], "llm")).toMatchObject([{ inputTokens: 2100, cachedTokens: 2000 }]);
    expect(greeting.dimensions).toMatchObject({ promptSize: "2k-4k", cacheMiss: "false" });
  });
});

describe("LiveKit", () => {
  it.each(["A", "C", "node-trouble", "node-held-reply", "python-call", "python-trouble", "python-1.7-call"])(
    "counts each request of %s once",
    (name) => {
      const spans = spansOf(`livekit/${name}`);
      const turns = turnsFrom(spans);
      const speech = (read) => stated(spans, "tts_request", (all) => read(JSON.parse(all["lk.tts_metrics"] ?? "{}")));
      expect(total(turns, "llm", "requests")).toBe(stated(spans, "llm_request", () => 1));
      expect(total(turns, "llm", "inputTokens")).toBe(
        stated(spans, "llm_request", (all) => all["gen_ai.usage.input_tokens"]),
      );
      expect(total(turns, "tts", "characters")).toBe(speech((all) => all.charactersCount ?? all.characters_count));
      expect(total(turns, "tts", "audioMs")).toBeCloseTo(
        speech((all) => all.audioDurationMs ?? (all.audio_duration ?? 0) * 1000),
        -1,
      );
      expect(new Set(linesOf(turns, "asr").map((line) => line.audioMs))).toEqual(new Set([null]));
      expect(turns.some(({ dimensions }) => dimensions.promptSize === "0-1k" && dimensions.cacheMiss === "true")).toBe(
        true,
      );
    },
  );

  it("does not count a fallback adapter's request beside the provider's", () => {
    const spans = spansOf("livekit/A");
    const adapter = nth(spans, "llm_request", 0);
    const nested = [...spans, { ...adapter, spanId: "f".repeat(16), parentId: adapter.spanId }];
    expect(total(turnsFrom(nested), "llm", "inputTokens")).toBe(total(turnsFrom(spans), "llm", "inputTokens"));
  });

  it("reads a realtime model, and does not take requests lost to other traces for free ones", () => {
    expect(linesOf(turnsFrom(spansOf("livekit/D")), "llm")[0]).toMatchObject({
      inputTokens: 60,
      audioInputTokens: 40,
      audioOutputTokens: 30,
    });
    const answered = turnsFrom(spansOf("livekit/E")).filter((one) => one.answered);
    expect(linesOf(answered, "tts")).toMatchObject([{ characters: null }, { characters: null }]);
  });
});
