// No span marks the bot's audio, so whether an exchange was heard is pieced together.
import { startMs, type Span } from "../../span";
import { momentAfter } from "../requests";
import { isBackdated } from "./bounds";
import { hasOldAttributeNames, speechEndIn, ttfbMs, wasInterrupted, type PipecatCall } from "./call";
import { clearlyGaveAudio, type Exchange } from "./exchanges";

interface Hearing {
  answered: boolean | null;
  /** The turn span, if it has arrived and its figures are about this exchange. */
  turnSpan: Span | undefined;
  /** The user spoke again within the same turn span, which then describes the later utterance. */
  isSuperseded: boolean;
}

export function hearingOf(
  exchange: Exchange,
  previous: Exchange | undefined,
  next: Exchange | undefined,
  call: PipecatCall,
): Hearing {
  const { ttses, anchor } = exchange;
  const sharesTurn = (other: Exchange): boolean => other.anchor.parentId === anchor.parentId && call.isInTurn(anchor);
  const hasMovedOn = next !== undefined || call.endedAt !== null;
  const nextWords = next && sharesTurn(next) ? next.stts[0] : undefined;
  if (next && nextWords) {
    const resumedAt = isBackdated(next, exchange) ? Infinity : startMs(nextWords);
    const answered = ttses.some(
      (tts) => clearlyGaveAudio(tts) && momentAfter(tts.startUs, ttfbMs(tts) ?? 0) < resumedAt,
    );
    return { answered, turnSpan: undefined, isSuperseded: true };
  }

  // If a noise opened the turn and the agent spoke before the user did, the turn span's audio is that remark.
  const followsRemark =
    previous && sharesTurn(previous) && previous.ttses.some(clearlyGaveAudio) && isBackdated(exchange, previous);
  const turnSpan = followsRemark && ttses.length === 0 ? undefined : call.turnOf(anchor);
  const hearing = (answered: boolean | null): Hearing => ({ answered, turnSpan, isSuperseded: false });
  if (ttses.some(clearlyGaveAudio) || (turnSpan && call.botSpokeIn(turnSpan))) return hearing(true);
  if (followsRemark || !call.isInTurn(anchor)) return hearing(ttses.length === 0 && hasMovedOn ? false : null);

  // The call ended in this turn. Had the bot spoken after speech that the detector saw, there would be a latency.
  const wouldShow =
    ttses.length === 0 || exchange.stts.some((stt) => speechEndIn(stt) !== null && !hasOldAttributeNames(stt));
  return hearing(turnSpan && wasInterrupted(turnSpan) && call.endedAt !== null && wouldShow ? false : null);
}
