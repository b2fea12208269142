// Embedded ClickHouse inside the test's own process.
import { pino } from "pino";
import { Registry } from "prom-client";
import { Builder } from "../collector/builder";
import { ProblemLog } from "../collector/problem-log";
import type { Database } from "../db/database";
import { insertSpans } from "../db/spans";
import { raw } from "../db/sql";
import { listTurns } from "../db/turn-lists";
import { contentFilter } from "../lib/content";
import { DEFAULT_SETTINGS } from "../lib/settings";
import type { Span } from "../lib/span";

const log = pino({ level: "silent" });

export const newBuilder = (
  db: Database,
  settings = DEFAULT_SETTINGS,
  problems = new ProblemLog(db.build, log, new Registry()),
) => new Builder(db.build, settings, problems, log);

export const store = (db: Database, spans: Span[], receivedMs = Date.now()) =>
  insertSpans(db.ingest, spans.map(contentFilter(DEFAULT_SETTINGS)), receivedMs);

export const storedTurns = (db: Database) => listTurns(db.read, {}, "oldest", 1_000_000);

export async function emptyTables(db: Database) {
  for (const table of ["spans", "turns", "checkpoints", "problems"])
    await db.build.command(raw(`TRUNCATE TABLE ${table}`));
}
