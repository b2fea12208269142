import { Registry } from "prom-client";
import { describe, expect, it } from "vitest";
import * as rows from "../../db/turns/rows";
import { groupBy } from "../../lib/base/collections";
import type { Span } from "../../lib/spans/span";
import type { Turn } from "../../lib/turns/turn";
import { byEnd, CAPTURES, spansOf, turnsFrom } from "../../testing/fixtures";
import { madeUpTurn } from "../../testing/made-up-turns";
import { toCounted, TurnCounter, type Fact } from "./turn-counter";
import { turnMetrics } from "./turn-metrics";

const revisionOf = (turn: Turn) => ({ ...rows.revisionOf(turn, 1), turn });
const tombstoneOf = (turn: Turn) => ({ id: turn.id, turn: null });

function counting() {
  const counted: { fact: Fact; turn: Turn }[] = [];
  const counter = new TurnCounter((fact, turn) => counted.push({ fact, turn }));
  const of = (wanted: Fact) => counted.filter(({ fact }) => fact === wanted).map(({ turn }) => turn);
  return { counter, of };
}

/** Plays a call as it was lived, with an exporter that sends what has ended every five seconds. */
function live(spans: Span[]) {
  const { counter, of } = counting();
  const arrived: Span[] = [];
  let [before, nowMs] = [[] as Turn[], 0];
  for (const [atMs, batch] of groupBy(byEnd(spans), (span) => Math.ceil(span.endUs / 5e6) * 5000)) {
    counter.settle((nowMs = atMs) - 1);
    arrived.push(...batch);
    const after = turnsFrom(arrived);
    const digests = new Set(before.map((turn) => revisionOf(turn).digest));
    const changed = after.filter((turn) => !digests.has(revisionOf(turn).digest));
    const gone = before.filter(({ id }) => !after.some((turn) => turn.id === id));
    counter.see([...changed.map(revisionOf), ...gone.map(tombstoneOf)], before.map(revisionOf), nowMs);
    before = after;
  }
  counter.settle(nowMs + 60_000);
  return of;
}

it.each(["kit", ...CAPTURES])("counts the live call %s as it ends up", (name) => {
  const spans = spansOf(name);
  const [of, final] = [live(spans), turnsFrom(spans)];
  const outcomes = (turns: Turn[]) => turns.flatMap((turn) => turn.outcome ?? []).sort();
  expect(of("turn")).toHaveLength(final.length);
  expect(outcomes(of("outcome"))).toEqual(outcomes(final));

  const latencies = (turns: Turn[]) => turns.flatMap((turn) => turn.latencyMs ?? []).sort((a, b) => a - b);
  expect(latencies(of("wait"))).toEqual(latencies(final));
});

describe("one turn", () => {
  const turn = madeUpTurn("call", 0, 500);

  it("has its latency counted within seconds, and its outcome once the caller's next move is known", () => {
    const { counter, of } = counting();
    counter.see([revisionOf(turn)], [], 0);
    counter.settle(2000);
    expect([of("turn").length, of("wait").length, of("outcome").length]).toEqual([1, 1, 0]);
    counter.see([revisionOf({ ...turn, outcome: "collision", nextSpeechMs: 600 })], [revisionOf(turn)], 20_000);
    counter.settle(22_000);
    expect([of("turn").length, of("wait").length]).toEqual([1, 1]);
    expect(of("outcome").map(({ outcome }) => outcome)).toEqual(["collision"]);
  });

  it("is counted once when a failed write makes it look new again", () => {
    const { counter, of } = counting();
    for (const atMs of [0, 3000, 100_000]) {
      counter.see([revisionOf(turn)], [], atMs);
      counter.settle(atMs + (atMs === 0 ? 2000 : 60_000));
    }
    expect([of("turn").length, of("wait").length, of("outcome").length]).toEqual([1, 1, 1]);
  });

  it.each([
    { name: "stored before the process began", revisions: [revisionOf(turn)], stored: [revisionOf(turn)], turns: 0 },
    { name: "withdrawn", revisions: [tombstoneOf(turn)], stored: [], turns: 0 },
    { name: "moved in time", revisions: [revisionOf(turn), tombstoneOf(turn)], stored: [], turns: 1 },
  ])("$name counts as $turns", ({ revisions, stored, turns }) => {
    const { counter, of } = counting();
    counter.see(revisions, stored, 0);
    counter.settle(3_600_000);
    expect(of("turn")).toHaveLength(turns);
  });
});

it("looks at 20,000 open turns every five seconds, and misses none", () => {
  const { counter, of } = counting();
  const turn = madeUpTurn("call", 0, 500);
  for (let number = 0; number < 20_000; number++) counter.see([{ id: String(number), turn }], [], 0);
  const countedAt = (nowMs) => (counter.settle(nowMs), of("wait").length);
  expect([1000, 3000, 6000].map(countedAt)).toEqual([0, 0, 20_000]);
});

it("gives 50 services and the configured ones a label of their own, and marks simulated turns", async () => {
  const registry = new Registry();
  const count = turnMetrics(registry, ["support"]);
  for (let number = 0; number < 80; number++)
    count("turn", toCounted(madeUpTurn("call", 0, 500, { service: `s${number}` })));
  count("turn", toCounted(madeUpTurn("call", 0, 500, { service: "support", simulated: "true" })));
  const lines = (await registry.getSingleMetricAsString("turnscope_turns_total")).split("\n").slice(2);
  expect(lines).toHaveLength(53);
  expect(lines).toContain('turnscope_turns_total{service="(other)"} 30');
  expect(lines).toContain('turnscope_turns_total{service="support"} 0');
  expect(lines).toContain('turnscope_turns_total{service="support",simulated="true"} 1');
});
