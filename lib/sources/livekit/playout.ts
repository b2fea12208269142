// What happened while an answer was playing. LiveKit marks neither a false interruption nor who interrupted, so both
// are read from where the user's sounds fall:
//
//   agent_speaking  ========|        |======      stops, then the same speech goes on: a false barge-in
//   user_speaking        ------
import { between } from "../../base/collections";
import { endMs, endsBeforeItStarts, knownEndMs, startMs, type Span } from "../../spans/span";
import { TOLERANCE_MS, type Interval, type Overlap, type TimelineTurn } from "../../turns/timeline";
import { partsNamed, realtimeRequests, wasInterrupted, type Speech } from "./speeches";

/** A transcript can stop the agent this long after the sound that it came from. */
const LATEST_STOP_MS = 1000;
/** Words would have been committed by LiveKit's usual endpointing delay. */
const UNCOMMITTED_AFTER_MS = 500;
/** Two things this close together were caused by one event. */
const SAME_EVENT_MS = 100;

export interface Surroundings {
  sounds: Span[];
  /** When the session began to close, or to hand over to another agent. */
  closings: number[];
  endedAt: number | null;
  nextUtterance: TimelineTurn | undefined;
}

export function readPlayout(
  speeches: Speech[],
  around: Surroundings,
): Pick<TimelineTurn, "overlaps" | "silences" | "lastAudio" | "awaitsAnswer"> {
  const stretches = speeches
    .flatMap((speech) => speech.audio.map((span) => ({ speech, span })))
    .sort((a, b) => a.span.startUs - b.span.startUs);
  const overlaps: Overlap[] = [];
  const silences: Interval[] = [];

  stretches.forEach(({ speech, span }, position) => {
    if (endsBeforeItStarts(span)) return;
    const following = stretches[position + 1];
    const found = overlapsWith(span, speech, following?.speech === speech ? following.span : undefined, around);
    overlaps.push(...found);
    const resumedAt = following ? startMs(following.span) : -Infinity;
    if (resumedAt > endMs(span) && !found.some((overlap) => overlap.stoppedAgent))
      silences.push({ from: endMs(span), to: resumedAt });
  });
  const last = stretches.at(-1)?.span;
  const gaveUpAt = around.nextUtterance?.start ?? around.endedAt ?? Infinity;
  const isStillRunning = (tool: Span): boolean =>
    last !== undefined && endMs(tool) > endMs(last) && endMs(tool) >= gaveUpAt - SAME_EVENT_MS;
  const awaitsAnswer = speeches.some((speech) => partsNamed(speech, "function_tool").some(isStillRunning));
  // Stalls within one stretch do not show, so finding no pause does not mean that there was none.
  return {
    overlaps,
    awaitsAnswer,
    silences: silences.length > 0 ? silences : null,
    lastAudio: last ? knownEndMs(last) : null,
  };
}

function overlapsWith(audio: Span, speech: Speech, following: Span | undefined, around: Surroundings): Overlap[] {
  const audioEnd = endMs(audio);
  const isRealtime = realtimeRequests(speech).length > 0;
  const sounds = between(around.sounds, startMs, startMs(audio), audioEnd + (isRealtime ? TOLERANCE_MS : 0));
  // The audio after a tool's result is a new sentence, not the old one resumed.
  const isNewSentence = (node: Span): boolean =>
    startMs(node) > startMs(audio) && following !== undefined && startMs(node) <= startMs(following);
  const resumes = following !== undefined && !partsNamed(speech, "tts_node").some(isNewSentence) && !isRealtime;

  return sounds.flatMap((sound) => {
    const start = startMs(sound);
    const end = knownEndMs(sound);
    const next = around.nextUtterance;
    const isNextUtterance = next !== undefined && next.start <= start;
    const reach = Math.max(
      (end ?? start) + LATEST_STOP_MS,
      isNextUtterance ? (next.committed ?? 0) + SAME_EVENT_MS : 0,
    );
    const couldHaveStoppedIt = sound === sounds.at(-1) && audioEnd <= reach;
    // Until the speech is over, a stop cannot be told from its natural end.
    if (couldHaveStoppedIt && speech.isOpen && !following) return [];

    const hungUp = around.closings.some((closing) => closing >= start && Math.abs(closing - audioEnd) <= SAME_EVENT_MS);
    // Node's realtime turns have no interrupted flag, but the server's report of speech stops the audio at once.
    const wasCut =
      (wasInterrupted(speech) && !following && !hungUp) || (isRealtime && audioEnd - start <= SAME_EVENT_MS);
    const stoppedAgent = couldHaveStoppedIt && (resumes || wasCut);
    if (isRealtime && !stoppedAgent) return [];
    // With a slow recogniser the audio can come back until the transcript cuts it for good.
    const wasCutByItsWords =
      isNextUtterance && wasInterrupted(speech) && speech.audio.every((span) => endMs(span) <= reach);
    const cameToNothing =
      end !== null && !isNextUtterance && (next?.start ?? around.endedAt ?? -Infinity) > end + UNCOMMITTED_AFTER_MS;
    return {
      // A server reports the start of speech late, by an unknown time.
      start: isRealtime && next?.speechEnd === null ? null : start,
      end,
      words: cameToNothing ? 0 : null,
      detected: null,
      stoppedAgent,
      stopped: stoppedAgent ? audioEnd : null,
      resumed: stoppedAgent && resumes && !wasCutByItsWords ? startMs(following) : null,
      audioEnd,
    };
  });
}
