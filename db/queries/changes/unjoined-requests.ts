import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { spreadSchema } from "../../../lib/overview/summary";
import { PROVIDER_STAGES } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";

const row = z.object({
  ...{ stage: z.enum(PROVIDER_STAGES), provider: z.string(), model: z.string() },
  /** Null for the whole range. */
  bucketMs: z.number().nullable(),
  ...spreadSchema.shape,
});
export type RequestSpread = z.infer<typeof row>;

/** By nearest rank. */
const at = (share: number): Sql => sql`sorted[toUInt64(ceil(${share} * length(sorted) - 1e-9))]`;

/** The provider latencies that hosted platforms report for whole calls. They count at the time of the call's last turn. */
export const unjoinedRequests = (db: Connections, filter: TurnFilter, bucketMs: number): Promise<RequestSpread[]> =>
  db.rows(
    row,
    sql`SELECT stage, provider, model, bucketMs, length(sorted) AS count, ${at(0.5)} AS p50, ${at(0.95)} AS p95, ${at(0.99)} AS p99,
          sorted[-1] AS max
        FROM (
          SELECT arrayJoin(mapKeys(requests_ms)) AS stage, dimensions[concat(stage, 'Provider')] AS provider,
            dimensions[concat(stage, 'Model')] AS model, arrayJoin([NULL, intDiv(at_ms, ${bucketMs}) * ${bucketMs}]) AS bucketMs,
            arraySort(groupArrayArray(requests_ms[stage])) AS sorted
          ${matchingTurns(filter, raw("length(requests_ms) > 0"))} GROUP BY stage, provider, model, bucketMs
        )`,
  );
