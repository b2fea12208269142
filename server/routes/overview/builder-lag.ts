import type { Connections } from "../../../db/clickhouse/connections";
import { oldestUnbuiltMs } from "../../../db/spans/checkpoints";
import { formatSpan } from "../../../lib/overview/now";

/** A busy builder's checkpoint trails by up to 25 s without any turn being late. */
const NOTABLE_LAG_MS = 40_000;

/** Null while the builders keep up. */
export async function describeBuilderLag(db: Connections, nowMs = Date.now()): Promise<string | null> {
  const lagMs = nowMs - ((await oldestUnbuiltMs(db)) ?? nowMs);
  return lagMs < NOTABLE_LAG_MS
    ? null
    : `The builder is ${formatSpan(lagMs)} behind, and so are the figures and the alerts. Check that it runs, and has CPU to spare.`;
}
