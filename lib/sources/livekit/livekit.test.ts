import { describe, expect, it } from "vitest";
import { fixture, nth, readJson, spansOf, turnsFrom } from "../../../testing/fixtures";
import { expectTruth, near, truthOf, warningOf } from "../../../testing/truth";
import { summarise } from "../../overview/summary";

function withFault(plant, name = "livekit/A") {
  const spans = spansOf(name);
  return turnsFrom(plant(spans) ?? spans);
}

function editMetrics(span, key, change) {
  span.attributes[key] = JSON.stringify({ ...JSON.parse(span.attributes[key]), ...change });
}

describe("real captures against the wall clock", () => {
  it.each([
    ["A", []],
    ["C", ["vad_missed_speech.latencyMs", "vad_missed_speech.asrMs"]],
    ["D", ["latencyMs", "stopMs"]],
    ["E", ["llmMs", "ttsMs"]],
    ["node-trouble", []],
    ["node-held-reply", []],
    ["python-call", []],
    ["python-trouble", []],
    ["python-1.7-call", []],
  ])("%s", (name, unknown) => {
    expectTruth(turnsFrom(spansOf(`livekit/${name}`)), truthOf(`livekit/${name}`), { unknown });
  });

  it.each(["A", "C"])("%s has the true time to the commit", (name) => {
    const turns = turnsFrom(spansOf(`livekit/${name}`));
    const rows = readJson(fixture(`livekit/${name}/truth.json`)).turns;
    turns.forEach(({ latencyMs, stagesMs }, position) => {
      if (latencyMs !== null) expect(stagesMs.asr + stagesMs.endpointing).toEqual(near(rows[position].endpointingMs));
    });
  });

  it.each(["A", "node-trouble", "python-call", "python-trouble", "python-1.7-call"])("%s has no warnings", (name) => {
    expect(turnsFrom(spansOf(`livekit/${name}`)).flatMap((turn) => turn.warnings)).toEqual([]);
  });

  it("does not take a noise for the start of the next turn, nor its pause for dead air", () => {
    const turns = turnsFrom(spansOf("livekit/python-call"));
    expect(turns.find((turn) => turn.overlaps[0]?.kind === "false_barge_in")).toMatchObject({
      outcome: "clean",
      longestSilenceMs: null,
    });
  });

  it("counts a hung LLM as unanswered, and a hang-up as the end of the wait", () => {
    expect(turnsFrom(spansOf("livekit/python-trouble"))[9]).toMatchObject({
      outcome: "unanswered",
      waitedMs: near(3000),
      abandonedStage: "llm",
    });
    expect(turnsFrom(spansOf("livekit/A"))[9]).toMatchObject({ outcome: null, waitedMs: near(1101), overlaps: [] });
  });

  it.each([
    ["C", 7, "VAD"],
    ["D", 0, "provider's server"],
    ["E", 0, "provider.register()"],
  ])("%s tells the user what is wrong with turn %i", (name, index, advice) => {
    expect(turnsFrom(spansOf(`livekit/${name}`))[index].warnings).toEqual(warningOf(advice));
  });

  it("counts the silence after a filler whose tool never returns", () => {
    const filler = truthOf("livekit/node-stalled-tools").at(-1);
    expect(turnsFrom(spansOf("livekit/node-stalled-tools")).at(-1)).toMatchObject({
      latencyMs: near(filler.latencyMs),
      answerMs: null,
      outcome: "dead_air",
    });
  });

  it("keeps answers whose audio spans are lost out of the barge-in rate", () => {
    expect(summarise(turnsFrom(spansOf("livekit/E"))).overlaps).toMatchObject({ answers: 0, bargeInRate: null });
  });
});

