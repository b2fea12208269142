import fc from "fast-check";
import { Registry } from "prom-client";
import { afterAll, afterEach, beforeAll, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { openDatabase } from "../../db/clickhouse/database";
import { sql } from "../../db/clickhouse/sql";
import { saveCheckpoint } from "../../db/spans/checkpoints";
import { encodeJson } from "../../lib/otlp/encode";
import { DEFAULT_SETTINGS, settingsSchema } from "../../lib/settings";
import { livekit } from "../../lib/sources/livekit";
import { ALL_TRACES } from "../../lib/spans/shard";
import { cleanUp, reportOf, scratchFile, scratchFolder } from "../../testing/command";
import { byEnd, repeated, spansOf, turnsFrom } from "../../testing/fixtures";
import { turn } from "../../testing/kit-spans";
import { emptyTables, newBuilder, store, storedTurns } from "../../testing/storage";
import { KeeperPool } from "../threads/keeper-pool";
import { Builder } from "./builder";
import { addBuilderMetrics } from "./builder-metrics";
import { keeperStorage } from "./keeper-storage";

let db;
let directory;
beforeAll(async () => void (db = await openDatabase({ directory: (directory = scratchFolder()) })));
beforeEach(() => emptyTables(db));
afterEach(() => vi.restoreAllMocks());
afterAll(async () => {
  await db.close();
  await cleanUp();
});

it("gives the turns of `turnscope report` on three threads, for any order, batching, duplication and restart", async () => {
  const main = { onNotBuilt: expect.unreachable, count: () => undefined };
  // The storage changes when the database is opened again.
  for (const name of Object.keys(keeperStorage(db.build)))
    main[name] = (...args) => keeperStorage(db.build)[name](...args);
  const keepers = new KeeperPool(main, DEFAULT_SETTINGS, ALL_TRACES, 3);
  onTestFinished(() => keepers.close());
  const onThreads = () => new Builder(db.build, () => keepers.reset());
  const calls = [
    repeated("kit", 2),
    repeated("pipecat/edge", 3),
    repeated("livekit/python-trouble", 2),
    spansOf("livekit/E"),
    spansOf("pipecat/openai-realtime"),
  ];
  // The calls run side by side, each in the order that its spans end.
  const live = calls.flatMap((call) => byEnd(call).map((span, at) => ({ span, at: at / call.length })));
  const { turns: want } = await reportOf(scratchFile("calls.json", encodeJson(calls.flat())));
  expect(want.length).toBeGreaterThan(100);

  const plans = fc.record({
    // How far a span may move, as a share of its call: from not at all to anywhere.
    disorder: fc.constantFrom(0, 0.02, 0.1, 1000),
    shifts: fc.infiniteStream(fc.noBias(fc.nat(1000))),
    steps: fc.infiniteStream(fc.record({ size: fc.integer({ min: 1, max: 60 }), action: fc.noBias(fc.nat(19)) })),
  });
  const property = fc.asyncProperty(plans, async ({ disorder, shifts, steps }) => {
    await emptyTables(db);
    const queue = live
      .map(({ span, at }) => ({ span, at: at + (disorder * shifts.next().value) / 1000 }))
      .sort((a, b) => a.at - b.at);
    const sent = [];
    let builder = onThreads();
    while (queue.length > 0) {
      const { size, action } = steps.next().value;
      sent.push(queue.splice(0, size).map(({ span }) => span));
      await store(db, sent.at(-1));
      if (action < 3) await store(db, sent[size % sent.length]);
      if (action % 4 !== 0) await builder.catchUp();
      if (action === 17) await builder.stop();
      if (action === 18) db = await db.close().then(() => openDatabase({ directory }));
      // At 19 the builder is dropped with no stop, as in a crash.
      if (action >= 17) builder = onThreads();
    }
    await builder.catchUp();
    expect(await storedTurns(db)).toEqual(want);
  });
  await fc.assert(property, { seed: 5, numRuns: Number(process.env.RUNS ?? 3), endOnFailure: true });
});

it("finds an insert that becomes visible after later ones, across a restart too", async () => {
  const before = newBuilder(db);
  await store(db, spansOf("kit"));
  await before.catchUp();
  await store(db, spansOf("pipecat/A"), Date.now() - 25_000);
  await before.catchUp();
  await before.stop();
  await store(db, spansOf("livekit/A"), Date.now() - 25_000);
  await newBuilder(db).catchUp();
  expect(await storedTurns(db)).toHaveLength(40);
});

it("builds spans that were stored long before it starts", async () => {
  await store(db, spansOf("kit"), Date.now() - 3 * 86_400_000);
  await newBuilder(db).catchUp();
  expect(await storedTurns(db)).toHaveLength(20);
});

it("goes on after the clock has stepped back behind its checkpoint", async () => {
  await saveCheckpoint(db.build, Date.now() + 3_600_000);
  await store(db, spansOf("kit"));
  await newBuilder(db).catchUp();
  expect(await storedTurns(db)).toHaveLength(20);
});

it.each([
  ["a large backlog that has waited", 50_001, 15_001, true],
  ["a large backlog, however old, that it has only just met", 50_001, 14_000, false],
  ["a small backlog that has waited", 50_000, 600_000, false],
])("knows whether it lags with %s", async (_name, spans, waitedMs, isLagging) => {
  await store(db, Array(spans).fill({ ...turn({})[0], attributes: {}, resource: {} }), Date.now() - 3_600_000);
  const builder = new Builder(db.build, () => ({ absorb: () => Promise.reject(new Error("stuck")) }));
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  await expect(builder.catchUp()).rejects.toThrow("stuck");
  now.mockReturnValue(waitedMs);
  expect(builder.isLagging).toBe(isLagging);
});

it("loads a call once after a restart, however many steps its backlog takes", async () => {
  const spans = byEnd(repeated("pipecat/A", 6));
  await store(db, spans.slice(0, 10), Date.now() - 20_000);
  await newBuilder(db).catchUp();
  // Other spans between its parts put each in a step of its own.
  const others = Array(20_000).fill({ ...turn({})[0], name: "GET", traceId: "f".repeat(32) });
  for (const part of [0, 1, 2]) {
    await store(db, spans.slice(10 + part * 80, part === 2 ? undefined : 90 + part * 80), Date.now() - 15_000);
    if (part < 2) await store(db, others, Date.now() - 15_000);
  }
  const queries = vi.spyOn(db.build, "text");
  await newBuilder(db).catchUp();
  expect(queries.mock.calls.filter(([{ text }]) => text.includes(spans[0].traceId))).toHaveLength(1);
  expect((await storedTurns(db)).map(({ latencyMs }) => latencyMs)).toEqual(
    turnsFrom(spans).map(({ latencyMs }) => latencyMs),
  );
});

it("has the rollups made again for a call that it finds already built after a crash", async () => {
  await store(db, spansOf("kit"));
  await newBuilder(db).catchUp();
  await db.build.command(sql`TRUNCATE TABLE ${db.layout.everywhere("rollup_changes")}`);
  // A new process has given no notice yet.
  await newBuilder({ build: db.upkeep }).catchUp();
  const minutes = new Set((await storedTurns(db)).map(({ at }) => Math.floor(Date.parse(at) / 60_000) * 60_000));
  const noticed = await db.read.rows(z.object({ at_ms: z.number() }), sql`SELECT DISTINCT at_ms FROM rollup_changes`);
  expect(new Set(noticed.map(({ at_ms }) => at_ms))).toEqual(minutes);
});

it("loses and doubles nothing when a write fails after it has landed", async () => {
  const builder = newBuilder(db);
  const spans = byEnd(spansOf("kit"));
  await store(db, spans.slice(0, 2));
  await builder.catchUp();
  await store(db, spans.slice(2));
  const insert = db.build.insertLines.bind(db.build);
  const spy = vi.spyOn(db.build, "insertLines").mockImplementation(async (table, ...rest) => {
    await insert(table, ...rest);
    if (table !== "turns") return;
    spy.mockRestore();
    throw new Error("timed out");
  });
  await expect(builder.catchUp()).rejects.toThrow("timed out");
  await builder.catchUp();
  expect((await storedTurns(db)).map(({ index }) => index)).toEqual([...Array(20).keys()]);
});

it("tells Prometheus when it last finished a step, which a failed one does not move", async () => {
  const [builder, registry] = [newBuilder(db), new Registry()];
  addBuilderMetrics(registry, builder);
  const lastStep = async () => /^turnscope_builder_last_step_timestamp_seconds (.*)/m.exec(await registry.metrics())[1];
  const now = vi.spyOn(Date, "now").mockReturnValue(1_800_000_000_000);
  await builder.catchUp();
  now.mockReturnValue(1_800_000_090_000);
  vi.spyOn(db.build, "rows").mockRejectedValueOnce(new Error("gone"));
  await expect(builder.catchUp()).rejects.toThrow("gone");
  expect(await lastStep()).toBe("1800000000");
  await builder.catchUp();
  expect(await lastStep()).toBe("1800000090");
});

it("counts a trace that a reader cannot handle, and goes on with the others", async () => {
  vi.spyOn(livekit, "read").mockImplementation(() => {
    throw new Error("a bug");
  });
  const problems = { countUnreadable: vi.fn() };
  await store(db, [...spansOf("livekit/A"), ...spansOf("kit")]);
  await newBuilder(db, undefined, problems).catchUp();
  expect(await storedTurns(db)).toHaveLength(20);
  expect(problems.countUnreadable).toHaveBeenCalledWith(spansOf("livekit/A")[0].traceId, new Error("a bug"));
});

it("writes turns that lie on more days than one insert may touch", async () => {
  const days = Array.from({ length: 130 }, (_, day) => turn({ speech: [day * 86_400_000, day * 86_400_000 + 900] }));
  await store(db, days.flat());
  await newBuilder(db).catchUp();
  expect(await storedTurns(db)).toHaveLength(130);
});

it("rebuilds with new settings, and writes only what changed", async () => {
  await store(db, [...spansOf("pipecat/A"), ...spansOf("kit")]);
  await newBuilder(db).catchUp();
  const builder = newBuilder(db, settingsSchema.parse({ services: { "bike-shop-agent": { vadSilenceMs: 200 } } }));
  expect(await builder.rebuildPage(null)).toEqual({ traces: 2, turns: 30, rowsWritten: 9, nextCursor: null });
  expect((await builder.rebuildPage(null)).rowsWritten).toBe(0);
  expect((await storedTurns(db)).find(({ source, index }) => source === "pipecat" && index === 1).ownMs.asr).toBe(111);
});
