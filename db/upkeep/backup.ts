import { createHash, randomUUID } from "node:crypto";
import { z } from "zod";
import { StorageError, type Connections } from "../clickhouse/connections";
import { identifier } from "../clickhouse/layout";
import type { Database } from "../clickhouse/pools";
import { raw, sql, type Sql } from "../clickhouse/sql";
import { SCHEMA } from "../migrations/migrate";
import { loadPreferences, savePreference } from "../settings/preferences";
import { BACKUP_FORMAT, type Heading } from "./backup-format";
import { tablesOf, type Table } from "./tables";

const STREAM_SETTINGS = raw(`max_block_size = 2048, max_threads = 1, do_not_merge_across_partitions_select_final = 1,
  output_format_json_quote_64bit_integers = 0, output_format_json_quote_denormals = 1,
  output_format_json_escape_forward_slashes = 0`);

/**
 * Each table is one snapshot, taken while writes go on. What is derived comes before its source, so that builders
 * catch up after a restore. What is written ahead of a change, such as a notice or a secret, comes after it.
 */
const POSITIONS: Record<string, number> = {
  checkpoints: -1,
  rederivations: -1,
  turns: 1,
  spans: 2,
  rollup_changes: 3,
  known_traces: 3,
  expired_traces: 3,
  preferences: 3,
};

/** The columns that rebuild a row when inserted. Bytes, which JSON cannot hold, go by way of their `_hex` column. */
function savedColumns({ columns }: Table): { name: string; value: Sql }[] {
  return columns
    .filter(({ kind }) => kind === "" || kind === "DEFAULT")
    .map(({ name }) =>
      columns.some((column) => column.name === `${name}_hex`)
        ? { name: `${name}_hex`, value: sql`lower(hex(${identifier(name)}))` }
        : { name, value: identifier(name) },
    );
}

const REWRITES = "storage";

/** Changes whenever data is erased or restored, which tells other processes that what they hold is stale. */
export const lastRewrite = async (db: Connections): Promise<string | undefined> =>
  (await loadPreferences(db, REWRITES, z.string())).get("rewritten");

export const noteRewrite = (db: Connections): Promise<void> => savePreference(db, REWRITES, "rewritten", randomUUID());

async function* contentsOf(db: Database, holds: Heading["holds"]): AsyncIterable<string> {
  const rewrite = await lastRewrite(db.upkeep);
  const tables = (await tablesOf(db)).sort((a, b) => (POSITIONS[a.name] ?? 0) - (POSITIONS[b.name] ?? 0));
  const at = new Date().toISOString();
  const heading: Heading = { turnscope: "backup", format: BACKUP_FORMAT, schema: SCHEMA, at, holds };
  yield `${JSON.stringify(heading)}\n`;
  for (const table of tables) {
    const columns = savedColumns(table);
    yield `${JSON.stringify({ table: table.name, columns: columns.map(({ name }) => name) })}\n`;
    yield* db.stream(sql`SELECT ${columns.map(({ value }) => value)}
      FROM ${identifier(table.name)} ${raw(table.replaces ? "FINAL" : "")} SETTINGS ${STREAM_SETTINGS}`);
  }
  if ((await lastRewrite(db.upkeep)) !== rewrite)
    throw new StorageError("Data was erased or restored during the backup. Take it again.");
}

/** The text of a backup: see backup-format.ts. */
export async function* backupOf(db: Database, holds: Heading["holds"]): AsyncIterable<string> {
  const hash = createHash("sha256");
  for await (const text of contentsOf(db, holds)) {
    hash.update(text);
    yield text;
  }
  yield `${JSON.stringify({ sha256: hash.digest("hex") })}\n`;
}
