import { sum } from "../lib/collections";

/** A screen rests this many times as long as all its live queries took. */
const REST_FACTOR = 5;
/** This much of each may be the network's time. */
const QUICK_MS = 100;
const LONGEST_REST_MS = 10_000;
/** A route that has not been asked for this long belongs to a screen that was left. */
const FORGET_MS = 2 * LONGEST_REST_MS;

/** Keeps an open screen from taking a large store's server away from ingestion. */
export class PollPace {
  readonly #last = new Map<string, { tookMs: number; atMs: number }>();

  note(route: string, startedMs: number, nowMs: number): void {
    this.#last.set(route, { tookMs: nowMs - startedMs, atMs: nowMs });
  }

  restMs(nowMs: number): number {
    const current = [...this.#last.values()].filter(({ atMs }) => nowMs - atMs < FORGET_MS);
    return Math.min(REST_FACTOR * sum(current.map(({ tookMs }) => Math.max(tookMs - QUICK_MS, 0))), LONGEST_REST_MS);
  }
}
