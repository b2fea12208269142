import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { settingsSchema } from "../settings";
import { proposeObjective, proposeThreshold } from "./proposal";
import { budgetOverTime, standingOf } from "./standing";
import { describeSlo, formatAttainment, formatBudgetLeft, formatBurnRate } from "./wording";

const SLO = { name: "a", indicator: { type: "latency", thresholdMs: 800 }, objective: 0.99 };
const mistakesIn = (...slos) =>
  settingsSchema.safeParse({ slos }).error?.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`);

describe("a definition", () => {
  it.each([
    [{ objective: 99 }, "objective: write 99% as a share: 0.99"],
    [{ objective: "99.9%" }, "objective: write 99.9% as a share: 0.999"],
    [{ objective: "0.5%" }, "objective: write 0.5% as a share: 0.005"],
    [{ objective: 1 }, "objective: an objective of 100% leaves no budget"],
    [{ objective: "0.99" }, "objective: use a number above 0 and below 1, without quotes"],
    [{ objective: undefined }, "objective: use a number above 0 and below 1"],
    [{ filter: { version: 1.1 } }, "filter.version: put the value in quotes"],
    [{ filter: { version: ["1.2.0", 2] } }, "filter.version: put the value in quotes"],
    [{ filter: { coldStart: true } }, "filter.coldStart: put the value in quotes"],
    [{ filter: { region: [] } }, "filter.region: list at least one value"],
    [{ filter: { outcome: "clean" } }, "filter.outcome: "],
    [{ indicator: "latency" }, "indicator: give a type, one of latency, answer"],
    [{ indicator: { type: "latency", thresholdMs: "800ms" } }, "indicator.thresholdMs: use a whole number"],
    [{ indicator: { type: "stage", stage: "stt", thresholdMs: 1 } }, "indicator.stage: use one of transport"],
    [{ window: 30 }, "window: use a number and a unit"],
    [{ channels: "oncall" }, "channels: use a list"],
    [{ name: ".." }, "name: give a name"],
    [{ name: "two\nlines" }, "name: give a name"],
  ])("with %j says how to mend it", (change, advice) => {
    expect(mistakesIn({ ...SLO, ...change })).toEqual([expect.stringContaining(`slos.0.${advice}`)]);
  });

  it("cannot share its name", () => {
    expect(mistakesIn(SLO, { ...SLO, name: "b" }, { ...SLO, name: "a " })).toEqual([
      'slos.2.name: an earlier SLO is also called "a"; give each its own name',
    ]);
  });
});

describe("a standing", () => {
  const [HOUR, NOW] = [3_600_000, Date.parse("2026-06-01T00:00:00Z")];
  /** An objective of 90% over 10 hours, with 100 turns in each of the last hours and this many of them bad. */
  function after(badByHour: number[], unmeasured = 0) {
    const firstMs = NOW - badByHour.length * HOUR;
    const points = badByHour.map((bad, hour) => ({
      at: new Date(firstMs + hour * HOUR).toISOString(),
      total: 100,
      bad,
    }));
    const recent = { total: 100, bad: badByHour.at(-1), spanMs: HOUR };
    const standing = standingOf(
      {
        nowMs: NOW,
        firstMs,
        bucketMs: HOUR,
        points,
        recent,
        coverage: { utterances: 1000, measured: 1000 - unmeasured, noAudio: 0, unmeasured },
      },
      { objective: 0.9, window: "10h" },
    );
    return { ...standing, points, hoursLeft: standing.runsOutAt && (Date.parse(standing.runsOutAt) - NOW) / HOUR };
  }
  const clean = (hours: number) => Array(hours).fill(0);

  it("meets an objective that it is exactly on, and misses it by one turn more", () => {
    expect(after([100, ...clean(9)])).toMatchObject({ isMet: true, budgetLeft: 0, allowedBad: 100, isPartial: false });
    expect(after([100, ...clean(8), 1])).toMatchObject({ isMet: false, attainment: 0.899, runsOutAt: null });
  });

  it.each([
    // 60 are left, and each hour brings 40 while a clean hour leaves.
    ["clean hours leave", [...clean(9), 40], 1.5],
    // 10 are left. The next hour swaps 50 for 40, and then 20 last half an hour.
    ["an old incident leaves first", [50, ...clean(8), 40], 1.5],
    // Nothing leaves yet. 10 are left, and each hour earns 10 and spends 30.
    ["the data is shorter than the window", [...clean(3), 30], 0.5],
    ["the pace is within the objective", [80, ...clean(8), 9], null],
  ])("knows when the budget runs out if %s", (_, badByHour, hours) => {
    expect(after(badByHour).hoursLeft).toBe(hours);
  });

  it("is not met past 2% unmeasured, but can still be missed", () => {
    expect([20, 21].map((unmeasured) => after(clean(10), unmeasured).isMet)).toEqual([true, null]);
    expect(after([100, ...clean(8), 1], 21).isMet).toBe(false);
  });

  it("says when the data covers only part of the window", () => {
    expect(after([0, 0, 15])).toMatchObject({ isPartial: true, budgetLeft: 0.5, burnRate: 1.5 });
  });

  it("knows nothing without turns", () => {
    const evidence = {
      nowMs: NOW,
      firstMs: null,
      bucketMs: HOUR,
      points: [],
      coverage: { utterances: 0, measured: 0, noAudio: 0, unmeasured: 0 },
      recent: { total: 0, bad: 0, spanMs: HOUR },
    };
    expect(standingOf(evidence, { objective: 0.9, window: "10h" })).toMatchObject({
      ...{ attainment: null, isMet: null, budgetLeft: null, burnRate: null, runsOutAt: null },
    });
  });

  it("draws the budget down to what is left", () => {
    expect(budgetOverTime(after([10, 0, 20, 20]).points, 0.9).map(({ left }) => left)).toEqual([
      0.75, 0.75, 0.25, -0.25,
    ]);
  });
});

describe("the wording", () => {
  it("shows attainment under its objective exactly when it misses, and 100% only with no bad turn", () => {
    const millionths = fc.constantFrom(900_000, 990_000, 995_000, 999_000, 999_900, 999_990);
    fc.assert(
      fc.property(millionths, fc.integer({ min: 1, max: 1e8 }), fc.integer({ min: -2, max: 2 }), (aim, total, off) => {
        const bad = Math.min(Math.max(Math.floor((total * (1e6 - aim)) / 1e6) + off, 0), total);
        const shown = parseFloat(formatAttainment({ total, bad }, aim / 1e6));
        expect(shown < aim / 1e4).toBe((total - bad) * 1e6 < aim * total);
        expect(shown === 100).toBe(bad === 0);
      }),
    );
  });

  it("never flatters a budget or a burn rate", () => {
    expect([1, 0.9999, 0.29, 0.001, 0, -0.001, -12.5].map(formatBudgetLeft).join(" ")).toBe(
      "100% 99% 29% <1% 0% −1% −1,250%",
    );
    expect([0, 0.01, 1, 1.001, 14.4, 1000].map(formatBurnRate).join(" ")).toBe("0× 0.1× 1× 1.1× 14.4× 1,000×");
  });

  it("reads as the promise that it is", () => {
    const indicator = { type: "latency", thresholdMs: 1200 } as const;
    expect(describeSlo({ indicator, objective: 0.999, window: "4w", filter: {} })).toBe(
      "99.9% of turns answered within 1,200 ms, over 28 days",
    );
  });
});

describe("a proposal", () => {
  const tried = (...bad: number[]) =>
    bad.map((count, step) => ({ thresholdMs: 100 * (step + 1), total: 1000, bad: count }));

  it("leaves half of the budget if it can, and else only meets the objective", () => {
    expect(proposeThreshold(tried(11, 6, 5, 0), 0.99).thresholdMs).toBe(300);
    expect(proposeThreshold(tried(11, 10, 8), 0.99).thresholdMs).toBe(200);
    expect(proposeThreshold(tried(30, 11), 0.99)).toBeNull();
  });

  it("is not a threshold that only outlasts the callers who gave up", () => {
    expect(proposeThreshold([...tried(30), { thresholdMs: 8000, total: 970, bad: 0 }], 0.99)).toBeNull();
  });

  it("offers no objective that the turns are too few to show", () => {
    expect(proposeObjective({ total: 1000, bad: 20 })).toBe(0.95);
    expect(proposeObjective({ total: 60, bad: 0 })).toBe(0.98);
    expect(proposeObjective({ total: 0, bad: 0 })).toBeNull();
  });
});
