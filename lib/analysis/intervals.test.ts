import { expect, it } from "vitest";
import { meanByCall } from "./by-call";
import { differenceOf, shareBounds } from "./comparison";
import { studentLimit } from "./student";

it.each([
  [0.025, 1, 12.706],
  [0.025, 2, 4.303],
  [0.005, 5, 4.032],
  [0.0005, 10, 4.587],
  [0.025, 120, 1.98],
])("gives the tables' t for a tail of %d with %d degrees", (tail, degrees, limit) => {
  expect(studentLimit(tail, degrees)).toBeCloseTo(limit, 2);
});

it("is no surer of a mean for each call repeating itself", () => {
  const calls = (turns) => [1, 2, 3, 4, 5].map((value) => ({ turns, total: turns * value }));
  // The textbook variance of a mean of five: 2.5 / 5.
  expect(meanByCall(calls(1))).toMatchObject({ value: 3, variance: 0.5 });
  expect(meanByCall(calls(100))).toMatchObject({ value: 3, variance: 0.5, turns: 500 });
});

it("does not take a failure that was never seen for an impossible one", () => {
  const never = meanByCall(Array.from({ length: 20 }, () => ({ turns: 50, total: 0 })));
  const { low, high } = shareBounds(never, 20);
  expect(low).toBeCloseTo(0);
  expect(high).toBeGreaterThan(0.2);
});

it("bounds a difference only on the side that both groups bound", () => {
  const difference = differenceOf({ value: 100, low: 90, high: 130 }, { value: 200, low: 160, high: null });
  expect(difference).toEqual({ value: 100, low: 50, high: null });
});
