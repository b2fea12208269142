import { expect, it } from "vitest";
import { FreshBatches, MOST_CHARACTERS } from "./fresh-batches";

const SPANS = { text: { length: MOST_CHARACTERS / 6 }, count: 10_000 };
const batchAt = (seconds) => ({ receivedMs: seconds * 1000, batch: 1, spans: SPANS.count });

function holding(seconds) {
  const fresh = new FreshBatches();
  for (const second of seconds) fresh.hold(batchAt(second), SPANS);
  return fresh;
}

it("keeps what a builder that is behind wants next, and has room again once that is taken", () => {
  const fresh = holding([0, 1, 2, 3, 4, 5, 6]);
  expect(fresh.take(batchAt(0))).toBe(SPANS);
  fresh.hold(batchAt(7), SPANS);
  const found = [1, 2, 3, 4, 5, 6, 7].filter((second) => fresh.take(batchAt(second)));
  expect(found).toEqual([1, 2, 3, 4, 5, 7]);
});

it("is not clogged by inserts that failed", () => {
  const fresh = holding([0, 1, 2, 3, 4, 5, 60]);
  expect(fresh.take(batchAt(60))).toBeUndefined();
  fresh.hold(batchAt(61), SPANS);
  expect(fresh.take(batchAt(61))).toBe(SPANS);
});
