import { availableParallelism } from "node:os";
import { expect, it } from "vitest";
import { IngestRate } from "./ingest-rate";

it("holds a query to half the cores only while 2,000 spans a second come in", () => {
  let nowMs = 0;
  const rate = new IngestRate(() => nowMs);
  for (; nowMs < 20_000; nowMs += 1000) rate.note(1900);
  expect(rate.readSettings()).toEqual([]);
  rate.note(2400);
  expect(rate.readSettings()).toEqual([`max_threads = ${Math.ceil(availableParallelism() / 2)}`]);
  nowMs += 5000;
  expect(rate.readSettings()).toEqual([]);
});
