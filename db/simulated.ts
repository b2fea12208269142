import { z } from "zod";
import { SIMULATED_ATTRIBUTE } from "../lib/turns/dimensions";
import type { Connections } from "./connections";
import { sql } from "./sql";

const SIMULATED_SPAN = sql`JSONExtractString(resource, ${SIMULATED_ATTRIBUTE}) = 'true'`;
const SIMULATED_TURN = sql`dimensions['simulated'] = 'true'`;

export async function holdsRealSpans(db: Connections): Promise<boolean> {
  const rows = await db.rows(z.unknown(), sql`SELECT 1 FROM spans WHERE NOT (${SIMULATED_SPAN}) LIMIT 1`);
  return rows.length > 0;
}

export async function removeSimulated(db: Connections): Promise<void> {
  await db.command(sql`ALTER TABLE spans DELETE WHERE ${SIMULATED_SPAN} SETTINGS mutations_sync = 1`);
  await db.command(sql`ALTER TABLE turns DELETE WHERE ${SIMULATED_TURN} SETTINGS mutations_sync = 1`);
}
