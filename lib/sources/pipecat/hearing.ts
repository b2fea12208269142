// No span marks the bot's audio, so whether an exchange was heard is pieced together.
import { between } from "../../base/collections";
import { endMs, startMs, type Span } from "../../spans/span";
import { BOUNDARY_SLACK_MS, closedEarly, wasInterrupted, type PipecatCall } from "./call";
import type { Exchange } from "./exchanges";
import { isBackdated } from "./onset";
import {
  audioReadyAt,
  endedAtFirstByte,
  firstByteAt,
  hasOldAttributeNames,
  isInstant,
  repeatsTtfb,
  speechEndIn,
  wasCutShort,
} from "./stage-spans";

export interface Neighbours {
  previous: Exchange | undefined;
  next: Exchange | undefined;
}

interface Hearing {
  answered: boolean | null;
  /** The turn span, if it has arrived and its figures are about this exchange. */
  turnSpan: Span | undefined;
}

/** Metrics are on for every request, so a synthesis with no first byte never gave one. */
export const timesEveryRequest = ({ llms: [llm] }: Exchange, previous: Exchange | undefined): boolean =>
  llm !== undefined && firstByteAt(llm) !== null && !repeatsTtfb(llm, previous?.llms.at(-1));

export function hearExchange(exchange: Exchange, { previous, next }: Neighbours, call: PipecatCall): Hearing {
  const { stts, ttses, anchor } = exchange;
  const sharesTurn = (other: Exchange): boolean => other.anchor.parentId === anchor.parentId && call.isInTurn(anchor);
  // The teardown ends a waiting synthesis as an interruption does, but does not mark it.
  const endedWithCall = (tts: Span): boolean =>
    endedAtFirstByte(tts) && endMs(tts) >= (call.endedAt ?? Infinity) - BOUNDARY_SLACK_MS;
  const gaveAudio = ttses.some((tts) => audioReadyAt(tts) !== null && !endedWithCall(tts));
  const hasMovedOn = next !== undefined || call.endedAt !== null;

  if (next && sharesTurn(next)) {
    // Had the bot spoken, the user's next words would have opened a new turn, unless a noise had opened this one.
    if (next.stts.length > 0) return { answered: gaveAudio && isBackdated(next, exchange), turnSpan: undefined };
    // The turn's latency runs to the idle prompt that followed.
    if (!gaveAudio && !ttses.some(isInstant)) return { answered: false, turnSpan: undefined };
  }

  // If a noise opened the turn and the agent spoke before the user did, the turn span's audio is that remark.
  const followsRemark =
    previous !== undefined && sharesTurn(previous) && previous.ttses.some((tts) => audioReadyAt(tts) !== null);
  const ownSpan = followsRemark && (ttses.length === 0 || stts.length === 0) ? undefined : call.turnOf(anchor);
  const turnSpan = ownSpan && closedEarly(ownSpan) ? undefined : ownSpan;
  const hearing = (answered: boolean | null): Hearing => ({ answered, turnSpan });
  if (turnSpan && call.botSpokeIn(turnSpan)) return hearing(true);

  if (turnSpan && wasInterrupted(turnSpan) && call.endedAt !== null) {
    // The call ended in this turn. Had the bot spoken after speech that the detector saw, there would be a latency.
    const wouldShow = stts.some((stt) => !isInstant(stt) && speechEndIn(stt) !== null && !hasOldAttributeNames(stt));
    if (wouldShow || ttses.length === 0) return hearing(false);
  }
  if (gaveAudio) return hearing(true);
  if (!hasMovedOn || (call.isInTurn(anchor) && !ownSpan && !followsRemark)) return hearing(null);

  const until = next ? startMs(next.anchor) : Infinity;
  if (ttses.length > 0 && between(call.fellSilentAt, (ms) => ms, startMs(anchor), until).length > 0)
    return hearing(true);
  const gaveNone = (tts: Span): boolean =>
    wasCutShort(tts) || (!isInstant(tts) && timesEveryRequest(exchange, previous));
  return hearing(ttses.every(gaveNone) ? false : null);
}
