import { messageOf } from "../../lib/base/errors";
import type { StoredSample } from "../../lib/engines/sample";
import type { ProblemLog } from "../metrics/problem-log";

const FLUSH_MS = 500;
/** An hour of a hundred replicas, at the default interval. */
const MAX_UNSAVED = 72_000;

/** Gathers scraped samples into few inserts, and keeps them while storage fails. */
export class SampleWriter {
  #unsaved: StoredSample[] = [];
  #flushing: Promise<void> | undefined;
  readonly #timer = setInterval(() => {
    this.#flushing ??= this.#flush().finally(() => (this.#flushing = undefined));
  }, FLUSH_MS);

  constructor(
    private readonly insert: (samples: readonly StoredSample[]) => Promise<void>,
    private readonly problems: Pick<ProblemLog, "count">,
  ) {}

  write(samples: readonly StoredSample[]): void {
    for (const sample of samples) this.#unsaved.push(sample);
  }

  /** Resolves once the insert under way has ended. */
  async drained(): Promise<void> {
    await this.#flushing;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#flushing;
    await this.#flush();
  }

  async #flush(): Promise<void> {
    const samples = this.#unsaved.splice(0);
    if (samples.length === 0) return;
    try {
      await this.insert(samples);
    } catch (error) {
      const all = [...samples, ...this.#unsaved];
      this.#unsaved = all.slice(-MAX_UNSAVED);
      const dropped = all.length > MAX_UNSAVED ? `The oldest ${all.length - MAX_UNSAVED} samples were dropped. ` : "";
      this.problems.count("metrics_not_stored", 0, dropped + messageOf(error));
    }
  }
}
