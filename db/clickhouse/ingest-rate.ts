import { availableParallelism } from "node:os";
import { sum } from "../../lib/base/collections";

const WINDOW_MS = 5000;
/** From here on, receiving and building take about half of a core. */
const BUSY_SPANS_PER_SECOND = 2000;
/** Longer than a small import or the demo's history. */
const SUSTAINED_MS = 30_000;

/** Embedded ClickHouse shares its cores with the builder, so while many spans come in, a query gets half of them. */
export class IngestRate {
  #inserts: { spans: number; atMs: number }[] = [];
  #calmAtMs = 0;

  /** `onSustained` is called once, when it has first been busy for a while. */
  constructor(
    private onSustained?: () => void,
    private readonly now: () => number = () => performance.now(),
  ) {}

  note(spans: number): void {
    const atMs = this.now();
    if (!this.#isBusy()) this.#calmAtMs = atMs;
    this.#inserts = [...this.#recent(), { spans, atMs }];
    if (atMs - this.#calmAtMs < SUSTAINED_MS) return;
    this.onSustained?.();
    this.onSustained = undefined;
  }

  readSettings(): string[] {
    return this.#isBusy() ? [`max_threads = ${Math.ceil(availableParallelism() / 2)}`] : [];
  }

  #isBusy(): boolean {
    return sum(this.#recent().map(({ spans }) => spans)) >= (BUSY_SPANS_PER_SECOND * WINDOW_MS) / 1000;
  }

  #recent(): { spans: number; atMs: number }[] {
    const fromMs = this.now() - WINDOW_MS;
    return this.#inserts.filter(({ atMs }) => atMs > fromMs);
  }
}
