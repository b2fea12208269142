// All that a turn keeper asks of ClickHouse. It runs on the main thread, whichever thread the keeper is on.
import type { Connections } from "../../db/clickhouse/connections";
import { expiredAmong } from "../../db/spans/expired-traces";
import { knownAmong, noteTraces } from "../../db/spans/known-traces";
import { rowsThatGiveTurns } from "../../db/spans/spans";
import { marksOfTraces, writeRevisions, type Revision, type StoredMark } from "../../db/turns/rows";

export interface LoadedTraces {
  /** Those of which retention has taken a part. They are not loaded. */
  expired: Set<string>;
  rows: string;
  /** For a trace with too many spans, the start from which they are left out. */
  cutsUs: Map<string, number>;
  marks: StoredMark[];
  /** When the reading began, by the main thread's `performance.now()`. */
  loadedMs: number;
}

export interface KeeperStorage {
  findKnown: (traceIds: string[]) => Promise<Set<string>>;
  noteKnown: (traceIds: string[]) => Promise<void>;
  load: (traceIds: string[]) => Promise<LoadedTraces>;
  /** The rollups at `unsureMs` are marked as stale too. */
  write: (revisions: Revision[], unsureMs: number[]) => Promise<void>;
}

export const keeperStorage = (db: Connections): KeeperStorage => ({
  findKnown: (traceIds) => knownAmong(db, traceIds),
  noteKnown: (traceIds) => noteTraces(db, traceIds),
  async load(traceIds) {
    const expired = await expiredAmong(db, traceIds);
    const whole = traceIds.filter((traceId) => !expired.has(traceId));
    const loadedMs = performance.now();
    if (whole.length === 0) return { expired, rows: "", cutsUs: new Map(), marks: [], loadedMs };
    return { expired, loadedMs, ...(await rowsThatGiveTurns(db, whole)), marks: await marksOfTraces(db, whole) };
  },
  write: (revisions, unsureMs) => writeRevisions(db, revisions, unsureMs),
});
