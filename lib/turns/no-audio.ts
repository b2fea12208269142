// An outage must not improve the figures, so a turn that got no audio counts against them.
import type { Turn } from "./turn";

/** A caller who went on sooner than this had only paused. */
export const PAUSE_MS = 1000;

/** No audio came within a threshold, or ever would have. `isLost` in db/turns/filter.ts is the same for stored turns. */
export const isLost = (
  { noAudio, failed, waitMs }: Pick<Turn, "noAudio" | "failed" | "waitMs">,
  thresholdMs: number,
): boolean => noAudio && (failed || (waitMs ?? Infinity) > thresholdMs);
