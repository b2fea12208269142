import { sum } from "../../lib/base/collections";

/** A screen rests this many times as long as all its live queries took. */
const REST_FACTOR = 8;
/** This much of each may be the network's time. */
const QUICK_MS = 100;
const SLOW_REST_MS = 2000;
const LONGEST_REST_MS = 10_000;
/** A route that has not been asked for this long belongs to a screen that was left. */
const FORGET_MS = 2 * LONGEST_REST_MS;

/** Keeps an open screen from taking a large store's server away from ingestion. */
export class PollPace {
  readonly #last = new Map<string, { tookMs: number; atMs: number }>();
  readonly #rests = new WeakMap<object, number>();
  #latest: Promise<unknown> = Promise.resolve();

  constructor(private readonly now: () => number = () => performance.now()) {}

  get restMs(): number {
    const current = [...this.#last.values()].filter(({ atMs }) => this.now() - atMs < FORGET_MS);
    return Math.min(REST_FACTOR * sum(current.map(({ tookMs }) => Math.max(tookMs - QUICK_MS, 0))), LONGEST_REST_MS);
  }

  /** Stays the same until the query's state changes, because each new value starts the query's timer again. */
  restAfter(state: object): number {
    const restMs = this.#rests.get(state) ?? this.restMs;
    this.#rests.set(state, restMs);
    return restMs;
  }

  async timed<Reply>(route: string, ask: () => Promise<Reply>): Promise<Reply> {
    const startedMs = this.now();
    const reply = await ask();
    this.#last.set(route, { tookMs: this.now() - startedMs, atMs: this.now() });
    return reply;
  }

  /** Nobody waits for a refresh, so on a slow server they go one at a time and leave its other connections free. */
  inTurn<Reply>(refresh: () => Promise<Reply>): Promise<Reply> {
    if (this.restMs < SLOW_REST_MS) return refresh();
    const reply = this.#latest.then(refresh);
    // One that hangs must not stop all the others.
    this.#latest = Promise.race([reply, new Promise((resolve) => setTimeout(resolve, LONGEST_REST_MS))]).catch(
      () => null,
    );
    return reply;
  }
}
