import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { checkBackup } from "../../db/upkeep/backup-format";
import { dropExpired } from "../../db/upkeep/retention";
import { DAY_MS } from "../../lib/base/duration";
import { cleanUp, scratchFolder } from "../../testing/command";
import { byEnd, spansOf, turnsFrom } from "../../testing/fixtures";
import { emptyTables, newBuilder, newDataManager, rollUp, store, storedTurns } from "../../testing/storage";

let db;
beforeAll(async () => void (db = await openDatabase({ directory: scratchFolder() })));
beforeEach(() => emptyTables(db));
afterAll(async () => {
  await db.close();
  await cleanUp();
});

const kit = byEnd(spansOf("kit"));

async function build(...batches) {
  const builder = newBuilder(db);
  for (const spans of batches) {
    await store(db, spans);
    await builder.catchUp();
  }
  await builder.stop();
}

async function* bytesOf(text) {
  yield Buffer.from(text);
}

async function restore(text) {
  await emptyTables(db);
  await newDataManager(db).restore(bytesOf(text), false);
}

it("finishes the turns of a call that began during the backup", async () => {
  let text = "";
  for await (const piece of newDataManager(db).backup()) {
    text += piece;
    if (piece.startsWith('{"table":"turns"')) await build(kit.slice(0, 3), kit.slice(3, 6), kit.slice(6, 10));
  }
  await restore(text);
  await build(kit.slice(10));
  expect(await storedTurns(db)).toEqual(turnsFrom(kit));
});

it("reads a backup that was saved again on Windows, and still checks it", async () => {
  await build(kit);
  let text = "";
  for await (const piece of newDataManager(db).backup()) text += piece;
  const saved = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  await restore(saved.trimEnd());
  expect(await storedTurns(db)).toEqual(turnsFrom(kit));
  await expect(checkBackup(bytesOf(`${saved}\r\n`))).resolves.toMatchObject({ rows: { spans: kit.length } });
  for (const broken of [saved.slice(0, -9), saved.replace('"holds":"real"', '"holds": "real"')])
    await expect(checkBackup(bytesOf(broken))).rejects.toThrow("cut short or damaged");
});

it("tells of turns that come for a day which has expired", async () => {
  const dayMs = Math.floor(Date.parse(turnsFrom(kit)[0].at) / DAY_MS) * DAY_MS;
  const lateDays = [];
  const onDropped = (_, ms, wasFinal) => wasFinal && lateDays.push(ms);
  const expire = () => dropExpired(db, { turns: "1d" }, dayMs + 3 * DAY_MS, async () => undefined, onDropped);
  await build(kit.slice(0, 20));
  await rollUp(db);
  await expire();
  expect([await storedTurns(db), lateDays]).toEqual([[], []]);
  await build(kit.slice(20).map((span) => ({ ...span, traceId: "ab".repeat(16) })));
  await expire();
  expect([await storedTurns(db), lateDays]).toEqual([[], [dayMs]]);
});
