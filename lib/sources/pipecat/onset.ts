// When an utterance began. An stt span starts at the first sound since the last transcript, which may be a noise, or
// an utterance that the recogniser lost:
//
//   caller   "What time do you close?"          "Hello?"
//   stt      ├───────────────────────────────────────────┤  transcript: "Hello?"
import { least } from "../../base/collections";
import { endMs, startMs, type Span } from "../../spans/span";
import { SHORTEST_UTTERANCE_MS, type Interval, type TimelineTurn } from "../../turns/timeline";
import { audioMsAt } from "../usage";
import { isFirstTurn, type PipecatCall } from "./call";
import type { Exchange } from "./exchanges";
import { isKeypad, textLength } from "./facts";
import { isInstant, MS_PER_CHARACTER, speechEndIn } from "./stage-spans";

/** The voice detector confirms speech at most this long after it began. */
const ONSET_DELAY_MS = 500;
/** A batch recogniser is sent each stretch of speech with about this much audio round it. */
const SEGMENT_PADDING_MS = 1500;
const SPEAKING_RATE_SPREAD = 0.15;
/** More time than this, beyond what the words take, is no pause within an utterance. */
const LONGEST_PAUSE_MS = 3000;

export const isBackdated = ({ stts: [first] }: Exchange, previous: Exchange): boolean =>
  first !== undefined && startMs(first) < startMs(previous.anchor) - ONSET_DELAY_MS;

export interface EarlierSound {
  /** Where it was long enough to be speech. */
  utterance: Interval | null;
  /** About when the words that were transcribed began. */
  wordsFrom: number;
}

/** A sound at the start of a transcript's span that its words cannot account for. */
export function findEarlierSound(stt: Span): EarlierSound | null {
  const [speechEnd, characters] = [speechEndIn(stt), textLength(stt, "transcript")];
  if (speechEnd === null || characters === null || isInstant(stt)) return null;
  const from = startMs(stt);
  const [usualMs, slowMs] = [characters * MS_PER_CHARACTER.usual, characters * MS_PER_CHARACTER.slow];
  const sentMs = audioMsAt(stt, "metrics.audio_seconds") ?? Infinity;
  // A streaming recogniser is sent the silence too, so only a batch one shows how much of the time was sound.
  const soundMs = sentMs < speechEnd - from ? sentMs - 2 * SEGMENT_PADDING_MS : null;
  if (soundMs !== null && soundMs - usualMs * (1 + SPEAKING_RATE_SPREAD) >= SHORTEST_UTTERANCE_MS)
    return { utterance: { from, to: from + soundMs - usualMs }, wordsFrom: speechEnd - usualMs };
  return speechEnd - from - slowMs > LONGEST_PAUSE_MS ? { utterance: null, wordsFrom: speechEnd - usualMs } : null;
}

export function findOnset(
  { stts, anchor }: Exchange,
  previous: Exchange | undefined,
  speechEnd: number | null,
  call: PipecatCall,
): Pick<TimelineTurn, "start" | "speechStart"> {
  const [first] = stts;
  const notBefore = previous ? startMs(previous.anchor) - ONSET_DELAY_MS : -Infinity;
  if (first && isKeypad(first)) return { start: startMs(first), speechStart: startMs(first) };
  if (first && !isInstant(first) && startMs(first) >= notBefore) {
    const start = findEarlierSound(first)?.wordsFrom ?? startMs(first);
    return { start, speechStart: start };
  }

  // After an idle prompt the stages may hang on the conversation, but a turn span still opened with the speech.
  const opened = first && !isInstant(first) && previous ? call.turnFrom(startMs(previous.anchor)) : call.turnOf(anchor);
  const openedTheTurn =
    opened &&
    !isFirstTurn(opened) &&
    previous?.anchor.parentId !== opened.spanId &&
    startMs(opened) <= startMs(anchor) + (anchor === first ? endMs(first) - startMs(first) : 0) &&
    (first || speechEnd !== null);
  const start = least([openedTheTurn ? startMs(opened) : null, speechEnd, first ? endMs(first) : startMs(anchor)]);
  return { start: Math.max(start ?? startMs(anchor), notBefore), speechStart: null };
}
