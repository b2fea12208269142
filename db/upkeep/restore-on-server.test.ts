import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, it, vi } from "vitest";
import { CLUSTER, testServer } from "../../testing/clickhouse/server";
import { spansOf, turnsFrom } from "../../testing/fixtures";
import { emptyTables, everything, newBuilder, newDataManager, store, storedTurns } from "../../testing/storage";
import { openDatabase } from "../clickhouse/database";

/** Longer than a silent restore is given. */
const SLOW_STEP_MS = 35_000;
const ATTACHING_SPANS = /^ALTER TABLE \S+`spans(_local)?`.* ATTACH/;

let server;
beforeAll(async () => void (server = await testServer()));
afterAll(() => server.close());

/** Begins to restore one call over another, and hands each statement to `intercept`. */
async function restoring(intercept) {
  const place = server.newDatabase(CLUSTER);
  const db = await openDatabase(place);
  const backup = [];
  await store(db, spansOf("kit"));
  await newBuilder(db).catchUp();
  for await (const piece of newDataManager(db).backup()) backup.push(Buffer.from(piece));
  await emptyTables(db);
  await store(db, spansOf("pipecat/A"));
  await newBuilder(db).catchUp();
  const command = db.upkeep.command.bind(db.upkeep);
  vi.spyOn(db.upkeep, "command").mockImplementation((sql) => intercept(sql.text, () => command(sql), db));
  return { place, restored: newDataManager(db).restore(ReadableStream.from(backup), true).finally(db.close) };
}

async function expectRestored(expect, db) {
  expect(await storedTurns(db)).toEqual(turnsFrom(spansOf("kit")));
  expect((await everything(db)).spans).toHaveLength(spansOf("kit").length);
  await db.close();
}

it.concurrent("has just one of the processes that start together finish a restore that died", async ({ expect }) => {
  const { place, restored } = await restoring((text, run, db) => {
    if (!ATTACHING_SPANS.test(text)) return run();
    return db.close().then(() => Promise.reject(new Error("killed")));
  });
  await expect(restored).rejects.toThrow("killed");
  const warn = vi.fn();
  const started = await Promise.all([1, 2, 3].map(() => openDatabase(place, warn)));
  expect(warn).toHaveBeenCalledOnce();
  for (const db of started) await expectRestored(expect, db);
});

it.concurrent("leaves a slow restore to its own process", async ({ expect }) => {
  const warn = vi.fn();
  let starting;
  const { place, restored } = await restoring(async (text, run) => {
    if (ATTACHING_SPANS.test(text)) {
      starting = openDatabase(place, warn);
      await sleep(SLOW_STEP_MS);
    }
    await run();
  });
  await restored;
  await expectRestored(expect, await starting);
  expect(warn).not.toHaveBeenCalled();
});
