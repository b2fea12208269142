import { describe, expect, it } from "vitest";
import { fixture, nth, readJson, spansOf, turnsFrom } from "../../../testing/fixtures";
import { expectTruth, near, truthOf, warningOf } from "../../../testing/truth";
import { summarise } from "../../overview/summary";
import { settingsSchema } from "../../settings";

const MISSED_BY_VAD = ["latencyMs", "answerMs", "asrMs"].map((figure) => `speech_missed_by_vad.${figure}`);

const withoutUsage = (turn) => ({ ...turn, usage: [] });

describe("real captures against the wall clock", () => {
  it.each([
    ["A", ["stopMs"]],
    ["v1.19-call", ["stopMs"]],
    ["edge", MISSED_BY_VAD],
    ["A-on-v1.1.0", ["ttsMs", "stopMs", "tool_call_with_filler.answerMs"]],
    ["openai-realtime", ["latencyMs", "answerMs", "asrMs", "llmMs", "stopMs", "normal_then_hang_up.answered"]],
  ])("%s", (name, unknown) => {
    expectTruth(turnsFrom(spansOf(`pipecat/${name}`)), truthOf(`pipecat/${name}`), { unknown });
  });

  it("v1.19-trouble, where a false barge-in looks like a true one", () => {
    const truth = truthOf("pipecat/v1.19-trouble").map((row) => ({ ...row, overlap: row.overlap && "barge_in" }));
    const turns = turnsFrom(spansOf("pipecat/v1.19-trouble"));
    expectTruth(turns, truth, { unknown: ["stopMs"] });
    expect(summarise(turns).overlaps.kinds.false_barge_in).toBeNull();
  });

  it("A has the true shares, and no warnings", () => {
    const turns = turnsFrom(spansOf("pipecat/A"));
    readJson(fixture("pipecat/A/truth.json"))
      .turns.slice(1)
      .forEach((row, position) => {
        expect(turns[position + 1]).toMatchObject({
          stagesMs: {
            asr: near(row.stt_ms),
            endpointing: near(row.endpoint_wait_ms),
            chunking: near(row.text_aggregation_ms),
            transport: null,
            playout: null,
          },
          conversationId: "conv-a-bike-shop",
          dimensions: { service: "bike-shop-agent", environment: "test", llmModel: "scripted-llm-1" },
          warnings: [],
        });
      });
  });

  it("finds the tool that only the next prompt shows", () => {
    const position = truthOf("pipecat/v1.19-call").findIndex((row) => row.toolMs && row.answerMs === row.latencyMs);
    expect(turnsFrom(spansOf("pipecat/v1.19-call"))[position].stagesMs.tool).toEqual(
      near(truthOf("pipecat/v1.19-call")[position].toolMs),
    );
  });

  it("takes a transcript that comes after the answer began for the same utterance, and for no barge-in", () => {
    // The caller's two phrases were committed together, so they are one turn.
    const truth = truthOf("pipecat/v1.19-late-words").filter((row) => row.kind !== "slow");
    const unknown = ["b.overlap", "stopMs"];
    expectTruth(turnsFrom(spansOf("pipecat/v1.19-late-words")), truth, { unknown });
  });

  it("does not give a stalled tool's turn the latency of an earlier remark, nor call a lone filler clean", () => {
    expect(turnsFrom(spansOf("pipecat/v1.19-stalled-tools")).slice(-4)).toMatchObject([
      { initiator: "agent", answered: true },
      { latencyMs: null, outcome: "unanswered", waitedMs: near(4000) },
      { latencyMs: near(1058) },
      { latencyMs: near(1005), answerMs: null, outcome: "dead_air" },
    ]);
  });

  it("does not let a failed or hung LLM look healthy", () => {
    const unanswered = turnsFrom(spansOf("pipecat/v1.19-trouble")).filter((turn) => turn.outcome === "unanswered");
    expect(unanswered).toMatchObject([
      { waitedMs: near(3000), failed: true, abandonedStage: "llm" },
      { waitedMs: near(4000), failed: false, abandonedStage: "llm" },
    ]);
  });

  it.each([
    ["A-on-v1.1.0", 1, "Upgrade"],
    ["openai-realtime", 1, "local VAD"],
    ["edge", 5, "missed this speech"],
  ])("%s tells the user what is wrong with turn %i", (name, index, advice) => {
    expect(turnsFrom(spansOf(`pipecat/${name}`))[index].warnings).toEqual(warningOf(advice));
  });
});

