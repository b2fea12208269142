import { countBefore } from "../base/collections";
import { MINUTE_MS } from "../base/duration";

export const minuteOf = (ms: number): number => Math.floor(ms / MINUTE_MS) * MINUTE_MS;

export interface Counts {
  total: number;
  bad: number;
}

export interface Bucket extends Counts {
  startMs: number;
}

/** Running sums of per-minute counts, so that a window of days costs no more than one of minutes. */
export class Tally {
  /** Each holds the sums up to and including its minute. */
  readonly #sums: Bucket[];

  /** Oldest first. */
  constructor(minutes: readonly Bucket[]) {
    let [total, bad] = [0, 0];
    this.#sums = minutes.map((minute) => ({
      startMs: minute.startMs,
      total: (total += minute.total),
      bad: (bad += minute.bad),
    }));
  }

  /** The window that ends now. It starts on a whole minute, so it can be up to a minute longer. */
  last(windowMs: number, nowMs: number): Counts {
    return this.#between(this.#position(minuteOf(nowMs - windowMs)), this.#position(nowMs));
  }

  /** The same, taken further back if need be, until it holds this many turns or all that there are. */
  lastAtLeast(turns: number, windowMs: number, nowMs: number): Counts {
    const end = this.#position(nowMs);
    let start = this.#position(minuteOf(nowMs - windowMs));
    while (start > 0 && this.#between(start, end).total < turns) start -= 1;
    return this.#between(start, end);
  }

  #position(ms: number): number {
    return countBefore(this.#sums, ({ startMs }) => startMs, ms);
  }

  #between(start: number, end: number): Counts {
    const [before, last] = [this.#sums[start - 1], this.#sums[end - 1]];
    return { total: (last?.total ?? 0) - (before?.total ?? 0), bad: (last?.bad ?? 0) - (before?.bad ?? 0) };
  }
}
