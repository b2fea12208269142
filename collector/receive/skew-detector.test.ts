import { expect, it } from "vitest";
import { HOUR_MS } from "../../lib/base/duration";
import { ORIGIN_MS, span } from "../../testing/kit-spans";
import { newestBySender, SkewDetector } from "./skew-detector";

/** A request each second for a minute, whose newest span ends at `endOf(ms)`. Gives the hours of each skew found. */
function send(endOf, name = "voice.turn") {
  const found = new Set();
  const detector = new SkewDetector(({ offsetMs }) => found.add(Math.round(offsetMs / HOUR_MS)));
  for (let ms = 0; ms < 60_000; ms += 1000)
    detector.see(newestBySender([span(name, endOf(ms) - 500, endOf(ms))]), ORIGIN_MS + ms);
  return [...found];
}

it("finds a clock that is ahead or behind, through an exporter's jitter", () => {
  expect(send((ms) => ms + 3 * HOUR_MS)).toEqual([3]);
  expect(send((ms) => ms - 8 * HOUR_MS - (ms % 5000))).toEqual([-8]);
});

it.each([
  ["a right clock", (ms) => ms - 4000],
  ["an import", (ms) => 300 * ms - 8 * HOUR_MS],
  ["one old batch that is sent again and again", () => -8 * HOUR_MS],
])("takes %s for no skew", (_, endOf) => expect(send(endOf)).toEqual([]));

it("leaves an engine's clock alone", () => expect(send((ms) => ms + HOUR_MS, "prefill_waiting")).toEqual([]));
