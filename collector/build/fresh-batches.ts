import type { SpanRows } from "../../db/spans/rows";
import type { Batch } from "../../db/spans/spans";

export const MOST_CHARACTERS = 96_000_000;
/** A batch this much older than one that has been listed is taken for an insert that failed. */
const OVERTAKEN_MS = 5000;

export const keyOf = ({ receivedMs, batch }: Omit<Batch, "spans">): string => `${receivedMs}:${batch}`;

/** What this process has just stored, which its builder then need not read back. Storage still says what there is. */
export class FreshBatches {
  readonly #held = new Map<string, { receivedMs: number; rows: SpanRows }>();
  #characters = 0;

  /** When full it keeps the oldest, which are wanted next. Otherwise a builder that is behind would find none here. */
  hold(batch: Omit<Batch, "spans">, rows: SpanRows): void {
    this.#drop(keyOf(batch));
    if (this.#characters + rows.text.length > MOST_CHARACTERS) return;
    this.#held.set(keyOf(batch), { receivedMs: batch.receivedMs, rows });
    this.#characters += rows.text.length;
  }

  /** Undefined if it is not here, or only part of it has been listed. */
  take(batch: Batch): SpanRows | undefined {
    const rows = this.#drop(keyOf(batch));
    for (const [key, { receivedMs }] of this.#held) if (receivedMs < batch.receivedMs - OVERTAKEN_MS) this.#drop(key);
    return rows?.count === batch.spans ? rows : undefined;
  }

  #drop(key: string): SpanRows | undefined {
    const rows = this.#held.get(key)?.rows;
    this.#held.delete(key);
    this.#characters -= rows?.text.length ?? 0;
    return rows;
  }
}
