import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import type { ReplyOf } from "../../../lib/api/routes";
import { recordOf } from "../../../lib/base/collections";
import { STAGES, type Stage } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { figuresOverTime, type Figures } from "../../rollups/figures";
import { mapOf, shareColumn } from "../../turns/rows";

const totalOf = (figures: Figures, stage: Stage): Sql =>
  figures.of({
    ofTurns: sql`sumOrNullIf(${shareColumn(stage)}, latency_ms IS NOT NULL)`,
    ofRollups: raw(`sumOrNullArray(total_${stage}.values)`),
    joinedBy: "sum",
  });

/** Only the buckets that have turns. */
export async function stageMeans(
  db: Connections,
  filter: TurnFilter,
  bucketMs: number,
): Promise<ReplyOf<"stageSeries">["points"]> {
  const rows = await figuresOverTime(
    db,
    filter,
    bucketMs,
    z.object({ startMs: z.number(), measured: z.number(), totalMs: z.record(z.enum(STAGES), z.number().nullable()) }),
    (figures) => sql`${figures.withLatency((ms) => sql`${ms} >= 0`)} AS measured,
      ${mapOf(STAGES, (stage) => totalOf(figures, stage))} AS totalMs`,
  );
  return rows.map(({ startMs, measured, totalMs }) => ({
    at: new Date(startMs).toISOString(),
    measured,
    meanMs: recordOf(STAGES, (stage) => (totalMs[stage] === null ? null : totalMs[stage] / measured)),
  }));
}
