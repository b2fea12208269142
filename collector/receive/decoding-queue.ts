import { setImmediate } from "node:timers/promises";
import { LIMITS } from "../../lib/limits";

/** Then the process takes connections, answers the API and builds turns, before it decodes more. */
const SLICE_MS = 25;
/** A shorter queue that is slow shows one long pause, and not too much load. */
const LEAST_TO_REFUSE = 16;

/** Without it, a process that is short of CPU leaves its queue in the kernel, where the API's callers wait too. */
export class DecodingQueue {
  readonly #waitingSinceMs: number[] = [];
  #last = Promise.resolve();
  #sliceEndsMs = 0;

  constructor(private readonly now: () => number = () => performance.now()) {}

  get isFull(): boolean {
    const [oldestMs = Infinity] = this.#waitingSinceMs;
    return this.#waitingSinceMs.length >= LEAST_TO_REFUSE && this.now() - oldestMs > LIMITS.queueSeconds * 1000;
  }

  /** Resolves when the caller may decode. */
  wait(): Promise<void> {
    this.#waitingSinceMs.push(this.now());
    return (this.#last = this.#last.then(async () => {
      if (this.now() > this.#sliceEndsMs) {
        await setImmediate();
        this.#sliceEndsMs = this.now() + SLICE_MS;
      }
      this.#waitingSinceMs.shift();
    }));
  }
}
