import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { codeOf, InputError } from "../../lib/base/errors";
import { storageError, StorageError, type Connections } from "../clickhouse/connections";
import { Layout } from "../clickhouse/layout";
import { sql, type Sql } from "../clickhouse/sql";
import alerts from "./001/alerts.sql?raw";
import builder from "./001/builder.sql?raw";
import engines from "./001/engines.sql?raw";
import preferences from "./001/preferences.sql?raw";
import problems from "./001/problems.sql?raw";
import rollups from "./001/rollups.sql?raw";
import spans from "./001/spans.sql?raw";
import turns from "./001/turns.sql?raw";
import coverage from "./002/coverage.sql?raw";
import rederivation from "./002/rederivation.sql?raw";
import expiredTurns from "./003/expired-turns.sql?raw";
import rollupSlices from "./004/rollup-slices.sql?raw";
import turnSamples from "./005/turn-samples.sql?raw";
import heardAudio from "./006/heard-audio.sql?raw";
import callTotals from "./007/call-totals.sql?raw";

/**
 * Each statement is safe to run twice, since ClickHouse cannot roll back. Append only: the position is the number.
 * They only add columns, with defaults that suit old rows, which is what lets an old backup load into today's tables.
 */
const MIGRATIONS = [
  [spans, turns, builder, rollups, engines, alerts, preferences, problems].join(";\n"),
  [coverage, rederivation].join(";\n"),
  expiredTurns,
  rollupSlices,
  turnSamples,
  heardAudio,
  callTotals,
];

/** A line that holds only a semicolon parts two statements. */
const statementsOf = (file: string): string[] => file.split(/^;$/m).filter((statement) => statement.trim() !== "");

export const SCHEMA = MIGRATIONS.length;

/** The tables that are Turnscope's, in a database that may hold others. */
export const TABLE_NAMES = MIGRATIONS.flatMap((file) => file.match(/(?<=^CREATE TABLE IF NOT EXISTS )\w+/gm) ?? []);

const LEDGER = `CREATE TABLE IF NOT EXISTS migrations (number UInt32) ENGINE = ReplacingMergeTree ORDER BY number
  SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480`;

/** Another process is altering the same replicated table. */
const CANNOT_ASSIGN_ALTER = "517";
const MOST_ATTEMPTS = 30;

export function refuseNewer(what: string, schema: number): void {
  if (schema <= SCHEMA) return;
  throw new InputError(
    `${what} was written by a newer Turnscope (schema ${schema}; this one knows ${SCHEMA}). Upgrade Turnscope.`,
  );
}

// Opening the engine changes files, so a directory says in a file of its own which schema it may hold.
const schemaFile = (directory: string): string => join(directory, "schema");
const schemaIn = async (directory: string): Promise<number> =>
  parseInt(await readFile(schemaFile(directory), "utf8").catch(() => "")) || 0;

export const refuseNewerDirectory = async (directory: string): Promise<void> =>
  refuseNewer(directory, await schemaIn(directory));

export async function stampDirectory(directory: string): Promise<void> {
  if ((await schemaIn(directory)) === SCHEMA) return;
  try {
    await writeFile(`${schemaFile(directory)}.new`, `${SCHEMA}\n`, { flush: true });
    await rename(`${schemaFile(directory)}.new`, schemaFile(directory));
  } catch (error) {
    throw storageError(error);
  }
}

/** Any number of processes may run this at once. `beforeChanges` is called once the data is known not to be newer. */
export async function migrate(
  db: Connections,
  layout = new Layout(),
  beforeChanges?: () => Promise<void>,
): Promise<void> {
  const applied = await appliedSchema(db, layout);
  refuseNewer("This data", applied ?? 0);
  await beforeChanges?.();
  if (applied === null) await apply(db, layout, LEDGER);
  await applyMigrationsAfter(db, layout, applied ?? 0);
}

/** Also run after restoring an older backup, for the migrations that fill in rows. */
export async function applyMigrationsAfter(db: Connections, layout: Layout, schema: number): Promise<void> {
  for (const [position, file] of MIGRATIONS.entries()) {
    if (position < schema) continue;
    await apply(db, layout, file);
    await db.insert("migrations", ["number"], [[position + 1]]);
  }
}

async function apply(db: Connections, layout: Layout, file: string): Promise<void> {
  for (const statement of statementsOf(file).flatMap((text) => layout.translate(text))) await run(db, statement);
}

/** Null for a database that Turnscope has never used. */
async function appliedSchema(db: Connections, { cluster }: Layout): Promise<number | null> {
  const [ledger] = await db.rows(
    z.object({ engine: z.string() }),
    sql`SELECT engine FROM system.tables WHERE database = currentDatabase() AND name = 'migrations'`,
  );
  if (!ledger) return null;
  if ((ledger.engine === "Distributed") !== (cluster !== undefined)) {
    throw new InputError(
      cluster
        ? "This database was set up without --clickhouse-cluster. To move to a cluster, back it up and restore into a new database."
        : "This database was set up on a cluster. Name it with --clickhouse-cluster.",
    );
  }
  return (await db.one(z.object({ applied: z.number() }), sql`SELECT max(number) AS applied FROM migrations`)).applied;
}

async function run(db: Connections, statement: Sql): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await db.command(statement);
    } catch (error) {
      const isBusy = error instanceof StorageError && codeOf(error.cause) === CANNOT_ASSIGN_ALTER;
      if (!isBusy || attempt === MOST_ATTEMPTS) throw error;
      await sleep(500 + Math.random() * 1000);
    }
  }
}
