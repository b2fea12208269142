import { afterAll, afterEach, beforeAll, expect, it, vi } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { raw } from "../../db/clickhouse/sql";
import { linesOf, parseLine } from "../../db/spans/rows";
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
  { shard: { index: 0, count: 1 }, failsOverAt: /SELECT concat/, calls: 3 },
  { shard: { index: 1, count: 2 }, failsOverAt: /SELECT concat/, calls: 2 },
  { shard: { index: 1, count: 2 }, failsOverAt: /AS stored/, calls: 2 },
])("misses no span when a replica that lags takes over at $failsOverAt", async ({ shard, failsOverAt, calls }) => {
  await emptyTables(db);
  const lastMs = Date.now() - 1000;
  await store(db, call(1), lastMs - 1000);
  await store(db, [...call(2), ...call(3)], lastMs);
  const follower = new BatchFollower(db.build, shard);
  const handed = new Set();
  const absorb = async ({ text }) => {
    for (const { traceId, spanId } of linesOf(text).map(parseLine)) handed.add(traceId + spanId);
    return { sinceMs: Infinity, queuedSpans: 0 };
  };

  // The replica lacks the last insert, and has it by the next step.
  let lags = false;
  const onReplica = ({ text }) => {
    lags ||= failsOverAt.test(text);
    const lacking = `FROM spans WHERE toUnixTimestamp64Milli(received) < ${lastMs} AND `;
    return raw(lags ? text.replace("FROM spans WHERE ", lacking) : text);
  };
  const [rows, text] = [db.build.rows.bind(db.build), db.build.text.bind(db.build)];
  vi.spyOn(db.build, "rows").mockImplementation((row, query) => rows(row, onReplica(query)));
  vi.spyOn(db.build, "text").mockImplementation((query) => text(onReplica(query)));
  await follower.step({ absorb });
  expect([lags, follower.builtUntilMs < lastMs]).toEqual([true, true]);
  vi.restoreAllMocks();
  await follower.step({ absorb });
  expect([handed.size, follower.backlog]).toEqual([calls * call(1).length, 0]);
});
