import { REPLICA_LAG_SECONDS, type Connections } from "../../db/clickhouse/connections";
import { loadCheckpoint, saveCheckpoint } from "../../db/spans/checkpoints";
import { joinRows, type SpanRows } from "../../db/spans/rows";
import { batchesSince, rowsOfBatches, type Batch } from "../../db/spans/spans";
import { greatest, isPresent, sum } from "../../lib/base/collections";
import { ALL_TRACES } from "../../lib/spans/shard";
import { FreshBatches, keyOf } from "./fresh-batches";
import type { Keeper, Unbuilt } from "./turn-keeper";

/** Inserts do not become visible in the order of their stamps, so each poll looks this far behind the checkpoint. */
export const LATE_INSERT_WINDOW_MS = 60_000;

const SPANS_PER_STEP = 20_000;
const BATCHES_PER_STEP = 2000;
const SAVE_EVERY_MS = 5000;

/** How far a step got, which counts once the keeper has dealt with what it had at the time. */
interface Reached {
  checkpointMs: number;
  handedUntilMs: number;
  atMs: number;
}

interface Known extends Batch {
  listedMs: number;
  readableMs: number;
  isHandedOver: boolean;
}

/** Hands over every stored span at least once, across restarts too. */
export class BatchFollower {
  /** Every span that was acknowledged before this has its turns. 0 until a step shows that. */
  builtUntilMs = 0;
  #unbuilt: Unbuilt = { sinceMs: Infinity, queuedSpans: 0 };
  /** The batches in the window. A large insert can appear in several parts, and is then handed over again. */
  #known = new Map<string, Known>();
  #unseen: Known[] = [];
  #checkpointMs: number | undefined;
  #reached: Reached[] = [];
  #saved = { checkpointMs: 0, atMs: -Infinity };

  constructor(
    private readonly db: Connections,
    private readonly shard = ALL_TRACES,
    private readonly fresh = new FreshBatches(),
  ) {}

  /** Stored spans that have no turns yet, as of the last poll, but for those that the keeper has buffered. */
  get backlog(): number {
    return this.lag.spans + this.#unbuilt.queuedSpans;
  }

  /** The spans that are not handed over yet, and for how long it has known of the oldest. */
  get lag(): { spans: number; ms: number } {
    const nowMs = performance.now();
    return { spans: sum(this.#unseen.map((batch) => batch.spans)), ms: nowMs - (this.#unseen[0]?.listedMs ?? nowMs) };
  }

  /** Passes on the next spans, and gives their number. They count as handed over only once the keeper has succeeded. */
  async step(keeper: Pick<Keeper, "absorb">): Promise<number> {
    // A checkpoint from a clock that has since stepped back would hide new batches.
    const nowMs = Date.now();
    this.#checkpointMs = Math.min(this.#checkpointMs ?? (await loadCheckpoint(this.db, this.shard)), nowMs);
    const listed = await batchesSince(this.db, this.#checkpointMs - LATE_INSERT_WINDOW_MS);
    this.#known = new Map(listed.map((batch) => [keyOf(batch), this.#recognise(batch, nowMs)]));
    const unseen = (this.#unseen = [...this.#known.values()].filter((batch) => !batch.isHandedOver));

    let taken = 0;
    const next = unseen
      .slice(0, BATCHES_PER_STEP)
      .filter((batch, position) => (taken += batch.spans) <= SPANS_PER_STEP || position === 0);
    const rows = await this.#rowsOf(next);
    // The next step lists them again.
    if (!rows) return 0;
    const [atMs, readableMs] = [performance.now(), greatest(next.map((batch) => batch.readableMs)) ?? Infinity];
    this.#unbuilt = await keeper.absorb({ ...rows, atMs, readableMs });
    for (const batch of next) batch.isHandedOver = true;
    this.#unseen = unseen.slice(next.length);
    // With no backlog, the checkpoint also follows the clock up to a batch that was stamped ahead of it.
    const isLevel = next.length === unseen.length;
    const newestMs = Math.min((isLevel ? listed : next).at(-1)?.receivedMs ?? 0, nowMs);
    this.#checkpointMs = Math.max(this.#checkpointMs, newestMs);
    this.#reached.push({ checkpointMs: this.#checkpointMs, handedUntilMs: isLevel ? nowMs : newestMs, atMs });
    this.builtUntilMs = this.#lastBuilt()?.handedUntilMs ?? this.builtUntilMs;
    if (performance.now() - this.#saved.atMs >= SAVE_EVERY_MS) await this.save();
    return sum(next.map((batch) => batch.spans));
  }

  /** Has the keeper write what it has buffered. */
  async flush(keeper: Pick<Keeper, "absorb">): Promise<void> {
    this.#unbuilt = await keeper.absorb({ text: "", count: 0, atMs: performance.now(), readableMs: Infinity });
  }

  async save(): Promise<void> {
    const { checkpointMs } = this.#lastBuilt() ?? this.#saved;
    if (checkpointMs !== this.#saved.checkpointMs) {
      await saveCheckpoint(this.db, checkpointMs, this.shard);
      this.#saved = { checkpointMs, atMs: performance.now() };
    }
    this.#reached = this.#reached.filter(({ atMs }) => atMs >= this.#unbuilt.sinceMs);
  }

  #recognise(batch: Batch, nowMs: number): Known {
    const known = this.#known.get(keyOf(batch));
    if (known?.spans === batch.spans) return known;
    const listedMs = performance.now();
    const readableMs = listedMs + Math.max(batch.receivedMs + REPLICA_LAG_SECONDS * 1000 - nowMs, 0);
    return { ...batch, listedMs, readableMs, isHandedOver: false };
  }

  #lastBuilt(): Reached | undefined {
    return this.#reached.findLast(({ atMs }) => atMs < this.#unbuilt.sinceMs);
  }

  async #rowsOf(batches: Batch[]): Promise<SpanRows | null> {
    const inMemory = batches.map((batch) => this.fresh.take(batch));
    const others = batches.filter((_, position) => !inMemory[position]);
    const stored = others.length > 0 ? await rowsOfBatches(this.db, others, this.shard) : undefined;
    return stored === null ? null : joinRows([...inMemory, stored].filter(isPresent));
  }
}
