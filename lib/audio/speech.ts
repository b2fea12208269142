// Which of a channel's sounds are speech.
import { sum } from "../base/collections";
import { groupNear, type Interval } from "../base/intervals";
import { FRAME_MS } from "./envelope";
import { decibels } from "./samples";
import type { Sounds } from "./sounds";
import { hasPitch, isBeep, SPECTRUM_STEP_MS, steadinessOver } from "./timbre";
import type { Voice } from "./voice-detector";

const SHORTEST_SPEECH_MS = 70;
/** Sounds this close are judged together, as the words of a phrase or the notes of a tune. */
const PHRASE_GAP_MS = 250;
/** How steady music and tones are, over a second or so. A short sound must be steadier, since a vowel can be held. */
const STEADY = { long: 0.72, short: 0.97, steps: 40, longSteps: 24 };
/** Speech and music that touch are parted at the quietest moment this near to where the one gives way to the other. */
const SEAM_MS = 450;
const SHORTEST_PART_MS = 600;

function quietestNear(power: Float32Array, ms: number): number {
  const from = Math.max(Math.round((ms - SEAM_MS) / FRAME_MS), 0);
  const near = power.subarray(from, from + (2 * SEAM_MS) / FRAME_MS);
  return (from + near.indexOf(Math.min(...near))) * FRAME_MS;
}

/** The parts of a phrase that are not music or a tone. */
function changingParts(samples: Int16Array, power: Float32Array, phrase: Interval): Interval[] {
  const isSounding = (step: number): boolean =>
    [30, 105].every((ms) => power[Math.round((phrase.from + step * SPECTRUM_STEP_MS + ms) / FRAME_MS)]);
  const steadiness = steadinessOver(samples, phrase).map((value, step) => (isSounding(step) ? [value] : []));
  const isSteady = steadiness.map((_, step) => {
    const from = Math.max(Math.min(step - STEADY.steps / 2, steadiness.length - STEADY.steps), 0);
    const near = steadiness.slice(from, from + STEADY.steps).flat();
    return sum(near) / near.length > (near.length < STEADY.longSteps ? STEADY.short : STEADY.long);
  });
  if (!isSteady.includes(true)) return [phrase];
  const msAt = (step: number): number => phrase.from + (step + 2) * SPECTRUM_STEP_MS;
  const steps = isSteady.flatMap((steady, step) => (steady ? [] : [{ from: msAt(step), to: msAt(step + 1) }]));
  // Neither speech nor music lasts only a moment in the midst of the other.
  return groupNear(steps, SHORTEST_PART_MS)
    .filter(({ from, to }) => to - from >= SHORTEST_PART_MS)
    .map(({ from, to }) => ({
      from: from === msAt(0) ? phrase.from : quietestNear(power, from),
      to: to === msAt(isSteady.length) ? phrase.to : quietestNear(power, to),
    }));
}

const within = (sounds: readonly Interval[], { from, to }: Interval): Interval[] =>
  sounds.map((sound) => ({ from: Math.max(sound.from, from), to: Math.min(sound.to, to) })).filter((part) => part.to > part.from);

/** `noises` are neither speech, music nor a tone. */
export function sortSounds(samples: Int16Array, { sounds, power, speechPower }: Sounds, voice: Voice): Record<"speech" | "noises", Interval[]> {
  const detectedMs = ({ from, to }: Interval): number =>
    voice.stepMs * voice.isSpeech.subarray(Math.floor(from / voice.stepMs), Math.ceil(to / voice.stepMs)).reduce((a, b) => a + b, 0);
  const isAudible = (ms: number): boolean => (power[Math.round(ms / FRAME_MS)] ?? 0) > speechPower * decibels(-30);
  const isVoice = (sound: Interval): boolean =>
    sound.to - sound.from >= SHORTEST_SPEECH_MS && detectedMs(sound) >= SHORTEST_SPEECH_MS / 2 && hasPitch(samples, sound, isAudible);

  const [speech, noises]: [Interval[], Interval[]] = [[], []];
  const unlessBeeps = sounds.filter((sound) => !(sound.to - sound.from < 1000 && isBeep(samples, sound)));
  for (const phrase of groupNear(unlessBeeps, PHRASE_GAP_MS)) {
    for (const part of changingParts(samples, power, phrase)) {
      const own = within(phrase.parts, part);
      const voiced = own.map(isVoice);
      // Consonants have no pitch, and lie close to a vowel.
      const isConsonant = ({ from, to }: Interval, place: number): boolean =>
        to - from < 300 && ((voiced[place - 1] === true && from - (own[place - 1]?.to ?? 0) < 180) || (voiced[place + 1] === true && (own[place + 1]?.from ?? 0) - to < 130));
      own.forEach((sound, place) => (voiced[place] || isConsonant(sound, place) ? speech : noises).push(sound));
    }
  }
  return { speech, noises: noises.filter(({ from, to }) => to - from >= SHORTEST_SPEECH_MS) };
}
