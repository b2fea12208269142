import { greatest } from "../base/collections";
import type { Thresholds } from "../settings";
import { TOLERANCE_MS, type TimelineTurn } from "./timeline";
import type { Outcome, Turn } from "./turn";

type TurnTaking = Pick<Turn, "outcome" | "waitedMs" | "committedEarly" | "longestSilenceMs">;

/** Judges a turn by its timing and by when the user spoke next. */
export function judgeTurnTaking(...evidence: Parameters<typeof judgeByTiming>): TurnTaking {
  const judged = judgeByTiming(...evidence);
  // Its slow turns could be told, but counting those alone would make the accuracy 0.
  return evidence[0].reported?.isApproximate ? { ...judged, outcome: null, committedEarly: null } : judged;
}

function judgeByTiming(
  turn: TimelineTurn,
  nextUserTurn: TimelineTurn | undefined,
  latencyMs: number | null,
  thresholds: Thresholds,
): TurnTaking {
  const waitedUntil = nextUserTurn ? nextUserTurn.speechStart : turn.closedAt;
  const longestSilenceMs = longestSilence(turn, waitedUntil);
  const { speechEnd, firstAudio } = turn;
  if (turn.failure !== null && speechEnd === null)
    return { outcome: "unanswered", waitedMs: null, committedEarly: null, longestSilenceMs };
  if (turn.initiator === "agent" || speechEnd === null || turn.noReplyMeant) {
    return { outcome: null, waitedMs: null, committedEarly: null, longestSilenceMs };
  }

  const nextTurnStart = nextUserTurn ? (nextUserTurn.speechStart ?? nextUserTurn.start) : Infinity;
  const nextStart = Math.min(nextTurnStart, turn.reported?.nextSound ?? Infinity);
  const wentOn = nextStart - speechEnd <= thresholds.cutOffPauseMs;
  const ifCommitted = (early: boolean): boolean | null => (turn.committed === null ? null : early);

  if (turn.answered === false) {
    const waitedMs = waitedUntil === null ? null : Math.max(waitedUntil - speechEnd, 0);
    const outcome = turn.failure !== null || (waitedMs ?? 0) > thresholds.unansweredMs ? "unanswered" : null;
    return { outcome, waitedMs, committedEarly: waitedMs === null ? null : ifCommitted(wentOn), longestSilenceMs };
  }
  if (firstAudio === null) return { outcome: null, waitedMs: null, committedEarly: null, longestSilenceMs };

  const hadPlayedOut = turn.lastAudio === null ? turn.playedOut && firstAudio < nextStart : turn.lastAudio <= nextStart;
  let outcome: Outcome = "clean";
  if (firstAudio < speechEnd || (wentOn && !hadPlayedOut)) outcome = "cut_off";
  else if (nextStart < firstAudio + thresholds.collisionMs) outcome = "collision";
  else if (Math.max(latencyMs ?? 0, longestSilenceMs ?? 0) > thresholds.deadAirMs) outcome = "dead_air";
  return { outcome, waitedMs: null, committedEarly: ifCommitted(outcome === "cut_off"), longestSilenceMs };
}

/** How long the agent took to decide that the user had finished, and how long the user in fact stayed silent. */
export function timesAfterSpeech(
  { speechEnd, committed, reported }: TimelineTurn,
  nextUserTurn: TimelineTurn | undefined,
): Pick<Turn, "commitMs" | "nextSpeechMs"> {
  const after = (moment: number | null): number | null =>
    speechEnd === null || moment === null || moment < speechEnd - TOLERANCE_MS ? null : Math.max(moment - speechEnd, 0);
  return {
    commitMs: after(committed),
    nextSpeechMs: reported?.isApproximate ? null : after(nextUserTurn?.speechStart ?? null),
  };
}

/** A silence lasts only until the user breaks it. One after a filler counts even if the answer never comes. */
function longestSilence(
  { silences, awaitsAnswer, lastAudio }: TimelineTurn,
  waitedUntil: number | null,
): number | null {
  const unbroken =
    awaitsAnswer && lastAudio !== null && waitedUntil !== null && waitedUntil > lastAudio
      ? [{ from: lastAudio, to: waitedUntil }]
      : [];
  const lengths = [...(silences ?? []), ...unbroken].map(({ from, to }) =>
    Math.max(Math.min(to, waitedUntil ?? to) - from, 0),
  );
  return greatest(lengths) ?? (silences && 0);
}
