// The GPU queueing view on the pools that people really run. The figures are worked out beside each case.
import { afterAll, expect, it } from "vitest";
import { z } from "zod";
import { openDatabase } from "../../../db/clickhouse/database";
import { raw } from "../../../db/clickhouse/sql";
import { insertEngineSamples, newestEngines } from "../../../db/engines/samples";
import { holdsSimulatedSamples } from "../../../db/engines/simulated-samples";
import { downSample } from "../../../lib/engines/samples-from";
import { answerSentences } from "../../../lib/queueing/answer";
import { settingsSchema } from "../../../lib/settings";
import { SIMULATED_MARK } from "../../../pipeline/engines/simulated/gpu";
import { startEngines } from "../../../runtime/engines";
import { cleanUp, scratchFolder } from "../../../testing/command";
import { closePages, servePage, vllmPage } from "../../../testing/engine-pages";
import { ORIGIN_MS } from "../../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../../testing/made-up-turns";
import { analysisHandlers } from "../analysis/handlers";
import { queueingHandlers } from "./handlers";

const db = await openDatabase({ directory: scratchFolder() });
afterAll(async () => {
  closePages();
  await db.close();
  await cleanUp();
});

const DAY = 86_400;
const range = (from, to, step = 1) => Array.from({ length: Math.ceil((to - from) / step) }, (_, i) => from + i * step);
const LINKED = { engines: [{ name: "llm", services: ["support"] }] };

/** Each case has days of its own in the past, so that no table needs emptying. Its times are in seconds. */
let usedDays = 0;
function stage(days = 1) {
  const zero = -(usedDays += days + 1) * DAY;
  const msOf = (second) => ORIGIN_MS + (zero + second) * 1000;
  const at = (second) => new Date(msOf(second)).toISOString();
  return {
    at,
    replica: (pool, replica, [from, to, every = 5], figures) =>
      range(from, to, every).map((second) => ({
        ...downSample({ pool, replica, intervalMs: every * 1000 }, msOf(second), "vllm", null),
        ...(typeof figures === "function" ? figures(second) : figures),
      })),
    /** Each has a turn every 10 s. */
    calls: (count, [from, to], waitAt, dimensions = {}, moreAt = () => ({})) =>
      range(0, count).flatMap((call) =>
        range(from + (call % 10), to, 10).map((second) =>
          madeUpTurn(
            JSON.stringify([zero, from, call, dimensions]),
            (zero + second) * 1000,
            waitAt(second),
            { service: "support", ...dimensions },
            { startsMs: (from - second) * 1000, endsMs: (to - second) * 1000 - 1, endsCall: true, ...moreAt(second) },
          ),
        ),
      ),
    store: (turns, ...replicas) =>
      Promise.all([storeTurns(db, turns), insertEngineSamples(db.ingest, replicas.flat())]),
    why: () =>
      analysisHandlers({ db: db.read, settings: settingsSchema.parse({}) }).whySlow({ from: at(0), to: at(300) }),
    view: (settings, query = {}) =>
      queueingHandlers({ db: db.read, settings: settingsSchema.parse(settings) }).queueing({
        from: at(0),
        to: at(300),
        ...query,
      }),
  };
}
const slowLater = (second) => (second >= 200 ? 1500 : 300);

it("holds a model's turns against its own queue, and not another's on the endpoint", async () => {
  const { replica, calls, store, view } = stage();
  await store(
    [...calls(5, [0, 300], slowLater, { llmModel: "chat" }), ...calls(1, [0, 300], () => 300, { llmModel: "batch" })],
    replica("llm", "a", [0, 300], { model: "chat", waiting: 0, running: 1 }),
    replica("llm", "a", [0, 300], (second) => ({ model: "batch", waiting: second >= 200 ? 9 : 0, running: 4 })),
  );
  const linked = await view({ engines: [{ name: "llm", models: ["chat"] }] });
  for (const { verdict } of [linked, await view({}, { llmModel: "chat" })])
    expect(verdict).toMatchObject({ cause: null, isQueueing: false, slow: { pool: { waiting: 0, running: 1 } } });
});

