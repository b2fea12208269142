import fc from "fast-check";
import { expect, it } from "vitest";
import { byEnd, repeated } from "../../testing/fixtures";
import { recordCalls } from "../../testing/recorded-calls";
import { contentFilter } from "../content";
import { DEFAULT_SETTINGS } from "../settings";
import { deriveTurns } from "./derive";
import { canWait, continueLiveCall, openLiveCall } from "./live-call";

const settings = { ...DEFAULT_SETTINGS, dimensions: { customer: "app.customer" } };
const asStored = (spans) => byEnd(spans.map(contentFilter(settings)));
const simulated = (await recordCalls(3)).map(asStored).sort((a, b) => b.length - a.length);

/** Feeds batches as the builder does, and calls `check` with the turns so far after each. */
function follow(batches, check = () => undefined) {
  const received = [];
  const cost = { loads: 0, derived: 0, mostHeld: 0 };
  let [turns, settled, call] = [[], 0, null];
  for (const batch of batches) {
    received.push(...batch);
    // A call that has left the kit's shape is for the tests of open-end.ts.
    let step = call?.heads && continueLiveCall(call, batch, settings);
    if (!step) [step, settled, cost.loads] = [openLiveCall(received, settings), 0, cost.loads + 1];
    turns = [...turns.slice(0, settled + step.unchanged), ...step.turns];
    [settled, call] = [settled + step.settled, step.next];
    cost.derived += step.turns.length;
    cost.mostHeld = Math.max(cost.mostHeld, call.spans.length);
    check(turns, received);
  }
  return cost;
}

function expectSameAsWhole(turns, received) {
  const want = deriveTurns(received, settings).map(({ turn }) => turn);
  if (JSON.stringify(turns) !== JSON.stringify(want)) expect(turns).toEqual(want);
}

const FAULTS = {
  reparented: (span, other) => ({ ...span, parentId: other.spanId }),
  "given another's parent": (span, other) => ({ ...span, parentId: other.parentId }),
  "given another's id": (span, other) => ({ ...span, spanId: other.spanId }),
  "given another's time": (span, other) => ({ ...span, startUs: other.startUs }),
  "given another's events": (span, other) => ({ ...span, events: other.events }),
  "a noise": (span) => ({ ...span, attributes: { ...span.attributes, "voice.turn.noise": true } }),
  tagged: (span) => ({ ...span, attributes: { ...span.attributes, "voice.tag.plan": "gold", "app.customer": "c" } }),
};

it.each([
  ["the sample call", asStored(repeated("kit", 2))],
  ["a simulated call", simulated[0]],
])(
  "gives %s the same turns after every batch as if derived whole, with spans late, lost or broken",
  (_name, spans) => {
    const position = fc.oneof({ weight: 9, arbitrary: fc.nat(spans.length - 1) }, fc.constant(spans.length - 1));
    const arrivals = fc.record({
      delays: fc.array(fc.tuple(position, fc.oneof(fc.nat(15), fc.integer({ min: -40, max: spans.length })))),
      faults: fc.array(fc.tuple(position, fc.constantFrom(...Object.keys(FAULTS)), position), { maxLength: 4 }),
      repeats: fc.array(fc.tuple(position, position), { maxLength: 3 }),
      lost: fc.array(position, { maxLength: 5 }),
      batchSize: fc.integer({ min: 2, max: 12 }),
    });
    const property = fc.property(arrivals, ({ delays, faults, repeats, lost, batchSize }) => {
      const sent = [...spans];
      for (const [at, fault, other] of faults) sent[at] = FAULTS[fault](sent[at], spans[other]);
      const delayOf = new Map(delays);
      const timed = sent.map((span, at) => [at + (delayOf.get(at) ?? 0), span]).filter((_, at) => !lost.includes(at));
      const ordered = [...timed, ...repeats.map(([from, at]) => [at, sent[from]])]
        .sort((a, b) => a[0] - b[0])
        .map(([, span]) => span);
      const batches = Array.from({ length: Math.ceil(ordered.length / batchSize) }, (_, at) =>
        ordered.slice(at * batchSize, (at + 1) * batchSize),
      );
      follow(batches, expectSameAsWhole);
    });
    fc.assert(property, { seed: 5, endOnFailure: true, numRuns: Number(process.env.RUNS ?? 20) });
  },
  3_600_000,
);

it("follows the kit's own calls to their end without going back to storage", () => {
  const loads = simulated.map((spans) => follow(spans.map((span) => [span])).loads);
  expect(simulated[0].filter(({ name }) => name === "voice.turn").length).toBeGreaterThan(10);
  expect(loads).toEqual(simulated.map(() => 1));
});

it("holds no more spans, and derives no more for each, at ten times the length", () => {
  const [short, long] = [3, 30].map((times) => follow(asStored(repeated("kit", times)).map((span) => [span])));
  expect(long.mostHeld).toBeLessThanOrEqual(short.mostHeld * 1.25);
  expect(long.derived).toBeLessThanOrEqual(short.derived * 11);
});

it("lets only the spans of a turn that is not over wait", () => {
  const spans = simulated[0];
  const third = spans.filter(({ name }) => name === "voice.turn")[3];
  const isPart = (span) => span.parentId === third.spanId;
  const before = spans.slice(0, spans.findIndex(isPart));
  const [first, ...others] = spans.filter(isPart);
  expect(canWait(openLiveCall(before, settings).next, [first, ...others])).toBe(true);
  expect(canWait(openLiveCall(before, settings).next, [first, third])).toBe(false);
  expect(canWait(openLiveCall([...before, third, ...others], settings).next, [first])).toBe(false);
});
