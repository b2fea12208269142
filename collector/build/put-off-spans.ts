import { groupBy } from "../../lib/base/collections";
import type { Span } from "../../lib/spans/span";

/** With this many spans at once, deriving each turn again for every one of its requests is what the builder's time goes to. */
export const BUSY_SPANS = 200;
/** Most turns are over by then, and a hang is not judged any sooner. */
export const LONGEST_PUT_OFF_MS = 15_000;

/** The spans of turns that are not over yet, which a busy builder leaves for later. Times are `performance.now()`. */
export class PutOffSpans {
  /** By trace, the longest waiting first. */
  readonly #waiting = new Map<string, { spans: Span[]; sinceMs: number }>();

  constructor(private readonly canWait: (traceId: string, spans: Span[]) => boolean) {}

  get sinceMs(): number {
    return this.#waiting.values().next().value?.sinceMs ?? Infinity;
  }

  /** Takes new spans, and gives by trace those to build now. With none, all are due. They wait on until `forget`. */
  dueWith(spans: Span[], nowMs: number): Map<string, Span[]> {
    const isBusy = spans.length >= BUSY_SPANS;
    const due = new Map<string, Span[]>();
    for (const [traceId, arrived] of groupBy(spans, (span) => span.traceId)) {
      const earlier = this.#waiting.get(traceId);
      const all = earlier ? earlier.spans.concat(arrived) : arrived;
      if (isBusy && this.canWait(traceId, arrived))
        this.#waiting.set(traceId, { spans: all, sinceMs: earlier?.sinceMs ?? nowMs });
      else due.set(traceId, all);
    }
    for (const [traceId, { spans: waiting, sinceMs }] of this.#waiting) {
      if (spans.length > 0 && nowMs - sinceMs < LONGEST_PUT_OFF_MS) break;
      if (!due.has(traceId)) due.set(traceId, waiting);
    }
    return due;
  }

  forget(traceIds: Iterable<string>): void {
    for (const traceId of traceIds) this.#waiting.delete(traceId);
  }
}
