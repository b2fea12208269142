// The live calls in memory, and the rows that their new spans change.
import { LRUCache } from "lru-cache";
import { linesByTrace, parseLine } from "../../db/spans/rows";
import { revisionOf, tombstoneOf, type Revision, type RowMark } from "../../db/turns/rows";
import { greatest, groupBy } from "../../lib/base/collections";
import { countDistinct, LIMITS, LONG_TRACE } from "../../lib/limits";
import type { Settings } from "../../lib/settings";
import type { Span } from "../../lib/spans/span";
import { canWait, continueLiveCall, openLiveCall, type LiveCall, type Step } from "../../lib/turns/live-call";
import type { Change, TurnCounter } from "../metrics/turn-counter";
import type { LoadedTraces } from "./keeper-storage";

const MOST_HELD_SPANS = 500_000;
const HELD_FOR_MS = 5 * 60_000;
/** Long enough for an engine's last spans, and for its turn to be loaded whole. */
const ENDED_HELD_FOR_MS = 20_000;

/** What the table holds for a trace's open turns. */
interface Stored {
  marks: RowMark[];
  version: number;
  /** How many spans its turns come from, or more if some came twice. */
  spans: number;
  /** In a trace with too many, those that start from here on are left out. */
  cutUs?: number;
  loadedMs?: number;
}

export interface Derivation {
  settings: Settings;
  onNotBuilt: (traceId: string, error: unknown) => void;
  counter?: TurnCounter;
}

export class HeldCalls {
  readonly #held = new LRUCache<string, Stored & { call: LiveCall }>({
    maxSize: MOST_HELD_SPANS,
    sizeCalculation: ({ call }) => call.spans.length + 1,
    ttl: HELD_FOR_MS,
  });
  #revisions: Revision[] = [];
  #purgedAtMs = 0;

  constructor(private readonly derivation: Derivation) {}

  has(traceId: string): boolean {
    return this.#held.has(traceId);
  }

  /** Says whether it was held. */
  drop(traceId: string): boolean {
    return this.#held.delete(traceId);
  }

  wasLoadedAfter(traceId: string, ms: number): boolean {
    return (this.#held.peek(traceId)?.loadedMs ?? -Infinity) > ms;
  }

  canWait(traceId: string, spans: readonly Span[]): boolean {
    const call = this.#held.get(traceId)?.call;
    return call !== undefined && canWait(call, spans);
  }

  /** The rows that have changed since the last call. */
  takeRevisions(): Revision[] {
    if (performance.now() - this.#purgedAtMs > ENDED_HELD_FOR_MS / 2) {
      this.#purgedAtMs = performance.now();
      this.#held.purgeStale();
    }
    return this.#revisions.splice(0);
  }

  /** For a trace that has no turns stored. */
  open(traceId: string, spans: Span[]): void {
    const step = this.#guarded(traceId, () => openLiveCall(spans, this.derivation.settings));
    if (step) this.#revise(traceId, { marks: [], version: 0, spans: spans.length }, step);
  }

  /** Says when the trace must be loaded whole, if at all. */
  extend(traceId: string, spans: Span[]): "now" | "soon" | null {
    const held = this.#held.get(traceId);
    if (!held) return "now";
    const { cutUs = Infinity } = held;
    const arrived = spans.filter(({ startUs }) => startUs < cutUs);
    if (arrived.length < spans.length) this.derivation.onNotBuilt(traceId, LONG_TRACE);
    if (arrived.length === 0) return null;
    const count = held.spans + arrived.length;
    if (count > LIMITS.spansPerTrace) return "now";
    const step = this.#guarded(traceId, () => continueLiveCall(held.call, arrived, this.derivation.settings));
    if (!step) return "now";
    this.#revise(traceId, { ...held, spans: count }, step);
    return step.isProvisional ? "soon" : null;
  }

  /** Derives traces whole. Those that are not live are not held afterwards, and no turn of theirs is counted as new. */
  reopen({ rows, cutsUs, marks, loadedMs }: LoadedTraces, isLive: (traceId: string) => boolean): Reopened {
    const traces = linesByTrace(rows);
    for (const traceId of cutsUs.keys()) {
      this.derivation.onNotBuilt(traceId, LONG_TRACE);
      traces.set(traceId, traces.get(traceId) ?? []);
    }
    const marksByTrace = groupBy(marks, (mark) => mark.traceId);
    const reopened: Reopened = { spans: 0, turns: 0, unwritten: [] };
    for (const [traceId, lines] of traces) {
      const [spans, known = []] = [lines.map(parseLine), marksByTrace.get(traceId)];
      if (known.length === 0) reopened.unwritten.push(traceId);
      reopened.spans += spans.length;
      const step = this.#guarded(traceId, () => openLiveCall(spans, this.derivation.settings));
      if (!step) continue;
      reopened.turns += step.turns.length;
      const stored = {
        marks: known.filter((row) => !row.isDeleted),
        version: greatest(known.map((row) => row.newest)) ?? 0,
        spans: spans.length < LIMITS.spansPerTrace / 2 ? spans.length : countDistinct(spans),
        cutUs: cutsUs.get(traceId),
        loadedMs,
      };
      this.#revise(traceId, stored, step, isLive(traceId));
    }
    return reopened;
  }

  /** One trace that a reader cannot handle must not stop all the others. */
  #guarded(traceId: string, derive: () => Step | null): Step | null {
    try {
      return derive();
    } catch (error) {
      this.#held.delete(traceId);
      this.derivation.onNotBuilt(traceId, error);
      return null;
    }
  }

  #revise(traceId: string, stored: Stored, step: Step, isLive = true): void {
    const version = stored.version + 1;
    const changes: Change[] = [];
    const rowOf = ({ id, atMs }: RowMark): string => `${id}@${atMs}`;
    const stale = new Map(stored.marks.slice(step.unchanged).map((mark) => [rowOf(mark), mark]));
    const marks = stored.marks.slice(0, step.unchanged);
    for (const turn of step.turns) {
      const revision = revisionOf(turn, version);
      const row = rowOf(revision);
      if (stale.get(row)?.digest !== revision.digest) {
        this.#revisions.push(revision);
        changes.push({ id: turn.id, turn });
      }
      stale.delete(row);
      marks.push({ id: revision.id, atMs: revision.atMs, digest: revision.digest });
    }
    for (const mark of stale.values()) {
      this.#revisions.push(tombstoneOf(mark, version));
      changes.push({ id: mark.id, turn: null });
    }
    if (!isLive) return;
    this.derivation.counter?.see(changes, stored.marks, Date.now());
    const ttl = step.turns.at(-1)?.endsCall ? ENDED_HELD_FOR_MS : HELD_FOR_MS;
    this.#held.set(traceId, { ...stored, call: step.next, marks: marks.slice(step.settled), version }, { ttl });
  }
}

export interface Reopened {
  spans: number;
  turns: number;
  /** The traces that had no turn stored. */
  unwritten: string[];
}
