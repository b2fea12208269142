import { MOST_PAUSES, SHORTEST_PAUSE_MS } from "./convention.js";
import { amount } from "./values.js";

/** The value of `voice.turn.pauses_ms`. One bad length spoils the list, since it may have been the longest. */
export function formatPauses(lengthsMs: unknown): string | undefined {
  if (!Array.isArray(lengthsMs)) return undefined;
  const known = lengthsMs.flatMap((ms) => amount(ms) ?? []);
  if (known.length < lengthsMs.length) return undefined;
  const pauses = known.map(Math.round).filter((ms) => ms >= SHORTEST_PAUSE_MS);
  return (pauses.length > MOST_PAUSES ? pauses.sort((a, b) => b - a).slice(0, MOST_PAUSES) : pauses).join(",");
}
