import { expect, it } from "vitest";
import { spreadOf } from "../base/percentile";
import { levelOf, limitOf } from "./capacity";

/** Each load has `turns` turns of 400 ms, of which the share `overAt(load)` take 2 s more in the engine. */
const levels = (loads, turns, overAt) =>
  loads.map((load) => {
    const over = Math.round(turns * overAt(load));
    return {
      ...{ load, waitMs: { ...spreadOf([400]), count: turns }, queueMs: spreadOf([]) },
      ...{ totalWaitMs: 400 * turns + 2000 * over, totalEngineMs: 100 * turns + 2000 * over },
      over: [{ turns: over, waitMs: 2400 * over, engineMs: 2100 * over }],
    };
  });
const upTo = (most) => Array.from({ length: most }, (_, index) => index + 1);

// Only the power is a shape that is fitted. In an M/M/1 queue, a wait passes t with the chance exp(-(capacity - load) × t).
it.each([
  ["an M/M/1 queue", (load) => Math.min(Math.exp(-(35 - load) * 0.3), 1), 35 - Math.log(100) / 0.3],
  ["a cliff", (load) => (load > 30 ? 0.9 : 0), 30],
  ["a power of the load", (load) => Math.min(0.01 * (load / 16) ** 5, 1), 16],
  ["a rise over steady misses", (load) => 0.004 + Math.min(0.006 * Math.exp((load - 24) / 2), 0.9), 24],
])("finds where %s passes 1%%", (_, overAt, truth) => {
  const { state, breakingPoint } = limitOf(levels(upTo(40), 5000, overAt));
  expect(state).toBe("found");
  expect(Math.abs(breakingPoint / truth - 1)).toBeLessThan(0.1);
});

it.each([12, 30])("agrees with the drawn curve on a short ramp to a cliff at %d", (knee) => {
  const { breakingPoint } = limitOf(levels(upTo(40), 25, (load) => (load > knee ? 0.6 : 0)));
  expect(Math.abs(breakingPoint / knee - 1)).toBeLessThan(0.1);
});

it.each([
  ["not_reached", levels(upTo(20), 1000, () => 0.004)],
  ["not_reached", levels(upTo(20), 5000, (load) => 0.01 * Math.exp((load - 23) / 3))],
  ["missed_when_idle", levels(upTo(40), 1000, (load) => 0.03 + (load > 30 ? 0.5 : 0))],
  ["missed_throughout", levels([38, 39, 40], 500, () => 0.6)],
  ["roughly", levels([2, 3, 60], 1000, (load) => (load > 10 ? 0.8 : 0))],
  ["too_few_turns", levels(upTo(9), 10, (load) => (load > 5 ? 1 : 0))],
])("gives no breaking point, and says %s (%#)", (state, data) => {
  expect(limitOf(data)).toMatchObject({ state, breakingPoint: null });
});

it("groups loads into steps that grow with them", () => {
  expect([0.1, 2.3, 27.4, 52, 340, 1234].map(levelOf)).toEqual([0.5, 2.5, 27, 52, 340, 1240]);
});
