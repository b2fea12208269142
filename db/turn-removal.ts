import { z } from "zod";
import type { Database } from "./database";
import { sql, type Sql } from "./sql";
import { TURN_ID, writeRevisions, type Revision } from "./turn-rows";

const HOUR_MS = 3_600_000;
const NO_TURN = `${"0".repeat(32)}-${"0".repeat(16)}`;

/** A tombstone that names no turn, so it can stay. It tells the rollups that its hour has changed. */
const changeOfHour = (atMs: number): Revision => ({
  id: NO_TURN,
  atMs: Math.trunc(atMs / HOUR_MS) * HOUR_MS,
  digest: 0,
  version: 1,
  turn: null,
});

/** Takes the matching turns out of every figure, and returns how many there were. Their rows can then be deleted. */
export async function retractTurns({ upkeep }: Database, where: Sql): Promise<number> {
  const turns = await upkeep.rows(
    z.object({ id: z.string(), atMs: z.number(), version: z.number() }),
    sql`SELECT ${TURN_ID} AS id, at_ms AS atMs, version FROM turns FINAL WHERE NOT deleted AND (${where})`,
  );
  const tombstones = turns.map((turn) => ({ ...turn, version: turn.version + 1, digest: 0, turn: null }));
  await writeRevisions(upkeep, tombstones);
  const hours = new Map(turns.map(({ atMs }) => changeOfHour(atMs)).map((hour) => [hour.atMs, hour]));
  await writeRevisions(upkeep, [...hours.values()]);
  return turns.length;
}
