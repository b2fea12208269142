import { afterAll, beforeAll, beforeEach, expect, it } from "vitest";
import { openDatabase } from "../db/database";
import { cleanUp, scratchFolder } from "../testing/command";
import { byEnd, spansOf, turnsFrom } from "../testing/fixtures";
import { emptyTables, newBuilder, newSteward, store, storedTurns } from "../testing/storage";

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

async function restore(text) {
  await emptyTables(db);
  async function* bytes() {
    yield Buffer.from(text);
  }
  await newSteward(db).restore(bytes(), false);
}

it("finishes the turns of a call that began during the backup", async () => {
  let text = "";
  for await (const piece of newSteward(db).backup()) {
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
  for await (const piece of newSteward(db).backup()) text += piece;
  const saved = `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  for (const variant of [saved.trimEnd(), `${saved}\r\n`]) {
    await restore(variant);
    expect(await storedTurns(db)).toEqual(turnsFrom(kit));
  }
  for (const broken of [saved.slice(0, -9), saved.replace('"holds":"real"', '"holds": "real"')])
    await expect(restore(broken)).rejects.toThrow("cut short or damaged");
});
