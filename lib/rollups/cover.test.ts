import fc from "fast-check";
import { expect, it } from "vitest";
import { coverOf } from "./cover";

const states = (count) => fc.array(fc.constantFrom("fresh", "stale", "empty"), { minLength: count, maxLength: count });
const grainOf = (grainMs, periods, knowsStale) => {
  const starts = (state) => periods.flatMap((other, position) => (other === state ? [position * grainMs] : []));
  return { grainMs, fresh: starts("fresh"), stale: knowsStale ? starts("stale") : null };
};

it("reads each moment of the range exactly once, and never from a period that is out of date", () => {
  fc.assert(
    fc.property(states(4), states(16), states(64), fc.nat(128), fc.nat(128), (days, hours, minutes, a, b) => {
      const range = { fromMs: Math.min(a, b), toMs: Math.max(a, b) };
      const { runs, gaps } = coverOf(range, [
        grainOf(2, minutes, false),
        grainOf(32, days, true),
        grainOf(8, hours, true),
      ]);
      const holding = (ms) => [...runs, ...gaps].filter(({ fromMs, toMs }) => fromMs <= ms && ms < toMs);
      const moments = Array.from({ length: 128 }, (_, ms) => ms);
      expect(moments.map((ms) => holding(ms).length)).toEqual(
        moments.map((ms) => Number(ms >= range.fromMs && ms < range.toMs)),
      );
      const stateAt = (ms, { grainMs }) => ({ 32: days, 8: hours, 2: minutes })[grainMs]?.[Math.floor(ms / grainMs)];
      expect(moments.flatMap((ms) => holding(ms).map((part) => stateAt(ms, part)))).not.toContain("stale");
    }),
    { seed: 1, numRuns: 300 },
  );
});

it("takes the longest periods that fit, and joins runs across empty ones", () => {
  const grains = [
    { grainMs: 10, fresh: [0, 10, 40, 60], stale: [50] },
    { grainMs: 1, fresh: [8, 9, 10, 52], stale: null },
  ];
  expect(coverOf({ fromMs: 5, toMs: 75 }, grains)).toEqual({
    runs: [
      { grainMs: 10, fromMs: 10, toMs: 50 },
      { grainMs: 10, fromMs: 60, toMs: 70 },
      { grainMs: 1, fromMs: 8, toMs: 10 },
      { grainMs: 1, fromMs: 52, toMs: 53 },
    ],
    gaps: [
      { fromMs: 5, toMs: 8 },
      { fromMs: 50, toMs: 52 },
      { fromMs: 53, toMs: 60 },
      { fromMs: 70, toMs: 75 },
    ],
  });
});
