// A recording's exchanges as turns, on the call's clock.
import { ATTRIBUTE } from "../../../kit/convention";
import { sum } from "../../base/collections";
import { gapsBetween, lengthOf, type Interval } from "../../base/intervals";
import type { Thresholds } from "../../settings";
import { labelAt } from "../../spans/span";
import { blankTurn, SHORTEST_UTTERANCE_MS, type Overlap, type TimelineTurn } from "../../turns/timeline";
import { OVERLAP_KINDS } from "../../turns/turn";
import { exchangesIn, LONGEST_FILLER_MS, type Exchange } from "./exchanges";
import { callTimeOf } from "./heard-call";
import type { StoredRecording } from "./span";

/** After a filler, the caller waits at least this long for what it promised. */
const SHORTEST_WAIT_MS = 1000;
/** A shorter sound that nothing answers is not taken for a word. */
const SHORTEST_WORD_MS = 250;

export const SILENCE_WAS_CUT =
  "Silence was cut from the recording between this utterance and its answer, so the recording cannot time it. Record without trimming silence.";
const COULD_NOT_CALL = "The test call could not be made, or was dropped.";

export const HEARD_KEY = "ed00000";

/** Stable for as long as the sound is found at the same place. */
const keyAt = (fileMs: number): string => HEARD_KEY + Math.max(fileMs, 0).toString(16).padStart(9, "0");

export const isHeardOnly = (turnId: string): boolean => turnId.includes(`-${HEARD_KEY}`);

function answerDelayOf(answer: Interval[]): number {
  const gaps = gapsBetween(answer);
  const real = answer.find((audio, place) => {
    const after = gaps[place];
    return lengthOf(audio) > LONGEST_FILLER_MS || !after || lengthOf(after) < SHORTEST_WAIT_MS;
  });
  return (real?.from ?? 0) - (answer[0]?.from ?? 0);
}

function turnOf(
  { speech, answer, overlaps }: Exchange,
  next: Exchange | undefined,
  { span, heard, anchors }: StoredRecording,
): TimelineTurn {
  const at = (fileMs: number): number => callTimeOf(anchors, fileMs);
  const maybeAt = (fileMs: number | undefined): number | null => (fileMs === undefined ? null : at(fileMs));
  const [first, speechEnd, audio] = [speech[0] ?? answer[0], speech.at(-1)?.to, answer[0]];
  const inAnswer = (moments: number[]): number | null =>
    audio ? moments.filter((ms) => answer.some(({ from, to }) => from <= ms && ms <= to)).length : null;
  const wasCut =
    speechEnd !== undefined &&
    audio &&
    anchors.some(({ fileMs }, place) => place > 0 && speechEnd < fileMs && fileMs <= audio.from);
  const wasInterrupted = ({ from }: Interval): boolean =>
    overlaps.some(({ audioEnd, stoppedAgent }) => stoppedAgent && audioEnd === from);
  const overlapOf = ({ from, to, isSpeech, audioEnd, stoppedAgent }: Exchange["overlaps"][number]): Overlap => {
    const saidMs = (next?.speech[0]?.from === from ? next.speech.at(-1)?.to : undefined) ?? to;
    return {
      ...{ start: at(from), end: at(to), audioEnd: at(audioEnd), detected: null, stoppedAgent },
      // Audio cannot tell "mm-hm" from "no", so a short sound is taken for no words.
      words: isSpeech && saidMs - from >= SHORTEST_UTTERANCE_MS ? null : 0,
      stopped: stoppedAgent ? at(audioEnd) : null,
      resumed: stoppedAgent ? maybeAt(answer.find((later) => later.from > audioEnd)?.from) : null,
    };
  };
  return {
    ...blankTurn(span, speech.length > 0 ? "user" : "agent"),
    key: keyAt(first?.from ?? 0),
    start: at(first?.from ?? 0),
    closedAt: at(answer.at(-1)?.to ?? (next?.speech[0] ?? next?.answer[0])?.from ?? heard.lengthMs),
    speechStart: maybeAt(speech[0]?.from),
    speechEnd: maybeAt(speechEnd),
    answered: audio !== undefined,
    firstAudio: maybeAt(audio?.from),
    lastAudio: maybeAt(answer.at(-1)?.to),
    silences: audio
      ? gapsBetween(answer)
          .filter((gap) => !wasInterrupted(gap))
          .map(({ from, to }) => ({ from: at(from), to: at(to) }))
      : null,
    pausesMs: speech.length > 0 ? gapsBetween(speech).map(lengthOf) : null,
    heard: {
      gapMs: speechEnd === undefined || !audio || wasCut ? null : at(audio.from) - at(speechEnd),
      answerDelayMs: answerDelayOf(answer),
      dropouts: inAnswer(heard.agent.dropouts),
      clicks: inAnswer(heard.agent.clicks),
    },
    overlaps: overlaps.map(overlapOf),
    observes: OVERLAP_KINDS,
    warnings: wasCut ? [SILENCE_WAS_CUT] : [],
  };
}

/** Nobody waits for an answer to a stray sound, or to a "Bye" at the very end. */
function isTurn({ speech, answer }: Exchange, place: number, all: Exchange[]): boolean {
  const shortestMs = place === all.length - 1 ? SHORTEST_UTTERANCE_MS : SHORTEST_WORD_MS;
  return answer.length > 0 || sum(speech.map(lengthOf)) >= shortestMs;
}

export function heardTurns(recording: StoredRecording, thresholds: Thresholds): TimelineTurn[] {
  const { span, heard, window } = recording;
  const exchanges = exchangesIn(heard, thresholds).filter(isTurn);
  const turns = exchanges
    .map((exchange, place) => turnOf(exchange, exchanges[place + 1], recording))
    .filter(({ start }) => start >= window.from && start < window.to);
  if (!span.failed) return turns;
  // A line that is dead, or that drops the call, counts as a caller who got no audio.
  const failure = { ...blankTurn(span, "user"), key: keyAt(heard.lengthMs + 1), start: window.to, answered: false };
  return [
    ...turns,
    { ...failure, failure: labelAt(span.attributes, ATTRIBUTE.errorType) ?? "error", warnings: [COULD_NOT_CALL] },
  ];
}
