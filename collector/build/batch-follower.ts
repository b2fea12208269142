import type { Connections } from "../../db/clickhouse/connections";
import { loadCheckpoint, saveCheckpoint } from "../../db/spans/checkpoints";
import { batchesSince, spansOfBatches, type Batch } from "../../db/spans/spans";
import { greatest, sum } from "../../lib/base/collections";
import { ALL_TRACES, ownsTrace } from "../../lib/spans/shard";
import type { Span } from "../../lib/spans/span";
import { FreshBatches, keyOf } from "./fresh-batches";

/** Inserts do not become visible in the order of their stamps, so each poll looks this far behind the checkpoint. */
export const LATE_INSERT_WINDOW_MS = 60_000;

const SPANS_PER_STEP = 20_000;
const BATCHES_PER_STEP = 2000;
const SAVE_EVERY_MS = 5000;
/** A replica that lags by more does not answer. */
const REPLICA_LAG_MS = 5000;

export interface Taker {
  /** Any read of storage that begins after `readableMs`, by `performance.now()`, finds all of these spans. */
  absorb(spans: Span[], readableMs: number): Promise<unknown>;
  /** It has dealt with all that it was given before this, by `performance.now()`. */
  readonly putOffSinceMs: number;
}

/** How far a step got, which counts once the taker has dealt with what it had at the time. */
interface Reached {
  checkpointMs: number;
  handedUntilMs: number;
  atMs: number;
}

interface Known extends Batch {
  readableMs: number;
  isHandedOver: boolean;
}

/** Hands over every stored span at least once, across restarts too. */
export class BatchFollower {
  /** Spans that are stored but not handed over yet, as of the last poll. */
  backlog = 0;
  /** Those of them from before the checkpoint that this process started at, which nearly all have their turns. */
  replaying = 0;
  /** Every span that was acknowledged before this has its turns. 0 until a step shows that. */
  builtUntilMs = 0;
  #startMs: number | undefined;
  /** The batches in the window. A large insert can appear in several parts, and is then handed over again. */
  #known = new Map<string, Known>();
  #checkpointMs: number | undefined;
  #reached: Reached[] = [];
  #saved = { checkpointMs: 0, atMs: -Infinity };

  constructor(
    private readonly db: Connections,
    private readonly shard = ALL_TRACES,
    private readonly fresh = new FreshBatches(),
  ) {}

  /** Passes on the next spans, and gives their number. They count as handed over only once the taker has succeeded. */
  async step(taker: Taker): Promise<number> {
    // A checkpoint from a clock that has since stepped back would hide new batches.
    const nowMs = Date.now();
    this.#checkpointMs = Math.min(this.#checkpointMs ?? (await loadCheckpoint(this.db, this.shard)), nowMs);
    const listed = await batchesSince(this.db, this.#checkpointMs - LATE_INSERT_WINDOW_MS);
    this.#known = new Map(listed.map((batch) => [keyOf(batch), this.#recognise(batch, nowMs)]));
    const unseen = [...this.#known.values()].filter((batch) => !batch.isHandedOver);
    this.backlog = sum(unseen.map((batch) => batch.spans));
    const startMs = (this.#startMs ??= this.#checkpointMs);
    this.replaying = sum(unseen.map((batch) => (batch.receivedMs <= startMs ? batch.spans : 0)));

    let taken = 0;
    const next = unseen
      .slice(0, BATCHES_PER_STEP)
      .filter((batch, position) => (taken += batch.spans) <= SPANS_PER_STEP || position === 0);
    const spans = await this.#spansOf(next);
    // The next step lists them again.
    if (!spans) return 0;
    await taker.absorb(spans, greatest(next.map((batch) => batch.readableMs)) ?? Infinity);
    for (const batch of next) {
      batch.isHandedOver = true;
      this.backlog -= batch.spans;
    }
    // With no backlog, the checkpoint also follows the clock up to a batch that was stamped ahead of it.
    const newestMs = Math.min((this.backlog === 0 ? listed : next).at(-1)?.receivedMs ?? 0, nowMs);
    this.#checkpointMs = Math.max(this.#checkpointMs, newestMs);
    const handedUntilMs = this.backlog === 0 ? nowMs : newestMs;
    this.#reached.push({ checkpointMs: this.#checkpointMs, handedUntilMs, atMs: performance.now() });
    this.builtUntilMs = this.#lastBefore(taker.putOffSinceMs)?.handedUntilMs ?? this.builtUntilMs;
    if (performance.now() - this.#saved.atMs >= SAVE_EVERY_MS) await this.save(taker);
    return sum(next.map((batch) => batch.spans));
  }

  async save({ putOffSinceMs }: Taker): Promise<void> {
    const { checkpointMs } = this.#lastBefore(putOffSinceMs) ?? this.#saved;
    if (checkpointMs !== this.#saved.checkpointMs) {
      await saveCheckpoint(this.db, checkpointMs, this.shard);
      this.#saved = { checkpointMs, atMs: performance.now() };
    }
    this.#reached = this.#reached.filter(({ atMs }) => atMs >= putOffSinceMs);
  }

  #recognise(batch: Batch, nowMs: number): Known {
    const known = this.#known.get(keyOf(batch));
    if (known?.spans === batch.spans) return known;
    const readableMs = performance.now() + Math.max(batch.receivedMs + REPLICA_LAG_MS - nowMs, 0);
    return { ...batch, readableMs, isHandedOver: false };
  }

  #lastBefore(putOffSinceMs: number): Reached | undefined {
    return this.#reached.findLast(({ atMs }) => atMs < putOffSinceMs);
  }

  async #spansOf(batches: Batch[]): Promise<Span[] | null> {
    const inMemory = batches.map((batch) => this.fresh.take(batch));
    const others = batches.filter((_, position) => !inMemory[position]);
    const stored = others.length > 0 ? await spansOfBatches(this.db, others, this.shard) : [];
    if (!stored) return null;
    return inMemory
      .flatMap((spans) => spans?.filter(({ traceId }) => ownsTrace(this.shard, traceId)) ?? [])
      .concat(stored);
  }
}
