// Which of a channel's sounds are speech.
import { sum } from "../base/collections";
import { groupNear, lengthOf, type Interval } from "../base/intervals";
import { FRAME_MS } from "./envelope";
import { decibels } from "./samples";
import type { Sounds } from "./sounds";
import { hasPitch, isBeep, SPECTRUM_STEP_MS, steadinessOver } from "./timbre";
import type { Voice } from "./voice-detector";

const SHORTEST_SPEECH_MS = 70;
/** Sounds this close are judged together, as the words of a phrase or the notes of a tune. */
const PHRASE_GAP_MS = 250;
/** How steady music and tones are, over a second or so. A short sound must be steadier, since a vowel can be held. */
const STEADY = { long: 0.47, short: 0.97, amidMusic: 0.38, steps: 40, shortSteps: 8 };
/** Speech and music that touch are parted at the quietest moment this near to where the one gives way to the other. */
const SEAM_MS = 450;
const SHORTEST_PART_MS = 600;
/** A tune goes on after a rest this long. */
const LONGEST_REST_MS = 1000;

function quietestNear(power: Float32Array, ms: number): number {
  const from = Math.max(Math.round((ms - SEAM_MS) / FRAME_MS), 0);
  const near = power.subarray(from, from + (2 * SEAM_MS) / FRAME_MS);
  return (from + near.indexOf(Math.min(...near))) * FRAME_MS;
}

interface Part extends Interval {
  steadiness: number;
}

/** The parts of a phrase that are not music or a tone. */
function changingParts(samples: Int16Array, power: Float32Array, phrase: Interval): Part[] {
  const isSounding = (step: number): boolean =>
    [30, 105].every((ms) => power[Math.round((phrase.from + step * SPECTRUM_STEP_MS + ms) / FRAME_MS)]);
  const steadiness = steadinessOver(samples, phrase).map((value, step) => (isSounding(step) ? [value] : []));
  const partOf = ({ from, to }: Interval): Part => {
    const own = steadiness.slice((from - phrase.from) / SPECTRUM_STEP_MS, (to - phrase.from) / SPECTRUM_STEP_MS).flat();
    return { from, to, steadiness: sum(own) / own.length };
  };
  const isSteady = steadiness.map((_, step) => {
    const from = Math.max(Math.min(step - STEADY.steps / 2, steadiness.length - STEADY.steps), 0);
    const near = steadiness.slice(from, from + STEADY.steps).flat();
    const shortness = Math.min((STEADY.steps - near.length) / (STEADY.steps - STEADY.shortSteps), 1);
    return sum(near) / near.length > STEADY.long + (STEADY.short - STEADY.long) * shortness ** 2;
  });
  if (!isSteady.includes(true)) return [partOf(phrase)];
  const msAt = (step: number): number => phrase.from + (step + 2) * SPECTRUM_STEP_MS;
  const steps = isSteady.flatMap((steady, step) => (steady ? [] : [{ from: msAt(step), to: msAt(step + 1) }]));
  // Neither speech nor music lasts only a moment in the midst of the other.
  return groupNear(steps, SHORTEST_PART_MS)
    .filter(({ from, to }) => to - from >= SHORTEST_PART_MS)
    .map(({ from, to }) =>
      partOf({
        from: from === msAt(0) ? phrase.from : Math.max(quietestNear(power, from), phrase.from),
        to: to === msAt(isSteady.length) ? phrase.to : quietestNear(power, to),
      }),
    );
}

/** Each phrase's sounds, without music and tones. */
function withoutMusic(samples: Int16Array, power: Float32Array, sounds: Interval[]): Interval[][] {
  const phrases = groupNear(sounds, PHRASE_GAP_MS).map((phrase) => {
    const parts = changingParts(samples, power, phrase);
    return { phrase, parts, hasMusic: lengthOf(phrase) - sum(parts.map(lengthOf)) >= SHORTEST_PART_MS };
  });
  return phrases.flatMap(({ phrase, parts }, place) => {
    const isAmidMusic = phrases
      .slice(Math.max(place - 2, 0), place + 3)
      .some(
        (near) =>
          near.hasMusic && Math.max(near.phrase.from - phrase.to, phrase.from - near.phrase.to) < LONGEST_REST_MS,
      );
    return parts
      .filter(({ steadiness }) => !isAmidMusic || steadiness < STEADY.amidMusic)
      .map((part) => within(phrase.parts, part));
  });
}

const within = (sounds: readonly Interval[], { from, to }: Interval): Interval[] =>
  sounds
    .map((sound) => ({ from: Math.max(sound.from, from), to: Math.min(sound.to, to) }))
    .filter((part) => part.to > part.from);

/** `noises` are neither speech, music nor a tone. */
export function sortSounds(
  samples: Int16Array,
  { sounds, power, speechPower }: Sounds,
  voice: Voice,
): Record<"speech" | "noises", Interval[]> {
  const detectedMs = ({ from, to }: Interval): number =>
    voice.stepMs *
    voice.isSpeech.subarray(Math.floor(from / voice.stepMs), Math.ceil(to / voice.stepMs)).reduce((a, b) => a + b, 0);
  const isAudible = (ms: number): boolean => (power[Math.round(ms / FRAME_MS)] ?? 0) > speechPower * decibels(-30);
  const isVoice = (sound: Interval): boolean =>
    sound.to - sound.from >= SHORTEST_SPEECH_MS &&
    detectedMs(sound) >= SHORTEST_SPEECH_MS / 2 &&
    hasPitch(samples, sound, isAudible);

  const [speech, noises]: [Interval[], Interval[]] = [[], []];
  const unlessBeeps = sounds.filter((sound) => !(sound.to - sound.from < 1000 && isBeep(samples, sound)));
  for (const own of withoutMusic(samples, power, unlessBeeps)) {
    const voiced = own.map(isVoice);
    // Consonants have no pitch, and lie close to a vowel.
    const isConsonant = ({ from, to }: Interval, place: number): boolean =>
      to - from < 400 &&
      ((voiced[place - 1] === true && from - (own[place - 1]?.to ?? 0) < 180) ||
        (voiced[place + 1] === true && (own[place + 1]?.from ?? 0) - to < (to - from < 30 ? 130 : PHRASE_GAP_MS)));
    own.forEach((sound, place) => (voiced[place] || isConsonant(sound, place) ? speech : noises).push(sound));
  }
  return { speech, noises: noises.filter(({ from, to }) => to - from >= SHORTEST_SPEECH_MS) };
}
