// Mistakes in how an agent is traced, which would otherwise pass for an outage.
import { ATTRIBUTE, EVENT, SPAN } from "../../kit/convention";
import { countBefore } from "../base/collections";
import type { Span } from "../spans/span";
import type { TimelineTurn } from "../turns/timeline";

const missingEvent = (name: string, meaning: string): string =>
  `The turn has no ${name} event, so its latency is unknown. Record it ${meaning}.`;

export const MISTAKE = {
  noSpeechEnd: missingEvent(EVENT.speechEnd, "when the last speech sample arrived"),
  noFirstAudio: missingEvent(EVENT.firstAudio, "when the first audio was sent"),
  audioNeverSent: `Speech was synthesised, but the turn has no ${EVENT.firstAudio} event. Call audioSent() for the audio that goes to the caller.`,
  noEvents: `This ${SPAN.turn} span has none of Turnscope's events, such as ${EVENT.speechEnd} and ${EVENT.firstAudio}. Another library may use the same span names: add the events, or use the kit.`,
} as const;

/** No agent holds audio that is ready for longer than this. */
const LONGEST_HOLD_US = 1_000_000;

const ranToItsEnd = (part: Span): boolean => !part.failed && part.attributes[ATTRIBUTE.cancelled] !== true;

/** For a turn with no audio events: why that does not show that the caller heard nothing. */
export function findSetUpMistake(turn: Span, parts: readonly Span[]): string | null {
  // The add-on watches the audio itself.
  if (turn.droppedBySender > 0 || ATTRIBUTE.framework in turn.attributes) return null;
  const hasEvents = [turn, ...parts].some(({ events }) => events.length > 0);
  if (!hasEvents && parts.every(ranToItsEnd) && (parts.length > 0 || !turn.scope.startsWith("turnscope")))
    return MISTAKE.noEvents;

  const voice = turn.attributes[ATTRIBUTE.architecture] === "speech_to_speech" ? SPAN.llm : SPAN.tts;
  // A speech-to-speech model's first output may be a tool call.
  const lastToolUs = Math.max(...parts.filter(({ name }) => name === SPAN.tool).map(({ endUs }) => endUs));
  const voices = parts.filter((part) => part.name === voice && (voice === SPAN.tts || part.startUs >= lastToolUs));
  const madeAt = Math.min(
    ...voices
      .filter((part) => !part.failed)
      .flatMap(
        (part) =>
          part.events.find(({ name }) => name === EVENT.outputReady)?.timeUs ?? (ranToItsEnd(part) ? part.endUs : []),
      ),
  );
  const hadTime = turn.endUs - madeAt >= LONGEST_HOLD_US;
  return Number.isFinite(madeAt) && (hadTime || voices.some(ranToItsEnd)) ? MISTAKE.audioNeverSent : null;
}

/** Unsent audio is no mistake if the caller's next words overtook it, or if the next turn's audio was recorded. */
export function excuseUnsentAudio(turns: readonly TimelineTurn[]): void {
  if (!turns.some(({ unmeasured }) => unmeasured === MISTAKE.audioNeverSent)) return;
  const utterances = turns.filter(({ initiator }) => initiator === "user").sort((a, b) => a.start - b.start);
  for (const turn of turns.filter(({ unmeasured }) => unmeasured === MISTAKE.audioNeverSent)) {
    const next = utterances[countBefore(utterances, ({ start }) => start, turn.start + 1)];
    const readyAt = turn.waits.find(({ stage }) => stage === "tts")?.until ?? turn.waits.at(-1)?.until ?? -Infinity;
    if (!next || (next.firstAudio === null && next.start >= readyAt)) continue;
    turn.answered = false;
    turn.unmeasured = turn.speechEnd === null ? MISTAKE.noSpeechEnd : null;
    turn.warnings = turn.warnings.filter((warning) => warning !== MISTAKE.audioNeverSent);
  }
}
