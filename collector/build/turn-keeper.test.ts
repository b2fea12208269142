import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, beforeEach, expect, it, vi } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { summaryOf } from "../../db/queries/overview/turn-figures";
import { loadCheckpoint } from "../../db/spans/checkpoints";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { cleanUp, scratchFolder } from "../../testing/command";
import { request, turn } from "../../testing/kit-spans";
import { emptyTables, newBuilder, newKeeper, store } from "../../testing/storage";
import { BatchFollower } from "./batch-follower";

const CALLS = 500;
const HOUR_AGO = Date.now() - 3_600_000;
const inEveryCall = (spans) =>
  Array.from({ length: CALLS }, (_, call) => (call + 1).toString(16).padStart(32, "0")).flatMap((traceId) =>
    spans.map((span) => ({ ...span, traceId })),
  );
const first = turn({ speech: [0, 900], audio: [1400, 3000] });
const [second, ...itsRequests] = turn(
  { speech: [5000, 6000], audio: [6700, 8000] },
  request("asr", 5000, 6100),
  request("llm", 6200, 6500),
);

let db;
let follower;
let keeper;
const aMomentLater = () => sleep(2).then(Date.now);
const counts = async () => {
  await keeper.idle();
  const { turns, latencyMs } = await summaryOf(db.read, {});
  return { turns, measured: latencyMs.count };
};

beforeAll(async () => void (db = await openDatabase({ directory: scratchFolder() })));
beforeEach(async () => {
  await emptyTables(db);
  [follower, keeper] = [
    new BatchFollower(db.build),
    newKeeper(db, DEFAULT_SETTINGS, { countUnreadable: expect.unreachable }),
  ];
  for (const [minutes, spans] of [first, itsRequests].entries()) {
    await store(db, inEveryCall(spans), HOUR_AGO + minutes * 60_000);
    await follower.step(keeper);
  }
  await keeper.idle();
});
afterEach(() => vi.restoreAllMocks());
afterAll(async () => {
  await db.close();
  await cleanUp();
});

it("when busy, builds a turn once its own span has come, without loading anything", async () => {
  expect(await counts()).toEqual({ turns: CALLS, measured: CALLS });
  const queries = vi.spyOn(db.build, "text");
  await store(db, inEveryCall([second]), HOUR_AGO + 120_000);
  await follower.step(keeper);
  expect(await counts()).toEqual({ turns: 2 * CALLS, measured: 2 * CALLS });
  expect((await summaryOf(db.read, {})).stagesMs.llm).toMatchObject({ count: CALLS, max: 300 });
  expect(queries.mock.calls.map(([query]) => query.text).join()).not.toContain("FROM spans WHERE trace IN");
});

it("builds what it buffered as soon as it has nothing else to do", async () => {
  await follower.step(keeper);
  expect(await counts()).toEqual({ turns: 2 * CALLS, measured: CALLS });
});

it("saves no checkpoint past what it has buffered, so a crash loses none of it", async () => {
  await store(db, Array(200).fill({ ...first[0], traceId: "f".repeat(32) }), HOUR_AGO + 600_000);
  await follower.step(keeper);
  await follower.save();
  expect(await loadCheckpoint(db.read)).toBe(HOUR_AGO);
  await newBuilder(db).catchUp();
  expect(await counts()).toEqual({ turns: 2 * CALLS + 1, measured: CALLS + 1 });
});

it("counts nothing as built that it has buffered", async () => {
  const beforeMs = follower.builtUntilMs;
  await store(db, inEveryCall([second]), HOUR_AGO + 120_000);
  await follower.step(keeper);
  const [, ...thirdsRequests] = turn({ speech: [9000, 9500] }, request("asr", 9000, 9600));
  await store(db, inEveryCall(thirdsRequests), HOUR_AGO + 180_000);
  const acceptedMs = await aMomentLater();
  await follower.step(keeper);
  expect(follower.builtUntilMs).toBeGreaterThan(beforeMs);
  expect(follower.builtUntilMs).toBeLessThan(acceptedMs);
  await follower.step(keeper);
  expect(follower.builtUntilMs).toBeGreaterThanOrEqual(acceptedMs);
  expect(await counts()).toEqual({ turns: 3 * CALLS, measured: 2 * CALLS });
});

