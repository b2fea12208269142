// A counter cannot take anything back, but a turn is revised as its spans come. So each fact of a turn is counted once,
// when it is unlikely to change again: the latency almost at once, and the outcome when the caller's next move is known.
import { LRUCache } from "lru-cache";
import type { RowMark } from "../../db/turns/rows";
import { isTestCall } from "../../lib/test-calls/marking";
import { isFromFramework } from "../../lib/turns/instrumentation";
import type { Turn } from "../../lib/turns/turn";

/** Spans that end together can come in separate requests. */
const QUIET_MS = 2000;
/** The next turn is sent when its answer ends, which is nearly always within this time. */
const NEXT_TURN_MS = 60_000;
const FORGET_MS = 15 * 60_000;
const MOST_OPEN_TURNS = 50_000;
const MOST_REMEMBERED = 200_000;
/** A pass looks at every open turn, so with many of them passes are further apart: 5 s for 20,000. */
const PAUSE_PER_OPEN_TURN_MS = 0.25;

/** `wait` is a latency, or a wait for audio that never came. */
export type Fact = "turn" | "wait" | "outcome";

/** One is held for every live call, so it has only what is counted. */
export interface CountedTurn extends Pick<Turn, "traceId" | "latencyMs" | "stagesMs" | "outcome" | "noAudio"> {
  service: string | undefined;
  isSimulated: boolean;
  /** The caller's next move is known. */
  isOver: boolean;
  /** Until a Pipecat turn's own span ends, its latency lacks the time from synthesis to the transport. */
  isLatencyLate: boolean;
}

export const toCounted = (turn: Turn): CountedTurn => ({
  traceId: turn.traceId,
  latencyMs: turn.latencyMs,
  stagesMs: turn.stagesMs,
  outcome: turn.outcome,
  service: turn.dimensions.service,
  isSimulated: turn.dimensions.simulated === "true",
  noAudio: turn.noAudio,
  isOver: turn.nextSpeechMs !== null || turn.outcome === "unanswered" || turn.outcome === "cut_off",
  isLatencyLate: turn.source === "pipecat" && isFromFramework(turn),
});

/** A turn's new state, or with no turn, the removal of its row. */
export interface Change {
  id: string;
  turn: Turn | null;
}

interface Open {
  /** Null while it is withdrawn, and for a test call. */
  turn: CountedTurn | null;
  changedMs: number;
  counted: Set<Fact>;
}

export class TurnCounter {
  /** The least recently changed come first. */
  readonly #open = new Map<string, Open>();
  /** A step whose write failed is repeated, and its turns then look new again. */
  readonly #done = new LRUCache<string, true>({ max: MOST_REMEMBERED });
  readonly #endedTraces = new LRUCache<string, true>({ max: MOST_OPEN_TURNS });
  #passedAtMs = -Infinity;

  constructor(private readonly count: (fact: Fact, turn: CountedTurn) => void) {}

  /** Takes one trace's changes. A turn that was `stored` before this process saw it is never counted. */
  see(changes: readonly Change[], stored: readonly RowMark[], nowMs: number): void {
    const storedIds = new Set(stored.map(({ id }) => id));
    // A turn whose time moved has a tombstone as well as a new row.
    const tombstonesFirst = changes.toSorted((a, b) => Number(a.turn !== null) - Number(b.turn !== null));
    for (const { id, turn } of tombstonesFirst) {
      if (turn?.endsCall) this.#endedTraces.set(turn.traceId, true);
      const open = this.#open.get(id);
      if (!open && (storedIds.has(id) || this.#done.has(id))) continue;
      this.#open.delete(id);
      this.#open.set(id, {
        turn: turn && !isTestCall(turn) ? toCounted(turn) : null,
        changedMs: nowMs,
        counted: open?.counted ?? new Set(),
      });
    }
  }

  /** Counts what has settled by now. */
  settle(nowMs: number): void {
    if (Math.abs(nowMs - this.#passedAtMs) < this.#open.size * PAUSE_PER_OPEN_TURN_MS) return;
    this.#passedAtMs = nowMs;
    for (const [id, { turn, changedMs, counted }] of this.#open) {
      const quietMs = nowMs - changedMs;
      const isLastChance = quietMs >= FORGET_MS || this.#open.size > MOST_OPEN_TURNS;
      if (!isLastChance && quietMs < QUIET_MS) break;
      const facts = turn ? this.#factsOf(turn, isLastChance || quietMs >= NEXT_TURN_MS) : [];
      for (const fact of facts) if (turn && !counted.has(fact)) this.count(fact, turn);
      for (const fact of facts) counted.add(fact);
      if (isLastChance || (counted.has("outcome") && counted.has("wait"))) {
        this.#open.delete(id);
        this.#done.set(id, true);
      }
    }
  }

  #factsOf(turn: CountedTurn, isOverdue: boolean): Fact[] {
    const isOver = isOverdue || turn.isOver || this.#endedTraces.has(turn.traceId);
    const facts: Fact[] = [];
    if (turn.latencyMs === null ? isOver && turn.noAudio : isOver || !turn.isLatencyLate) facts.push("wait");
    if (isOver && turn.outcome !== null) facts.push("outcome");
    if (isOver || facts.length > 0) facts.push("turn");
    return facts;
  }
}