it("does not count a hosted API's calls as the load of an engine that nothing links", async () => {
  const { replica, calls, store, view } = stage();
  await store(
    calls(6, [0, 300], () => 300, { llmModel: "hosted" }),
    replica("llm", "a", [0, 300], { model: "org/llama-8b", waiting: 0 }),
  );
  expect(await view({}, { calls: 60 })).toMatchObject({ serving: { link: "unknown" }, replicasNeeded: null });
  await store(
    calls(
      4,
      [0, 300],
      () => 300,
      { llmModel: "alias" },
      () => ({ queueMs: 5 }),
    ),
  );
  // 4 calls on one replica were seen to hold, and not 10.
  expect(await view({}, { calls: 60 })).toMatchObject({
    serving: { link: "assumed", models: ["alias"] },
    replicasNeeded: 15,
  });
});

it("shares a model's calls between unlike pools, and weighs their hit rates alike whatever the interval", async () => {
  const { replica, calls, store, view } = stage();
  // Each is asked for 100 tokens a second. One finds them all, and the other none.
  await store(
    calls(8, [0, 300], slowLater, { llmModel: "chat" }),
    replica("fast", "a", [0, 300, 1], { model: "chat", prefixCacheQueries: 100, prefixCacheHits: 100 }),
    replica("slow", "b", [0, 300, 30], { model: "chat", kind: "sglang", prefixCacheQueries: 3000, prefixCacheHits: 0 }),
  );
  const { capacity, verdict, points } = await view({});
  expect(capacity.peak).toMatchObject({ calls: 8, replicas: 2, load: 4 });
  expect(verdict.slow.pool.prefixCacheHitRate).toBe(0.5);
  expect(new Set(points.map((point) => point.prefixCacheHitRate))).toEqual(new Set([0.5]));
});

it("shows an outage that stopped the turns, and tells it from a scale-down and from a silent scraper", async () => {
  const { at, replica, calls, store, view } = stage();
  await store(
    calls(2, [0, 100], () => 300),
    replica("llm", "a", [0, 300], (second) => (second < 100 ? { waiting: 0 } : { downReason: "Refused." })),
    replica("empty", "b", [0, 300], (second) => (second < 100 ? { waiting: 0 } : { gone: true })),
    replica("unread", "c", [0, 100], { waiting: 0 }),
  );
  const others = ["empty", "unread"].map((name) => ({ name, url: "http://llm.test/", services: [name] }));
  const reply = await view({ engines: [...LINKED.engines, ...others] }, { engine: "llm" });
  expect(reply.points.at(-1)).toMatchObject({ at: at(295), readyReplicas: 0, downReplicas: 1, waiting: null });
  expect(reply).toMatchObject({ emptyPools: ["empty"], silentPools: ["unread"] });
  expect(answerSentences(reply)[0]).toContain("llm is down");
});

it("does not open with all being well when turns failed within their budget", async () => {
  const { calls, store, view } = stage();
  const failed = { latencyMs: null, answered: false, failed: true, waitedMs: 200, abandonedStage: "llm" };
  await store(
    calls(
      2,
      [0, 100],
      () => 0,
      {},
      () => failed,
    ),
  );
  expect(answerSentences(await view({}))[0]).toBe("20 turns got no audio.");
});

it("finds the sample that stands in a range shorter than the interval", async () => {
  const { at, replica, calls, store, view } = stage();
  await store(
    calls(10, [0, 100], () => 300),
    replica("llm", "a", [0, 100, 30], { waiting: 7 }),
  );
  expect(await view(LINKED, { from: at(40), to: at(50) })).toMatchObject({
    ...{ silentPools: [], replicas: [{ state: "ready", at: at(30) }] },
    points: [{ waiting: 7, calls: 10 }],
  });
});

it("finds a peak of 20 s in a month's range", async () => {
  const { at, replica, calls, store, view } = stage(30);
  // The month's own moments are 129.75 s apart, and none falls in the burst.
  const end = 30 * DAY;
  await store(
    [...calls(1, [0, 10], () => 300), ...calls(12, [end - 60, end - 40], () => 300)],
    replica("llm", "a", [end - 200, end + 200], { waiting: 0 }),
  );
  const { capacity } = await view(LINKED, { to: at(end + 200) });
  expect(capacity).toMatchObject({ peak: { calls: 12 }, countedEveryMs: 129_750 });
});

