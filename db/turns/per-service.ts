import type { PerService } from "../../lib/budget/budget";
import { raw, sql, type Sql } from "../clickhouse/sql";

export const SERVICE = raw("service_name");

/** The figure of a turn's own service. */
export const ofOwnService = ({ own, otherwise }: PerService): Sql =>
  own.size === 0
    ? sql`${otherwise}`
    : sql`[${[otherwise, ...own.values()].map((value) => sql`toFloat64(${value})`)}][indexOf([${[...own.keys()]}], ${SERVICE}) + 1]`;

/** Never null: a turn with no latency is not over. */
export const isOverBudget = (totalsMs: PerService): Sql => sql`ifNull(latency_ms > ${ofOwnService(totalsMs)}, false)`;
