import { LRUCache } from "lru-cache";
import type { Batch } from "../db/spans";
import type { Span } from "../lib/span";

const MOST_SPANS = 60_000;

export const keyOf = ({ receivedMs, batch }: Omit<Batch, "spans">): string => `${receivedMs}:${batch}`;

/** What this process has just stored, which its builder then need not read back. Storage still says what there is. */
export class FreshBatches {
  readonly #held = new LRUCache<string, Span[]>({ maxSize: MOST_SPANS, sizeCalculation: (spans) => spans.length + 1 });

  hold(batch: Omit<Batch, "spans">, spans: Span[]): void {
    this.#held.set(keyOf(batch), spans);
  }

  /** Undefined if it is not here, or only part of it has been listed. */
  take(batch: Batch): Span[] | undefined {
    const spans = this.#held.get(keyOf(batch));
    this.#held.delete(keyOf(batch));
    return spans?.length === batch.spans ? spans : undefined;
  }
}
