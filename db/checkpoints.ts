import { z } from "zod";
import type { Connections } from "./connections";
import { sql } from "./sql";

const BUILDER = "turns";

/** When the newest batch that has been built into turns was received; 0 before the first. */
export async function loadCheckpoint(db: Connections): Promise<number> {
  const query = sql`SELECT max(received_ms) AS receivedMs FROM checkpoints FINAL WHERE builder = ${BUILDER}`;
  return (await db.one(z.object({ receivedMs: z.number() }), query)).receivedMs;
}

export const saveCheckpoint = (db: Connections, receivedMs: number): Promise<void> =>
  db.insert("checkpoints", ["builder", "received_ms"], [[BUILDER, receivedMs]]);
