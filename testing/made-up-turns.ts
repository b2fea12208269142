// Turns with chosen waits and dimensions, written straight to storage, for tests that need thousands.
import type { Database } from "../db/clickhouse/pools";
import { revisionOf, writeRevisions } from "../db/turns/rows";
import { PAUSE_MS } from "../lib/turns/no-audio";
import type { Turn } from "../lib/turns/turn";
import { turnsFrom } from "./fixtures";
import { ORIGIN_MS, request, turn } from "./kit-spans";

const [PATTERN] = turnsFrom(turn({ audio: [500, 1500] }, request("llm", 0, 500))) as [Turn];

let turnsMade = 0;

/** A turn whose wait is all in the LLM. */
export function madeUpTurn(
  call: string,
  atMs: number,
  waitMs: number,
  dimensions = {},
  more: Partial<Turn> = {},
): Turn {
  const latencyMs = Math.round(waitMs);
  const made = {
    ...PATTERN,
    id: `${PATTERN.traceId}-${(++turnsMade).toString(16).padStart(16, "0")}`,
    conversationId: call,
    at: new Date(ORIGIN_MS + atMs).toISOString(),
    ...{ latencyMs, gapMs: latencyMs, answerMs: latencyMs },
    stagesMs: { ...PATTERN.stagesMs, llm: latencyMs },
    ownMs: { ...PATTERN.ownMs, llm: latencyMs },
    dimensions,
    ...more,
  };
  const { noAudio = made.answered === false && (made.failed || (made.waitedMs ?? Infinity) > PAUSE_MS) } = more;
  return { ...made, noAudio, waitMs: noAudio ? made.waitedMs : made.latencyMs };
}

export const storeTurns = (db: Database, turns: Turn[]) =>
  writeRevisions(
    db.build,
    turns.map((one) => revisionOf(one, 1)),
  );
