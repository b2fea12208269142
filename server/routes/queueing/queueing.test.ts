import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import { openDatabase } from "../../../db/clickhouse/database";
import { raw } from "../../../db/clickhouse/sql";
import { insertEngineSamples } from "../../../db/engines/samples";
import { whySentences } from "../../../lib/analysis/why-wording";
import { recordOf } from "../../../lib/base/collections";
import { INCREASES, LEVELS } from "../../../lib/engines/sample";
import { settingsSchema } from "../../../lib/settings";
import { STAGES } from "../../../lib/turns/turn";
import { cleanUp, scratchFolder } from "../../../testing/command";
import { ORIGIN_MS } from "../../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../../testing/made-up-turns";
import { analysisHandlers } from "../analysis/handlers";
import { whatIsWrongNow } from "../overview/now";
import { queueingHandlers } from "./handlers";

let db;
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
});
beforeEach(async () => {
  for (const table of ["turns", "engine_samples"]) await db.build.command(raw(`TRUNCATE TABLE ${table}`));
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

const at = (second) => new Date(ORIGIN_MS + second * 1000).toISOString();
const partsWith = (settings = {}) => ({ db: db.read, settings: settingsSchema.parse(settings) });
const view = (settings, query = {}) => queueingHandlers(partsWith(settings)).queueing({ to: at(600), ...query });
const range = (from, to, step = 1) => Array.from({ length: Math.ceil((to - from) / step) }, (_, i) => from + i * step);

/** A replica, sampled every 5 s. */
const replica = (pool, name, [from, to], figures) =>
  range(from, to, 5).map((second) => ({
    ...recordOf([...LEVELS, ...INCREASES], () => null),
    ...{ atMs: ORIGIN_MS + second * 1000, intervalMs: 5000, pool, replica: name, model: "", kind: "llamacpp" },
    downReason: null,
    ...(typeof figures === "function" ? figures(second) : figures),
  }));
const sample = (...replicas) => insertEngineSamples(db.ingest, replicas.flat());

/** Calls that each have a turn every 10 s, and are known to go on from `from` to `to`. */
const calls = (count, [from, to], waitAt, dimensions = { service: "support" }, more = {}) =>
  range(0, count).flatMap((call) =>
    range(from + (call % 10), to, 10).map((second) =>
      madeUpTurn(`${dimensions.service}-${from}-${call}`, second * 1000, waitAt(second, call), dimensions, {
        ...{
          startsMs: Math.round((from - second) * 1000),
          endsMs: Math.round((to - second) * 1000) - 1,
          endsCall: true,
        },
        ...more,
      }),
    ),
  );
const LINKED = { engines: [{ name: "llm", services: ["support"] }] };

it("sums replicas at a moment, and counts neither a down one, a departed one nor a GPU as ready", async () => {
  await storeTurns(
    db,
    calls(12, [0, 600], () => 300),
  );
  await sample(
    replica("llm", "a", [0, 600], (second) =>
      second < 400 ? { waiting: 2, running: 4, queuedRequests: 1, queueTotalMs: 100 } : { downReason: "Refused" },
    ),
    // Two models on one replica.
    replica("llm", "b", [1, 600], { model: "x", waiting: 1, running: 1, queuedRequests: 9, queueTotalMs: 1800 }),
    replica("llm", "b", [1, 600], { model: "y", waiting: 2, running: 1 }),
    replica("llm", "c", [2, 200], { waiting: 10, running: 4 }),
    replica("gpus", "node", [0, 600], {
      kind: "dcgm",
      gpuUtilization: 0.5,
      gpuMemoryUsedBytes: 1,
      gpuMemoryTotalBytes: 4,
    }),
  );
  const { points, capacity, replicas, serving } = await view(LINKED);
  const point = (second) => points.find((one) => one.at === at(second));
  expect(point(100)).toMatchObject({ readyReplicas: 3, waiting: 15, running: 10, calls: 12, engineQueueMs: 190 });
  expect(point(100)).toMatchObject({
    gpuUtilization: 0.5,
    gpuMemoryUsage: 0.25,
    kvCacheUsage: null,
    preemptions: null,
  });
  expect(point(300)).toMatchObject({ readyReplicas: 2, downReplicas: 0, waiting: 5 });
  expect(point(500)).toMatchObject({ readyReplicas: 1, downReplicas: 1, waiting: 3 });
  expect(capacity.levels.filter(({ waitMs }) => waitMs.count > 20).map(({ load }) => load)).toEqual([4, 6, 12]);
  expect(capacity.peak).toMatchObject({ load: 12, calls: 12 });
  expect(serving).toMatchObject({ pools: ["llm"], gpuPools: ["gpus"] });
  expect(replicas.map(({ replica, state, downReason, waiting }) => [replica, state, downReason, waiting])).toEqual([
    ["node", "ready", null, null],
    ["a", "down", "Refused", null],
    ["b", "ready", null, 3],
    ["c", "gone", null, 10],
  ]);
});

it("shows a pool that is all down as unknown, not as an empty queue", async () => {
  await storeTurns(
    db,
    calls(3, [0, 600], () => 300),
  );
  await sample(replica("llm", "a", [0, 600], { kind: null, downReason: "Refused" }));
  const { points, capacity } = await view({ engines: [...LINKED.engines, { name: "mute" }] });
  expect(points[5]).toMatchObject({ readyReplicas: 0, downReplicas: 1, waiting: null, mostWaiting: null });
  expect(capacity.isPerReplica).toBe(false);
  expect((await view({ engines: [{ name: "mute" }] })).silentPools).toEqual(["mute"]);
});

it("counts every call that the pools serve, scaled by the sample rate, whatever the filter", async () => {
  await storeTurns(db, [
    ...calls(4, [0, 600], () => 300, { service: "support", region: "eu" }),
    ...calls(2, [0.5, 600], () => 300, { service: "support", region: "us" }),
    ...calls(9, [0, 600], () => 300, { service: "hosted" }),
  ]);
  await sample(replica("llm", "a", [0, 600], { waiting: 0 }), replica("llm-2", "b", [0, 600], { waiting: 0 }));
  const engines = ["llm", "llm-2"].map((name) => ({ name, services: ["support"] }));
  const { capacity, serving } = await view({ engines, services: { support: { sampleRate: 0.1 } } }, { region: "eu" });
  expect(serving.pools).toEqual(["llm", "llm-2"]);
  expect(capacity).toMatchObject({ turns: 240, state: "not_reached", safeLoad: 30, peak: { calls: 60, replicas: 2 } });
});

/** From 400 s on, turns are slow in the LLM while llama.cpp has a queue. Neither reports a queue time. */
async function jam(offset = 0, dimensions = undefined) {
  const span = [offset, offset + 600];
  await storeTurns(
    db,
    calls(10, span, (second, call) => (second >= offset + 400 ? 1500 : 300) + call, dimensions),
  );
  await sample(
    replica("llm", "a", span, (second) => ({
      waiting: second >= offset + 400 ? 3 : 0,
      running: second >= offset + 400 ? 2 : 1,
    })),
  );
}

it("names a linked pool by its depth alone, here and in Why slow?", async () => {
  await jam();
  const { verdict, slowest } = await view(LINKED);
  expect(verdict).toMatchObject({
    cause: "out_of_slots",
    pools: ["llm"],
    slow: { queueMs: null, pool: { waiting: 3 } },
  });
  expect(slowest).toMatchObject({ reporting: 0, queueShare: null });
  const parts = partsWith(LINKED);
  const [why, cause] = [await analysisHandlers(parts).whySlow({}), await queueingHandlers(parts).queueCause({})];
  expect(whySentences(why, cause.verdict).join(" ")).toMatch(/^Requests are queueing at llm\..*out of batch slots/);
});

it("blames no pool for turns that it may not have served", async () => {
  await jam();
  const blameless = { cause: null, isQueueing: false, pools: [] };
  expect(await view({})).toMatchObject({ serving: { link: "assumed" }, verdict: blameless });
  const elsewhere = { engines: [{ name: "llm", services: ["sales"] }] };
  expect(await view(elsewhere, { service: "support" })).toMatchObject({ serving: null, verdict: blameless });
  await sample(replica("other", "a", [0, 600], { kind: "tgi", waiting: 0 }));
  expect(await view({})).toMatchObject({
    serving: { link: "unknown" },
    verdict: blameless,
    capacity: { isPerReplica: false },
  });
  for (const settings of [{}, elsewhere])
    expect(await queueingHandlers(partsWith(settings)).queueCause({})).toEqual({ verdict: null });
});

it("tells the overview why a service is slow now", async () => {
  await jam(Math.round((Date.now() - ORIGIN_MS) / 1000) - 600);
  expect((await whatIsWrongNow(partsWith(LINKED), {})).findings[0]).toMatchObject({
    isQueueing: true,
    text: expect.stringContaining("requests are queueing, because llm is out of batch slots"),
  });
  expect((await whatIsWrongNow(partsWith(), {})).findings[0]).toMatchObject({ kind: "slow", isQueueing: false });
});

it("counts turns with no audio against the budget, and a slow tool at rush hour as no breaking point", async () => {
  const stages = madeUpTurn("", 0, 300).stagesMs;
  const rush = (service, more) =>
    range(0, 30).flatMap((step) =>
      calls(step + 1, [20 * step, 20 * step + 20], () => 300, { service }, step >= 20 ? more : {}),
    );
  const noAudio = { latencyMs: null, answered: false, waitedMs: 3000, abandonedStage: "llm" };
  await storeTurns(db, [
    ...rush("mute", noAudio),
    ...rush("tool", { latencyMs: 2300, stagesMs: { ...stages, tool: 2000 } }),
  ]);
  // The 21st step is the first to miss.
  expect((await view({}, { service: "mute" })).capacity.breakingPoint).toSatisfy((load) => load > 17.5 && load <= 21);
  expect(await view({}, { service: "tool" })).toMatchObject({
    capacity: { state: "not_the_engine", breakingPoint: null },
    verdict: { cause: "not_the_engine", stage: "tool" },
  });
});

it.each([{ source: "kit" }, { source: "recording", stagesMs: recordOf(STAGES, () => null) }])(
  "finds a breaking point from a ramp of $source test calls, which are load for any filter",
  async (more) => {
    const ramp = range(0, 30).flatMap((step) =>
      calls(
        step + 1,
        [20 * step, 20 * step + 20],
        () => (step >= 20 ? 3000 : 300),
        {
          service: "support",
          testCall: "true",
        },
        more,
      ),
    );
    const customer = calls(1, [0, 600], () => 300).map((turn) => ({ ...turn, conversationId: "customer" }));
    await storeTurns(db, [...ramp, ...customer]);
    const { capacity } = await view({}, { testCall: "true" });
    expect(capacity).toMatchObject({
      turns: ramp.length,
      breakingPoint: expect.toSatisfy((load) => load > 18 && load <= 22),
    });
    expect((await view({})).capacity).toMatchObject({ turns: customer.length, peak: { calls: 31 } });
  },
);

it("gives a turn the nearest sample of each replica that may have served it", async () => {
  await jam();
  await sample(replica("llm", "left", [0, 100], { waiting: 9 }));
  const ask = async (second, service) =>
    (await queueingHandlers(partsWith(LINKED)).enginesAt({ at: at(second), service, model: [] })).replicas;
  expect(await ask(399, "support")).toMatchObject([{ replica: "a", at: at(400), waiting: 3 }]);
  expect(await ask(396, "support")).toMatchObject([{ at: at(395), waiting: 0 }]);
  expect([await ask(399, "sales"), await ask(700, "support")]).toEqual([[], []]);
});

it("has nothing to say of nothing", async () => {
  expect(await view({})).toMatchObject({
    ...{ serving: null, points: [], replicas: [], verdict: { cause: null }, slowest: { queueShare: null } },
    capacity: { state: "too_few_turns", peak: null },
  });
});
