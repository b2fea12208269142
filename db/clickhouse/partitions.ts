import { groupBy } from "../../lib/base/collections";
import { DAY_MS } from "../../lib/base/duration";

/** ClickHouse refuses an insert into more than 100 partitions. */
const DAYS_PER_INSERT = 50;

/** Splits rows for a table that is partitioned by day. */
export function splitForInserts<Row>(rows: readonly Row[], timeOf: (row: Row) => number): Row[][] {
  const days = [...groupBy(rows, (row) => Math.trunc(timeOf(row) / DAY_MS)).values()];
  return Array.from({ length: Math.ceil(days.length / DAYS_PER_INSERT) }, () => days.splice(0, DAYS_PER_INSERT).flat());
}
