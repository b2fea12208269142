// A trace's new spans go one of three ways:
//
//   they only add to an open turn   ─▶ its buffer, until a span comes that can close the turn, or time is up
//   its call is held, or is new     ─▶ derived in this step
//   otherwise, as after a restart   ─▶ the trace joins a queue to be loaded whole, which holds up no other call
import { linesByTrace, parseLine, type SpanRows } from "../../db/spans/rows";
import { least, sum } from "../../lib/base/collections";
import { LIMITS } from "../../lib/limits";
import { ownsTrace, type Shard } from "../../lib/spans/shard";
import type { Span } from "../../lib/spans/span";
import { HeldCalls, type Derivation, type Reopened } from "./held-calls";
import type { KeeperStorage } from "./keeper-storage";

/** With fewer in a step there is time to derive every turn as it stands, which shows it sooner. */
export const BUSY_SPANS = 200;
/** Most turns are over by then, and a hang is not judged any sooner. */
export const LONGEST_BUFFERED_MS = 15_000;
/** A load costs several queries however few its calls, so a busy keeper gathers the ended ones. */
const LONGEST_GATHERED_MS = 10_000;
const TRACES_PER_LOAD = 100;

const EXPIRED = "Some of its spans have expired, so its turns stay as they are";

/** Spans that are already stored. With none, all that is buffered is built. Times are the main thread's `performance.now()`. */
export interface Handover extends SpanRows {
  atMs: number;
  /** Any read of storage that begins after this finds all of these spans. */
  readableMs: number;
}

export interface Unbuilt {
  /** The `atMs` of the oldest handover whose turns are not all written. */
  sinceMs: number;
  /** Those of the traces in the queue. */
  queuedSpans: number;
}

export interface Tally {
  turns: number;
  rowsWritten: number;
}

/** Keeps the turns table equal to what the stored spans give. Calls must not overlap. */
export interface Keeper {
  absorb(handover: Handover): Promise<Unbuilt>;
  /** Resolves once no write of its own is under way. A failure is left to the next step. */
  idle(): Promise<void>;
  /** Derives these traces afresh from storage, but for those of which retention has taken a part. */
  rebuild(traceIds: string[]): Promise<Tally>;
  /** As `rebuild`, for old traces: they take no room from live calls, and no turn of theirs is counted as new. */
  correct(traceIds: string[]): Promise<Tally>;
}

interface Buffered {
  spans: Span[];
  sinceMs: number;
}

interface Pending {
  sinceMs: number;
  spans: number;
  /** The rows that the table holds for it are known to have been written in full. */
  isSure?: boolean;
}

export class TurnKeeper implements Keeper {
  readonly #calls: HeldCalls;
  /** The longest waiting first. */
  readonly #buffers = new Map<string, Buffered>();
  readonly #queue = new Map<string, Pending>();
  /** Calls whose last turns are written, but whose end may yet change earlier ones. With since when. */
  readonly #ended = new Map<string, number>();
  /** A busy step leaves its rows to be written while the next one is derived. */
  #writing: { traces: Map<string, Pending>; done: Promise<void> } | undefined;

  constructor(
    private readonly storage: KeeperStorage,
    private readonly shard: Shard,
    private readonly derivation: Derivation,
  ) {
    this.#calls = new HeldCalls(derivation);
  }

