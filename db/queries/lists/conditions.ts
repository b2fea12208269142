// The conditions that only the lists take.
import type { PerService } from "../../../lib/budget/budget";
import { BAD_OUTCOMES } from "../../../lib/turns/turn";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";
import { ofOwnService } from "../../turns/per-service";

/** By its wait, a turn that failed with no audio is over any budget, as it is in "Why slow?". */
export const isOverBudget = (time: "latency" | "wait", totalsMs: PerService): Sql =>
  time === "wait"
    ? sql`(ifNull(wait_ms > ${ofOwnService(totalsMs)}, false) OR (no_audio AND failed))`
    : sql`ifNull(latency_ms > ${ofOwnService(totalsMs)}, false)`;

export const callHasBadOutcome = (has: boolean): Sql =>
  sql`conversation_id ${raw(has ? "IN" : "NOT IN")} (SELECT conversation_id ${matchingTurns({ outcomes: BAD_OUTCOMES, withTestCalls: true })})`;