it("counts nothing as built that is still in its backlog", async () => {
  await follower.step(keeper);
  for (const minutes of [2, 3]) await store(db, Array(15_000).fill(first[0]), HOUR_AGO + minutes * 60_000);
  await follower.step({ absorb: async () => ({ sinceMs: Infinity, queuedSpans: 0 }) });
  expect([follower.backlog, follower.builtUntilMs]).toEqual([15_000, HOUR_AGO + 120_000]);
});

it("lets its checkpoint reach a batch that a receiver stamped ahead of the builder's clock", async () => {
  const stampMs = Date.now() + 30_000;
  await store(db, [{ ...first[0], traceId: "f".repeat(32) }], stampMs);
  await follower.step(keeper);
  vi.spyOn(Date, "now").mockReturnValue(stampMs + 1000);
  await follower.step(keeper);
  await follower.save();
  expect(await loadCheckpoint(db.read)).toBe(stampMs);
});

/** Takes the second turns in, and leaves their write waiting to be let through or failed. */
async function stepWithHeldWrite() {
  const insert = db.build.insertLines.bind(db.build);
  let end;
  const ended = new Promise((resolve, reject) => (end = { resolve, reject }));
  const spy = vi.spyOn(db.build, "insertLines").mockImplementation(async (table, ...rest) => {
    // The sample is written first.
    if (table === "turn_samples") await ended.finally(() => spy.mockRestore());
    return insert(table, ...rest);
  });
  await store(db, inEveryCall([second]), HOUR_AGO + 120_000);
  await follower.step(keeper);
  return end;
}

it("when busy, moves on while a write is under way, but saves no checkpoint past it", async () => {
  const acceptedMs = await aMomentLater();
  const write = await stepWithHeldWrite();
  await follower.save();
  expect(follower.builtUntilMs).toBeLessThan(acceptedMs);
  expect(await loadCheckpoint(db.read)).toBe(HOUR_AGO);
  write.resolve();
  await follower.step(keeper);
  await follower.save();
  expect(await loadCheckpoint(db.read)).toBe(HOUR_AGO + 120_000);
  expect(follower.builtUntilMs).toBeGreaterThanOrEqual(acceptedMs);
});

it("builds again the turns of a write that fails after it has moved on", async () => {
  (await stepWithHeldWrite()).reject(new Error("disk full"));
  await expect(follower.step(keeper)).rejects.toThrow("disk full");
  await follower.save();
  expect([await loadCheckpoint(db.read), await counts()]).toEqual([HOUR_AGO, { turns: CALLS, measured: CALLS }]);
  do await follower.step(keeper);
  while (follower.backlog > 0);
  expect(await counts()).toEqual({ turns: 2 * CALLS, measured: 2 * CALLS });
});

it("after a restart, builds a new call before it has loaded all the calls that were going on", async () => {
  [follower, keeper] = [new BatchFollower(db.build), newKeeper(db, DEFAULT_SETTINGS, {})];
  await store(db, [{ ...first[0], traceId: "f".repeat(32) }], HOUR_AGO + 120_000);
  await follower.step(keeper);
  await keeper.idle();
  expect((await summaryOf(db.read, { conversationId: "f".repeat(32) })).turns).toBe(1);
  expect([follower.backlog > 0, follower.builtUntilMs]).toEqual([true, 0]);
  while (follower.backlog > 0) await follower.step(keeper);
  expect(await counts()).toEqual({ turns: 2 * CALLS + 1, measured: CALLS + 1 });
});
