import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { openDatabase } from "../../../db/clickhouse/database";
import { comparisonCaveats, comparisonSentences } from "../../../lib/analysis/comparison-wording";
import { whySentences } from "../../../lib/analysis/why-wording";
import { sum } from "../../../lib/base/collections";
import { spreadOf } from "../../../lib/base/percentile";
import { settingsSchema } from "../../../lib/settings";
import { STAGES } from "../../../lib/turns/turn";
import { Random } from "../../../pipeline/random";
import { cleanUp, scratchFolder } from "../../../testing/command";
import { CAPTURES, spansOf, turnsFrom } from "../../../testing/fixtures";
import { ORIGIN_MS } from "../../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../../testing/made-up-turns";
import { analysisHandlers } from "./handlers";

const real = turnsFrom(["kit", ...CAPTURES].flatMap(spansOf)).map((turn) => ({
  ...turn,
  dimensions: { ...turn.dimensions, service: "real" },
}));
const settings = settingsSchema.parse({
  prices: { currency: "EUR", models: [{ model: "m", perMillionInputTokens: 2, perMillionOutputTokens: 0 }] },
});

let [db, api] = [];
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
  api = analysisHandlers({ db: db.read, settings });
  await storeTurns(db, real);
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

const MINUTE = 60_000;
const at = (minute) => new Date(ORIGIN_MS + minute * MINUTE).toISOString();
const mean = (values) => sum(values) / values.length;
const names = ({ findings }) => findings.map(({ name, value }) => `${name}=${value}`);

/** One call a minute, each with a pace of its own. `shape` gives a call's dimensions and what they add to its waits. */
async function traffic(service, { calls = 100, turns = 6, callSpread = 0.1 }, shape) {
  const random = new Random(1);
  const made = Array.from({ length: calls }, (_, call) => {
    const paceMs = random.around(600, callSpread);
    const { extraMs = 0, more, ...dimensions } = shape(call, random);
    return Array.from({ length: turns }, (_, index) =>
      madeUpTurn(
        `${service}-${call}`,
        call * MINUTE + index,
        random.around(paceMs, 0.05) + extraMs,
        { service, ...dimensions },
        more,
      ),
    );
  }).flat();
  await storeTurns(db, made);
  return made;
}