describe("faults that users have reported, planted in real captures", () => {
  it.each([
    ["ends before it starts", -1],
    ["was clamped to no length", 0],
  ])("a user_speaking span that %s is not the end of speech", (_name, lengthUs) => {
    const turns = withFault(
      (spans) => void (nth(spans, "user_speaking", 0).endUs = nth(spans, "user_speaking", 0).startUs + lengthUs),
    );
    expect(turns[1].latencyMs).toEqual(near(778));
    expect(turns[1].warnings.length > 0).toBe(lengthUs < 0);
  });

  it.each([203, 1.8e9])("Python delays of %d s are ignored, and the speech spans still give the latency", (seconds) => {
    const turns = withFault((spans) => {
      Object.assign(nth(spans, "user_turn", 0).attributes, {
        "lk.end_of_turn_delay": seconds,
        "lk.transcription_delay": seconds,
      });
      nth(spans, "agent_turn", 1).attributes["lk.e2e_latency"] = seconds;
    }, "livekit/python-1.7-call");
    expect(turns[1]).toMatchObject({
      latencyMs: near(truthOf("livekit/python-1.7-call")[1].latencyMs),
      ownMs: { asr: null },
      stagesMs: { asr: null },
      warnings: warningOf("does not fit"),
    });
  });

  it("absurd delays with no speech span give no latency", () => {
    const turns = withFault((spans) => {
      Object.assign(nth(spans, "user_turn", 0).attributes, {
        "lk.end_of_turn_delay": 203_000,
        "lk.transcription_delay": 202_700,
      });
      nth(spans, "agent_turn", 1).attributes["lk.e2e_latency"] = 203.3;
      return spans.filter((span) => span !== nth(spans, "user_speaking", 0));
    });
    expect(turns).toHaveLength(10);
    expect(turns[1]).toMatchObject({ latencyMs: null, answered: true, warnings: warningOf("does not fit") });
  });

  it("an old user_speaking span that runs into the VAD's silence does not shorten the latency", () => {
    const turns = withFault((spans) => void (nth(spans, "user_speaking", 0).endUs += 300_000));
    expect(turns[1].latencyMs).toEqual(near(778));
  });

  it.each(["livekit/A", "livekit/python-call"])("%s without its SDK language gets the unit from the spans", (name) => {
    expectTruth(
      withFault((spans) => spans.forEach((span) => delete span.resource["telemetry.sdk.language"]), name),
      truthOf(name),
    );
  });

  it.each([-1, 8200])("a realtime time to first token of %d ms is not reported", (ttftMs) => {
    const turns = withFault(
      (spans) => editMetrics(nth(spans, "realtime_inference", 0), "lk.realtime_model_metrics", { ttftMs }),
      "livekit/D",
    );
    expect(turns[0]).toMatchObject({ answered: true, ownMs: { llm: null }, warnings: warningOf("first token") });
  });

  it("user turns in traces of their own: the replies fall back on lk.e2e_latency", () => {
    const turns = withFault((spans) => {
      for (const [position, turn] of spans.filter((span) => span.name === "user_turn").entries()) {
        const traceId = String(position + 1).repeat(32);
        for (const span of spans) if (span.parentId === turn.spanId) span.traceId = traceId;
        Object.assign(turn, { traceId, parentId: null });
      }
    });
    const measured = turns.filter((turn) => turn.latencyMs !== null);
    expect(measured).toMatchObject(
      truthOf("livekit/A")
        .slice(1, 9)
        .map((row) => ({ latencyMs: near(row.latencyMs), warnings: warningOf("split") })),
    );
    expect(turns.map((turn) => turn.answered)).not.toContain(false);
  });

  it("speech whose user_turn never ends blocks nothing and makes no turn", () => {
    const turns = withFault((spans) => spans.filter((span) => span !== nth(spans, "user_turn", 8)), "livekit/C");
    expect(turns).toEqual(turnsFrom(spansOf("livekit/C")));
  });

  it("an end of speech that the STT provider reported is unknown", () => {
    const turns = withFault((spans) => {
      nth(spans, "user_turn", 0).attributes["lk.transcription_delay"] = 0;
      nth(spans, "eou_detection", 0).attributes["lk.eou.source"] = "stt";
      nth(spans, "user_turn", 1).attributes["lk.transcription_delay"] = 0;
    });
    expect(turns[1]).toMatchObject({ latencyMs: null, warnings: warningOf("provider's server") });
    expect(turns[2]).toMatchObject({ ownMs: { asr: null }, warnings: warningOf("lower bound") });
  });

  it("TTS with no metrics string is timed back from its first audio", () => {
    expectTruth(
      withFault((spans) => spans.forEach((span) => delete span.attributes["lk.tts_metrics"])),
      truthOf("livekit/A"),
    );
  });

  it("a backchannel just before a hang-up is not a barge-in", () => {
    const turns = withFault((spans) => {
      const audio = spans.filter((span) => span.name === "agent_speaking").sort((a, b) => b.startUs - a.startUs)[0];
      return [
        ...spans,
        {
          ...nth(spans, "user_speaking", 0),
          spanId: "b".repeat(16),
          parentId: "c".repeat(16),
          startUs: audio.endUs - 500_000,
          endUs: audio.endUs - 250_000,
        },
      ];
    }, "livekit/node-trouble");
    expect(turns.at(-1).overlaps.map(({ kind }) => kind)).toEqual(["backchannel"]);
  });

  it.each([4000, 80_000])(
    "paused audio that comes back for %i µs before it is cleared is still a true barge-in",
    (lengthUs) => {
      const turns = withFault((spans) => {
        const audio = nth(spans, "agent_speaking", 5);
        return [
          ...spans,
          {
            ...audio,
            spanId: "b".repeat(16),
            startUs: audio.endUs + 1_000_000,
            endUs: audio.endUs + 1_000_000 + lengthUs,
          },
        ];
      });
      expect(turns[5].overlaps).toEqual([{ kind: "barge_in", detectMs: null, stopMs: near(501), strategy: null }]);
    },
  );

  it("an idle prompt long after a failed request is not its answer", () => {
    const turns = withFault((spans) => {
      const [failed, sayUs] = [nth(spans, "agent_turn", 5), 15_000_000];
      const say = [nth(spans, "tts_node", 0), nth(spans, "agent_speaking", 0)];
      const shiftUs = failed.endUs + sayUs - say[0].startUs;
      const session = nth(spans, "agent_session", 0);
      session.endUs = failed.endUs + 2 * sayUs;
      const before = spans.filter((span) => span.startUs < failed.startUs + 100_000);
      return [
        ...before,
        ...say.map((span) => ({
          ...span,
          spanId: `f${span.spanId.slice(1)}`,
          parentId: session.spanId,
          startUs: span.startUs + shiftUs,
          endUs: span.endUs + shiftUs,
        })),
      ];
    }, "livekit/C");
    expect(turns.slice(-2)).toMatchObject([
      { outcome: "unanswered", latencyMs: null },
      { initiator: "agent", answered: true },
    ]);
  });

  it("two sessions side by side in one trace are read apart", () => {
    const other = spansOf("livekit/C");
    const turns = withFault((spans) => [
      ...spans,
      ...other.map((span) => ({ ...span, traceId: spans[0].traceId, resource: spans[0].resource })),
    ]);
    const latencies = (list) => list.map((turn) => turn.latencyMs);
    expect(latencies(turns)).toEqual(latencies([...turnsFrom(spansOf("livekit/A")), ...turnsFrom(other)]));
  });
});
