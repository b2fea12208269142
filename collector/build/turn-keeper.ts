import { setImmediate } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { Connections } from "../../db/clickhouse/connections";
import { changingTurns } from "../../db/rollups/changes";
import { expiredAmong } from "../../db/spans/expired-traces";
import { knownAmong, noteTraces } from "../../db/spans/known-traces";
import { cutsOfTraces, spansOfTraces } from "../../db/spans/spans";
import {
  marksOfTraces,
  revisionOf,
  tombstoneOf,
  writeRevisions,
  type Revision,
  type RowMark,
} from "../../db/turns/rows";
import { greatest, groupBy } from "../../lib/base/collections";
import { countDistinct, LIMITS, LONG_TRACE } from "../../lib/limits";
import type { Settings } from "../../lib/settings";
import type { Span } from "../../lib/spans/span";
import { canWait, continueLiveCall, openLiveCall, type LiveCall, type Step } from "../../lib/turns/live-call";
import type { Change, TurnCounter } from "../metrics/turn-counter";
import { BUSY_SPANS, PutOffSpans } from "./put-off-spans";

const MOST_HELD_SPANS = 500_000;
const HELD_FOR_MS = 5 * 60_000;
/** Long enough for an engine's last spans. */
const ENDED_HELD_FOR_MS = 10_000;
const TRACES_PER_LOAD = 200;
/** Then it lets the process answer requests. */
const TRACES_AT_ONCE = 50;

const EXPIRED = "Some of its spans have expired, so its turns stay as they are";

/** What the table holds for a trace's open turns. */
interface Stored {
  marks: RowMark[];
  version: number;
  /** How many spans its turns come from, or more if some came twice. */
  spans: number;
  /** In a trace with too many, those that start from here on are left out. */
  cutUs?: number;
  /** When it was last read whole, by `performance.now()`. */
  loadedMs?: number;
}

export interface Tally {
  turns: number;
  rowsWritten: number;
}

/** What a busy step left to be written while the next one is derived. */
interface Unwritten {
  traceIds: string[];
  sinceMs: number;
  /** Null once it has failed. */
  write: Promise<void> | null;
}