describe("why slow", () => {
  const lastFifth = { selectedFrom: at(80), selectedTo: at(100) };

  it.each(["kit", "pipecat", "livekit"])("agrees with a recomputation from the turns of %s", async (source) => {
    const { selected, rest } = await api.whySlow({ service: "real", source });
    const turns = real.filter((turn) => turn.source === source);
    const silent = turns.filter(
      (turn) => turn.answered === false && turn.waitedMs !== null && (turn.failed || turn.waitedMs > 1000),
    );
    const slow = [...turns.filter((turn) => turn.latencyMs > 500), ...silent];
    expect(selected).toMatchObject({
      turns: slow.length,
      calls: new Set(slow.map((turn) => turn.conversationId)).size,
      noAudioTurns: silent.length,
    });
    expect(rest.turns).toBe(turns.filter((turn) => turn.latencyMs !== null && turn.latencyMs <= 500).length);
    expect(selected.waitMs).toBeCloseTo(mean(slow.map((turn) => turn.latencyMs ?? turn.waitedMs)));
    expect(sum(Object.values(selected.partsMs))).toBeCloseTo(selected.waitMs);
    for (const stage of STAGES) {
      const shares = slow.filter((turn) => turn.latencyMs !== null).map((turn) => turn.stagesMs[stage]);
      expect(selected.partsMs[stage]).toEqual(shares.every((ms) => ms === null) ? null : expect.closeTo(mean(shares)));
    }
  });

  it("ranks no tag that is dealt at random, though calls differ widely and repeat themselves", async () => {
    await traffic("noise", { calls: 60, turns: 30, callSpread: 0.5 }, (call, random) => ({
      "tag.caller": `caller-${call}`,
      ...Object.fromEntries([..."abcdefghijkl"].map((tag) => [`tag.${tag}`, random.pick([..."wxyz"])])),
    }));
    for (const question of [{}, { selectedMinMs: 900 }, { selectedFrom: at(30) }]) {
      const why = await api.whySlow({ service: "noise", ...question });
      expect(names(why)).toEqual([]);
      expect(why.valuesTried).toSatisfy((count) => count > 10 && count <= 48);
    }
  });

  it("finds one slow instance among many, beside a tag for each call, with the right figures", async () => {
    const turns = await traffic("fleet", { calls: 800, turns: 2 }, (call) => ({
      instance: `pod-'${call % 80}`,
      "tag.caller": `caller-${call}`,
      extraMs: call % 80 === 77 ? 900 : 0,
    }));
    const why = await api.whySlow({ service: "fleet", budget: "cascade" });
    expect(names(why)).toEqual(["instance=pod-'77"]);
    const its = turns.filter((turn) => turn.dimensions.instance === "pod-'77");
    expect(why.findings[0]).toMatchObject({
      isCause: true,
      its: { turns: 20, calls: 10, waitMs: expect.closeTo(mean(its.map((turn) => turn.latencyMs))) },
      others: { turns: 1580 },
    });
  });

  it("keeps two causes apart, folds a model into its provider, and drops what only goes with them", async () => {
    await traffic("two", { calls: 200 }, (call) => {
      const [isOther, isFar] = [call % 4 === 0, call % 5 === 0];
      return {
        ...{ llmProvider: isOther ? "b" : "a", llmModel: isOther ? "b-1" : "a-1", region: isFar ? "far" : "near" },
        "tag.plan": call % 2 === 0 ? "free" : "paid",
        extraMs: (isOther ? 700 : 0) + (isFar ? 600 : 0),
      };
    });
    const why = await api.whySlow({ service: "two" });
    expect(names(why)).toEqual(["llmProvider=b", "region=far"]);
    expect(why.findings[0].alike).toEqual([{ name: "llmModel", value: "b-1" }]);
  });

  it("blames neither what is only commoner in the selected time, nor what is always slow", async () => {
    await traffic("rush", { calls: 200 }, (call) => ({
      "tag.campaign": String(call >= 140 ? call % 6 !== 0 : call % 10 === 0),
      region: call % 5 === 1 ? "far" : "near",
      extraMs: (call >= 140 ? 500 : 0) + (call % 5 === 1 ? 600 : 0),
    }));
    const why = await api.whySlow({ service: "rush", selectedFrom: at(140) });
    expect(why).toMatchObject({ conclusion: "stage", part: "llm", findings: [] });
    expect(names(await api.whySlow({ service: "rush", to: at(140) }))).toEqual(["region=far"]);
  });

  it("names a release that took all the calls, but not a value that was fast before", async () => {
    await traffic("rollout", {}, (call) => ({
      version: call >= 80 ? "2" : "1",
      region: call >= 80 || call % 2 ? "eu" : "us",
      extraMs: call >= 80 ? 400 : 0,
    }));
    const why = await api.whySlow({ service: "rollout", ...lastFifth });
    expect(why.findings).toMatchObject([{ name: "version", value: "2", isCause: true, fillsSelection: true }]);
    expect((await api.whySlow({ service: "rollout", selectedTo: at(40) })).conclusion).toBe("not_slower");
    expect((await api.whySlow({ service: "rollout", selectedFrom: at(0) })).conclusion).toBe("nothing_else");
    expect((await api.whySlow({ service: "rollout", selectedFrom: at(500) })).conclusion).toBe("nothing_selected");
  });

  it("finds a cause in a time that worse trouble elsewhere makes look ordinary", async () => {
    const stuck = { latencyMs: null, answered: false, waitedMs: 5000, outcome: "unanswered" };
    await traffic("day", {}, (call) => ({
      region: call % 3 ? "near" : "far",
      extraMs: call >= 80 && call % 3 === 0 ? 500 : 0,
      more: call < 8 ? stuck : {},
    }));
    const why = await api.whySlow({ service: "day", ...lastFifth });
    expect(why.selected.waitMs).toBeLessThan(why.rest.waitMs);
    expect(why.findings).toMatchObject([{ value: "far", isCause: true }]);
  });

  it("blames what nearly every turn has only for a change, and then the provider of the stage that grew", async () => {
    await traffic("norm", { calls: 300 }, (call) => ({
      ...(call % 10 ? { asrProvider: "a", llmProvider: "b" } : { llmProvider: "duplex" }),
      version: call === 0 ? "0" : "1",
      extraMs: call % 10 ? (call >= 200 ? 1000 : 300) : 0,
    }));
    expect(names(await api.whySlow({ service: "norm", to: at(200) }))).toEqual([]);
    const { findings } = await api.whySlow({ service: "norm", selectedFrom: at(200) });
    expect(findings).toMatchObject([{ name: "llmProvider", value: "b", alike: [{ name: "asrProvider" }] }]);
  });

  it("finds a cause in its own stage, where calls scatter too widely for the whole wait to show it", async () => {
    const turns = Array.from({ length: 100 }, (_, call) => {
      const [llm, transport] = [200 + 400 * (call % 3), call >= 80 && call % 2 ? 440 : 40];
      const made = madeUpTurn(`mixed-${call}`, call * MINUTE, llm + transport, {
        service: "mixed",
        region: `r${call % 2}`,
      });
      return { ...made, stagesMs: { ...made.stagesMs, llm, transport } };
    });
    await storeTurns(db, turns);
    const { findings } = await api.whySlow({ service: "mixed", ...lastFifth });
    expect(findings).toMatchObject([{ value: "r1", isCause: true, part: "transport" }]);
  });

  it("sees an outage in which every answer that came was quick", async () => {
    const silent = { latencyMs: null, answered: false, waitedMs: 4000, outcome: "unanswered", abandonedStage: "tts" };
    await traffic("outage", {}, (call) => ({
      ttsProvider: call % 2 ? "down" : "up",
      more: call >= 80 && call % 2 ? silent : {},
    }));
    const why = await api.whySlow({ service: "outage", ...lastFifth });
    expect(why.findings).toMatchObject([{ value: "down", isCause: true, part: "noAudio" }]);
    expect(whySentences(why).at(-1)).toBe("60 turns got no audio, most often while waiting for TTS.");
  });
});

