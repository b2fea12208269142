import { ATTRIBUTE, MOST_PAUSES } from "../../kit/convention";
import type { Span } from "../spans/span";
import { SHORTEST_PAUSE_MS } from "../turns/timeline";
import { plausibleMs } from "./durations";

/** Never from the speech events: a detector gives none for a pause shorter than its own wait. */
export function readPauses(turn: Span): number[] | null {
  const stated = turn.attributes[ATTRIBUTE.pausesMs];
  if (typeof stated !== "string") return null;
  const lengths = (stated.match(/[^\s,]+/g) ?? []).map(Number);
  if (lengths.some((ms) => plausibleMs(ms) === null)) return null;
  const pauses = lengths.map(Math.round).filter((ms) => ms >= SHORTEST_PAUSE_MS);
  return pauses.length > MOST_PAUSES ? pauses.sort((a, b) => b - a).slice(0, MOST_PAUSES) : pauses;
}
