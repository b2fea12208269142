import { z } from "zod";
import { SIMULATED_ATTRIBUTE } from "../../lib/turns/dimensions";
import type { Connections } from "../clickhouse/connections";
import type { Database } from "../clickhouse/pools";
import { hasRows } from "../clickhouse/rows";
import { sql } from "../clickhouse/sql";
import { holdsSimulatedSamples } from "../engines/simulated-samples";
import { retractTurns } from "../turns/removal";
import { TURN_TABLES } from "../turns/sample";
import { mutate } from "./mutations";

const SIMULATED_SPAN = sql`JSONExtractString(resource, ${SIMULATED_ATTRIBUTE}) = 'true'`;
const SIMULATED_TURN = sql`dimensions['simulated'] = 'true'`;

/** Turns count too, since they can outlive their spans, and rollups can outlive both. */
export const holdsRealCalls = async (db: Connections): Promise<boolean> =>
  (await hasRows(db, sql`spans WHERE NOT (${SIMULATED_SPAN})`)) ||
  (await hasRows(db, sql`turns WHERE NOT deleted AND NOT (${SIMULATED_TURN})`)) ||
  hasRows(db, sql`rollups FINAL WHERE turn_count > counts['simulated']`);

export const holdsSimulatedCalls = async (db: Connections): Promise<boolean> =>
  !(await holdsRealCalls(db)) &&
  ((await holdsSimulatedSamples(db)) ||
    hasRows(db, sql`(SELECT 1 FROM spans UNION ALL SELECT 1 FROM turns FINAL WHERE NOT deleted)`));

/** Simulated turns never lie beside real ones, so any one tells. False with no turns. */
export async function turnsAreSimulated(db: Connections): Promise<boolean> {
  const query = sql`SELECT dimensions['simulated'] AS mark FROM turns WHERE NOT deleted LIMIT 1`;
  return (await db.rows(z.object({ mark: z.string() }), query))[0]?.mark === "true";
}

export async function removeSimulated(db: Database): Promise<void> {
  await mutate(db, { table: "spans", where: SIMULATED_SPAN });
  await retractTurns(db, SIMULATED_TURN);
  for (const table of TURN_TABLES) await mutate(db, { table, where: SIMULATED_TURN });
}
