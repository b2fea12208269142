import { setTimeout as sleep } from "node:timers/promises";

/** A scrape waits this long for storage, and then answers with what there is. */
const PATIENCE_MS = 1500;
/** A read rests this many times as long as it took, which holds its share of a connection to about 5%. */
const REST_FACTOR = 20;
const MOST_REST_MS = 4 * 60_000;
const MOST_AGE_MS = 10 * 60_000;

/** Something that scrapes show and only storage knows. It is read again only when it is asked for. */
export class CachedRead<Value> {
  #last: { value: Value; atMs: number } | undefined;
  #dueMs = 0;
  #underWay: Promise<unknown> | undefined;

  constructor(
    private readonly read: () => Promise<Value>,
    private readonly leastRestMs: number,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Undefined if the last read failed or is long past: an old value must not pass for a healthy one. */
  async value(): Promise<Value | undefined> {
    if (Date.now() >= this.#dueMs)
      this.#underWay = Promise.race([this.#refresh(), sleep(PATIENCE_MS, null, { ref: false })]);
    await this.#underWay;
    return this.#last && Date.now() - this.#last.atMs < MOST_AGE_MS ? this.#last.value : undefined;
  }

  async #refresh(): Promise<void> {
    const atMs = Date.now();
    this.#dueMs = Infinity;
    try {
      this.#last = { value: await this.read(), atMs };
      this.#dueMs = Date.now() + Math.min(Math.max(this.leastRestMs, (Date.now() - atMs) * REST_FACTOR), MOST_REST_MS);
    } catch (error) {
      this.#last = undefined;
      this.#dueMs = Date.now() + 1000;
      this.onError(error);
    }
  }
}
