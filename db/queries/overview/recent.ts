// What each service has done in the last minutes, and when it was last heard of.
import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import type { PerService } from "../../../lib/budget/budget";
import { USUAL_MS, type Recent, type Silence } from "../../../lib/overview/now";
import { LATE_SOURCES } from "../../../lib/sources";
import { PROVIDER_STAGES, STAGES } from "../../../lib/turns/turn";
import type { Connections } from "../../clickhouse/connections";
import { sql } from "../../clickhouse/sql";
import { selectFigures, planRead } from "../../rollups/figures";
import { matchingTurns, NO_AUDIO } from "../../turns/filter";
import { isOverBudget, ofOwnService, SERVICE } from "../../turns/per-service";
import { mapOf, shareColumn } from "../../turns/rows";
import { queuedInWait } from "../queueing/turns";
import { countColumns, countsRow, withFailed } from "./periods";

export function recentByService(db: Connections, filter: TurnFilter, totalsMs: PerService): Promise<Recent[]> {
  const row = countsRow.extend({
    service: z.string(),
    silent: z.number(),
    asrIncludesSilence: z.boolean(),
    overBudgetQueueMs: z.number().nullable(),
    overBudgetMeanMs: z.record(z.enum(STAGES), z.number().nullable()),
  });
  const meanShares = mapOf(
    STAGES,
    (stage) => sql`avgOrNullIf(ifNull(${shareColumn(stage)}, 0), ${isOverBudget(totalsMs)})`,
  );
  return db.rows(
    row.transform(withFailed),
    sql`SELECT ${SERVICE} AS service, ${countColumns(totalsMs)}, ${meanShares} AS overBudgetMeanMs,
          sumOrNullIf(${queuedInWait({ stages: [...PROVIDER_STAGES] })}, ${isOverBudget(totalsMs)}) / countIf(${isOverBudget(totalsMs)}) AS overBudgetQueueMs,
          countIf(${NO_AUDIO} AND NOT failed) AS silent, toBool(max(asr_includes_silence)) AS asrIncludesSilence
        ${matchingTurns(filter)} GROUP BY service ORDER BY service LIMIT 1000`,
  );
}

/** Each service's last known moment. */
export async function lastHeard(db: Connections, filter: TurnFilter): Promise<Map<string, number>> {
  const query = selectFigures(await planRead(db, filter), {
    groupBy: SERVICE,
    columns: (figures) => sql`grouped AS service, ${figures.lastEndMs()} AS lastMs`,
  });
  const rows = await db.rows(
    z.object({ service: z.string(), lastMs: z.number() }),
    sql`${query} ORDER BY lastMs DESC LIMIT 1000`,
  );
  return new Map(rows.map(({ service, lastMs }) => [service, lastMs]));
}

/** What each of these services sent in the time before it was last heard of. */
export async function trafficBefore(
  db: Connections,
  { dimensions = [] }: TurnFilter,
  lastMs: ReadonlyMap<string, number>,
): Promise<Silence[]> {
  if (lastMs.size === 0) return [];
  const theirs: TurnFilter = {
    fromMs: Math.min(...lastMs.values()) - USUAL_MS,
    toMs: Math.max(...lastMs.values()) + 1,
    dimensions: [...dimensions, ["service", [...lastMs.keys()]]],
  };
  const rows = await db.rows(
    z.object({ service: z.string(), calls: z.number(), firstMs: z.number(), isLate: z.boolean() }),
    sql`SELECT ${SERVICE} AS service, uniqExact(conversation_id) AS calls, min(at_ms) AS firstMs,
          toBool(min(source IN (${LATE_SOURCES}))) AS isLate
        ${matchingTurns(theirs, sql`at_ms >= ${ofOwnService({ own: lastMs, otherwise: 0 })} - ${USUAL_MS}`)}
        GROUP BY service`,
  );
  return rows.map((row) => ({ ...row, lastMs: lastMs.get(row.service) ?? row.firstMs }));
}
