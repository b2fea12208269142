import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ADD_ON_CAPTURES, byEnd, CAPTURES, repeated, spansOf, turnsFrom } from "../../testing/fixtures";
import { follow, RESTART } from "../../testing/live-call";
import { recordCalls } from "../../testing/recorded-calls";
import { DEFAULT_SETTINGS } from "../settings";
import { SOURCES } from "../sources";
import { contentFilter } from "../spans/content";
import { deriveTurns } from "./derive";
import { canWait, openLiveCall } from "./live-call";
import { endsCall } from "./span-families";

const settings = { ...DEFAULT_SETTINGS, dimensions: { customer: "app.customer" } };
const asStored = (spans) => byEnd(spans.map(contentFilter(settings)));
const oneByOne = (spans) => spans.map((span) => [span]);
const simulated = (await recordCalls(3)).map(asStored).sort((a, b) => b.length - a.length);

function expectSameAsWhole(turns, received) {
  const want = deriveTurns(received, settings).map(({ turn }) => turn);
  if (JSON.stringify(turns) !== JSON.stringify(want)) expect(turns).toEqual(want);
}

/** Long enough for turns to settle, even where the capture has only one. */
function longCall(name) {
  const utterances = turnsFrom(spansOf(name)).filter((turn) => turn.initiator === "user").length;
  const spans = repeated(name, Math.ceil(Math.max(2, 12 / utterances, 80 / spansOf(name).length)));
  return asStored(spans);
}

const FAULTS = {
  reparented: (span, other) => ({ ...span, parentId: other.spanId }),
  "given another's parent": (span, other) => ({ ...span, parentId: other.parentId }),
  "given another's id": (span, other) => ({ ...span, spanId: other.spanId }),
  "given another's time": (span, other) => ({ ...span, startUs: other.startUs }),
  "given another's events": (span, other) => ({ ...span, events: other.events }),
  "another library's": (span) => ({ ...span, name: "GET", scope: "http", attributes: {} }),
  "a noise": (span) => ({ ...span, attributes: { ...span.attributes, "voice.turn.noise": true } }),
  tagged: (span) => ({ ...span, attributes: { ...span.attributes, "voice.tag.plan": "gold", "app.customer": "c" } }),
};

const IN_ORDER = { delays: [], faults: [], repeats: [], lost: [], restarts: [], batchSize: 3 };

function arrivalsOf(spans) {
  const position = fc.oneof({ weight: 9, arbitrary: fc.nat(spans.length - 1) }, fc.constant(spans.length - 1));
  return fc.record({
    delays: fc.array(fc.tuple(position, fc.oneof(fc.nat(15), fc.integer({ min: -40, max: spans.length })))),
    faults: fc.array(fc.tuple(position, fc.constantFrom(...Object.keys(FAULTS)), position), { maxLength: 4 }),
    repeats: fc.array(fc.tuple(position, position), { maxLength: 3 }),
    lost: fc.array(position, { maxLength: 5 }),
    restarts: fc.array(position, { maxLength: 2 }),
    batchSize: fc.integer({ min: 1, max: 14 }),
  });
}

function batchesOf(spans, { delays, faults, repeats, lost, restarts, batchSize }) {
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
  for (const at of restarts) batches.splice(at / batchSize, 0, RESTART);
  return batches;
}

it.each([
  ["a simulated call", simulated[0]],
  ...["kit", ...CAPTURES, ...ADD_ON_CAPTURES].map((name) => [name, longCall(name)]),
])(
  "gives %s the same turns after every batch as if derived whole, with spans late, lost or broken",
  (_name, spans) => {
    expect(follow(batchesOf(spans, IN_ORDER), settings, expectSameAsWhole).mostSettled).toBeGreaterThan(0);
    const property = fc.property(arrivalsOf(spans), (arrivals) => {
      follow(batchesOf(spans, arrivals), settings, expectSameAsWhole);
    });
    const [seed, numRuns] = [Number(process.env.SEED ?? 5), Number(process.env.RUNS ?? 8)];
    fc.assert(property, { seed, numRuns, endOnFailure: true });
  },
  3_600_000,
);

it("follows the kit's own calls to their end, span by span, without going back to storage", () => {
  expect(simulated[0].filter(({ name }) => name === "voice.turn").length).toBeGreaterThan(10);
  expect(simulated.map((spans) => follow(oneByOne(spans), settings, expectSameAsWhole).loads)).toEqual(
    simulated.map(() => 1),
  );
});

describe.each(["kit", "pipecat/A", "pipecat/recorded-a-tools", "livekit/A", "livekit/python-trouble"])("%s", (name) => {
  /** Each span has a neighbour from another library, under a parent that outlasts the call. */
  const amongOthers = (spans) =>
    spans.flatMap((span, at) => [
      FAULTS["another library's"]({ ...span, spanId: `f${at}`.padEnd(16, "e"), parentId: "f".repeat(16) }),
      span,
    ]);

  it.each([
    ["alone", (spans) => spans],
    ["among other libraries' spans", amongOthers],
  ])("holds no more spans, and derives no more for each, at ten times the length: %s", (_, mix) => {
    const [short, long] = [2, 20].map((times) => follow(oneByOne(mix(asStored(repeated(name, times)))), settings));
    expect(long.mostHeld).toBeLessThanOrEqual(short.mostHeld * 1.25);
    expect(long.derived).toBeLessThanOrEqual(short.derived * 12);
    // Once to open the call, and once at its end.
    expect(long.loads).toBeLessThanOrEqual(2);
  });
});

it.each([
  ["the kit's", simulated[0], "voice.turn"],
  ["Pipecat's", asStored(repeated("pipecat/A", 2)), "turn"],
  ["LiveKit's", asStored(repeated("livekit/A", 2)), "agent_turn"],
])("lets only the spans of a turn that is not over wait: %s", (_, spans, name) => {
  const turn = spans.filter((span) => span.name === name)[3];
  const isPart = (span) => span.parentId === turn.spanId;
  const before = spans.slice(0, spans.findIndex(isPart));
  const [first, ...others] = spans.filter(isPart);
  expect(canWait(openLiveCall(before, settings).next, [first, ...others])).toBe(true);
  expect(canWait(openLiveCall(before, settings).next, [first, turn])).toBe(false);
  expect(canWait(openLiveCall([...before, turn, ...others], settings).next, [first])).toBe(false);
});

it.each(CAPTURES)("shows the last turns of %s rightly as soon as it ends, before it is loaded whole", (name) => {
  const spans = longCall(name);
  const endsAt = spans.findIndex((span) => SOURCES.some((source) => endsCall(source, span)));
  const { provisional, turns } = follow([spans.slice(0, endsAt), spans.slice(endsAt)], settings);
  for (const last of provisional) expect(last).toEqual(turns.slice(-last.length));
  if (name.endsWith("/A")) expect(provisional).toHaveLength(1);
});
