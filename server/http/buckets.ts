import type { Connections } from "../../db/clickhouse/connections";
import { extentOf } from "../../db/turns/extent";
import type { TurnFilter } from "../../lib/api/filter";
import { bucketStarts, bucketWidthMs } from "../../lib/base/series";

/** The time axis that every series of these turns shares. */
export async function bucketsOf(db: Connections, filter: TurnFilter): Promise<{ bucketMs: number; starts: number[] }> {
  const { firstMs, lastMs } = await extentOf(db, filter);
  if (firstMs === null || lastMs === null) return { bucketMs: bucketWidthMs(0), starts: [] };
  // A series starts with the data, but runs to the range's end, so that a service gone quiet shows as a gap.
  const rangeEndMs = filter.toMs !== undefined ? filter.toMs - 1 : filter.fromMs !== undefined ? Infinity : lastMs;
  const endMs = Math.max(lastMs, Math.min(rangeEndMs, Date.now()));
  const bucketMs = bucketWidthMs(endMs - firstMs);
  return { bucketMs, starts: bucketStarts(firstMs, endMs, bucketMs) };
}
