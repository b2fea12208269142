// This is embedded only, as it takes tables apart by hand.
import { afterAll, expect, it } from "vitest";
import { cleanUp, scratchFolder } from "../../testing/command";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { storedTurns } from "../../testing/storage";
import { openDatabase } from "../clickhouse/database";
import { raw } from "../clickhouse/sql";
import { tablesOf } from "../upkeep/tables";
import { migrate } from "./migrate";

afterAll(cleanUp);

it("finishes a migration that a crash cut short, and keeps what is stored", async () => {
  const db = await openDatabase({ directory: scratchFolder() });
  const [whole, turn] = [await tablesOf(db), madeUpTurn("call", 0, 625)];
  await storeTurns(db, [turn]);
  await db.build.command(raw("DROP TABLE problems SYNC"));
  await db.build.command(raw("TRUNCATE TABLE migrations"));

  await migrate(db.build);
  expect(await tablesOf(db)).toEqual(whole);
  expect(await storedTurns(db)).toEqual([turn]);
  await db.close();
});
