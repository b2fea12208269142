// An outage must not improve the figures, so a turn that got no audio counts against them.
import type { Turn } from "./turn";

/** A caller who went on sooner than this had only paused. */
export const PAUSE_MS = 1000;

/** `NO_AUDIO` in db/turn-filter.ts is the same for stored turns. */
export const hadNoAudio = (turn: Turn): boolean =>
  turn.answered === false &&
  turn.initiator === "user" &&
  turn.waitedMs !== null &&
  (turn.failed || turn.waitedMs > PAUSE_MS || turn.outcome === "unanswered");