/** Keeps the turns table equal to what the stored spans give. Calls must not overlap. */
export class TurnKeeper {
  readonly #held = new LRUCache<string, Stored & { call: LiveCall }>({
    maxSize: MOST_HELD_SPANS,
    sizeCalculation: ({ call }) => call.spans.length + 1,
    ttl: HELD_FOR_MS,
  });
  readonly #putOff = new PutOffSpans((traceId, spans) => {
    const call = this.#held.get(traceId)?.call;
    return call !== undefined && canWait(call, spans);
  });
  #unwritten: Unwritten | undefined;
  #purgedAtMs = 0;
  /** The traces that `correct` is at, less the live ones. */
  #past = new Set<string>();

  constructor(
    private readonly db: Connections,
    private readonly settings: Settings,
    private readonly onNotBuilt: (traceId: string, error: unknown) => void,
    private readonly counter?: TurnCounter,
  ) {}

  /** Takes in spans that are already stored. With none, it builds and writes all that it had put off. */
  async absorb(spans: Span[], readableMs = Infinity): Promise<void> {
    if (this.#unwritten?.write === null) await this.#finishWriting();
    const nowMs = performance.now();
    // After a restart, a trace is loaded at its first span, and the rest of the backlog tells nothing new of it.
    const isNew = ({ traceId }: Span): boolean => (this.#held.peek(traceId)?.loadedMs ?? -Infinity) <= readableMs;
    const due = this.#putOff.dueWith(spans.filter(isNew), nowMs);
    const revisions: Revision[] = [];
    const toLoad: string[] = [];
    const notHeld = new Set<string>();
    for (const [traceId, all] of due)
      if (!this.#held.has(traceId) && all.length <= LIMITS.spansPerTrace) notHeld.add(traceId);
    // Storage answers while the held calls are derived.
    const meeting = this.#meet([...notHeld]);
    meeting.catch(() => undefined);
    for (const [position, [traceId, all]] of [...due].entries()) {
      if (position % TRACES_AT_ONCE === TRACES_AT_ONCE - 1) await setImmediate();
      if (notHeld.has(traceId)) continue;
      const held = this.#held.get(traceId);
      const cutUs = held?.cutUs;
      const arrived = cutUs === undefined ? all : all.filter(({ startUs }) => startUs < cutUs);
      if (arrived.length < all.length) this.onNotBuilt(traceId, LONG_TRACE);
      if (arrived.length === 0) continue;
      const count = (held?.spans ?? 0) + arrived.length;
      if (count > LIMITS.spansPerTrace) {
        toLoad.push(traceId);
        continue;
      }
      const step = held && this.#guarded(traceId, () => continueLiveCall(held.call, arrived, this.settings));
      if (step) this.#revise(traceId, { ...held, spans: count }, step, revisions);
      else toLoad.push(traceId);
    }
    await this.#forgettingOnFailure(async () => {
      const known = await meeting;
      for (const traceId of notHeld) {
        const arrived = due.get(traceId) ?? [];
        // Any other stored spans of a new trace are still to be handed over, so it needs no loading.
        if (known.has(traceId)) toLoad.push(traceId);
        else this.#open(traceId, arrived, { marks: [], version: 0, spans: arrived.length }, revisions);
      }
    });
    await this.#finishWriting();
    const write = writeRevisions(this.db, revisions);
    write.catch(() => undefined);
    this.#unwritten = { traceIds: [...due.keys()], sinceMs: Math.min(this.putOffSinceMs, nowMs), write };
    if (spans.length < BUSY_SPANS || toLoad.length > 0) await this.#finishWriting();
    await this.#reload(toLoad);
    this.#putOff.forget(due.keys());
    if (nowMs - this.#purgedAtMs < ENDED_HELD_FOR_MS / 2) return;
    this.#purgedAtMs = nowMs;
    this.#held.purgeStale();
  }

  /** Since when it has had spans whose turns are not written yet, by `performance.now()`. */
  get putOffSinceMs(): number {
    return Math.min(this.#putOff.sinceMs, this.#unwritten?.sinceMs ?? Infinity);
  }

  /** Resolves once no write of its own is under way. A failure is left to the next step. */
  async idle(): Promise<void> {
    await this.#unwritten?.write?.catch(() => undefined);
  }

  /** Derives these traces afresh from storage, but for those of which retention has taken a part. */
  async rebuild(traceIds: string[]): Promise<Tally> {
    await this.#finishWriting();
    return this.#rebuild(traceIds);
  }

  /** As `rebuild`, for old traces: they take no room from live calls, and no turn of theirs is counted as new. */
  async correct(traceIds: string[]): Promise<void> {
    await this.#finishWriting();
    this.#past = new Set(traceIds.filter((traceId) => !this.#held.has(traceId)));
    await this.#rebuild(traceIds).finally(() => this.#past.clear());
  }

  /** If the last write failed, so does this, and the next call builds its traces from storage. */
  async #finishWriting(): Promise<void> {
    if (!this.#unwritten) return;
    const { traceIds, write } = this.#unwritten;
    this.#unwritten.write = null;
    await (write ? this.#forgettingOnFailure(() => write) : this.#reload(traceIds));
    this.#unwritten = undefined;
  }

  /** It empties the list as it goes, so that after a failure only the rest is left. */
  async #reload(traceIds: string[]): Promise<void> {
    while (traceIds.length > 0) {
      await this.#rebuild(traceIds.slice(0, TRACES_PER_LOAD), (traceId) => this.onNotBuilt(traceId, EXPIRED));
      traceIds.splice(0, TRACES_PER_LOAD);
    }
  }

  async #rebuild(traceIds: string[], onExpired?: (traceId: string) => void): Promise<Tally> {
    const expired = await expiredAmong(this.db, traceIds);
    for (const traceId of expired) {
      this.#held.delete(traceId);
      onExpired?.(traceId);
    }
    const whole = traceIds.filter((traceId) => !expired.has(traceId));
    return whole.length > 0 ? this.#load(whole) : { turns: 0, rowsWritten: 0 };
  }

  async #load(traceIds: string[]): Promise<Tally> {
    const loadedMs = performance.now();
    const cutsUs = await cutsOfTraces(this.db, traceIds);
    const spans = groupBy(await spansOfTraces(this.db, traceIds, cutsUs), (span) => span.traceId);
    for (const traceId of cutsUs.keys()) {
      this.onNotBuilt(traceId, LONG_TRACE);
      spans.set(traceId, spans.get(traceId) ?? []);
    }
    const stored = await marksOfTraces(this.db, traceIds);
    const rows = groupBy(stored, (mark) => mark.traceId);
    // A write from before a crash or a failure may have landed after its notice to the rollups ran out.
    const unsureMs = stored.filter(({ traceId }) => !this.#held.has(traceId)).map(({ atMs }) => atMs);
    await noteTraces(
      this.db,
      [...spans.keys()].filter((traceId) => !rows.has(traceId)),
    );
    const revisions: Revision[] = [];
    let turns = 0;
    for (const [traceId, ofTrace] of spans) {
      const known = rows.get(traceId) ?? [];
      const marks = known.filter((row) => !row.isDeleted);
      turns += this.#open(
        traceId,
        ofTrace,
        {
          marks,
          version: greatest(known.map((row) => row.newest)) ?? 0,
          spans: countDistinct(ofTrace),
          cutUs: cutsUs.get(traceId),
          loadedMs,
        },
        revisions,
      );
    }
    await this.#forgettingOnFailure(() => changingTurns(this.db, unsureMs, () => writeRevisions(this.db, revisions)));
    return { turns, rowsWritten: revisions.length };
  }

  /** Gives those that a builder has met before, and notes the others. */
  async #meet(traceIds: string[]): Promise<Set<string>> {
    const known = await knownAmong(this.db, traceIds);
    await noteTraces(
      this.db,
      traceIds.filter((traceId) => !known.has(traceId)),
    );
    return known;
  }

  /** Gives the number of its turns. */
  #open(traceId: string, spans: Span[], stored: Stored, revisions: Revision[]): number {
    const step = this.#guarded(traceId, () => openLiveCall(spans, this.settings));
    if (step) this.#revise(traceId, stored, step, revisions);
    return step?.turns.length ?? 0;
  }

  /** One trace that a reader cannot handle must not stop all the others. */
  #guarded(traceId: string, derive: () => Step | null): Step | null {
    try {
      return derive();
    } catch (error) {
      this.#held.delete(traceId);
      this.onNotBuilt(traceId, error);
      return null;
    }
  }

  #revise(traceId: string, stored: Stored, step: Step, revisions: Revision[]): void {
    const version = stored.version + 1;
    const changes: Change[] = [];
    const rowOf = ({ id, atMs }: RowMark): string => `${id}@${atMs}`;
    const stale = new Map(stored.marks.slice(step.unchanged).map((mark) => [rowOf(mark), mark]));
    const marks = stored.marks.slice(0, step.unchanged);
    for (const turn of step.turns) {
      const revision = revisionOf(turn, version);
      const row = rowOf(revision);
      if (stale.get(row)?.digest !== revision.digest) {
        revisions.push(revision);
        changes.push({ id: turn.id, turn });
      }
      stale.delete(row);
      marks.push({ id: revision.id, atMs: revision.atMs, digest: revision.digest });
    }
    for (const mark of stale.values()) {
      revisions.push(tombstoneOf(mark, version));
      changes.push({ id: mark.id, turn: null });
    }
    if (this.#past.has(traceId)) return;
    this.counter?.see(changes, stored.marks, Date.now());
    const ttl = step.turns.at(-1)?.endsCall ? ENDED_HELD_FOR_MS : HELD_FOR_MS;
    this.#held.set(traceId, { ...stored, call: step.next, marks: marks.slice(step.settled), version }, { ttl });
  }

  async #forgettingOnFailure(write: () => Promise<void>): Promise<void> {
    try {
      await write();
    } catch (error) {
      // Some of the rows may have landed, so what is held no longer says what is stored.
      this.#held.clear();
      throw error;
    }
  }
}
