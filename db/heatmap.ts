import { z } from "zod";
import type { TurnFilter } from "../lib/api/filter";
import { BAND_STARTS_MS, type Heatmap } from "../lib/figures/heatmap";
import type { Connections } from "./connections";
import { sql } from "./sql";
import { bucketStart } from "./turn-figures";
import { matchingTurns } from "./turn-filter";

/** Only the buckets that have turns. */
export async function heatmapPoints(db: Connections, filter: TurnFilter, bucketMs: number): Promise<Heatmap["points"]> {
  const rows = await db.rows(
    z.object({ startMs: z.number(), byBand: z.record(z.string(), z.number()), unanswered: z.number() }),
    sql`SELECT ${bucketStart(bucketMs)} AS startMs,
          sumMap(map(roundDown(ifNull(latency_ms, 0), [${BAND_STARTS_MS}]), toUInt64(latency_ms IS NOT NULL))) AS byBand,
          countIf(ifNull(outcome, '') = 'unanswered') AS unanswered
        ${matchingTurns(filter)} GROUP BY startMs`,
  );
  return rows.map(({ startMs, byBand, unanswered }) => ({
    at: new Date(startMs).toISOString(),
    turns: BAND_STARTS_MS.map((start) => byBand[start] ?? 0),
    unanswered,
  }));
}