describe("the silence wait", () => {
  it("is said to be in the ASR time, until the service's setting moves it to endpointing", () => {
    const [before, after] = [{}, { vadSilenceMs: 200 }].map(
      (service) =>
        turnsFrom(
          spansOf("pipecat/A"),
          settingsSchema.parse({ services: { "bike-shop-agent": service, other: { vadSilenceMs: 50 } } }),
        )[1],
    );
    expect(before).toMatchObject({
      asrIncludesSilence: true,
      ownMs: { asr: 311 },
      stagesMs: { asr: 311, endpointing: 190 },
    });
    expect(after).toMatchObject({
      asrIncludesSilence: false,
      ownMs: { asr: 111 },
      stagesMs: { asr: 111, endpointing: 390 },
      latencyMs: before.latencyMs,
    });
  });
});

describe("faults that users have reported, planted in capture A", () => {
  const withFault = (plant) => {
    const spans = spansOf("pipecat/A");
    return turnsFrom(plant(spans) ?? spans);
  };
  const NO_STAGES = { endpointing: null, asr: null, llm: null, tts: null };

  it("metrics off: the latency stays, and no stage becomes zero", () => {
    const turns = withFault((spans) => spans.forEach((span) => delete span.attributes["metrics.ttfb"]));
    expect(turns[1]).toMatchObject({
      latencyMs: 1108,
      stagesMs: { ...NO_STAGES, other: 1108 },
      ownMs: { asr: null, llm: null, tts: null },
      warnings: warningOf("enable_metrics"),
    });
    expect(turns.map((turn) => turn.answered)).not.toContain(false);
  });

  it("report_only_initial_ttfb: a repeated value is not taken for a measurement", () => {
    const turns = withFault((spans) => {
      const initial = nth(spans, "llm", 0).attributes["metrics.ttfb"];
      for (const span of spans) if (span.name === "llm") span.attributes["metrics.ttfb"] = initial;
    });
    expect(turns.map((turn) => turn.ownMs.llm)).toEqual([423, ...Array(9).fill(null)]);
    expect(turns[2]).toMatchObject({
      latencyMs: 2912,
      stagesMs: { llm: null },
      warnings: warningOf("report_only_initial_ttfb"),
    });
  });

  it.each([
    ["negative", -0.383],
    ["suppressed", undefined],
  ])("a transcript before the end of speech, its time %s", (_name, ttfb) => {
    const turns = withFault((spans) => {
      const stt = nth(spans, "stt", 0);
      stt.endUs -= 311_200 + 383_000;
      if (ttfb) stt.attributes["metrics.ttfb"] = ttfb;
      else delete stt.attributes["metrics.ttfb"];
    });
    expect(turns[1]).toMatchObject({
      latencyMs: 1108,
      ownMs: { asr: null },
      stagesMs: { asr: 0, endpointing: near(503) },
      warnings: warningOf("before the end of speech"),
    });
  });

  it("another call's spans inside a turn: the breakdown is dropped, and no turn is invented", () => {
    const turns = withFault((spans) => {
      for (const span of spans) if (span.scope === "pipecat") span.attributes["gen_ai.system"] = "scripted";
      const host = nth(spans, "turn", 2);
      const foreign = spans.filter((span) => span.parentId === nth(spans, "turn", 1).spanId);
      const shiftUs = 8_000_000;
      return [
        ...spans,
        ...foreign.map((span) => ({
          ...span,
          spanId: `f${span.spanId.slice(1)}`,
          parentId: host.spanId,
          startUs: span.startUs + shiftUs,
          endUs: span.endUs + shiftUs,
        })),
      ];
    });
    expect(turns).toHaveLength(10);
    expect(turns[2]).toMatchObject({
      latencyMs: 2912,
      stagesMs: NO_STAGES,
      ownMs: { llm: null },
      warnings: warningOf("mix their spans"),
    });
  });

  it("one turn holding the next one's spans: both keep their latency and lose their breakdown", () => {
    const turns = withFault((spans) => {
      for (const span of spans)
        if (span.parentId === nth(spans, "turn", 2).spanId) span.parentId = nth(spans, "turn", 1).spanId;
    });
    expect(turns.slice(1, 4)).toMatchObject([
      { latencyMs: 1108, stagesMs: NO_STAGES },
      { latencyMs: 2912, stagesMs: NO_STAGES },
      { latencyMs: 1125, warnings: [] },
    ]);
  });

  it("service spans in traces of their own make no call", () => {
    const turns = withFault((spans) => [
      ...spans,
      ...["llm", "tts"].map((name) => ({ ...nth(spans, name, 1), traceId: "1".repeat(32), parentId: null })),
    ]);
    expect(turns).toHaveLength(10);
  });

  it("services with no tracing give bare turns with their latency", () => {
    const turns = withFault((spans) => spans.filter((span) => span.scope === "pipecat.turn"));
    expect(turns.map((turn) => turn.latencyMs)).toEqual(
      truthOf("pipecat/A").map((row) => row.latencyMs && near(row.latencyMs)),
    );
    expect(turns.map((turn) => turn.overlaps.length)).toEqual([0, 0, 0, 0, 0, 0, 1, 0, 0, 0]);
  });

  it("an untraced recogniser costs only its own stages", () => {
    expect(withFault((spans) => spans.filter((span) => span.name !== "stt"))[2]).toMatchObject({
      initiator: "user",
      latencyMs: 2912,
      stagesMs: { asr: null, llm: 2100 },
    });
  });

  it("missing text changes no latency or stage", () => {
    const turns = withFault((spans) =>
      spans.forEach(({ attributes }) =>
        ["text", "transcript", "metrics.character_count"].forEach((key) => Reflect.deleteProperty(attributes, key)),
      ),
    );
    const timing = ({ latencyMs, stagesMs, ownMs, outcome }) => ({ latencyMs, stagesMs, ownMs, outcome });
    expect(turns.map(timing)).toEqual(turnsFrom(spansOf("pipecat/A")).map(timing));
  });

  it("a version that may count ASR from the start of speech gives no latency", () => {
    const turns = withFault((spans) => {
      for (const { attributes, scope } of spans) {
        delete attributes["turn.user_bot_latency_seconds"];
        if (scope === "pipecat") attributes["gen_ai.system"] = "deepgram";
      }
    });
    expect(turns[1]).toMatchObject({ latencyMs: null, ownMs: { asr: null, llm: 341 }, warnings: warningOf("too old") });
  });

  it("a word said over the answer, which opened no turn, is not the start of the next one", () => {
    const turns = withFault((spans) => {
      const stt = nth(spans, "stt", 2);
      return [...spans, { ...stt, spanId: "a".repeat(16), startUs: stt.endUs + 900_000, endUs: stt.endUs + 1_500_000 }];
    });
    expect(turns.map(withoutUsage)).toEqual(turnsFrom(spansOf("pipecat/A")).map(withoutUsage));
  });

  it("the agent taking the floor seconds after a noise is neither a slow turn nor a barge-in", () => {
    const turns = withFault((spans) => {
      const [turn, noise] = [nth(spans, "turn", 7), nth(spans, "stt", 6)];
      turn.attributes["turn.user_bot_latency_seconds"] = 5.6;
      return spans.filter((span) => span !== noise);
    });
    expect(turns.slice(6, 8)).toMatchObject([
      { overlaps: [], warnings: warningOf("no transcript") },
      { initiator: "agent", latencyMs: null },
    ]);
  });

  it.each([
    ["Anthropic", { role: "user", content: [{ type: "tool_result", tool_use_id: "1" }] }, 0],
    ["Google", { role: "user", parts: [{ function_response: { name: "lookup" } }] }, 0],
    ["Bedrock", { role: "user", content: [{ toolResult: { toolUseId: "1" } }] }, 0],
    ["nobody, when a caller only quotes one", { role: "user", content: '{"role": "tool"}' }, null],
  ])("a tool result in the format of %s", (_provider, message, toolShare) => {
    const turns = withFault((spans) => {
      // A request that speaks as it calls a tool shows that call only in the next prompt.
      nth(spans, "llm", 4).attributes.output = "One moment.";
      nth(spans, "llm", 5).attributes.input = JSON.stringify([message]);
    });
    expect(turns[4].stagesMs.tool).toBe(toolShare);
  });
});
