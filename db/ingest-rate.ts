import { availableParallelism } from "node:os";
import { sum } from "../lib/collections";

const WINDOW_MS = 5000;
/** From here on, receiving and building take about half of a core. */
const BUSY_SPANS_PER_SECOND = 2000;

/** Embedded ClickHouse shares its cores with the builder, so while many spans come in, a query gets half of them. */
export class IngestRate {
  #inserts: { spans: number; atMs: number }[] = [];

  constructor(private readonly now: () => number = () => performance.now()) {}

  note(spans: number): void {
    this.#inserts = [...this.#recent(), { spans, atMs: this.now() }];
  }

  readSettings(): string[] {
    const isBusy = sum(this.#recent().map(({ spans }) => spans)) >= (BUSY_SPANS_PER_SECOND * WINDOW_MS) / 1000;
    return isBusy ? [`max_threads = ${Math.ceil(availableParallelism() / 2)}`] : [];
  }

  #recent(): { spans: number; atMs: number }[] {
    const fromMs = this.now() - WINDOW_MS;
    return this.#inserts.filter(({ atMs }) => atMs > fromMs);
  }
}
