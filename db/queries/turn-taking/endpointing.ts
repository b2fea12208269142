import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { sum } from "../../../lib/base/collections";
import { ratio } from "../../../lib/overview/summary";
import { WAIT_EDGES_MS, type Endpointing } from "../../../lib/turn-taking/endpointing";
import { bandsBetween } from "../../../lib/turn-taking/outcomes";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";
import { spread, spreadColumn } from "../../turns/spreads";
import { bandOf } from "./outcomes";

const COMMIT_WAIT = raw("assumeNotNull(commit_ms)");
const IS_EARLY = raw("assumeNotNull(committed_early)");

const isHeld = (waitMs: number): Sql => sql`${COMMIT_WAIT} < ${waitMs}`;
const isSaved = (waitMs: number): Sql =>
  sql`${isHeld(waitMs)} AND ${IS_EARLY} AND ifNull(next_speech_ms < ${waitMs}, false)`;

/** One query, so that every figure describes the same turns while new ones keep coming. */
export async function endpointingOf(
  db: Connections,
  filter: TurnFilter,
  waitsMs: number[],
): Promise<Omit<Endpointing, "pauses">> {
  const bands = bandsBetween(WAIT_EDGES_MS);
  const counts = z.array(z.number());
  const row = await db.one(
    z.object({ waitMs: spreadColumn, turns: counts, early: counts, saved: counts, totalAddedMs: counts }),
    sql`WITH ${bandOf(COMMIT_WAIT, WAIT_EDGES_MS)} AS band
        SELECT ${spread(COMMIT_WAIT)} AS waitMs,
          [${bands.map((_, band) => sql`countIf(band = ${band})`)}] AS turns,
          [${bands.map((_, band) => sql`countIf(band = ${band} AND ${IS_EARLY})`)}] AS early,
          [${waitsMs.map((ms) => sql`countIf(${isSaved(ms)})`)}] AS saved,
          [${waitsMs.map((ms) => sql`sumIf(${ms} - ${COMMIT_WAIT}, ${isHeld(ms)} AND NOT (${isSaved(ms)}))`)}] AS totalAddedMs
        ${matchingTurns(filter, raw("commit_ms IS NOT NULL AND committed_early IS NOT NULL"))}`,
  );
  const early = sum(row.early);
  const longer = waitsMs.map((waitMs, position) => {
    const saved = row.saved[position] ?? 0;
    const remaining = row.waitMs.count - saved;
    const addedMs = ratio(row.totalAddedMs[position] ?? 0, remaining);
    return { waitMs, saved, earlyShare: ratio(early - saved, remaining), addedMs };
  });
  return {
    waitMs: row.waitMs,
    early,
    seen: bands
      .map((band, position) => ({ ...band, turns: row.turns[position] ?? 0, early: row.early[position] ?? 0 }))
      .filter(({ turns }) => turns > 0),
    longer: longer.filter(({ waitMs }) => waitMs > (row.waitMs.p50 ?? Infinity)),
  };
}
