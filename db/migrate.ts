import { z } from "zod";
import { InputError } from "../lib/errors";
import type { Connections } from "./connections";
import spans from "./migrations/001-spans.sql?raw";
import turns from "./migrations/002-turns.sql?raw";
import checkpoints from "./migrations/003-checkpoints.sql?raw";
import problems from "./migrations/004-problems.sql?raw";
import turnExtents from "./migrations/005-turn-extents.sql?raw";
import preferences from "./migrations/006-preferences.sql?raw";
import turnPauses from "./migrations/007-turn-pauses.sql?raw";
import turnUsage from "./migrations/008-turn-usage.sql?raw";
import lookupIndex from "./migrations/009-lookup-index.sql?raw";
import engineSamples from "./migrations/010-engine-samples.sql?raw";
import incidents from "./migrations/011-incidents.sql?raw";
import outbox from "./migrations/012-outbox.sql?raw";
import rollups from "./migrations/013-rollups.sql?raw";
import expiredTraces from "./migrations/014-expired-traces.sql?raw";
import { raw, sql } from "./sql";

/** Each statement is safe to run twice, since ClickHouse cannot roll back. Append only: the position is the number. */
const MIGRATIONS = [
  spans,
  turns,
  checkpoints,
  problems,
  turnExtents,
  preferences,
  turnPauses,
  turnUsage,
  lookupIndex,
  engineSamples,
  incidents,
  outbox,
  rollups,
  expiredTraces,
];

/** A line that holds only a semicolon parts two statements. */
const statementsOf = (file: string): string[] => file.split(/^;$/m).filter((statement) => statement.trim() !== "");

export async function migrate(db: Connections): Promise<void> {
  await db.command(sql`
    CREATE TABLE IF NOT EXISTS migrations (number UInt32) ENGINE = ReplacingMergeTree ORDER BY number
    SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, old_parts_lifetime = 480`);
  const { applied } = await db.one(
    z.object({ applied: z.number() }),
    sql`SELECT max(number) AS applied FROM migrations`,
  );
  if (applied > MIGRATIONS.length) {
    throw new InputError(
      `This data was written by a newer Turnscope (schema ${applied}; this one knows ${MIGRATIONS.length}). Upgrade Turnscope.`,
    );
  }
  for (const [position, file] of MIGRATIONS.entries()) {
    if (position < applied) continue;
    for (const statement of statementsOf(file)) await db.command(raw(statement));
    await db.insert("migrations", ["number"], [[position + 1]]);
  }
}
