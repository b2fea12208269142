import { afterAll, beforeAll, expect, it } from "vitest";
import { samplesOfLog } from "../../../cli/demo/simulated-samples";
import { openDatabase } from "../../../db/clickhouse/database";
import { insertEngineSamples } from "../../../db/engines/samples";
import { whySentences } from "../../../lib/analysis/why-wording";
import { sum } from "../../../lib/base/collections";
import { verdictSentences } from "../../../lib/queueing/verdict-wording";
import { DEFAULT_SETTINGS } from "../../../lib/settings";
import { cleanUp, serve } from "../../../testing/command";
import { breakingPointOf, measureFixedLoad } from "../../../testing/fixed-loads";
import { playScenario } from "../../../testing/simulation";
import { analysisHandlers } from "../analysis/handlers";
import { queueingHandlers } from "./handlers";

/** A small version of testing/bench/capacity.ts. A P99 of these few turns is itself good only to about a tenth. */
const FIXED_CALLS = [24, 30];
const PLANS = [
  ["gpu-saturation", { minutes: 5 }],
  ["kv-cache-full", { minutes: 1 }],
  ["bad-release", { minutes: 2 }],
  ["slow-tool", { minutes: 2 }],
  ["provider-outage", { minutes: 1 }],
  ...FIXED_CALLS.map((calls) => ["healthy", { minutes: 3, calls, seed: 1000 + calls }]),
];
const hour = (count) => new Date(Date.UTC(2026, 0, 1, count)).toISOString();
const rangeOf = (name) => {
  const index = PLANS.findIndex(([scenario]) => scenario === name);
  return { from: hour(index), to: hour(index + 1) };
};

const runs = [];
let [db, api] = [];
beforeAll(async () => {
  const server = await serve();
  for (const [index, [name, plan]] of PLANS.entries())
    runs.push(await playScenario(server, name, { ...plan, startsAt: hour(index) }));
  await server.stop();
  db = await openDatabase({ directory: server.directory });
  const pools = { engine: "llm", gpu: "gpus" };
  await insertEngineSamples(
    db.ingest,
    runs.flatMap(({ engineLog }) => samplesOfLog(engineLog, pools, "a")),
  );
  const parts = { db: db.read, settings: DEFAULT_SETTINGS };
  api = { ...queueingHandlers(parts), ...analysisHandlers(parts) };
}, 400_000);
afterAll(async () => {
  await db?.close();
  await cleanUp();
});

const ask = (name, more = {}) => api.queueing({ ...rangeOf(name), ...more });

it("finds the ramp's breaking point within 15% of the one from fixed loads, with the engine read or not", async () => {
  const fixed = FIXED_CALLS.map((calls, index) => measureFixedLoad(calls, runs.at(index - FIXED_CALLS.length).turns));
  const truth = breakingPointOf(fixed, 1500);
  for (const engine of ["llm", ""]) {
    const { capacity, replicasNeeded } = await ask("gpu-saturation", { budget: "telephony", engine, calls: 1000 });
    expect(capacity).toMatchObject({ state: "found", isPerReplica: engine !== "", peak: { calls: 40 } });
    expect(Math.abs(capacity.breakingPoint / truth - 1)).toBeLessThan(0.15);
    expect(capacity.headroom).toBeLessThan(0);
    expect(replicasNeeded).toBe(engine ? Math.ceil(1000 / capacity.breakingPoint) : null);
  }
});

it("gives a budget that is missed when idle no breaking point, and offers one that has", async () => {
  expect((await ask("gpu-saturation")).capacity).toMatchObject({
    ...{ state: "missed_when_idle", breakingPoint: null, headroom: null },
    looser: { preset: "telephony", state: "found" },
  });
});

it("does not extrapolate from a load that held", async () => {
  const { capacity } = await ask("healthy", { budget: "telephony" });
  expect(capacity).toMatchObject({ state: "not_reached", breakingPoint: null, headroom: null, safeLoad: 24 });
});

it.each([
  ["gpu-saturation", "out_of_slots", "queue because llm is out of batch slots"],
  ["kv-cache-full", "kv_cache_full", "queue because llm has a full KV cache"],
  ["bad-release", "prefix_cache_misses", "miss the prefix cache"],
  ["slow-tool", "not_the_engine", "not the engine: the slowest turns lose their time in the Tool stage"],
  ["provider-outage", null, ""],
])("gives %s the verdict %s", async (name, cause, words) => {
  const { verdict, serving } = await ask(name);
  expect([verdict.cause, serving.link]).toEqual([cause, "model_name"]);
  expect(verdictSentences(verdict)[0]).toContain(words);
});

it("never blames a slow tool on the GPU", async () => {
  for (const engine of ["llm", ""]) {
    const { verdict, capacity, slowest } = await ask("slow-tool", { budget: "telephony", engine });
    expect([verdict.isQueueing, capacity.breakingPoint]).toEqual([false, null]);
    expect(slowest.queueShare).toBeLessThan(0.05);
  }
  expect(await api.queueCause(rangeOf("slow-tool"))).toEqual({ verdict: null });
});

it("sees the queue without the engine's metrics, but not its cause", async () => {
  const { verdict, slowest } = await ask("gpu-saturation", { engine: "" });
  expect(verdict).toMatchObject({ isQueueing: true, cause: null, pools: [] });
  const waitOf = (turn) => turn.latencyMs ?? turn.waitedMs;
  const slow = runs[0].turns.filter((turn) => waitOf(turn) >= slowest.fromMs && turn.queueMs !== null);
  expect(slowest.queueShare).toBeCloseTo(sum(slow.map((turn) => turn.queueMs)) / sum(slow.map(waitOf)), 6);
});

it("lets Why slow? name what the engine ran out of", async () => {
  const range = rangeOf("gpu-saturation");
  const question = { ...range, selectedFrom: new Date(Date.parse(range.from) + 220_000).toISOString() };
  const sentences = whySentences(await api.whySlow(question), (await api.queueCause(question)).verdict);
  expect(sentences.join(" ")).toMatch(/^Requests queued at.*llm is out of batch slots/);
});
