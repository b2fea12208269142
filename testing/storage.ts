// Embedded ClickHouse inside the test's own process.
import { pino } from "pino";
import { Registry } from "prom-client";
import { z } from "zod";
import { Builder } from "../collector/build/builder";
import { keeperStorage } from "../collector/build/keeper-storage";
import { TurnKeeper } from "../collector/build/turn-keeper";
import { ProblemLog } from "../collector/metrics/problem-log";
import type { TurnCounter } from "../collector/metrics/turn-counter";
import { fixedAdmission } from "../collector/receive/admission";
import { DataManager } from "../collector/upkeep/data-manager";
import { Roller } from "../collector/upkeep/roller";
import type { Database } from "../db/clickhouse/pools";
import { raw, sql } from "../db/clickhouse/sql";
import { TABLE_NAMES } from "../db/migrations/migrate";
import { listTurns } from "../db/queries/lists/turns";
import { encodeRows } from "../db/spans/rows";
import { insertSpans } from "../db/spans/spans";
import { tablesOf } from "../db/upkeep/tables";
import { DEFAULT_SETTINGS, type Settings } from "../lib/settings";
import { contentFilter } from "../lib/spans/content";
import { ALL_TRACES } from "../lib/spans/shard";
import type { Span } from "../lib/spans/span";
import { loadBudgets } from "../server/routes/budget/budgets";

const log = pino({ level: "silent" });

/** On this thread, where a test can see into it. */
export const newKeeper = (
  db: Database,
  settings: Settings,
  problems: ProblemLog,
  shard = ALL_TRACES,
  counter?: TurnCounter,
) =>
  new TurnKeeper(keeperStorage(db.build), shard, {
    settings,
    onNotBuilt: (traceId, error) => problems.countUnreadable(traceId, error),
    counter,
  });

export const newBuilder = (
  db: Database,
  settings = DEFAULT_SETTINGS,
  problems = new ProblemLog(db.build, log, new Registry()),
  shard = ALL_TRACES,
) => new Builder(db.build, () => newKeeper(db, settings, problems, shard), log, shard);

export const store = (db: Database, spans: Span[], receivedMs = Date.now()) =>
  insertSpans(db.ingest, encodeRows(spans.map(contentFilter(DEFAULT_SETTINGS))), receivedMs);

export const storedTurns = (db: Database) => listTurns(db.read, {}, "oldest", 1_000_000);

export async function emptyTables(db: Database) {
  // The turns' writer remembers which rollup notices it has given, so those stay.
  for (const table of TABLE_NAMES.filter((name) => name !== "rollup_changes"))
    await db.build.command(sql`TRUNCATE TABLE ${db.layout.everywhere(table)}`);
}

/** Every current row of every table, as text, read in another way than a backup reads them. */
export async function everything(db: Database) {
  const held: Record<string, string[]> = {};
  for (const { name, replaces } of await tablesOf(db)) {
    const query = raw(`SELECT hex(toString(tuple(*))) AS row FROM ${name} ${replaces ? "FINAL" : ""} ORDER BY row`);
    const rows = await db.read.rows(z.object({ row: z.string() }), query);
    held[name] = rows.map(({ row }) => Buffer.from(row, "hex").toString("latin1"));
  }
  return held;
}

export const newDataManager = (db: Database, builder?: Builder) =>
  new DataManager({ db, settings: DEFAULT_SETTINGS, isDemo: false, admission: fixedAdmission(false), builder });

/** Rolls up as if it were two minutes later, when all changes have come to rest. */
export const rollUp = (db: Database) =>
  new Roller(
    db.read,
    async () => (await loadBudgets({ db: db.read, settings: DEFAULT_SETTINGS })).allowancesMs,
    () => Date.now() + 120_000,
  ).catchUp();
