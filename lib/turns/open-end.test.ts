import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { byEnd, CAPTURES, repeated, spansOf, turnsFrom } from "../../testing/fixtures";
import { contentFilter } from "../content";
import { DEFAULT_SETTINGS as settings } from "../settings";
import { deriveTurns } from "./derive";
import { continueCall, openCall } from "./open-end";

/** Feeds batches as the builder does, and calls `check` with the turns so far after each. */
function follow(batches, check = () => undefined) {
  const received = [];
  const cost = { reloads: 0, mostHeld: 0, settled: 0 };
  let [settled, step] = [[], null];
  for (const batch of batches) {
    received.push(...batch);
    settled = [...settled, ...(step?.settled ?? [])];
    step = step && continueCall(step.next, batch, settings);
    if (!step) {
      [settled, step] = [[], openCall(received, settings)];
      cost.reloads++;
    }
    cost.mostHeld = Math.max(cost.mostHeld, step.next.spans.length);
    cost.settled = Math.max(cost.settled, settled.length);
    check([...settled, ...step.turns], received);
  }
  return cost;
}

const whole = (spans) => deriveTurns(spans, settings).map(({ turn }) => turn);
const utterancesIn = (name) => turnsFrom(spansOf(name)).filter((turn) => turn.initiator === "user").length;
const longCall = (name, times) => byEnd(repeated(name, times).map(contentFilter(settings)));

describe.each(["kit", ...CAPTURES])("a long call made of %s", (name) => {
  // Long enough for turns to settle, even where the capture has only one.
  const times = Math.max(6, 18 / utterancesIn(name), 100 / spansOf(name).length);
  const spans = longCall(name, Math.ceil(times)).slice(0, 420);

  it("has the same turns after every batch as if derived whole, with spans late, lost or repeated", () => {
    const position = fc.nat(spans.length - 1);
    const arrivals = fc.record({
      delays: fc.array(fc.tuple(position, fc.oneof(fc.nat(30), fc.nat(spans.length))), { maxLength: 25 }),
      repeats: fc.array(fc.tuple(position, position), { maxLength: 4 }),
      lost: fc.array(position, { maxLength: 6 }),
      batchSize: fc.integer({ min: 3, max: 25 }),
    });
    let mostSettled = 0;
    const property = fc.property(arrivals, ({ delays, repeats, lost, batchSize }) => {
      const delayOf = new Map(delays);
      const timed = spans.map((span, at) => [at + (delayOf.get(at) ?? 0), span]).filter((_, at) => !lost.includes(at));
      const ordered = [...timed, ...repeats.map(([from, at]) => [at, spans[from]])]
        .sort((a, b) => a[0] - b[0])
        .map(([, span]) => span);
      const batches = Array.from({ length: Math.ceil(ordered.length / batchSize) }, (_, at) =>
        ordered.slice(at * batchSize, (at + 1) * batchSize),
      );
      const { settled } = follow(batches, (turns, received) => {
        const want = whole(received);
        if (JSON.stringify(turns) !== JSON.stringify(want)) expect(turns).toEqual(want);
      });
      mostSettled = Math.max(mostSettled, settled);
    });
    const inOrder = { delays: [], repeats: [], lost: [], batchSize: 25 };
    fc.assert(property, { seed: 3, examples: [[inOrder]], numRuns: Number(process.env.RUNS ?? 4) });
    expect(mostSettled).toBeGreaterThan(0);
  });
});

it.each(["kit", "pipecat/A", "livekit/A", "livekit/python-trouble"])(
  "%s holds no more spans and reloads no more often at ten times the length",
  (name) => {
    const [short, long] = [2, 20].map((times) => follow(longCall(name, times).map((span) => [span])));
    expect(long.mostHeld).toBeLessThanOrEqual(short.mostHeld * 1.25);
    // Once to open the call, once for the span that covers it, and once for LiveKit's hang-up.
    expect(long.reloads).toBeLessThanOrEqual(3);
  },
);