describe("comparison", () => {
  const compare = (service, compareBy, baselineValue, candidateValue) =>
    api.comparison({ service, compareBy, baselineValue, candidateValue });
  const byMetric = ({ rows }) => Object.fromEntries(rows.map((row) => [row.metric, row]));

  it("agrees with a recomputation, and says what a source does not report", async () => {
    const comparison = await compare("real", "source", "pipecat", "kit");
    const rows = byMetric(comparison);
    for (const [side, source] of Object.entries({ baseline: "pipecat", candidate: "kit" })) {
      const turns = real.filter((turn) => turn.source === source);
      const [latency, llm] = [
        spreadOf(turns.map((turn) => turn.latencyMs)),
        spreadOf(turns.map((turn) => turn.ownMs.llm)),
      ];
      const judged = turns.filter((turn) => turn.outcome !== null);
      expect(rows.latencyP50[side]).toMatchObject({ value: latency.p50, turns: latency.count });
      expect([rows.latencyP99[side].value, rows.llmP95[side].value]).toEqual([latency.p99, llm.p95]);
      expect(rows.answerP95[side].value).toBe(spreadOf(turns.map((turn) => turn.answerMs)).p95);
      expect(rows.accuracy[side].value).toBeCloseTo(mean(judged.map((turn) => Number(turn.outcome === "clean"))), 9);
    }
    expect(rows.underruns).toMatchObject({ baseline: { value: null }, verdict: "not_reported" });
    expect(rows.costPerTurn.verdict).toBe("not_reported");
    expect(rows.latencyP50.verdict).toBe("too_few_calls");
    expect(comparisonCaveats(comparison).join()).toContain("silence wait");
  });

  it("rarely tells halves of the same traffic apart, though calls differ widely and repeat themselves", async () => {
    const splits = [..."abcdefghij"].map((tag) => `tag.${tag}`);
    await traffic("same", { calls: 120, turns: 30, callSpread: 0.5 }, (_, random) => ({
      ...Object.fromEntries(splits.map((name) => [name, random.pick(["x", "y"])])),
      more: random.chance(0.2) ? { failed: true, outcome: "dead_air" } : {},
    }));
    const tables = await Promise.all(splits.map((name) => compare("same", name, "x", "y")));
    const differing = tables.filter(({ rows }) =>
      rows.some(({ verdict }) => verdict === "better" || verdict === "worse"),
    );
    expect(differing.length).toBeLessThanOrEqual(1);
    expect(byMetric(tables[0]).latencyP50.verdict).toBe("no_clear_difference");
    expect(byMetric(tables[0]).latencyP99.verdict).toBe("too_few_calls");
  });

  it("finds planted differences between releases, and between periods", async () => {
    const usage = (inputTokens) => [
      {
        ...real.flatMap((turn) => turn.usage).find(({ stage }) => stage === "llm"),
        model: "m",
        inputTokens,
        cachedTokens: 0,
      },
    ];
    await traffic("planted", { calls: 200 }, (call) =>
      call < 100
        ? { version: "9", more: { usage: usage(1000), outcome: call % 2 ? "cut_off" : "clean" } }
        : { version: "10", extraMs: 150, more: { usage: usage(3000) } },
    );
    const { pairs } = await api.likelyPairs({ service: "planted" });
    expect(pairs).toEqual([{ name: "version", baseline: "9", candidate: "10", services: null }]);
    const releases = await compare("planted", "version", "9", "10");
    const { latencyP50, accuracy, costPerTurn, failed } = byMetric(releases);
    expect([latencyP50, accuracy, costPerTurn, failed].map((row) => row.verdict)).toEqual([
      "worse",
      "better",
      "worse",
      "no_clear_difference",
    ]);
    expect(latencyP50.difference).toSatisfy(({ low, high }) => low < 150 && high > 150 && high - low < 120);
    expect(costPerTurn.difference.value).toBeCloseTo(0.004, 9);
    expect(comparisonSentences(releases, "9", "10")).toContain("Better: Accuracy (+50.0 pts).");

    const unpriced = { ...usage(9000)[0], model: "long-context" };
    await traffic("dearer", { calls: 200 }, (call) =>
      call < 100
        ? { version: "1", more: { usage: usage(1000) } }
        : { version: "2", more: { usage: call % 2 ? usage(500) : [...usage(4100), unpriced] } },
    );
    const costOf = async (...versions) => byMetric(await compare("dearer", "version", ...versions)).costPerTurn;
    const { verdict, baseline, candidate } = await costOf("1", "2");
    expect([verdict, candidate.isAtLeast]).toEqual(["worse", true]);
    expect(candidate.value / baseline.value).toBeCloseTo(2.3, 6);
    await traffic("dearer", { calls: 100 }, () => ({ version: "3", more: { usage: [...usage(500), unpriced] } }));
    expect((await costOf("1", "3")).verdict).toBe("partly_unpriced");

    const periods = await api.comparison({ service: "planted", from: at(100), to: at(200) });
    expect(periods.baseline).toMatchObject({ from: at(0), to: at(100), turns: 600, calls: 100 });
    expect(byMetric(periods).latencyP50).toEqual(latencyP50);
    const chosen = await api.comparison({ service: "planted", from: at(150), to: at(200), baselineFrom: at(10) });
    expect(chosen.baseline).toMatchObject({ to: at(60), calls: 50 });
    await expect(api.comparison({ compareBy: "version" })).rejects.toThrow("baselineValue");
  });
});
