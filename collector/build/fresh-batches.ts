import type { Batch } from "../../db/spans/spans";
import type { Span } from "../../lib/spans/span";

const MOST_SPANS = 60_000;
/** A batch this much older than one that has been listed is taken for an insert that failed. */
const OVERTAKEN_MS = 5000;

export const keyOf = ({ receivedMs, batch }: Omit<Batch, "spans">): string => `${receivedMs}:${batch}`;

/** What this process has just stored, which its builder then need not read back. Storage still says what there is. */
export class FreshBatches {
  readonly #held = new Map<string, { receivedMs: number; spans: Span[] }>();
  #spans = 0;

  /** When full it keeps the oldest, which are wanted next. Otherwise a builder that is behind would find none here. */
  hold(batch: Omit<Batch, "spans">, spans: Span[]): void {
    this.#drop(keyOf(batch));
    if (this.#spans + spans.length > MOST_SPANS) return;
    this.#held.set(keyOf(batch), { receivedMs: batch.receivedMs, spans });
    this.#spans += spans.length;
  }

  /** Undefined if it is not here, or only part of it has been listed. */
  take(batch: Batch): Span[] | undefined {
    const spans = this.#drop(keyOf(batch));
    for (const [key, { receivedMs }] of this.#held) if (receivedMs < batch.receivedMs - OVERTAKEN_MS) this.#drop(key);
    return spans?.length === batch.spans ? spans : undefined;
  }

  #drop(key: string): Span[] | undefined {
    const spans = this.#held.get(key)?.spans;
    this.#held.delete(key);
    this.#spans -= spans?.length ?? 0;
    return spans;
  }
}
