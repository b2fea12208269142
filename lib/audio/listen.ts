// From a call's two channels to when each side spoke.
import { groupNear } from "../base/intervals";
import { LEVEL_STEP_MS, type Side } from "../sources/recording/heard-call";
import { bleedInto } from "./bleed";
import { envelopeOf, FRAME_MS, peakOf, type Envelope } from "./envelope";
import { findClicks, findDropouts, isCutOff } from "./glitches";
import { decibels, quantile, SAMPLES_PER_MS, type Stereo } from "./samples";
import { findSounds } from "./sounds";
import { sortSounds } from "./speech";
import { detectVoice } from "./voice-detector";

const USUAL_SPEECH = decibels(-18);
const MOST_GAIN = 30;
const LONGEST_DROPOUT_MS = 300;

export interface Channels {
  lengthMs: number;
  left: Side;
  right: Side;
}

/** One hexadecimal digit for each step, 3 dB apart up to the channel's loud vowels. No word can be made out from it. */
function levelsOf({ power }: Envelope, speechPower: number): string {
  const frames = LEVEL_STEP_MS / FRAME_MS;
  return Array.from({ length: Math.ceil(power.length / frames) }, (_, step) => {
    const level =
      10 * Math.log10(peakOf(power.subarray(step * frames, (step + 1) * frames)) / (speechPower || USUAL_SPEECH));
    return Math.max(Math.min(Math.round(14 + level / 3), 15), 0).toString(16);
  }).join("");
}

async function listenToSide(samples: Int16Array, own: Envelope, other: Envelope): Promise<Side> {
  const found = findSounds(own, bleedInto(own, other));
  const { speechPower } = found;
  const voice = await detectVoice(samples, Math.min(Math.sqrt(USUAL_SPEECH / speechPower), MOST_GAIN));
  const { speech, noises } = sortSounds(samples, own, found, voice);
  const noisePower = quantile(own.bands[1]?.noise ?? [], 0.5);
  const phrases = groupNear(speech, LONGEST_DROPOUT_MS);
  return {
    speech,
    noises,
    cutOffs: speech.map(({ to }) => to).filter((ms) => isCutOff(samples, ms, speechPower)),
    dropouts: phrases.flatMap((phrase) => findDropouts(samples, phrase, speechPower, noisePower)),
    clicks: phrases.flatMap((phrase) => findClicks(samples, phrase, speechPower)),
    levels: levelsOf(own, speechPower),
    noiseDb: 10 * Math.log10(noisePower + decibels(-90)),
  };
}

export async function listen([left, right]: Stereo): Promise<Channels> {
  const [ofLeft, ofRight] = [envelopeOf(left), envelopeOf(right)];
  return {
    lengthMs: Math.floor(left.length / SAMPLES_PER_MS),
    left: await listenToSide(left, ofLeft, ofRight),
    right: await listenToSide(right, ofRight, ofLeft),
  };
}
