// A voice that needs no model: each word is a hum, and the pitch tells which phrase of the script it is.
// Simulated engines get their words from the audio alone, as real ones do.
import { FRAME_MS, joined, levelOf, SAMPLES_PER_MS } from "../../audio/pcm";
import { PHRASES } from "./script";

const LOUDNESS = 6000;
const AUDIBLE = LOUDNESS / 12;
const MS_PER_CHARACTER = 45;
const SHORTEST_WORD_MS = 100;
const [ATTACK_MS, DECAY_MS, WORD_GAP_MS] = [8, 25, 40];
/** In samples. The agent speaks higher than any caller. */
const [AGENT_PERIODS, FIRST_PERIOD, PERIOD_STEP] = [[44, 48, 52], 60, 5];
/** Anything else that lasts this long is taken for speech, so that a person gets an answer too. */
const LONGEST_NOISE_MS = 500;
const UNKNOWN_SPEECH = "(speech that the simulated recogniser cannot read)";

const made = new Map<string, Int16Array>();

function remembered(key: string, make: () => Int16Array): Int16Array {
  const audio = made.get(key) ?? make();
  made.set(key, audio);
  return audio;
}

function shaped(ms: number, wave: (index: number) => number): Int16Array {
  return Int16Array.from({ length: ms * SAMPLES_PER_MS }, (_, index) => {
    const atMs = index / SAMPLES_PER_MS;
    return LOUDNESS * Math.min(atMs / ATTACK_MS, (ms - atMs) / DECAY_MS, 1) * wave(index);
  });
}

/** A word and the gap after it. */
function hum(word: string, period: number): Int16Array {
  const ms = Math.max(
    Math.round((Math.min(word.length, 20) * MS_PER_CHARACTER) / FRAME_MS) * FRAME_MS,
    SHORTEST_WORD_MS,
  );
  const wave = (index: number): number => {
    const phase = (2 * Math.PI * index) / period;
    return Math.sin(phase) + 0.3 * Math.sin(2 * phase);
  };
  return remembered(`${ms} ${period}`, () => joined([shaped(ms, wave), new Int16Array(WORD_GAP_MS * SAMPLES_PER_MS)]));
}

/** The agent's voice, a word at a time. */
export const agentWords = (text: string): Int16Array[] =>
  text.split(" ").map((word) => hum(word, AGENT_PERIODS[word.length % AGENT_PERIODS.length] ?? FIRST_PERIOD));

/** One of the script's phrases in a caller's voice, with no silence at either end. */
export const callerSpeech = (phrase: string): Int16Array =>
  remembered(phrase, () => {
    const period = FIRST_PERIOD + PERIOD_STEP * PHRASES.indexOf(phrase);
    return joined(phrase.split(" ").map((word) => hum(word, period))).subarray(0, -WORD_GAP_MS * SAMPLES_PER_MS);
  });

/** `noise` gives values from -1 to 1. */
export const cough = (ms: number, noise: () => number): Int16Array => shaped(Math.round(ms), noise);

/** The phrases in some audio, or "" for a noise. */
export function transcribe(frames: readonly Int16Array[]): string {
  const heard = frames.filter((frame) => levelOf(frame, AUDIBLE) > AUDIBLE).map(phraseIn);
  const phrases = heard.filter((phrase, index) => phrase !== undefined && phrase === heard[index - 1]);
  if (phrases.length < heard.length / 3) return heard.length * FRAME_MS > LONGEST_NOISE_MS ? UNKNOWN_SPEECH : "";
  return phrases.filter((phrase, index) => phrase !== phrases[index - 1]).join(" ");
}

/** By the time between the first two upward zero crossings. */
function phraseIn(frame: Int16Array): string | undefined {
  let firstCrossing: number | undefined;
  for (let index = 1; index < frame.length; index++) {
    if ((frame[index - 1] ?? 0) >= 0 || (frame[index] ?? 0) < 0) continue;
    if (firstCrossing !== undefined) return PHRASES[Math.round((index - firstCrossing - FIRST_PERIOD) / PERIOD_STEP)];
    firstCrossing = index;
  }
  return undefined;
}
