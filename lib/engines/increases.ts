import { MINUTE_MS } from "../base/duration";
import { COUNTER_NAMES, PROCESS_START } from "./catalogue";
import { labelsKey, seriesKey, type Point, type Reading } from "./point";
import { asAmount } from "./values";

/** An older reading is no baseline: its increase would put a long stretch's requests into one moment. */
export const LONGEST_GAP_MS = 15 * MINUTE_MS;

/**
 * Each counter's increase since the last of the `earlier` readings (oldest first) that has it. A series that none of
 * them has is left out: its total may have been counted long ago.
 */
export function increasesOf({ atMs, points }: Reading, earlier: readonly Reading[]): Point[] {
  const baselines = new Map<string, { value: number | null; atMs: number }>();
  for (const reading of earlier) {
    if (atMs - reading.atMs > LONGEST_GAP_MS) continue;
    for (const point of reading.points) {
      if (!point.isDelta) baselines.set(seriesKey(point), { value: asAmount(point.value), atMs: reading.atMs });
    }
  }
  const changeOf = (point: Point): number | null => {
    const [now, before] = [asAmount(point.value), baselines.get(seriesKey(point))?.value ?? null];
    return now === null || before === null ? null : now - before;
  };

  const counters = points.filter(({ name }) => COUNTER_NAMES.has(name));
  // The start time is worked out from the boot time, which can move by a second.
  const hasRestarted = points.some((point) => point.name === PROCESS_START && (changeOf(point) ?? 0) > 2);
  // Counters start again together, so a sum that fell gives away a count that is already past its old value.
  const fallen = new Set(counters.filter((point) => (changeOf(point) ?? 0) < 0).map(({ labels }) => labelsKey(labels)));

  return counters.flatMap((point) => {
    if (point.isDelta) return [point];
    const baseline = baselines.get(seriesKey(point));
    if (!baseline) return [];
    if (hasRestarted || fallen.has(labelsKey(point.labels))) return [point];
    // A later start with a higher total is a restart of the engine or of the Collector, and nothing tells which.
    const isInDoubt = point.startMs !== undefined && point.startMs > baseline.atMs;
    return [{ ...point, value: isInDoubt ? null : changeOf(point) }];
  });
}
