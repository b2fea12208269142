import { z } from "zod";
import { least } from "../../lib/base/collections";
import { DAY_MS } from "../../lib/base/duration";
import { keptFromMs, type Retention } from "../../lib/retention";
import { GRAIN_MS } from "../../lib/rollups/cover";
import type { Database } from "../clickhouse/pools";
import { hasRows } from "../clickhouse/rows";
import { moment, raw, sql, type Sql } from "../clickhouse/sql";
import { grainsIn, loadFinalBeforeMs, makeFinalBefore, noteDroppedBefore } from "../rollups/freshness";
import { builtThrough } from "../spans/checkpoints";
import { noteExpiredTraces } from "../spans/expired-traces";
import { isRollup, tablesOf, type Table } from "./tables";

const BY_DAY = `intDiv(at_ms, ${DAY_MS})`;
/** A replica that is down is not waited for. It drops the day when it is back. */
const DROP_SETTINGS = raw(
  "max_partition_size_to_drop = 0, alter_sync = 1, distributed_ddl_output_mode = 'throw_only_active'",
);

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
      sql`SELECT DISTINCT partition_id AS id FROM ${layout.liveParts()}
          WHERE database = ${layout.database} AND table = ${layout.localName(table)} AND active AND rows > 0`,
    )
  ).map(({ id }) => id);

/** Spans are partitioned by a date, as in 20261201, and the other tables by a day's number. */
const startMsOf = (table: string, id: string): number =>
  table === "spans" ? Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3")) : Number(id) * DAY_MS;

async function hasUnbuiltSpans(db: Database, id: string): Promise<boolean> {
  const built = moment(await builtThrough(db.upkeep));
  return hasRows(db.upkeep, sql`spans WHERE _partition_id = ${id} AND received > ${built}`);
}

const hasTurnsOn = async (db: Database, id: string): Promise<boolean> => (await partitionsOf(db, "turns")).includes(id);

/** Makes a day's rollups final, since nothing can make them again once its turns have gone. False if they lag. */
async function closeDay({ upkeep }: Database, startMs: number): Promise<boolean> {
  const day = { fromMs: Math.max(startMs, await loadFinalBeforeMs(upkeep)), toMs: startMs + DAY_MS };
  const grains = await grainsIn(upkeep, day, { grainsMs: [GRAIN_MS.day, GRAIN_MS.hour] });
  if (grains.some(({ stale }) => stale?.length)) return false;
  await makeFinalBefore(upkeep, day.toMs);
  return true;
}

/** Drops the days that are past their retention. Turns that came after their day `wasFinal` leave no figure behind. */
export async function dropExpired(
  db: Database,
  retention: Retention,
  nowMs: number,
  letBuildersFinish: () => Promise<unknown>,
  onDropped?: (table: "spans" | "turns", startMs: number, wasFinal: boolean) => void,
): Promise<void> {
  const finalBeforeMs = await loadFinalBeforeMs(db.upkeep);
  for (const table of await tablesOf(db)) {
    const setting = retainedAs(table);
    // A note of an expired trace must last for as long as the trace may have spans, or turns.
    const settings = table.name === "expired_traces" ? (["spans", "turns"] as const) : setting ? [setting] : [];
    const fromMs = least(settings.map((name) => keptFromMs(retention[name], nowMs) ?? -Infinity));
    if (fromMs === null) continue;
    const days = (await partitionsOf(db, table.name)).map((id) => ({ id, startMs: startMsOf(table.name, id) }));
    for (const { id, startMs } of days.filter((day) => day.startMs < fromMs).sort((a, b) => a.startMs - b.startMs)) {
      if (table.name === "turns" && !(await closeDay(db, startMs))) break;
      if (setting === "rollups" && (await hasTurnsOn(db, id))) break;
      if (setting === "spans" && (await hasUnbuiltSpans(db, id))) continue;
      if (table.name === "spans" || table.name === "turns") {
        await noteExpiredTraces(db.upkeep, table.name, id, nowMs);
        await letBuildersFinish();
      }
      await db.upkeep.command(sql`ALTER TABLE ${db.layout.everywhere(table.name)}
        DROP PARTITION ID ${partitionId(id)} SETTINGS ${DROP_SETTINGS}`);
      if (table.name === "turns") await noteDroppedBefore(db.upkeep, startMs + DAY_MS);
      if (table.name === "spans" || table.name === "turns") onDropped?.(table.name, startMs, startMs < finalBeforeMs);
    }
  }
}

/** The statement takes only a plain string. The id has been read as a number or a date by now. */
const partitionId = (id: string): Sql => raw(`'${Number(id)}'`);
