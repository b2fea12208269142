import { monitorEventLoopDelay } from "node:perf_hooks";
import { formatMs } from "../../lib/base/wording";

const SAMPLE_EVERY_MS = 10;
/** One audio frame. */
const MOST_LAG_MS = 20;

/** Returns a function that stops watching, and warns if this process was too busy to keep time. */
export function watchLag(): () => string[] {
  const delays = monitorEventLoopDelay({ resolution: SAMPLE_EVERY_MS });
  delays.enable();
  return () => {
    delays.disable();
    const lagMs = delays.percentile(99) / 1e6 - SAMPLE_EVERY_MS;
    return lagMs > MOST_LAG_MS
      ? [
          `This machine fell behind the calls (P99 ${formatMs(lagMs)}), which added to their latency. Use fewer --calls.`,
        ]
      : [];
  };
}
