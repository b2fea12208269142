// The summary for each value of some dimensions, or for each hour or day.
import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import type { ReplyOf } from "../../../lib/api/routes";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../../lib/base/duration";
import { TEST_CALL_DIMENSION } from "../../../lib/test-calls/marking";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { planRead, selectFigures } from "../../rollups/figures";
import { SLICED_BY } from "../../rollups/measures";
import { dimensionOf } from "../../turns/filter";
import { SERVICE } from "../../turns/per-service";
import { summaryColumns, summaryRow, toSummary } from "./turn-figures";

interface Grouping {
  by: string[];
  timeZone: string;
  limit: number;
}

/** The widest rollup that never straddles the start of an hour or a day there, in winter or in summer. */
function grainIn(timeZone: string): number {
  const clock = new Intl.DateTimeFormat("en-GB", { timeZone, timeStyle: "short" });
  const midnights = [0, 6].map((month) => clock.format(Date.UTC(new Date().getUTCFullYear(), month)));
  if (midnights.every((time) => time === "00:00")) return DAY_MS;
  return midnights.every((time) => time.endsWith(":00")) ? HOUR_MS : MINUTE_MS;
}

function startOf(unit: string, timeZone: string): Sql {
  const start = raw(unit === "day" ? "toStartOfDay" : "toStartOfHour");
  return sql`formatDateTime(${start}(toDateTime(intDiv(at_ms, 1000), ${timeZone})), '%FT%T.000Z', 'UTC')`;
}

export async function summariesBy(
  db: Connections,
  filter: TurnFilter,
  { by, limit, ...grouping }: Grouping,
): Promise<ReplyOf<"groups">["groups"]> {
  const { timeZone } = new Intl.DateTimeFormat("en", grouping).resolvedOptions();
  const isTime = (name: string): boolean => name === "hour" || name === "day";
  const keyOf = (dimension: (name: string) => Sql): Sql =>
    sql`[${by.map((name) => sql`CAST(${isTime(name) ? startOf(name, timeZone) : dimension(name)}, 'String')`)}]`;
  const isRolledUp = by.every((name) => isTime(name) || name === "service" || SLICED_BY.has(name));
  const limits = {
    bucketMs: by.some(isTime) ? Math.min(grainIn(timeZone), by.includes("hour") ? HOUR_MS : DAY_MS) : DAY_MS,
    isSliced: by.some((name) => SLICED_BY.has(name)) || undefined,
  };
  const query = selectFigures(
    isRolledUp
      ? await planRead(db, filter, limits)
      : { filter: { ...filter, withTestCalls: by.includes(TEST_CALL_DIMENSION) }, cover: null, isSliced: false },
    {
      columns: summaryColumns,
      groupBy: keyOf(dimensionOf),
      groupRollupsBy: keyOf((name) => SLICED_BY.get(name) ?? SERVICE),
    },
  );
  const order = [
    ...by.flatMap((name, place) => (isTime(name) ? sql`grouped[${place + 1}]` : [])),
    raw("total DESC, grouped"),
  ];
  const rows = await db.rows(
    summaryRow.extend({ grouped: z.array(z.string()) }),
    sql`${query} ORDER BY ${order} LIMIT ${limit}`,
  );
  return rows.map(({ grouped, ...row }) => ({
    values: Object.fromEntries(by.map((name, place) => [name, grouped[place] ?? ""])),
    ...toSummary(row),
  }));
}
