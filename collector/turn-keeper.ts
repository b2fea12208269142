import { LRUCache } from "lru-cache";
import type { Connections } from "../db/connections";
import { spansOfTraces } from "../db/spans";
import { markOf, marksOfTraces, writeRevisions, type Revision, type RowMark } from "../db/turn-rows";
import { greatest, groupBy } from "../lib/collections";
import type { Settings } from "../lib/settings";
import type { Span } from "../lib/span";
import { continueCall, openCall, type OpenEnd, type Step } from "../lib/turns/open-end";

const MOST_HELD_SPANS = 300_000;
const HELD_FOR_MS = 5 * 60_000;
const TRACES_PER_LOAD = 200;

/** What the table holds for a trace's open turns. */
interface Stored {
  marks: RowMark[];
  version: number;
}

export interface Tally {
  turns: number;
  rowsWritten: number;
}

/** Keeps the turns table equal to what the stored spans give. Calls must not overlap. */
export class TurnKeeper {
  readonly #held = new LRUCache<string, Stored & { openEnd: OpenEnd }>({
    maxSize: MOST_HELD_SPANS,
    sizeCalculation: ({ openEnd }) => openEnd.spans.length + 1,
    ttl: HELD_FOR_MS,
  });

  constructor(
    private readonly db: Connections,
    private readonly settings: Settings,
    private readonly onUnreadable: (traceId: string, error: unknown) => void,
  ) {}

  /** Takes in spans that are already stored. */
  async absorb(spans: Span[]): Promise<void> {
    const revisions: Revision[] = [];
    const toLoad: string[] = [];
    for (const [traceId, arrived] of groupBy(spans, (span) => span.traceId)) {
      const held = this.#held.get(traceId);
      const step = held && this.#guarded(traceId, () => continueCall(held.openEnd, arrived, this.settings));
      if (step) this.#revise(traceId, held, step, revisions);
      else toLoad.push(traceId);
    }
    await this.#write(revisions);
    while (toLoad.length > 0) await this.reload(toLoad.splice(0, TRACES_PER_LOAD));
  }

  /** Derives these traces afresh from storage. */
  async reload(traceIds: string[]): Promise<Tally> {
    const spans = groupBy(await spansOfTraces(this.db, traceIds), (span) => span.traceId);
    const rows = groupBy(await marksOfTraces(this.db, traceIds), (mark) => mark.traceId);
    const revisions: Revision[] = [];
    let turns = 0;
    for (const [traceId, ofTrace] of spans) {
      const step = this.#guarded(traceId, () => openCall(ofTrace, this.settings));
      if (!step) continue;
      const known = rows.get(traceId) ?? [];
      const stored = {
        marks: known.filter((row) => !row.isDeleted),
        version: greatest(known.map((row) => row.newest)) ?? 0,
      };
      this.#revise(traceId, stored, step, revisions);
      turns += step.turns.length;
    }
    await this.#write(revisions);
    return { turns, rowsWritten: revisions.length };
  }

  /** One trace that a reader cannot handle must not stop all the others. */
  #guarded(traceId: string, derive: () => Step | null): Step | null {
    try {
      return derive();
    } catch (error) {
      this.#held.delete(traceId);
      this.onUnreadable(traceId, error);
      return null;
    }
  }

  #revise(traceId: string, stored: Stored, step: Step, revisions: Revision[]): void {
    const version = stored.version + 1;
    const rowOf = ({ id, atMs }: RowMark): string => `${id}@${atMs}`;
    const stale = new Map(stored.marks.map((mark) => [rowOf(mark), mark]));
    const marks = step.turns.map((turn) => {
      const mark = markOf(turn);
      if (stale.get(rowOf(mark))?.digest !== mark.digest) revisions.push({ ...mark, version, turn });
      stale.delete(rowOf(mark));
      return mark;
    });
    for (const mark of stale.values()) revisions.push({ ...mark, version, turn: null });
    this.#held.set(traceId, { openEnd: step.next, marks: marks.slice(step.settled.length), version });
  }

  async #write(revisions: Revision[]): Promise<void> {
    try {
      await writeRevisions(this.db, revisions);
    } catch (error) {
      // Some of the rows may have landed, so what is held no longer says what is stored.
      this.#held.clear();
      throw error;
    }
  }
}
