import { setTimeout } from "node:timers/promises";

/** Resolves to false if the signal cut the wait short. */
export function sleep(ms: number, signal?: AbortSignal): Promise<boolean> {
  return setTimeout(Math.max(ms, 0), true, { signal }).catch(() => false);
}
