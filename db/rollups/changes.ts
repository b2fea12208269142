import { GRAIN_MS } from "../../lib/rollup-cover";
import type { Connections } from "../connections";
import { inInsertableLots } from "../partitions";

/** A notice lasts a while, so that a busy minute costs one small insert every few seconds and not one for each write. */
const NOTICE_MS = 15_000;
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
  const rows = [...minutes]
    .filter((minute) => !running.has(minute))
    .map((minute) => [minute, nowMs + NOTICE_MS] as const);
  for (const lot of inInsertableLots(rows, ([minute]) => minute))
    await db.insert("rollup_changes", ["at_ms", "until_ms"], lot);
  noticesOf.set(db, new Map([...running, ...rows]));
}
