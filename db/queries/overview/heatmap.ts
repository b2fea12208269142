import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { BAND_STARTS_MS, type Heatmap } from "../../../lib/overview/heatmap";
import type { Connections } from "../../clickhouse/connections";
import { sql, type Sql } from "../../clickhouse/sql";
import { figuresOverTime, type Figures } from "../../rollups/figures";

const turnsByBand = (figures: Figures): Sql =>
  figures.of({
    ofTurns: sql`sumMap(map(roundDown(ifNull(latency_ms, 0), [${BAND_STARTS_MS}]), toUInt64(latency_ms IS NOT NULL)))`,
    ofRollups: sql`sumMap(mapApply((ms, amount) -> (roundDown(ms, [${BAND_STARTS_MS}]), amount), by_latency))`,
    joinedBy: "sumMap",
  });

/** Only the buckets that have turns. */
export async function heatmapPoints(db: Connections, filter: TurnFilter, bucketMs: number): Promise<Heatmap["points"]> {
  const rows = await figuresOverTime(
    db,
    filter,
    bucketMs,
    z.object({ startMs: z.number(), byBand: z.record(z.string(), z.number()), unanswered: z.number() }),
    (figures) => sql`${turnsByBand(figures)} AS byBand, ${figures.count("outcome_unanswered")} AS unanswered`,
  );
  return rows.map(({ startMs, byBand, unanswered }) => ({
    at: new Date(startMs).toISOString(),
    turns: BAND_STARTS_MS.map((start) => byBand[start] ?? 0),
    unanswered,
  }));
}
