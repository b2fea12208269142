// Calls and replicas are counted at evenly spaced moments, so that whatever is added up was there at the same time.

/** Tick 0 is at `fromMs`. */
export interface Ticks {
  fromMs: number;
  stepMs: number;
  count: number;
}

const MOST_TICKS = 20_000;
/** Where turns are so many that they are sampled, the load moves smoothly. */
const MOST_SAMPLED_TICKS = 4000;
const LEAST_STEP_MS = 250;

/** Both ends are included. */
export function ticksOver(fromMs: number, toMs: number, isSampled = false): Ticks {
  const most = isSampled ? MOST_SAMPLED_TICKS : MOST_TICKS;
  const stepMs = Math.max(Math.ceil((toMs - fromMs) / most / LEAST_STEP_MS), 1) * LEAST_STEP_MS;
  // Coarse ticks keep their places as a range slides, or each refresh would give a burst's turns other loads.
  const startMs = stepMs > LEAST_STEP_MS ? Math.floor(fromMs / stepMs) * stepMs : fromMs;
  return { fromMs: startMs, stepMs, count: Math.ceil((toMs - startMs) / stepMs) + 1 };
}

export const timeOfTick = ({ fromMs, stepMs }: Ticks, tick: number): number => fromMs + tick * stepMs;

/** A pool's replicas at a tick, summed. Null is not reported. */
export interface PoolAtTick {
  tick: number;
  ready: number;
  down: number;
  waiting: number | null;
  running: number | null;
  /** The fullest replica's. */
  kvCacheUsage: number | null;
  /** The requests that waited at a replica whose cache had no room for another. */
  waitingForCache: number;
  /** Those that waited at one with room in its cache, while it ran as many as it ever did. */
  waitingForSlot: number;
  /** A second, in the interval before each replica's sample, so that pools with different intervals weigh alike. */
  prefixCacheQueries: number | null;
  prefixCacheHits: number | null;
}
