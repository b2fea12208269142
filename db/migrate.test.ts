// This is embedded only, as it takes tables apart by hand.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { cleanUp, scratchFolder } from "../testing/command";
import { storedTurns } from "../testing/storage";
import { openDatabase } from "./database";
import { migrate } from "./migrate";
import { raw } from "./sql";

afterAll(cleanUp);

it("opens turns that were stored under the first schema, and applies every migration", async () => {
  const db = await openDatabase({ directory: scratchFolder() });
  const folder = join(import.meta.dirname, "migrations");
  const files = readdirSync(folder).filter((name) => name.endsWith(".sql"));
  const run = (statement) => db.build.command(raw(statement));
  await run("DROP TABLE turns SYNC");
  await run(readFileSync(join(folder, "002-turns.sql"), "utf8"));
  await run("TRUNCATE TABLE migrations");
  await run("INSERT INTO migrations VALUES (4)");
  await run(`INSERT INTO turns (at_ms, trace_hex, key_hex, initiator, latency_ms, overlap_kinds, overlap_detect_ms, overlap_stop_ms)
    VALUES (1000, '${"a".repeat(32)}', '${"b".repeat(16)}', 'user', 625, ['barge_in'], [200], [NULL])`);

  await migrate(db.build);
  expect(await storedTurns(db)).toMatchObject([
    {
      latencyMs: 625,
      overlaps: [{ kind: "barge_in", detectMs: 200, stopMs: null, strategy: null }],
      usage: [],
      commitMs: null,
      endsCall: false,
    },
  ]);
  const [{ applied }] = await db.read.rows(
    { parse: (row) => row },
    raw("SELECT max(number) AS applied FROM migrations"),
  );
  expect(applied).toBe(files.length);
  await db.close();
});
