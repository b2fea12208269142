// When an exchange began, and when its audio ended.
import { least } from "../../collections";
import { endMs, lengthMs, startMs, type Span } from "../../span";
import type { TimelineTurn } from "../../timeline";
import { momentAfter } from "../requests";
import { activeMs, isFirstTurn, isInstant, wasInterrupted, type PipecatCall } from "./call";
import type { Exchange } from "./exchanges";

/** The voice detector confirms speech at most this long after it began. */
const ONSET_DELAY_MS = 500;
/** A turn span that outlasts its own duration by more than this was closed by the timer after the last audio. */
const CLOSING_TIMER_MS = 1000;

/** An stt span starts at the first sound since the last transcript, which may be a noise before the last reply. */
export const isBackdated = ({ stts: [first] }: Exchange, previous: Exchange): boolean =>
  first !== undefined && startMs(first) < startMs(previous.anchor) - ONSET_DELAY_MS;

export function beginning(
  { stts, anchor }: Exchange,
  previous: Exchange | undefined,
  speechEnd: number | null,
  call: PipecatCall,
): Pick<TimelineTurn, "start" | "speechStart"> {
  const [first] = stts;

  const notBefore = previous ? startMs(previous.anchor) - ONSET_DELAY_MS : -Infinity;
  if (first && !isInstant(first) && startMs(first) >= notBefore)
    return { start: startMs(first), speechStart: startMs(first) };

  const turnSpan = call.turnOf(anchor);
  const openedTheTurn =
    turnSpan &&
    !isFirstTurn(turnSpan) &&
    previous?.anchor.parentId !== turnSpan.spanId &&
    (first || speechEnd !== null);
  const start = least([openedTheTurn ? startMs(turnSpan) : null, speechEnd, first ? endMs(first) : startMs(anchor)]);
  return { start: Math.max(start ?? startMs(anchor), notBefore), speechStart: null };
}

/** The last audio is known only if the user cut it short or the closing timer ran after it. */
export function ending(
  turnSpan: Span,
  audioReady: (number | null)[],
  call: PipecatCall,
): Pick<TimelineTurn, "lastAudio" | "playedOut" | "silences"> {
  const active = activeMs(turnSpan);
  const closedByTimer = active !== null && active > 0 && lengthMs(turnSpan) - active > CLOSING_TIMER_MS;
  const fellSilent = closedByTimer
    ? momentAfter(turnSpan.startUs, active)
    : call.wasBargedInto(turnSpan)
      ? endMs(turnSpan)
      : null;
  const resumed = closedByTimer ? least(audioReady.filter((ready) => ready !== null && ready > endMs(turnSpan))) : null;
  if (fellSilent !== null && resumed !== null)
    return { lastAudio: null, playedOut: false, silences: [{ from: fellSilent, to: resumed }] };
  return { lastAudio: fellSilent, playedOut: !wasInterrupted(turnSpan), silences: null };
}
