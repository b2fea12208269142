import { availableParallelism } from "node:os";
import { expect, it } from "vitest";
import { IngestRate } from "./ingest-rate";

it("holds a query to half the cores only while 2,000 spans a second come in", () => {
  let nowMs = 0;
  const rate = new IngestRate(undefined, () => nowMs);
  for (; nowMs < 20_000; nowMs += 1000) rate.note(1900);
  expect(rate.readSettings()).toEqual([]);
  rate.note(2400);
  expect(rate.readSettings()).toEqual([`max_threads = ${Math.ceil(availableParallelism() / 2)}`]);
  nowMs += 5000;
  expect(rate.readSettings()).toEqual([]);
});

it("says once that the load is sustained, and not for bursts with a pause between", () => {
  let nowMs = 0;
  const saidAt = [];
  const rate = new IngestRate(
    () => saidAt.push(nowMs),
    () => nowMs,
  );
  for (; nowMs < 200_000; nowMs += 1000) if (nowMs < 25_000 || nowMs >= 40_000) rate.note(10_000);
  expect(saidAt).toEqual([70_000]);
});