it("judges the turns over a tight budget, though slower ones are within theirs", async () => {
  const { calls, store, view } = stage();
  await store([
    ...calls(2, [0, 300], () => 1400, { service: "phone" }),
    ...calls(6, [0, 300], (second) => (second >= 290 ? 900 : 300)),
  ]);
  const { verdict } = await view({ services: { phone: { budget: "telephony" } } });
  expect(verdict.slow).toMatchObject({ turns: 6, waitMs: 900 });
});

it("does not blame a slow tool on a speculative request's queue", async () => {
  const { calls, store, view, why } = stage();
  const { stagesMs } = madeUpTurn("", 0, 100);
  const early = (second) => (second >= 200 ? { queueMs: 900, stagesMs: { ...stagesMs, tool: 1400 } } : { queueMs: 0 });
  await store(calls(5, [0, 300], slowLater, {}, early));
  const { verdict, slowest } = await view({});
  expect(verdict).toMatchObject({ cause: "not_the_engine", isQueueing: false, stage: "tool" });
  expect(slowest.queueShare).toBeCloseTo(100 / 1500);
  expect(await why()).toMatchObject({ conclusion: "stage", part: "tool" });
});

it("does not take the turns that were given up in the queue as turns that never queued", async () => {
  const { calls, store, why } = stage();
  const givenUp = { latencyMs: null, answered: false, waitedMs: 1500, abandonedStage: "llm" };
  // Three slow turns in four have no span from the engine. The fourth queued for 1,200 ms.
  await store(
    calls(8, [0, 300], slowLater, {}, (second) =>
      second < 200 ? { queueMs: 0 } : second % 4 ? givenUp : { queueMs: 1200 },
    ),
  );
  expect(await why()).toMatchObject({ conclusion: "queue", selected: { queueMs: 1200 } });
});

it("marks a simulated engine's samples, scraped or pushed, removes them, and then refuses more", async () => {
  const [simulated, real] = await Promise.all(
    [SIMULATED_MARK, ""].map((mark) => servePage((_, reply) => reply.end(mark + vllmPage(3)))),
  );
  const engines = Object.entries({ simulated, real }).map(([name, { url }]) => ({ name, url, interval: "100ms" }));
  const [settings, closers, admission] = [settingsSchema.parse({ engines }), [], { takesSimulated: true }];
  const running = {
    db,
    settings,
    roles: ["alerts"],
    problems: { count: () => undefined },
    onClose: (one) => closers.push(one),
  };
  const started = startEngines(running, admission);
  const push = (atMs) =>
    started.metrics.receive(() =>
      ["turnscope_simulated", "vllm:num_requests_waiting"].map((name) => ({
        ...{ name, value: 1, atMs, startMs: 0, attributes: {} },
        resource: { "service.name": "pushed" },
      })),
    );
  const states = async () =>
    (await newestEngines(db.read, settings, Date.now())).map(({ waiting, downReason }) => waiting ?? downReason);
  const from = new Date(Date.now() - 2000).toISOString();
  const isShownSimulated = async () => (await queueingHandlers({ db: db.read, settings }).queueing({ from })).simulated;
  try {
    expect(await push(Date.now() - 1000)).toEqual({});
    await expect.poll(states).toEqual([3, 3, 1]);
    expect(await isShownSimulated()).toBe(true);

    admission.takesSimulated = false;
    await started.removeSimulated();
    const refusal = expect.stringContaining("It is a simulated engine");
    expect(await push(Date.now())).toEqual({ partialSuccess: { rejectedDataPoints: "2", errorMessage: refusal } });
    await expect.poll(states).toEqual([refusal, 3, refusal]);
    expect(await holdsSimulatedSamples(db.read)).toBe(false);
    const kept = raw(`SELECT pool FROM engine_pushes WHERE content LIKE '%waiting%'
      UNION ALL SELECT pool FROM engine_samples WHERE pool IN ('simulated', 'pushed') AND waiting IS NOT NULL`);
    expect(await db.read.rows(z.unknown(), kept)).toEqual([]);
  } finally {
    await Promise.all(closers.map((close) => close()));
  }
});
