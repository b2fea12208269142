import { z } from "zod";
import { DAY_MS, keptFromMs, type Retention } from "../lib/retention";
import { builtThrough } from "./checkpoints";
import type { Database } from "./database";
import { noteExpiredTraces } from "./expired-traces";
import { raw, sql, type Sql } from "./sql";
import { isRollup, tablesOf, type Table } from "./tables";

const BY_DAY = `intDiv(at_ms, ${DAY_MS})`;

/** Which setting a table's days expire by. One that is not partitioned by day is kept for ever. */
export function retainedAs({ name, partitionKey }: Table): keyof Retention | null {
  if (name === "spans") return "spans";
  if (partitionKey !== BY_DAY) return null;
  return isRollup(name) ? "rollups" : "turns";
}

const partitionsOf = async ({ upkeep, layout }: Database, table: string): Promise<string[]> =>
  (
    await upkeep.rows(
      z.object({ id: z.string() }),
      sql`SELECT DISTINCT partition_id AS id FROM ${layout.system("parts")}
          WHERE database = ${layout.database} AND table = ${layout.localName(table)} AND active AND rows > 0 ORDER BY id`,
    )
  ).map(({ id }) => id);

/** Spans are partitioned by a date, as in 20261201, and the other tables by a day's number. */
const startMsOf = (table: string, id: string): number =>
  table === "spans" ? Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")) : Number(id) * DAY_MS;

async function hasUnbuiltSpans(db: Database, id: string): Promise<boolean> {
  const built = sql`fromUnixTimestamp64Milli(toInt64(${await builtThrough(db.upkeep)}), 'UTC')`;
  const query = sql`SELECT 1 FROM spans WHERE _partition_id = ${id} AND received > ${built} LIMIT 1`;
  return (await db.upkeep.rows(z.unknown(), query)).length > 0;
}

/** Drops the days that are past their retention. `beforeDroppingSpans` lets builders finish what they have begun. */
export async function dropExpired(
  db: Database,
  retention: Retention,
  nowMs: number,
  beforeDroppingSpans: () => Promise<unknown>,
): Promise<void> {
  for (const table of await tablesOf(db)) {
    const setting = retainedAs(table);
    const fromMs = setting && keptFromMs(retention[setting], nowMs);
    if (fromMs === null) continue;
    for (const id of await partitionsOf(db, table.name)) {
      if (!(startMsOf(table.name, id) < fromMs)) continue;
      if (setting === "spans") {
        if (await hasUnbuiltSpans(db, id)) continue;
        await noteExpiredTraces(db.upkeep, id, nowMs);
        await beforeDroppingSpans();
      }
      await db.upkeep.command(sql`ALTER TABLE ${db.layout.everywhere(table.name)}
        DROP PARTITION ID ${partitionId(id)} SETTINGS max_partition_size_to_drop = 0`);
    }
  }
}

/** The statement takes only a plain string. The id has been read as a number or a date by now. */
const partitionId = (id: string): Sql => raw(`'${Number(id)}'`);
