import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { cleanUp, scratchFolder } from "../../testing/command";
import { spansOf, turnsFrom } from "../../testing/fixtures";
import { emptyTables, newBuilder, newDataManager, store, storedTurns } from "../../testing/storage";
import { openDatabase } from "../clickhouse/database";
import { batchesSince } from "../spans/spans";

// embedded only: on a server, start-up first waits in case the restore's own process is alive.
let directory, db;
beforeAll(async () => void (db = await openDatabase({ directory: (directory = scratchFolder()) })));
afterAll(async () => {
  await db.close();
  await cleanUp();
});

async function fill(name) {
  await emptyTables(db);
  await store(db, spansOf(name));
  await newBuilder(db).catchUp();
}

it.each([
  ["the decision", /^CREATE TABLE \S+decided_/, "pipecat/A"],
  ["the old spans are emptied", /^TRUNCATE TABLE \S+`spans`/, "kit"],
  ["the new spans are attached", /^ALTER TABLE \S+`spans` ATTACH/, "kit"],
  ["their table is dropped", /^DROP TABLE IF EXISTS \S+_spans`/, "kit"],
  ["the old turns are emptied", /^TRUNCATE TABLE \S+`turns`/, "kit"],
  ["the new turns are attached", /^ALTER TABLE \S+`turns` ATTACH/, "kit"],
])("leaves one whole set of data if a restore dies just before %s", async (_, statement, survivor) => {
  await fill("kit");
  const backup = [];
  for await (const piece of newDataManager(db).backup()) backup.push(Buffer.from(piece));
  await fill("pipecat/A");

  const command = db.upkeep.command.bind(db.upkeep);
  let isDead = false;
  vi.spyOn(db.upkeep, "command").mockImplementation((sql) => {
    isDead ||= statement.test(sql.text);
    return isDead ? Promise.reject(new Error("killed")) : command(sql);
  });
  await expect(newDataManager(db).restore(ReadableStream.from(backup), true)).rejects.toThrow("killed");
  await db.close();

  db = await openDatabase({ directory });
  expect(await storedTurns(db)).toEqual(turnsFrom(spansOf(survivor)));
  expect((await batchesSince(db.read, 0)).map(({ spans }) => spans)).toEqual([spansOf(survivor).length]);
});
