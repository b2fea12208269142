// Takes music and tones out of a channel's sounds. They hold their frequencies, and their colour, for longer than a voice.
import { sum } from "../base/collections";
import { groupNear, lengthOf, type Interval } from "../base/intervals";
import { FRAME_MS, type Envelope } from "./envelope";
import { quantile } from "./samples";
import { SPECTRUM_STEP_MS, steadinessOver } from "./timbre";

/** Sounds this close are judged together, as the words of a phrase or the notes of a tune. */
export const PHRASE_GAP_MS = 250;
/** How steady music and tones are, over a second or so. A short sound must be steadier, since a vowel can be held. */
const STEADY = { long: 0.47, short: 0.97, amidMusic: 0.38, steps: 40, shortSteps: 8 };
/** A level voice can be as steady as this. It is known by its vowels, which move its power between the two lower bands. */
const LEVEL_VOICE = { steadiness: 0.63, shiftDb: 10 };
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

interface Channel {
  samples: Int16Array;
  envelope: Envelope;
  /** Of its own sounds. */
  power: Float32Array;
}

function isLevelVoice(
  {
    envelope: {
      bands: [low, middle],
    },
    power,
  }: Channel,
  { from, to }: Interval,
  steadiness: number,
): boolean {
  if (steadiness > LEVEL_VOICE.steadiness) return false;
  const tilts: number[] = [];
  for (let frame = Math.round(from / FRAME_MS); frame < to / FRAME_MS; frame++)
    if (power[frame]) tilts.push(10 * Math.log10((low?.power[frame] ?? 1) / (middle?.power[frame] ?? 1)));
  return quantile(tilts, 0.92) - quantile(tilts, 0.08) >= LEVEL_VOICE.shiftDb;
}

interface Part extends Interval {
  steadiness: number;
}

/** The parts of a phrase that are not music or a tone. */
function changingParts(channel: Channel, phrase: Interval): Part[] {
  const { samples, power } = channel;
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
    const [mean, fromMs] = [sum(near) / near.length, phrase.from + from * SPECTRUM_STEP_MS];
    const around = { from: fromMs, to: Math.min(fromMs + STEADY.steps * SPECTRUM_STEP_MS, phrase.to) };
    return mean > STEADY.long + (STEADY.short - STEADY.long) * shortness ** 2 && !isLevelVoice(channel, around, mean);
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
export function withoutMusic(channel: Channel, sounds: Interval[]): Interval[][] {
  const phrases = groupNear(sounds, PHRASE_GAP_MS).map((phrase) => {
    const parts = changingParts(channel, phrase);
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
      .filter(
        (part) =>
          !isAmidMusic ||
          part.steadiness < STEADY.amidMusic ||
          (lengthOf(part) > 2 * SHORTEST_PART_MS &&
            part.steadiness < STEADY.long + 0.05 &&
            isLevelVoice(channel, part, part.steadiness)),
      )
      .map((part) => within(phrase.parts, part));
  });
}

const within = (sounds: readonly Interval[], { from, to }: Interval): Interval[] =>
  sounds
    .map((sound) => ({ from: Math.max(sound.from, from), to: Math.min(sound.to, to) }))
    .filter((part) => part.to > part.from);
