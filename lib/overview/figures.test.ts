import { describe, expect, it } from "vitest";
import { turnsFrom } from "../../testing/fixtures";
import { request, turn } from "../../testing/kit-spans";
import { spreadOf } from "../base/percentile";
import { formatShare } from "../base/wording";
import { breakDown } from "../budget/breakdown";
import { headroomMs, nearestPreset, PRESETS } from "../budget/budget";
import { summarise } from "./summary";

const upTo = (count) => Array.from({ length: count }, (_, position) => position + 1);

it.each([
  ["1 to 100", upTo(100).reverse(), { count: 100, p50: 50, p95: 95, p99: 99, max: 100 }],
  ["1 to 101", upTo(101), { count: 101, p50: 51, p95: 96, p99: 100, max: 101 }],
  ["four values keep their worst", [100, 200, 300, 5000], { count: 4, p50: 200, p95: 5000, p99: 5000, max: 5000 }],
  ["null is not zero", [null, 7, null], { count: 1, p50: 7, p95: 7, p99: 7, max: 7 }],
  ["nothing", [null], { count: 0, p50: null, p95: null, p99: null, max: null }],
])("nearest ranks of %s", (_name, values, want) => {
  expect(spreadOf(values)).toEqual(want);
});

it("reports no rates without turns", () => {
  expect(summarise([])).toMatchObject({
    turnTaking: { accuracy: null },
    overlaps: { bargeInRate: null, kinds: { barge_in: null } },
  });
});

describe("the P99 breakdown", () => {
  // 197 turns take 100 + 100. The three slowest take 900, 1,100 and 1,200, and the P99 is the 198th of 200.
  const timings = [...Array(197).fill([100, 100]), [100, 800], [1000, 100], [1100, 100]];
  const turns = timings.flatMap(([llm, tts]) =>
    turnsFrom(turn({ audio: [llm + tts, 5000] }, request("llm", 0, llm), request("tts", llm, llm + tts))),
  );
  const breakdown = breakDown(turns, PRESETS.default);
  const row = (stage) => breakdown.stages.find((candidate) => candidate.stage === stage);

  it("says what the slowest turns are made of, and blames the stage furthest over its budget", () => {
    expect(breakdown).toMatchObject({ slowestTurns: 3, overBudget: 3, worstStage: "llm" });
    expect([row("llm").inSlowestMs, row("tts").inSlowestMs, row("asr").inSlowestMs]).toEqual([
      2200 / 3,
      1000 / 3,
      null,
    ]);
  });

  it("says what fixing each stage would win", () => {
    expect(["llm", "tts", "other", "asr"].map((stage) => row(stage).p99IfOnBudgetMs)).toEqual([250, 220, 900, null]);
  });

  it("blames nothing within budget, and offers a looser preset only when most turns are over", () => {
    expect(breakDown(turns, PRESETS.telephony).worstStage).toBeNull();
    expect(breakdown.suggestedPreset).toBeNull();
    expect(breakDown(turns.slice(-3), PRESETS.default).suggestedPreset).toBe("telephony");
  });
});

it("has presets whose stages fit their totals", () => {
  expect(Object.values(PRESETS).map((budget) => [budget.totalMs, headroomMs(budget)])).toEqual([
    [250, 50],
    [500, 50],
    [800, 50],
    [1500, 100],
  ]);
  expect([200, 600, 900, 9000].map(nearestPreset)).toEqual(["speech_to_speech", "default", "cascade", "telephony"]);
});

it("never rounds a share to all or nothing", () => {
  expect([0, 0.0001, 0.5, 0.9999, 1, null].map(formatShare)).toEqual([
    "0.0%",
    "<0.1%",
    "50.0%",
    "99.9%",
    "100.0%",
    "not reported",
  ]);
});
