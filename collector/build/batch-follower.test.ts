import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { raw } from "../../db/clickhouse/sql";
import { cleanUp, scratchFolder } from "../../testing/command";
import { spansOf } from "../../testing/fixtures";
import { emptyTables, store } from "../../testing/storage";
import { BatchFollower } from "./batch-follower";

let db;
beforeAll(async () => void (db = await openDatabase({ directory: scratchFolder() })));
afterEach(() => vi.restoreAllMocks());
afterAll(async () => {
  await db.close();
  await cleanUp();
});

const call = (number) => spansOf("kit").map((span) => ({ ...span, traceId: String(number).padStart(32, "0") }));

it.each([
  { shard: { index: 0, count: 1 }, failsOverAt: /AS traceId/, calls: 3 },
  { shard: { index: 1, count: 2 }, failsOverAt: /AS traceId/, calls: 2 },
  { shard: { index: 1, count: 2 }, failsOverAt: /AS stored/, calls: 2 },
])("misses no span when a replica that lags takes over at $failsOverAt", async ({ shard, failsOverAt, calls }) => {
  await emptyTables(db);
  const lastMs = Date.now() - 1000;
  await store(db, call(1), lastMs - 1000);
  await store(db, [...call(2), ...call(3)], lastMs);
  const follower = new BatchFollower(db.build, shard);
  const handed = new Set();
  const absorb = async (spans) => spans.forEach(({ traceId, spanId }) => handed.add(traceId + spanId));

  // The replica lacks the last insert, and has it by the next step.
  const rows = db.build.rows.bind(db.build);
  let lags = false;
  const replica = vi.spyOn(db.build, "rows").mockImplementation((row, { text }) => {
    lags ||= failsOverAt.test(text);
    const lacking = `FROM spans WHERE toUnixTimestamp64Milli(received) < ${lastMs} AND `;
    return rows(row, raw(lags ? text.replace("FROM spans WHERE ", lacking) : text));
  });
  await follower.step({ absorb, putOffSinceMs: Infinity });
  expect([lags, follower.builtUntilMs < lastMs]).toEqual([true, true]);
  replica.mockRestore();
  await follower.step({ absorb, putOffSinceMs: Infinity });
  expect([handed.size, follower.backlog]).toEqual([calls * call(1).length, 0]);
});
