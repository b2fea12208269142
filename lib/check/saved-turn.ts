// A turn as `report` or `check` saved it. Older files have no `noAudio`, `waitMs` or `unmeasured`.
import type { z } from "zod";
import { PAUSE_MS } from "../turns/no-audio";
import { checkedTurnSchema, type CheckedTurn } from "./run";

const NOT_MEASURED_THEN =
  "An earlier version of Turnscope could not measure this turn. Save the run again from its spans.";

const savedSchema = checkedTurnSchema.partial({
  noAudio: true,
  waitMs: true,
  unmeasured: true,
  asrIncludesSilence: true,
});

/** By the rules that db/migrations/002/coverage.sql has for stored turns. */
function fillCoverage(turn: z.infer<typeof savedSchema>): CheckedTurn {
  const { answered, waitedMs } = turn;
  const lacksLatency = turn.initiator === "user" && turn.latencyMs === null && turn.outcome !== "cut_off";
  const hasWaited = turn.failed || (waitedMs ?? Infinity) > PAUSE_MS || turn.outcome === "unanswered";
  const {
    noAudio = lacksLatency && answered === false && hasWaited,
    waitMs = noAudio ? waitedMs : turn.latencyMs,
    unmeasured = lacksLatency && answered !== false ? NOT_MEASURED_THEN : null,
    asrIncludesSilence = false,
  } = turn;
  return { ...turn, noAudio, waitMs, unmeasured, asrIncludesSilence };
}

export const savedTurnSchema = savedSchema.transform(fillCoverage);
