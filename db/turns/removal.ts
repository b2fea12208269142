import { z } from "zod";
import type { Database } from "../clickhouse/pools";
import { sql, type Sql } from "../clickhouse/sql";
import { tombstoneOf, TURN_ID, writeRevisions } from "./rows";

/** Takes the matching turns out of every figure and rollup, so that their rows can be deleted. Returns how many. */
export async function retractTurns({ upkeep }: Database, where: Sql): Promise<number> {
  const turns = await upkeep.rows(
    z.object({ id: z.string(), atMs: z.number(), version: z.number() }),
    sql`SELECT ${TURN_ID} AS id, at_ms AS atMs, version FROM turns FINAL WHERE NOT deleted AND (${where})`,
  );
  const tombstones = turns.map((turn) => tombstoneOf({ ...turn, digest: 0 }, turn.version + 1));
  await writeRevisions(upkeep, tombstones);
  return turns.length;
}
