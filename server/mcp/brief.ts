import type { Turn } from "../../lib/turns/turn";

export const withoutNulls = (fields: object): Record<string, unknown> =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));

/** A turn as a row of a list. */
export const briefTurn = (turn: Turn): Record<string, unknown> =>
  withoutNulls({
    id: turn.id,
    at: turn.at,
    initiator: turn.initiator,
    latencyMs: turn.latencyMs,
    waitMs: turn.waitMs,
    stagesMs: withoutNulls(turn.stagesMs),
    queueMs: turn.queueMs,
    outcome: turn.outcome,
    noAudio: turn.noAudio || null,
    failed: turn.failed || null,
    unmeasured: turn.unmeasured,
  });
