import type { Thresholds } from "../settings";
import type { Overlap } from "./timeline";
import type { OverlapKind, Turn } from "./turn";

/** What a sound over the answer came to, or null if the user only started a moment early. */
export function overlapKind(overlap: Overlap, { missedOverlapMs }: Thresholds): OverlapKind | null {
  if (overlap.stoppedAgent) return overlap.words === 0 || overlap.resumed !== null ? "false_barge_in" : "barge_in";
  const { start, end, audioEnd } = overlap;
  if (start === null || end === null) return null;
  if (audioEnd !== null && audioEnd - start <= missedOverlapMs && end > audioEnd) return null;
  return end - start >= missedOverlapMs ? "missed" : "backchannel";
}

export function classifyOverlaps(overlaps: readonly Overlap[], thresholds: Thresholds): Turn["overlaps"] {
  return overlaps.flatMap((overlap) => {
    const kind = overlapKind(overlap, thresholds);
    const { start } = overlap;
    const sinceStart = (moment: number | null) =>
      moment === null || start === null || moment < start ? null : moment - start;
    const { detected, stopped, strategy = null } = overlap;
    return kind ? [{ kind, detectMs: sinceStart(detected), stopMs: sinceStart(stopped), strategy }] : [];
  });
}
