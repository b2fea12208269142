import { LRUCache } from "lru-cache";

const LEAST_KEPT_MS = 1000;
const MOST_KEPT_MS = 10_000;
/** An overview has seven live routes. So one that is left open takes at most a third of a connection's time. */
const KEPT_FOR_RUNS = 20;
/** This much of a run does not count, so that a small store stays live. */
const QUICK_MS = 100;

/** Dashboards that refresh the same view get one reply between them. */
export class SharedReplies<Reply = unknown> {
  readonly #replies = new LRUCache<string, Promise<Reply>>({ max: 500, ttl: MOST_KEPT_MS, ttlAutopurge: true });

  /** By route. One slow run, as while a page loads, does not show a slow view. */
  readonly #lastRunMs = new Map<string, number>();

  get(route: string, key: string, answer: () => Promise<Reply>): Promise<Reply> {
    const known = this.#replies.get(key);
    if (known) return known;
    const [startedAt, reply] = [performance.now(), answer()];
    this.#replies.set(key, reply);
    const keepFor = (ttl: number): void => {
      if (this.#replies.peek(key) !== reply) return;
      if (ttl > 0) this.#replies.set(key, reply, { ttl: Math.round(Math.min(ttl, MOST_KEPT_MS)) });
      else this.#replies.delete(key);
    };
    reply.then(
      () => {
        const [runMs, lastMs = 0] = [performance.now() - startedAt, this.#lastRunMs.get(route)];
        this.#lastRunMs.set(route, runMs);
        keepFor(Math.max((Math.min(runMs, lastMs) - QUICK_MS) * KEPT_FOR_RUNS, LEAST_KEPT_MS));
      },
      () => keepFor(0),
    );
    return reply;
  }

  clear(): void {
    this.#replies.clear();
  }
}
