// The one record of which minutes have changed, for rollups and for alerts.
import { z } from "zod";
import { greatest, least } from "../../lib/base/collections";
import { GRAIN_MS } from "../../lib/rollups/cover";
import type { Connections } from "../clickhouse/connections";
import { splitForInserts } from "../clickhouse/partitions";
import { sql } from "../clickhouse/sql";

/** A notice lasts a while, so that a busy minute costs one small insert every few seconds and not one for each write. */
export const NOTICE_MS = 15_000;
/** Room for an insert to land, and for the clocks of two processes to differ. */
const MARGIN_MS = 5000;

const noticesOf = new WeakMap<Connections, Map<number, number>>();

/** Runs a write to the turns at these times, so that no rollup made without it is ever taken for up to date. */
export async function changingTurns(
  db: Connections,
  timesMs: readonly number[],
  write: () => Promise<void>,
): Promise<void> {
  const minutes = new Set(timesMs.map((ms) => Math.floor(ms / GRAIN_MS.minute) * GRAIN_MS.minute));
  await giveNotice(db, minutes);
  // Again, in case the write outlasted the notice.
  await write().finally(() => giveNotice(db, minutes));
}

async function giveNotice(db: Connections, minutes: ReadonlySet<number>): Promise<void> {
  const nowMs = Date.now();
  const running = new Map([...(noticesOf.get(db) ?? [])].filter(([, untilMs]) => untilMs > nowMs + MARGIN_MS));
  const unnoticed = [...minutes].filter((minute) => !running.has(minute));
  if (unnoticed.length === 0) return;
  const madeAtMs = await lastRolledUp(db, unnoticed);
  const noticed = await minuteMarks(db, least(unnoticed) ?? 0, (greatest(unnoticed) ?? 0) + 1);
  // Each must differ from the last, whatever the clock has done.
  const rows = unnoticed.map((minute) => [
    minute,
    Math.max(nowMs + NOTICE_MS, madeAtMs.get(dayOf(minute)) ?? 0, (noticed.get(minute) ?? 0) + 1),
  ]);
  for (const part of splitForInserts(rows, ([minute = 0]) => minute))
    await db.insert("rollup_changes", ["at_ms", "until_ms"], part);
  noticesOf.set(db, new Map([...running, ...unnoticed.map((minute) => [minute, nowMs + NOTICE_MS] as const)]));
}

const dayOf = (ms: number): number => Math.floor(ms / GRAIN_MS.day);

/** For each day of these times. A clock that was ahead leaves rollups that are dated after any ordinary notice. */
async function lastRolledUp(db: Connections, timesMs: readonly number[]): Promise<Map<number, number>> {
  const rows = await db.rows(
    z.object({ day: z.number(), asOfMs: z.number() }),
    sql`SELECT intDiv(at_ms, ${GRAIN_MS.day}) AS day, max(as_of_ms) AS asOfMs FROM rollups
        WHERE day IN (${[...new Set(timesMs.map(dayOf))]}) GROUP BY day`,
  );
  return new Map(rows.map(({ day, asOfMs }) => [day, asOfMs]));
}

/** By the minute's start, oldest first: the end of its last notice. Its turns can change for `NOTICE_MS` after that is given. */
export type MinuteMarks = ReadonlyMap<number, number>;

export async function minuteMarks(db: Connections, fromMs: number, toMs: number): Promise<MinuteMarks> {
  const rows = await db.rows(
    z.object({ at_ms: z.number(), mark: z.number() }),
    sql`SELECT at_ms, max(until_ms) AS mark FROM rollup_changes
        WHERE at_ms > ${fromMs - GRAIN_MS.minute} AND at_ms < ${toMs} GROUP BY at_ms ORDER BY at_ms`,
  );
  return new Map(rows.map(({ at_ms, mark }) => [at_ms, mark]));
}