  async absorb(handover: Handover): Promise<Unbuilt> {
    const isBusy = handover.count >= BUSY_SPANS;
    this.#queueEnded(handover.atMs, isBusy);
    const due = this.#takeDue(handover, isBusy);
    const traces = new Map(
      [...due].map(([id, { spans, sinceMs }]): [string, Pending] => [id, { sinceMs, spans: spans.length }]),
    );
    try {
      await this.#derive(due);
      await this.#finishWriting();
      // A call is loaded about once, so twice what went to held calls keeps the queue from growing.
      const heldSpans = sum([...traces].map(([traceId, { spans }]) => (this.#calls.has(traceId) ? spans : 0)));
      // New turns do not wait for the loading.
      this.#startWriting(traces, []);
      this.#startWriting(traces, await this.#loadQueued(2 * heldSpans, traces));
    } catch (error) {
      this.#calls.takeRevisions();
      this.#distrust(traces);
      throw error;
    }
    if (!isBusy) await this.#finishWriting();
    return this.#unbuilt(isBusy);
  }

  async idle(): Promise<void> {
    await this.#writing?.done.catch(() => undefined);
  }

  rebuild(traceIds: string[]): Promise<Tally> {
    return this.#rebuild(traceIds, () => true);
  }

  correct(traceIds: string[]): Promise<Tally> {
    return this.#rebuild(traceIds, (traceId) => this.#calls.has(traceId) || this.#queue.has(traceId));
  }

  #queueEnded(nowMs: number, isBusy: boolean): void {
    const [oldestMs = nowMs] = this.#ended.values();
    if (isBusy && this.#ended.size < TRACES_PER_LOAD * 0.75 && nowMs - oldestMs < LONGEST_GATHERED_MS) return;
    for (const [traceId, sinceMs] of this.#ended)
      this.#enqueue(traceId, { sinceMs, spans: 1, isSure: this.#calls.drop(traceId) });
    this.#ended.clear();
  }

  #takeDue({ text, count, atMs, readableMs }: Handover, isBusy: boolean): Map<string, Buffered> {
    const due = new Map<string, Buffered>();
    for (const [traceId, lines] of linesByTrace(text)) {
      if (!ownsTrace(this.shard, traceId)) continue;
      const queued = this.#queue.get(traceId);
      if (queued) queued.spans += lines.length;
      // A load finds these spans in storage.
      if (queued || this.#calls.wasLoadedAfter(traceId, readableMs)) continue;
      const arrived = lines.map(parseLine);
      const buffer = this.#buffers.get(traceId) ?? { spans: [], sinceMs: atMs };
      buffer.spans = buffer.spans.concat(arrived);
      if (isBusy && this.#calls.canWait(traceId, arrived)) this.#buffers.set(traceId, buffer);
      else due.set(traceId, buffer);
    }
    for (const [traceId, buffer] of this.#buffers) {
      if (count > 0 && atMs - buffer.sinceMs < LONGEST_BUFFERED_MS) break;
      due.set(traceId, buffer);
    }
    for (const traceId of due.keys()) this.#buffers.delete(traceId);
    return due;
  }

  async #derive(due: Map<string, Buffered>): Promise<void> {
    const strangers = new Set([...due.keys()].filter((traceId) => !this.#calls.has(traceId)));
    // Storage answers while the held calls are derived.
    const findingNew = this.#findNew([...strangers]);
    findingNew.catch(() => undefined);
    for (const [traceId, { spans, sinceMs }] of due) {
      const load = strangers.has(traceId) ? null : this.#calls.extend(traceId, spans);
      if (load === "now") this.#enqueue(traceId, { sinceMs, spans: spans.length, isSure: this.#calls.drop(traceId) });
      if (load === "soon" && !this.#ended.has(traceId)) this.#ended.set(traceId, sinceMs);
    }
    const fresh = await findingNew;
    for (const [traceId, { spans, sinceMs }] of due) {
      // Any other stored spans of a new trace are still to be handed over, so it needs no loading.
      if (fresh.has(traceId) && spans.length <= LIMITS.spansPerTrace) this.#calls.open(traceId, spans);
      else if (strangers.has(traceId)) this.#enqueue(traceId, { sinceMs, spans: spans.length });
    }
  }

  /** Gives those that no builder has met before, and notes them. */
  async #findNew(traceIds: string[]): Promise<Set<string>> {
    if (traceIds.length === 0) return new Set();
    const known = await this.storage.findKnown(traceIds);
    const fresh = traceIds.filter((traceId) => !known.has(traceId));
    await this.storage.noteKnown(fresh);
    return new Set(fresh);
  }

  /** Moves traces from the queue to `loaded`. Gives the times of their rows that the rollups may not know of. */
  async #loadQueued(mostSpans: number, loaded: Map<string, Pending>): Promise<number[]> {
    const unsureMs: number[] = [];
    for (let spans = 0; this.#queue.size > 0 && spans <= mostSpans;) {
      const next = new Map<string, Pending>();
      for (const [traceId, pending] of this.#queue) if (next.set(traceId, pending).size === TRACES_PER_LOAD) break;
      for (const [traceId, pending] of next) loaded.set(traceId, pending);
      const reopened = await this.#load([...next.keys()], () => true);
      for (const traceId of reopened.expired) this.derivation.onNotBuilt(traceId, EXPIRED);
      for (const traceId of next.keys()) this.#queue.delete(traceId);
      for (const ms of reopened.unsureMs) unsureMs.push(ms);
      spans += reopened.spans + next.size;
    }
    return unsureMs;
  }

  async #load(
    traceIds: string[],
    isLive: (traceId: string) => boolean,
  ): Promise<Reopened & { expired: Set<string>; unsureMs: number[] }> {
    const loaded = await this.storage.load(traceIds);
    for (const traceId of loaded.expired) this.#calls.drop(traceId);
    // A write from before a crash or a failure may have landed after its notice to the rollups ran out.
    const unsure = loaded.marks.filter(({ traceId }) => !this.#calls.has(traceId) && !this.#queue.get(traceId)?.isSure);
    const reopened = this.#calls.reopen(loaded, isLive);
    if (reopened.unwritten.length > 0) await this.storage.noteKnown(reopened.unwritten);
    return { ...reopened, expired: loaded.expired, unsureMs: unsure.map(({ atMs }) => atMs) };
  }

  async #rebuild(traceIds: string[], isLive: (traceId: string) => boolean): Promise<Tally> {
    await this.#finishWriting();
    const own = traceIds.filter((traceId) => ownsTrace(this.shard, traceId));
    try {
      const { turns, unsureMs } = await this.#load(own, isLive);
      const revisions = this.#calls.takeRevisions();
      await this.storage.write(revisions, unsureMs);
      // Or one would be both held and queued.
      for (const traceId of own) this.#queue.delete(traceId);
      return { turns, rowsWritten: revisions.length };
    } catch (error) {
      this.#calls.takeRevisions();
      for (const traceId of own) this.#calls.drop(traceId);
      throw error;
    }
  }

  #startWriting(traces: Map<string, Pending>, unsureMs: number[]): void {
    const [revisions, before = Promise.resolve()] = [this.#calls.takeRevisions(), this.#writing?.done];
    const done =
      revisions.length + unsureMs.length > 0 ? before.then(() => this.storage.write(revisions, unsureMs)) : before;
    done.catch(() => undefined);
    this.#writing = { traces, done };
  }

  async #finishWriting(): Promise<void> {
    if (!this.#writing) return;
    const { traces, done } = this.#writing;
    this.#writing = undefined;
    await done.catch((error: unknown) => {
      this.#distrust(traces);
      throw error;
    });
  }

  /** Some of their rows may have landed, so what is held no longer says what is stored. */
  #distrust(traces: Map<string, Pending>): void {
    for (const [traceId, { sinceMs, spans }] of traces) {
      this.#calls.drop(traceId);
      this.#enqueue(traceId, { sinceMs, spans });
    }
  }

  #enqueue(traceId: string, pending: Pending): void {
    const sinceMs = Math.min(pending.sinceMs, this.#queue.get(traceId)?.sinceMs ?? Infinity);
    this.#queue.set(traceId, { ...pending, sinceMs });
  }

  #unbuilt(isBusy: boolean): Unbuilt {
    const [[buffer], queued] = [this.#buffers.values(), [...this.#queue.values()]];
    const pending = [buffer, ...queued, ...(this.#writing?.traces.values() ?? [])].map((one) => one?.sinceMs);
    return {
      sinceMs: least([...pending, ...this.#ended.values()]) ?? Infinity,
      queuedSpans: sum(queued.map(({ spans }) => spans)) + (isBusy ? 0 : this.#ended.size),
    };
  }
}
